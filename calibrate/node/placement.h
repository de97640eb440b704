/* This node, set up to run kernels: its threads in place, its BLAS, and its accelerator open. */
#ifndef CALIBRATE_NODE_PLACEMENT_H
#define CALIBRATE_NODE_PLACEMENT_H

#include "calibrate/node/cores.h"
#include "calibrate/workload/workload.h"
#include "db/profile.h"
#include "device/system_blas.h"

#define NO_DEVICE_ASKED "it was calibrated with --device none"

/* Takes one line for the user. */
typedef void message_sink(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct placement {
    message_sink *tell; /* when the threads or the GPU are not those asked for; may be NULL */
    struct node node;
    struct cores cores; /* the host's */
    struct system_blas blas;
    int threads;
    bool is_at_blas_limit;      /* there would otherwise be more */
    struct device *device;      /* NULL when there is none */
    char no_device[MODEL_TEXT]; /* and then why */
    struct machine *machine;
};

/* The CPUs that a device takes from the host. */
static inline int placement_workers(struct device_name name)
{
    return device_traits_of(name).takes_cpus ? name.number : 0;
}

/* Call placement_close whatever this returns. */
accsplit_status placement_open(struct placement *place, accsplit_error *error);

/* Opens the accelerator and binds the host's threads; 0 threads is the default number. Only
 * DEVICE_AUTO goes on without a GPU. */
accsplit_status placement_apply(struct placement *place, struct device_name device, int threads,
                                accsplit_error *error);

/* The same with a profile's threads, and its device unless another is asked for. */
accsplit_status placement_apply_profile(struct placement *place, const struct profile *profile,
                                        bool has_device, struct device_name asked,
                                        accsplit_error *error);

/* The least buffers of a workload on these cores. */
struct buffer_sizes placement_least_sizes(const struct placement *place);

/* Allocates place->machine. */
accsplit_status placement_open_workload(struct placement *place, const struct buffer_sizes *sizes,
                                        accsplit_error *error);

void placement_close(struct placement *place);

#endif
