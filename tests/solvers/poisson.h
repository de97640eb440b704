/* The 7-point Laplacian on a cube, whose solution is all ones. */
#ifndef TESTS_SOLVERS_POISSON_H
#define TESTS_SOLVERS_POISSON_H

#include <math.h>
#include <stdlib.h>

enum { STENCIL = 7 };

/* Fills one row's columns and values, and returns how many there are. *sum is its right-hand width.
 */
static inline int poisson_row(int width, int row, int cols[STENCIL], double values[STENCIL],
                              double *sum)
{
    int count = 1;
    cols[0] = row;
    values[0] = 6;
    for (int stride = 1; stride <= width * width; stride *= width) {
        for (int way = -1; way <= 1; way += 2) {
            int place = row / stride % width + way;
            if (place >= 0 && place < width) {
                cols[count] = row + way * stride;
                values[count++] = -1;
            }
        }
    }
    *sum = 7 - count;
    return count;
}

/* The largest residual of a solution that is known in full. */
static inline double poisson_residual(int width, const double *x)
{
    double worst = 0;
    for (int row = 0; row < width * width * width; row++) {
        int cols[STENCIL];
        double values[STENCIL];
        double rest;
        for (int i = poisson_row(width, row, cols, values, &rest); i-- > 0;)
            rest -= values[i] * x[cols[i]];
        worst = fabs(rest) <= worst ? worst : isnan(rest) ? INFINITY : fabs(rest);
    }
    return worst;
}

static inline void *must_allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    if (!memory)
        abort();
    return memory;
}

#endif
