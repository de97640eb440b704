/* Running another program. */
#ifndef TOOLS_CLI_CHILD_H
#define TOOLS_CLI_CHILD_H

#include <stdbool.h>

#include "accsplit.h"

/* Runs it to its end, and passes on the signals that it did not get itself. Its exit status is as a
 * shell gives it: 128 more than a signal that ended it, or 127 or 126 with a failure if it did not
 * start. */
accsplit_status child_run(char *const *arguments, bool drops_output, int *exit_status,
                          accsplit_error *error);

#endif
