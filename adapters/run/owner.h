/* The command's side of the ledger: making it, and adding it up. */
#ifndef ADAPTERS_RUN_OWNER_H
#define ADAPTERS_RUN_OWNER_H

#include "adapters/run/ledger.h"

/* Makes an empty ledger, and names it in the environment. It is no file, and goes with the last
 * process that maps it. */
accsplit_status ledger_create(struct ledger **ledger, accsplit_error *error);

struct ledger_totals {
    double calls[PLACES], all_calls, declined[LEDGER_REASONS];
    double flops[2], seconds[2]; /* added over all threads */
    /* Of the wall time: among threads that ran at the same time, the busiest one's. */
    double reached_seconds, saved_seconds;
};

struct ledger_totals ledger_add_up(const struct ledger_account *account);

#endif
