/* What `accsplit run` says when the command has ended. */
#ifndef TOOLS_CLI_RUN_SUMMARY_H
#define TOOLS_CLI_RUN_SUMMARY_H

#include "adapters/run/ledger.h"
#include "db/profile.h"

/* `profile` is the one that the adapters were given; its name is empty if there was none. */
void run_summary_print(const struct ledger *ledger, const struct profile *profile,
                       double wall_seconds);

#endif
