/* What calibration, validation and replay ask of a node: run this, and say how long it took. */
#ifndef CALIBRATE_MACHINE_H
#define CALIBRATE_MACHINE_H

#include "calibrate/job.h"

struct machine;

struct machine_ops {
    /* Gets ready for a type, and checks every kernel's result against a reference. */
    accsplit_status (*use_type)(struct machine *machine, char type, accsplit_error *error);
    bool (*fits)(const struct machine *machine, const struct job *job);
    /* Sets up a job that fits, in place of the last. */
    accsplit_status (*prepare)(struct machine *machine, const struct job *job,
                               accsplit_error *error);
    /* Runs the prepared job `calls` times in a row, and gives the time of them all. */
    accsplit_status (*run)(struct machine *machine, const struct job *job, int calls,
                           double *seconds, accsplit_error *error);
    /* What the host and the accelerator each took in the last call of the update that was just run,
     * as the executor tells its tracker. */
    void (*sides)(struct machine *machine, const struct job *job, double seconds[2]);
    /* Prepares a product or an update, runs it once, and fails if the result is wrong. */
    accsplit_status (*check)(struct machine *machine, const struct job *job, accsplit_error *error);
    double (*now)(const struct machine *machine);
    /* Opens a named range for a profiler, or with NULL closes the last. */
    void (*range)(struct machine *machine, const char *name);
};

struct machine {
    const struct machine_ops *ops;
    int threads;
    bool has_device;
    bool can_order; /* METIS is there */
    /* A GPU pins memory, and loads each kernel at its first launch. */
    struct device_traits traits;
    /* The accelerator's, as a device has them. The last is known once a type is in use. */
    const char *const *scatter_variants, *const *batch_variants;
    double context_seconds, handle_seconds, solver_seconds;
    struct choices choices; /* the variants to run */
};

static inline double machine_now(const struct machine *machine)
{
    return machine->ops->now(machine);
}

/* The names of the variants that a kernel has on this machine, then NULL. A kernel that is no trial
 * has one, with an empty name. */
const char *const *machine_variants(const struct machine *machine, enum kernel kernel);

/* The place in that list of the variant to run: a trial's own, else the machine's choice. */
int machine_variant(const struct machine *machine, const struct job *job, enum kernel trial,
                    int shape_class);

/* How far a long task has come. `report` may be NULL. */
struct progress {
    void (*report)(void *context, const char *phase, double fraction);
    void *context;
};

static inline void progress_report(const struct progress *progress, const char *phase,
                                   double fraction)
{
    if (progress->report)
        progress->report(progress->context, phase, fraction);
}

#endif
