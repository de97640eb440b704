/* The short calibration that `accsplit run` makes where it finds no profile. */
#ifndef TOOLS_CLI_FIRST_USE_H
#define TOOLS_CLI_FIRST_USE_H

#include "tools/cli/command.h"

/* Stores a provisional profile if the request has none that is as good, and names none. Of the
 * processes that come at the same time, one does it and the others wait. A failure is only told. */
void first_use_calibrate(const struct request *request);

#endif
