/* Times the variants of scatter, of the pipeline and of batches against each other. */
#ifndef CALIBRATE_TRIALS_H
#define CALIBRATE_TRIALS_H

#include "calibrate/timing.h"

/* Adds trial samples for about `seconds`, and sets the machine to the fastest variants. */
accsplit_status trials_run(struct machine *machine, char type, double seconds,
                           const struct timing_limits *limits, struct samples *samples,
                           accsplit_error *error);

/* The same for the accelerator's batches, which only a whole plan shows fairly. */
accsplit_status trials_run_batches(struct machine *machine, const accsplit_model *model,
                                   double seconds, const struct timing_limits *limits,
                                   struct samples *samples, accsplit_error *error);

#endif
