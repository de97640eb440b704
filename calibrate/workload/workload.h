/* This node as a machine: its buffers, its host team and its accelerator. */
#ifndef CALIBRATE_WORKLOAD_WORKLOAD_H
#define CALIBRATE_WORKLOAD_WORKLOAD_H

#include "calibrate/machine.h"
#include "device/device.h"
#include "device/host/team.h"

enum buffer { BUFFER_L, BUFFER_U, BUFFER_PRODUCT, BUFFER_DEST, BUFFER_MAPS, BUFFERS };
enum side { HOST, DEVICE, SIDES };

/* The bytes of each buffer on each side. */
struct room {
    double bytes[SIDES][BUFFERS];
};

/* Room for a calibration: more for a longer budget, since filling it takes time, and within the
 * memory that is free. `device` may be NULL. */
struct room room_for_budget(double budget_seconds, int threads, const struct device *device);

/* The least room that keeps destinations cold. Widen it with room_include. */
struct room room_least(int threads);
void room_include(struct room *room, const struct job *job);

/* The machine uses `device`, which may be NULL, until workload_close. */
accsplit_status workload_open(const struct blas *blas, int threads, struct device *device,
                              const struct room *room, struct machine **machine,
                              accsplit_error *error);
void workload_close(struct machine *machine);

#endif
