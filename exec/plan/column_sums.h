/* A panel's conjugate transpose times a vector, in double precision and without a BLAS. */
#ifndef EXEC_PLAN_COLUMN_SUMS_H
#define EXEC_PLAN_COLUMN_SUMS_H

#include "device/panel_ops.h"

/* Adds conj(panel(i, j)) x[rows[i]] to sums[rows[j]], for the entries of rows `first` to `end` on
 * and below the diagonal. For a complex type both vectors are complex. Threads may add different
 * rows of one panel at once. */
void column_sums_add(char type, const struct factor_panel *panel, int first, int end,
                     const double *x, double *sums);

#endif
