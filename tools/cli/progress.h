/* Progress on standard error: a bar on a terminal, plain lines in a log. */
#ifndef TOOLS_CLI_PROGRESS_H
#define TOOLS_CLI_PROGRESS_H

#include "calibrate/machine.h"

struct progress_bar {
    bool on_terminal, quiet;
    int shown_percent;
};

/* With `quiet` it shows nothing. */
struct progress progress_begin(struct progress_bar *bar, bool quiet);
void progress_end(const struct progress_bar *bar);

#endif
