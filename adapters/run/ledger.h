/* What `accsplit run` and its adapters share: memory that every process of the command maps. */
#ifndef ADAPTERS_RUN_LEDGER_H
#define ADAPTERS_RUN_LEDGER_H

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "adapters/run/client.h"

/* It holds "TOKEN:PATH". The token tells the ledger from whatever that path is on another node. */
#define LEDGER_VARIABLE "ACCSPLIT_RUN_LEDGER"
#define LEDGER_NAME "accsplit-run"

enum { LEDGER_ROWS = 512, LEDGER_MOST_WORKERS = 1024, LEDGER_PROCESSES = 4096, LEDGER_TEXT = 1024 };
enum { LEDGER_REASONS = 8, LEDGER_PHRASE = 256 };
enum place { ON_HOST, ON_ACC, SPLIT, PASSED_ON, PLACES };

/* One thread's accounts with one stage of one adapter. Threads take rows in turn. */
struct ledger_row {
    alignas(128) atomic_llong calls[PLACES];
    atomic_llong flops[2], nanoseconds[2]; /* of calls without the accelerator, and with it */
    atomic_llong reached_nanoseconds;      /* those that no other adapter accounts for */
    atomic_llong saved_nanoseconds;
    atomic_llong first_nanosecond, last_nanosecond; /* on the monotonic clock */
    atomic_llong declined[LEDGER_REASONS];
};

struct ledger_reason {
    atomic_ullong checksum; /* 0 while it is free */
    char text[LEDGER_PHRASE];
};

struct ledger_account {
    atomic_uint rows_taken;
    struct ledger_reason reasons[LEDGER_REASONS];
    struct ledger_row rows[LEDGER_ROWS];
};

struct ledger_section {
    atomic_int met[OBSTACLES];
    char messages[OBSTACLES][LEDGER_TEXT]; /* written by whoever meets an obstacle first */
    struct ledger_account accounts[STAGES];
};

struct ledger {
    /* Set by the command. */
    char reference[64]; /* as the variable has it */
    struct run_settings settings;
    bool enabled[ADAPTERS];
    char db[PATH_MAX], profile[256];
    char no_profile[LEDGER_TEXT]; /* why `profile` is empty */
    char record[PATH_MAX];        /* where observed GEMM calls go */
    bool is_host_only;            /* there is no accelerator to offload to */
    bool is_trial; /* a front loads the module and a model at once, and reports as GEMM */
    bool has_pool;
    int pool_workers, pool_cpus[LEDGER_MOST_WORKERS]; /* none if the pool has no cores of its own */

    atomic_bool was_loaded;               /* by any process */
    atomic_int entered[LEDGER_PROCESSES]; /* by process id; see run_enter */
    atomic_int fewest_threads, most_threads;
    atomic_bool has_limit, has_blas; /* whoever sets one writes its text */
    char limit[LEDGER_PHRASE], blas[LEDGER_PHRASE];
    atomic_uint solvers_loaded, solvers_at_work; /* a bit for each of other_solvers.h */
    struct ledger_section sections[ADAPTERS];
};

/* This process's ledger. A linked adapter has a private one, and NULL means stand aside. */
struct ledger *run_ledger(void);

/* An empty one with every adapter on, for munmap; NULL if there is no memory. */
struct ledger *ledger_make_private(void);

/* Whether another adapter accounts for what this process does now. */
bool run_is_entered(void);

#endif
