/* What `accsplit run` and the preloaded shim share: a file that every process of the command maps.
 */
#ifndef ADAPTERS_BLAS_LEDGER_H
#define ADAPTERS_BLAS_LEDGER_H

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "base/device_name.h"

#define LEDGER_VARIABLE "ACCSPLIT_RUN_LEDGER"

enum { LEDGER_ROWS = 64, LEDGER_MOST_WORKERS = 1024 };
enum place { ON_HOST, ON_ACC, SPLIT, PLACES };

/* Why calls stayed on the host, from the least to the most telling. */
enum obstacle { START_UP_NOT_REPAID, NO_MODEL, DEVICE_FULL, DEVICE_FAILED, OBSTACLES };

struct ledger {
    /* Set by the command. */
    char db[PATH_MAX], profile[256];
    char record[PATH_MAX]; /* where observed calls go; empty unless observing */
    struct device_name device;
    int worker_cpus[LEDGER_MOST_WORKERS];
    double forced_share; /* of each call's columns; 0 lets the model decide */

    /* Threads take rows in turn, so that they seldom share a cache line. */
    atomic_uint next_row;
    struct ledger_row {
        alignas(64) atomic_ullong calls[PLACES];
        atomic_ullong flops[2], nanoseconds[2]; /* of the host and the accelerator */
    } rows[LEDGER_ROWS];
    atomic_int met[OBSTACLES];
    char messages[OBSTACLES][1024]; /* written by whoever meets an obstacle first */
};

#endif
