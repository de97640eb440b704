/* What forward and back substitution cost on the host. */
#ifndef PARTITION_PLAN_SOLVE_PRICES_H
#define PARTITION_PLAN_SOLVE_PRICES_H

#include "model/model.h"

/* Right-hand sides go through the factor so many at a time, at most. */
static inline int solve_block_columns(char type)
{
    return type_is_single(type) ? 64 : 32;
}

/* Seconds on one thread while the others are as busy. */
struct solve_prices {
    double read, multiply; /* an entry of the factor; by one right-hand side */
    double scatter;        /* an entry of a right-hand side */
    double call, wake;
    int block_columns;
};

/* Some supernodes of one triangle. `entries` are those on and below the diagonal. */
struct solve_load {
    double supernodes, columns, rows, entries;
};

/* The factor's size tells which cache it comes from. */
struct solve_prices solve_prices_read(const accsplit_model *model, double entries);

/* Both substitutions on one thread, with copying the right-hand sides in and out. */
double solve_load_seconds(const struct solve_prices *prices, struct solve_load load,
                          int64_t columns);

/* The same for supernodes of about one width, as CHOLMOD solves: one after another, each with a
 * call of a threaded BLAS for its triangle and one for the rows below. */
double solve_load_blas_seconds(const accsplit_model *model, const struct solve_prices *prices,
                               struct solve_load load, int64_t columns, int threads);

/* A whole solve, before there is a structure: for a factor with so many entries in one triangle,
 * whose tree is bushy enough for the threads. */
double solve_seconds_about(const accsplit_model *model, int threads, double entries, double order,
                           int64_t columns);

#endif
