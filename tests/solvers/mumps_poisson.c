/* mumps_poisson WIDTH: solves a 3-D Poisson problem with MUMPS, and prints the residual and the
 * time. */
#include <dmumps_c.h>
#include <stdio.h>

#include "base/clock.h"
#include "tests/solvers/poisson.h"

enum {
    START = -1,
    END = -2,
    SOLVE_ALL = 6,
    COMM_WORLD = -987654,
    QUIET = 4,
    ORDERING = 6,
    PORD = 4
};

int main(int argc, char **argv)
{
    int width = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (width < 2)
        return 2;
    DMUMPS_STRUC_C mumps = {.job = START, .par = 1, .comm_fortran = COMM_WORLD};
    dmumps_c(&mumps);
    mumps.n = width * width * width;
    mumps.irn = must_allocate((size_t)mumps.n * STENCIL, sizeof *mumps.irn);
    mumps.jcn = must_allocate((size_t)mumps.n * STENCIL, sizeof *mumps.jcn);
    mumps.a = must_allocate((size_t)mumps.n * STENCIL, sizeof *mumps.a);
    mumps.rhs = must_allocate((size_t)mumps.n, sizeof *mumps.rhs);
    for (int row = 0; row < mumps.n; row++) {
        int count =
            poisson_row(width, row, mumps.jcn + mumps.nnz, mumps.a + mumps.nnz, &mumps.rhs[row]);
        for (; count > 0; count--, mumps.nnz++) {
            mumps.irn[mumps.nnz] = row + 1;
            mumps.jcn[mumps.nnz]++;
        }
    }
    for (int i = 0; i < QUIET; i++)
        mumps.icntl[i] = 0;
    mumps.icntl[ORDERING] = PORD;
    mumps.job = SOLVE_ALL;
    double start = clock_seconds();
    dmumps_c(&mumps);
    int failure = mumps.infog[0];
    printf("residual %.3e seconds %.4f\n", poisson_residual(width, mumps.rhs),
           clock_seconds() - start);
    free(mumps.irn);
    free(mumps.jcn);
    free(mumps.a);
    free(mumps.rhs);
    mumps.job = END;
    dmumps_c(&mumps);
    return failure < 0;
}
