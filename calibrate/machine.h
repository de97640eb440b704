/* What calibration, validation and replay ask of a node: run this, and say how long it took. */
#ifndef CALIBRATE_MACHINE_H
#define CALIBRATE_MACHINE_H

#include "model/model.h"
#include "partition/policy.h"

/* Something to time: a kernel at a shape, or a whole update at a split. */
struct job {
    struct sample sample;
    /* Of a whole update. Without `update`, the sample's blocks are equal. */
    const accsplit_update *update;
    accsplit_end end;
    bool triangular;
    bool team_scatters_own, team_scatters_returned; /* in a round trip */
};

struct machine;

struct machine_ops {
    /* Gets ready for a type, and checks every kernel's result against a reference. */
    accsplit_status (*use_type)(struct machine *machine, char type, accsplit_error *error);
    bool (*fits)(const struct machine *machine, const struct job *job);
    /* Runs a job that fits `calls` times in a row, and gives the time of them all. */
    accsplit_status (*run)(struct machine *machine, const struct job *job, int calls,
                           double *seconds, accsplit_error *error);
    /* Runs it once, and fails if the result is wrong. */
    accsplit_status (*check)(struct machine *machine, const struct job *job, accsplit_error *error);
    double (*now)(const struct machine *machine);
    /* Opens a named range for a profiler, or with NULL closes the last. */
    void (*range)(struct machine *machine, const char *name);
};

struct machine {
    const struct machine_ops *ops;
    int threads;
    bool has_device;
    bool is_gpu; /* which pins memory, and loads each kernel at its first launch */
    int streams;
    const char *const *scatter_variants; /* the accelerator's, as a device lists them */
    double context_seconds, handle_seconds;
    struct choices choices; /* the variants to run */
};

static inline double machine_now(const struct machine *machine)
{
    return machine->ops->now(machine);
}

static inline bool job_uses_device(const struct job *job)
{
    return kernel_is_on_device(job->sample.kernel) || job->sample.acc_blocks > 0;
}

/* The names of the variants that a kernel has on this machine, then NULL. A kernel that is no trial
 * has one, with an empty name. */
const char *const *machine_variants(const struct machine *machine, enum kernel kernel);

/* The place in that list of the variant to run: a trial's own, else the machine's choice. */
int machine_variant(const struct machine *machine, const struct job *job, enum kernel trial,
                    int shape_class);

/* The job that runs an update as decided. `update` must outlive it. */
struct job job_of_update(const accsplit_model *model, const accsplit_update *update,
                         accsplit_mode mode, const struct decision *decision);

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
