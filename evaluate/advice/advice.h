/* Whether the accelerator pays for a whole factorization. */
#ifndef EVALUATE_ADVICE_ADVICE_H
#define EVALUATE_ADVICE_ADVICE_H

#include "evaluate/advice/confidence.h"
#include "evaluate/advice/ordered_matrix.h"
#include "evaluate/advice/plan_set.h"
#include "formats/trace.h"

enum { MOST_WAYS = 5 * MODES };

/* One way to run the factorization. A time is NaN if the profile cannot price it. */
struct way {
    const char *mode;
    char policy[32];
    bool is_candidate; /* for the verdict: it is what accsplit would do, not a peer's rule */
    double seconds;    /* of a trace's updates, or of a whole plan */
    double panel_seconds, first_transfer_seconds, return_seconds;
    double total_seconds;
    double flops, acc_flops, device_bytes;
    double start_up_seconds;
    double factorizations; /* whose savings in `seconds` and `return_seconds` repay the start-up */
    double speedup, speedup_low, speedup_high; /* over the host's fastest way */
    struct confidence confidence;
};

enum verdict { DOES_NOT_PAY, MAY_PAY, PAYS };

struct advice {
    bool is_cholesky, is_planned;
    struct way ways[MOST_WAYS];
    int count;
    double factor_bytes, capacity_bytes;
    const struct way *host;
    const struct way *best;    /* the fastest candidate that offloads and fits; NULL if none does */
    const struct way *advised; /* that one if it gains, else the host */
    enum verdict verdict;
    /* For a plan: what comes with the factorization, and the verdict on all of that. */
    struct whole_solve whole;
    enum verdict whole_verdict;
    const struct way *nearest; /* of all that offload and fit, the one that may gain most */
    double pays_from;          /* the number of factorizations that repay the start-up, or NaN */
    bool is_timed_whole;       /* the profile has whole updates of this kind, not only kernels */
    const char *derived;       /* a sentence on the prices that come from GEMM's, or "" */
    char doubts[512];          /* why a verdict is MAY_PAY */
};

/* What is free on this node's accelerator, if it is of the profile's kind; else NaN. */
double advice_capacity_bytes(const char *device);

/* `capacity_bytes` is NaN if it is not known. */
accsplit_status advise_on_trace(const accsplit_model *model, const struct trace *trace,
                                bool triangular, double capacity_bytes, struct advice *advice,
                                accsplit_error *error);
accsplit_status advise_on_supernodes(const accsplit_model *model, const struct analysis *matrix,
                                     int factorizations, double capacity_bytes,
                                     struct advice *advice, accsplit_error *error);

/* The host's time over that of a way which is `speedup` times as fast in the factorization alone.
 */
double advice_whole_speedup(const struct advice *advice, double speedup);

/* Compares the ways, once they are priced. */
void advice_judge(struct advice *advice, const accsplit_model *model);

const char *factorization_name(const struct advice *advice);
const char *verdict_name(enum verdict verdict);

#endif
