/* Running another program for its output, without a shell. */
#ifndef EVALUATE_CHECKUP_CAPTURE_H
#define EVALUATE_CHECKUP_CAPTURE_H

#include "accsplit.h"

/* Runs argv[0] from the PATH with `input` as its standard input. *output is what it printed, or
 * NULL after a failure, and the caller frees it. A program that overruns its time is killed. */
accsplit_status capture_output(const char *const *argv, const char *input, double most_seconds,
                               char **output, accsplit_error *error);

#endif
