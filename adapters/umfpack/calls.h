/* What the UMFPACK adapter's front calls in the private module. */
#ifndef ADAPTERS_UMFPACK_CALLS_H
#define ADAPTERS_UMFPACK_CALLS_H

#include <stdbool.h>

#include "adapters/run/client.h"
#include "adapters/umfpack/abi.h"
#include "model/tiling.h"

/* A graph that is narrower has no fronts that a GEMM would be called for, so the time would go into
 * the analysis. */
enum { UMF_LEAST_WIDTH = GEMM_WIDTH };
#define UMF_TOO_NARROW "the matrix had too little fill to gain"

struct umf_symbolic;
struct umf_numeric;

/* What the front counted of a pattern. */
struct pattern_counts {
    int64_t diagonal;               /* entries that are not zero */
    int64_t off_diagonal, mirrored; /* the latter have a partner across the diagonal */
    int64_t band;                   /* how far below the diagonal they reach */
};

/* The arguments of a solve. Each pair is the real and the imaginary parts. */
struct umf_system {
    int system;
    accsplit_matrix matrix;
    double *x[2];
    const double *b[2];
};

struct umfpack_calls {
    /* NULL leaves the matrix to the UMFPACK that `original` belongs to. *why is then a constant, or
     * NULL if the reason has been noted. */
    struct umf_symbolic *(*analyse)(const void *original, char type, const accsplit_matrix *a,
                                    struct pattern_counts counts, const double *control,
                                    double *info, const char **why);
    /* Returns UMFPACK's status. It sets *ours, or else has the original set *theirs, as it does if
     * `ours` is NULL. The matrix's order is not read. */
    int (*factor)(struct umf_symbolic *symbolic, const accsplit_matrix *a,
                  struct umf_numeric **ours, void **theirs, const double *control, double *info);
    /* These two return false, and have changed nothing, if the original is to answer. */
    bool (*solve)(struct umf_numeric *numeric, const struct umf_system *system,
                  const double *control, double *info);
    bool (*determinant)(struct umf_numeric *numeric, double *real, double *imaginary,
                        double *exponent);
    /* UMFPACK's own object for one of ours, which keeps it; or NULL and UMFPACK's status. A numeric
     * one answers all calls from then on. */
    int (*original_symbolic)(struct umf_symbolic *symbolic, void **theirs);
    int (*original_numeric)(struct umf_numeric *numeric, void **theirs);
    void (*free_symbolic)(struct umf_symbolic *symbolic);
    void (*free_numeric)(struct umf_numeric *numeric);
};

/* Counts a factorization that is left to UMFPACK, for a reason as above. */
static inline void umf_count_left(const char *why)
{
    if (why)
        run_decline(ADAPTER_UMFPACK, STAGE_FACTORIZATION, why);
    else
        run_count_passed(ADAPTER_UMFPACK, STAGE_FACTORIZATION);
}

ACCSPLIT_API extern const struct umfpack_calls accsplit_umfpack_calls;

#endif
