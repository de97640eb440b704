/* What `accsplit run` says when the command has ended. */
#ifndef TOOLS_CLI_RUN_SUMMARY_H
#define TOOLS_CLI_RUN_SUMMARY_H

#include "adapters/run/ledger.h"

/* `why_not` is what kept every adapter from offloading, or empty. */
void run_summary_print(const struct ledger *ledger, double wall_seconds, const char *why_not);

#endif
