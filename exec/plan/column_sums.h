/* A panel's conjugate transpose times a vector, in double precision and without a BLAS. */
#ifndef EXEC_PLAN_COLUMN_SUMS_H
#define EXEC_PLAN_COLUMN_SUMS_H

#include "device/panel_ops.h"

/* What LU notes of each column besides, since its entries are not bounded by the matrix's. */
struct column_sizes {
    double *sums;    /* the same sums, of the sizes of their terms */
    double *largest; /* real or imaginary part, one for each column; may be NULL */
};

/* Adds conj(panel(i, j)) x[rows[i]] to sums[rows[j]], for the entries of rows `first` to `end` on
 * and below the diagonal. For a complex type both vectors are complex. Threads may add different
 * rows of one panel at once. With `sizes`, it returns the largest part that it met. */
double column_sums_add(char type, const struct factor_panel *panel, int first, int end,
                       const double *x, double *sums, const struct column_sizes *sizes);

#endif
