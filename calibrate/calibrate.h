/* Calibration: spends a budget of time on the samples that a model needs most. */
#ifndef CALIBRATE_CALIBRATE_H
#define CALIBRATE_CALIBRATE_H

#include <signal.h>

#include "calibrate/aim.h"
#include "calibrate/timing.h"

struct calibration {
    const char *types;
    /* On the machine's clock. Time is left at the end for the caller to fit and store the result.
     * The start moves on by the time that a GPU takes to load its kernels. */
    double started, budget_seconds;
    struct aim aim;
    uint64_t seed;
    struct progress progress;
    const volatile sig_atomic_t *stop; /* ends it early when set; may be NULL */
    /* If the accelerator fails, this says how. Its samples are dropped, and the host's go on. */
    accsplit_error device_error;
    /* A main kernel with too few samples for its table to be trusted; 0 samples if there is none.
     */
    enum kernel thin_kernel;
    int thin_samples;
};

/* Adds to `samples`, which may hold an earlier calibration of the same machine. */
accsplit_status calibrate(struct machine *machine, struct calibration *calibration,
                          struct samples *samples, accsplit_error *error);

/* How each sample is timed, for a budget per type. */
struct timing_limits calibration_limits(double budget_seconds);

/* Whether calibration measures a kernel over and over on this machine. */
bool calibration_measures(const struct machine *machine, enum kernel kernel);

#endif
