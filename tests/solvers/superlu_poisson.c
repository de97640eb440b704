/* superlu_poisson WIDTH: solves a 3-D Poisson problem with SuperLU_DIST on a row of ranks, and
 * prints the residual and the time. With LIVE defined it uses the 3-D driver, whose updates live.c
 * sees. */
#include <superlu_ddefs.h>

#include "base/clock.h"
#include "tests/solvers/poisson.h"

#ifdef LIVE
#include "tests/solvers/live.h"
#endif

static void fill_rows(int width, int first, int rows, SuperMatrix *matrix, double *b)
{
    int_t *starts = intMalloc_dist(rows + 1);
    int_t *cols = intMalloc_dist((int_t)rows * STENCIL);
    double *values = doubleMalloc_dist((int_t)rows * STENCIL);
    starts[0] = 0;
    for (int i = 0; i < rows; i++) {
        int own[STENCIL];
        int count = poisson_row(width, first + i, own, values + starts[i], &b[i]);
        for (int j = 0; j < count; j++)
            cols[starts[i] + j] = own[j];
        starts[i + 1] = starts[i] + count;
    }
    int n = width * width * width;
    dCreate_CompRowLoc_Matrix_dist(matrix, n, n, starts[rows], rows, first, values, cols, starts,
                                   SLU_NR_loc, SLU_D, SLU_GE);
}

static int solve(SuperMatrix *matrix, double *b, int rows, int ranks)
{
    superlu_dist_options_t options;
    dScalePermstruct_t permutations;
    dLUstruct_t lu;
    dSOLVEstruct_t solver;
    SuperLUStat_t stat;
    double backward_error;
    int info = 0;
    set_default_options_dist(&options);
    options.RowPerm = NOROWPERM;
    options.IterRefine = NOREFINE; /* which would hide a wrong GEMM */
    options.PrintStat = NO;
    dScalePermstructInit(matrix->nrow, matrix->ncol, &permutations);
    dLUstructInit(matrix->ncol, &lu);
    PStatInit(&stat);
#ifdef LIVE
    gridinfo3d_t grid;
    superlu_gridinit3d(MPI_COMM_WORLD, 1, ranks, 1, &grid);
    options.Algo3d = YES;
    live_begin(grid.iam);
    pdgssvx3d(&options, matrix, &permutations, b, rows, 1, &grid, &lu, &solver, &backward_error,
              &stat, &info);
    return info || live_end();
#else
    gridinfo_t grid;
    superlu_gridinit(MPI_COMM_WORLD, 1, ranks, &grid);
    pdgssvx(&options, matrix, &permutations, b, rows, 1, &grid, &lu, &solver, &backward_error,
            &stat, &info);
    return info;
#endif
}

int main(int argc, char **argv)
{
    int width = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    int rank;
    int ranks;
    if (width < 2)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int n = width * width * width;
    int first = n / ranks * rank;
    int rows = rank == ranks - 1 ? n - first : n / ranks;
    double *x = must_allocate((size_t)n, sizeof *x);
    SuperMatrix matrix;
    fill_rows(width, first, rows, &matrix, x + first);
    double start = clock_seconds();
    int failed = solve(&matrix, x + first, rows, ranks);
    double seconds = clock_seconds() - start;
    MPI_Allreduce(MPI_IN_PLACE, x, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("residual %.3e seconds %.4f\n", poisson_residual(width, x), seconds);
    free(x);
    MPI_Finalize();
    return failed != 0;
}
