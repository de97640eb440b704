/* The numbers of a factorization that is really run: the matrix, its factor, and the residual. */
#ifndef EVALUATE_ADVICE_PLAN_VALUES_H
#define EVALUATE_ADVICE_PLAN_VALUES_H

#include <complex.h>

#include "accsplit_exec.h"
#include "formats/analysis.h"

struct plan_values {
    const struct analysis *matrix;
    char type;
    bool is_made_up;       /* the entries are not the matrix's own */
    double complex *lower; /* one for each entry of the permuted lower triangle */
    double complex *upper; /* for LU: the entries across the diagonal from those */
    void *typed;           /* what is given, in the factor's type */
    struct columns both;   /* for LU: the pattern that is given */
    accsplit_matrix given;
    int32_t *pivot_rows;
    void *factor; /* the supernodes' rectangles, one after another */
};

/* Takes the matrix's own values where they fit the type, and for Cholesky may be definite. Free the
 * values whatever this returns. */
accsplit_status plan_values_make(const struct analysis *matrix, char type, double factor_bytes,
                                 struct plan_values *values, accsplit_error *error);
void plan_values_free(struct plan_values *values);

/* Replaces them with diagonally dominant ones on the same pattern. */
void plan_values_make_dominant(struct plan_values *values);

/* With the values as they are now. */
accsplit_factor plan_values_factor(struct plan_values *values);

/* |A x - L L^H x| / (|A| |x|) for a random x, in the maximum norm; or the same for LU. */
accsplit_status plan_values_residual(const struct plan_values *values, double *residual,
                                     accsplit_error *error);

#endif
