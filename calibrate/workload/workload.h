/* This node as a machine: an executor, and the buffers that its made-up work lies in. */
#ifndef CALIBRATE_WORKLOAD_WORKLOAD_H
#define CALIBRATE_WORKLOAD_WORKLOAD_H

#include "calibrate/machine.h"
#include "device/device.h"

/* The accelerator's destinations are the executor's shadows, so that buffer is only its limit. */
enum buffer { BUFFER_L, BUFFER_U, BUFFER_PRODUCT, BUFFER_DEST, BUFFER_PANELS, BUFFERS };
enum side { HOST, DEVICE, SIDES };

struct buffer_sizes {
    double bytes[SIDES][BUFFERS];
    double cache_bytes; /* of the host's CPUs, at all levels together */
};

/* The least sizes that keep destinations out of the caches. Widen them with buffer_sizes_include.
 */
struct buffer_sizes buffer_sizes_least(int threads, double cache_bytes);
void buffer_sizes_include(struct buffer_sizes *sizes, const struct job *job, int threads);

/* Widens them for a calibration: more for a longer budget, since filling them takes time, and
 * within this rank's share of the memory that is free on each side. `device` may be NULL. */
void buffer_sizes_widen(struct buffer_sizes *sizes, double budget_seconds,
                        const struct device *device, int ranks, int ranks_per_device);

/* The machine uses `device`, which may be NULL, until workload_close. Its threads stay on the CPUs
 * that the caller is bound to. */
accsplit_status workload_open(const struct blas *blas, int threads, struct device *device,
                              const struct buffer_sizes *sizes, struct machine **machine,
                              accsplit_error *error);
void workload_close(struct machine *machine);

#endif
