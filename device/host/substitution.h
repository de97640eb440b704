/* One thread's forward and back substitution with part of a supernode.
 *
 * These are not calls of the BLAS, which would copy the factor before using each entry once or a
 * few times, and would need the right-hand sides gathered first. Here those are the rows of a work
 * array. A row has `lanes` real parts and then, for a complex type, as many imaginary ones. */
#ifndef DEVICE_HOST_SUBSTITUTION_H
#define DEVICE_HOST_SUBSTITUTION_H

#include <stddef.h>
#include <stdint.h>

#include "device/host/vectors.h"

/* A supernode's columns of one lower triangle, T. */
struct substitution {
    const void *values;
    ptrdiff_t ld;
    /* The work array's row for each of the supernode's. Those of its columns are consecutive. */
    const int32_t *slots;
    void *work;    /* aligned for the widest vector */
    int lanes;     /* 1, or a multiple of the loops' `vector_lanes` */
    void *scratch; /* with one lane, an entry for each of the supernode's rows */
};

/* Some columns of a supernode, and some rows. Those either start at the first column's diagonal
 * and have all of that triangle, which is then solved with, or lie below it. */
struct substitution_block {
    int column, end_column, row, end_row;
};

typedef void substitute_function(const struct substitution *with, struct substitution_block block);

struct substitution_loops {
    int vector_lanes;
    substitute_function *forward; /* with T */
    substitute_function *back;    /* with T transposed, and not conjugated */
    /* Adds `count` consecutive rows, from `from` on, to the rows in `slots`. */
    void (*add_rows)(void *work, int lanes, const int32_t *slots, int from, int count);
};

const struct substitution_loops *substitution_loops_for(char type, enum vector_set set);

/* What calibration times: one substitution that reads so many bytes of doubles, which are zero. */
void substitution_trial(const double *values, size_t bytes);

#endif
