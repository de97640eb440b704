/* This node as a machine: an executor, and the buffers that its made-up work lies in. */
#ifndef CALIBRATE_WORKLOAD_WORKLOAD_H
#define CALIBRATE_WORKLOAD_WORKLOAD_H

#include "calibrate/machine.h"
#include "device/device.h"

/* The accelerator's destinations are the executor's shadows, so that buffer is only its limit. */
enum buffer { BUFFER_L, BUFFER_U, BUFFER_PRODUCT, BUFFER_DEST, BUFFER_PANELS, BUFFERS };
enum side { HOST, DEVICE, SIDES };

struct room {
    double bytes[SIDES][BUFFERS];
    double cache_bytes; /* of the host's CPUs, at all levels together */
};

/* The least room that keeps destinations out of the caches. Widen it with room_include. */
struct room room_least(int threads, double cache_bytes);
void room_include(struct room *room, const struct job *job, int threads);

/* Widens it for a calibration: more for a longer budget, since filling it takes time, and within
 * this rank's share of the memory that is free on each side. `device` may be NULL. */
void room_widen(struct room *room, double budget_seconds, const struct device *device, int ranks,
                int ranks_per_device);

/* The machine uses `device`, which may be NULL, until workload_close. Its threads stay on the CPUs
 * that the caller is bound to. */
accsplit_status workload_open(const struct blas *blas, int threads, struct device *device,
                              const struct room *room, struct machine **machine,
                              accsplit_error *error);
void workload_close(struct machine *machine);

#endif
