/* Analyses a sparse matrix: from its pattern to a permutation and supernodes, which the planner and
 * the executor take as they are. It is part of libaccsplit_exec.
 *
 * A better ordering takes longer to find, so the analysis spends only what the executor's model
 * predicts that the factorizations and solves will save. The same pattern, options, model and
 * number of threads give the same permutation. */
#ifndef ACCSPLIT_ANALYSIS_H
#define ACCSPLIT_ANALYSIS_H

#include "accsplit_exec.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum accsplit_ordering {
    ACCSPLIT_ORDERING_BEST = 0, /* the least predicted time in all */
    ACCSPLIT_ORDERING_MINIMUM_DEGREE = 1,
    ACCSPLIT_ORDERING_DISSECTION = 2, /* with care and to the bottom, whatever that takes */
    ACCSPLIT_ORDERING_GIVEN = 3       /* the matrix's `permutation`, or else its own order */
} accsplit_ordering;

typedef struct accsplit_analysis_options {
    accsplit_ordering ordering;
    /* Not 0: for LU. Both triangles are read, and the pattern is that of A + A^T. */
    int unsymmetric;
    /* To expect with this pattern. With 0 it expects one, but keeps a heavy factor near the least
     * size even where one would not repay that. */
    int factorizations;
    int solves; /* to expect with each factor; 0 is 1 */
    double reserved[6];
} accsplit_analysis_options;

/* It is immutable, and its arrays have 4 bytes an entry. */
typedef struct accsplit_analysis {
    int64_t order;
    /* The column of the matrix that each column of the factor stands for, as an accsplit_matrix
     * with 4-byte indices takes it, and the same with 8. The supernodes are in postorder, so even a
     * given permutation is rearranged, without changing the fill. */
    const int32_t *permutation;
    const int64_t *long_permutation;
    accsplit_structure structure; /* for accsplit_plan_make */
    accsplit_ordering ordering;   /* that was chosen */
    int levels;                   /* of dissection, at the deepest */
    /* Of a real Cholesky factor, without the zeros that supernodes are padded with. */
    double factor_entries, flops;
    /* What its supernodes hold: each is a rectangle, as tall as its rows. */
    int64_t stored_entries;
    double predicted_seconds; /* of this analysis; 0 without a model */
    double seconds;           /* that it took */
    double reserved[8];
} accsplit_analysis;

/* Analyses on the executor's threads; this counts as a call on the executor. Only the matrix's
 * pattern is read, and its diagonal counts as present. Entries may repeat. `options` may be NULL.
 * Without a model, the best ordering is dissection.
 *
 * The result refers to none of the arguments, and is freed with accsplit_analysis_free. An index
 * out of range, or more than 2^30 entries, gives ACCSPLIT_INVALID. If METIS or SuiteSparse's CAMD
 * cannot be loaded, it gives ACCSPLIT_IO. On failure *analysis is NULL. */
ACCSPLIT_API accsplit_status accsplit_analyse(accsplit_exec *exec, const accsplit_matrix *matrix,
                                              const accsplit_analysis_options *options,
                                              accsplit_analysis **analysis, accsplit_error *error);

/* NULL is ignored. */
ACCSPLIT_API void accsplit_analysis_free(accsplit_analysis *analysis);

#ifdef __cplusplus
}
#endif

#endif
