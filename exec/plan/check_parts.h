/* What the files of the check share. */
#ifndef EXEC_PLAN_CHECK_PARTS_H
#define EXEC_PLAN_CHECK_PARTS_H

#include <float.h>
#include <string.h>

#include "exec/plan/runner.h"

/* For Cholesky. */
static inline int probes_of(char type)
{
    return type_is_single(type) ? 2 : 1;
}

/* Below this, underflow loses more than rounding does. */
static inline double least_diagonal(char type)
{
    return type_is_single(type) ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON;
}

static inline void zero_sums(const struct check *check, double *const sums[2], int first, int end)
{
    for (int probe = 0; probe < check->probes; probe++)
        memset(sums[probe] + (size_t)check->parts * first, 0,
               (size_t)check->parts * (size_t)(end - first) * sizeof(double));
}

static inline double diagonal_entry(const accsplit_cholesky *run, int s, int column)
{
    return real_at(run->host.type, view_entry(&run->host, s, column, column), 0);
}

#define BY_FORMAT(function, run, ...)                                                              \
    ((run)->host.type != 'd'                                                                       \
         ? function(run, (run)->host.type, (run)->entries.index_bytes, __VA_ARGS__)                \
     : (run)->entries.index_bytes == 4 ? function(run, 'd', 4, __VA_ARGS__)                        \
                                       : function(run, 'd', 8, __VA_ARGS__))

#endif
