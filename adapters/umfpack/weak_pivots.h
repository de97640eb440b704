/* Mends an ordering for the tiny diagonal entries of a saddle-point matrix, such as a flow's
 * pressures. One that comes before all its neighbours has no pivot in its block. Once a neighbour
 * has been eliminated, it has a good one. */
#ifndef ADAPTERS_UMFPACK_WEAK_PIVOTS_H
#define ADAPTERS_UMFPACK_WEAK_PIVOTS_H

#include "accsplit_exec.h"

/* Gives `order` with such columns put off, as the matrix's permutation would be, for the caller to
 * free. NULL if none had to move, or when out of memory. The matrix's rows ascend. */
void *postpone_weak_pivots(char type, const accsplit_matrix *a, const int32_t *order);

#endif
