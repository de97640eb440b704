/* The work that the kernel cpu_ordering times. */
#ifndef ANALYSIS_TRIAL_H
#define ANALYSIS_TRIAL_H

#include "accsplit.h"

struct ordering_trial;

/* Makes the graph of a grid in space, of about so many bytes as orderings are priced by. It gives
 * ACCSPLIT_IO if METIS cannot be loaded. On failure *trial is NULL. */
accsplit_status ordering_trial_open(double bytes, struct ordering_trial **trial,
                                    accsplit_error *error);

/* Finds one separator, on the calling thread. */
accsplit_status ordering_trial_run(struct ordering_trial *trial, accsplit_error *error);

/* NULL is ignored. */
void ordering_trial_close(struct ordering_trial *trial);

#endif
