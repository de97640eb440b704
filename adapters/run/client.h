/* What the adapters that `accsplit run` preloads share: its settings, the model and the accounts.
 *
 * An adapter that a program merely links uses the same calls. Any thread may make them, also in a
 * child after fork. */
#ifndef ADAPTERS_RUN_CLIENT_H
#define ADAPTERS_RUN_CLIENT_H

#include <stdbool.h>

#include "accsplit_exec.h"

enum adapter { ADAPTER_GEMM, ADAPTER_CHOLMOD, ADAPTER_SUPERLU, ADAPTER_UMFPACK, ADAPTERS };

/* ---- Settings ---- */

struct run_settings {
    bool under_run; /* else the adapter was linked, and no summary follows */
    /* Pass every call on and time it, and account for what the model says would have been saved. */
    bool observe;
    double force;        /* the accelerator's share of all work; 0 lets the model decide */
    int threads;         /* 0: the model's */
    size_t device_bytes; /* the most to hold on the accelerator; 0: the executor's default */
    int factorizations;  /* how many of each pattern to expect; 0 if the user did not say */
    bool keep_ordering;  /* leave the analysis to the solver */
    /* "cuda:N", "pool:N" or "none"; empty for the model's kind and this rank's GPU. */
    char device[32];
};

/* NULL when the adapter must pass every call on: --only left it out, or the process is out of the
 * command's reach, as on another node. Without `run`, the settings are those of the variables, and
 * a front knows only `keep_ordering` and whether `force` is 0. */
const struct run_settings *run_settings(enum adapter adapter);

/* The next three are in the private module only. */

/* The model of a type, loaded once and never freed. It is derived from another type's if
 * need be. Without one it is NULL, and the reason has been noted. It may have no accelerator. */
const accsplit_model *run_model(enum adapter adapter, char type);

/* When observing: what a run would save of a predicted saving, given when it would start the
 * accelerator. That is nothing before then, and a loss at that moment. */
double run_would_save(const accsplit_model *model, double seconds);

/* What to open an executor with: the model, the device, the threads and a pool's CPUs. `caller` is
 * an address in the module whose BLAS is meant. */
accsplit_exec_settings run_exec_settings(enum adapter adapter, char type, const void *caller);

/* ---- Accounts ---- */

/* A GEMM call counts as its adapter's factorization. */
enum stage { STAGE_FACTORIZATION, STAGE_ANALYSIS, STAGE_SOLVE, STAGES };

/* A call, or a part of one, that the adapter ran or observed. */
struct run_work {
    enum stage stage;
    double seconds; /* the calling thread's, as measured; 0 if it was not timed */
    double host_flops, acc_flops;
    double saved_seconds; /* only when observing: what the model predicts */
};

void run_account(enum adapter adapter, const struct run_work *work);

/* Counts a call that went to the original. The summary gives the count for each `reason`, which
 * must be a constant. A repeat takes a few dozen instructions. */
void run_decline(enum adapter adapter, enum stage stage, const char *reason);

/* The same for a call whose reason run_explain gives. */
void run_count_passed(enum adapter adapter, enum stage stage);

/* The threads that a call had, and the user's limit that held, or NULL. */
void run_note_threads(int threads, const char *limit);

/* A routine of the BLAS that did the work. This one is in the private module only. */
void run_note_blas(const void *routine);

/* Between these, this process's GEMM calls belong to work that the adapter accounts for, so the
 * shim offloads none and does not count their time again. They nest. */
void run_enter(void);
void run_leave(void);

/* Why work was passed on or stayed on the host, from the least to the most telling. */
enum obstacle {
    OBSTACLE_NO_GAIN,     /* too small, or no faster by the model */
    OBSTACLE_START_UP,    /* the savings never covered starting the accelerator */
    OBSTACLE_NO_DEVICE,   /* none was asked for, or the profile has none */
    OBSTACLE_NO_MODEL,    /* no profile, or none with this type or these kernels */
    OBSTACLE_UNSUPPORTED, /* a version, a build or an input that the adapter leaves alone */
    OBSTACLE_DEVICE_FULL,
    OBSTACLE_DEVICE_FAILED,
    OBSTACLE_WRONG_FACTOR,
    OBSTACLE_ADVICE, /* no obstacle, but something that would gain more */
    OBSTACLES
};

/* Keeps the first message of each kind for the summary; a repeat costs one load. The summary gives
 * those from OBSTACLE_NO_MODEL on in any case, and else the most telling one if an accelerator
 * stayed idle. A linked adapter prints OBSTACLE_UNSUPPORTED, a failed device and a wrong factor,
 * once. */
void run_explain(enum adapter adapter, enum obstacle obstacle, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
