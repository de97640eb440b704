/* Solves a system with SuperLU_DIST's 3-D driver, and prints each solution's largest error and the
 * solver's own time and flops for the factorization. It knows nothing of accsplit.
 *
 * usage: solve [-t s|d|z] [-g ROWSxCOLSxLAYERS] [-d DROPPED_SHARE] [-r ROUNDS] WIDTH|FILE.mtx */
#include <complex.h>
#include <getopt.h>
#include <stdbool.h>
#include <superlu_ddefs.h>
#include <superlu_sdefs.h>
#include <superlu_zdefs.h>

#include "tests/solvers/poisson.h"

struct problem {
    char type;
    int width, rounds;
    double dropped;
    gridinfo3d_t grid;
    int order, first, rows; /* of the matrix, and this rank's rows of it */
    int first_solved;
    /* A file's matrix, whose columns are taken as rows. */
    int_t *starts, *cols;
    double *values;
};

static double uniform(int row, int col)
{
    uint64_t bits = ((uint64_t)row << 32 | (uint64_t)col) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return (double)(bits >> 11) * 0x1p-53;
}

static double complex exact(const struct problem *p, int row)
{
    return 1 + uniform(row, 1) + (p->type == 'z') * I * uniform(row, 2);
}

/* Convection and diffusion on a cube, or the file's row. Each round has another diagonal. */
static int make_row(const struct problem *p, int row, int round, int_t *cols,
                    double complex *values)
{
    int count = 0;
    if (p->starts) {
        for (int_t at = p->starts[row]; at < p->starts[row + 1]; at++, count++) {
            cols[count] = p->cols[at];
            values[count] = p->values[at] + (p->cols[at] == row) * round;
        }
        return count;
    }
    int near[STENCIL];
    double weights[STENCIL];
    double sum;
    bool joined = false;
    for (int i = 0, all = poisson_row(p->width, row, near, weights, &sum); i < all; i++) {
        /* Version 8 fails on a graph in several pieces, so one entry in six is safe. */
        bool stays = near[i] == row || (near[i] < row && !joined);
        joined |= near[i] < row;
        if (!stays && uniform(row, near[i]) < p->dropped * 6 / 5)
            continue;
        double wind = near[i] == row ? round : near[i] > row ? 0.3 : -0.3;
        cols[count] = near[i];
        values[count++] = weights[i] + wind + (p->type == 'z') * I * (near[i] == row ? 1 : wind);
    }
    return count;
}

/* This rank's rows, and their right-hand side. */
struct rows {
    int_t *starts, *cols;
    double complex *values, *b;
    int_t count;
};

static struct rows make_rows(const struct problem *p, int round)
{
    int_t most = p->starts ? p->starts[p->order] : (int_t)p->rows * STENCIL;
    struct rows r = {intMalloc_dist(p->rows + 1), intMalloc_dist(most),
                     must_allocate((size_t)most, sizeof *r.values),
                     must_allocate((size_t)p->rows, sizeof *r.b), 0};
    r.starts[0] = 0;
    for (int i = 0; i < p->rows; i++) {
        r.count += make_row(p, p->first + i, round, r.cols + r.count, r.values + r.count);
        r.starts[i + 1] = r.count;
        for (int_t at = r.starts[i]; at < r.count; at++)
            r.b[i] += r.values[at] * exact(p, (int)r.cols[at]);
    }
    return r;
}

static void print_round(const struct problem *p, const struct rows *r, const SuperLUStat_t *stat)
{
    double worst[] = {0, stat->utime[FACT]};
    double flops = stat->ops[FACT];
    for (int i = 0; i < p->rows; i++) {
        double error = cabs(r->b[i] - exact(p, p->first_solved + i));
        worst[0] = isnan(error) ? INFINITY : fmax(worst[0], error);
    }
    MPI_Allreduce(MPI_IN_PLACE, worst, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &flops, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (p->grid.iam == 0)
        printf("error %.3e seconds %.4f flops %.3e\n", worst[0], worst[1], flops);
    fflush(stdout);
}

static superlu_dist_options_t options_for(int round)
{
    /* Version 9 by itself may get a second factorization wrong, unless it starts afresh. */
    bool again = round && SUPERLU_DIST_MAJOR_VERSION < 9;
    superlu_dist_options_t options;
    set_default_options_dist(&options);
    options.Fact = again ? SamePattern_SameRowPerm : DOFACT;
    options.RowPerm = NOROWPERM;
    options.IterRefine = NOREFINE; /* which would hide a wrong update */
    options.PrintStat = NO;
    options.Algo3d = YES;
    return options;
}

/* The solver keeps pointers to a round's arrays, so they stay until the program ends. */
/* NOLINTBEGIN(bugprone-macro-parentheses,clang-analyzer-unix.Malloc) */
#define DEFINE_SOLVE(t, number, real, kind)                                                        \
    static int t##solve(struct problem *p)                                                         \
    {                                                                                              \
        t##ScalePermstruct_t permutations;                                                         \
        t##LUstruct_t lu;                                                                          \
        t##SOLVEstruct_t solver = {0};                                                             \
        int info = 0;                                                                              \
        t##ScalePermstructInit(p->order, p->order, &permutations);                                 \
        t##LUstructInit(p->order, &lu);                                                            \
        for (int round = 0; round < p->rounds && !info; round++) {                                 \
            superlu_dist_options_t options = options_for(round);                                   \
            struct rows r = make_rows(p, round);                                                   \
            number *values = must_allocate((size_t)r.count, sizeof *values);                       \
            number *b = must_allocate((size_t)p->rows, sizeof *b);                                 \
            for (int_t i = 0; i < r.count; i++)                                                    \
                values[i] = (number)r.values[i];                                                   \
            for (int i = 0; i < p->rows; i++)                                                      \
                b[i] = (number)r.b[i];                                                             \
            SuperMatrix matrix;                                                                    \
            SuperLUStat_t stat;                                                                    \
            real backward_error;                                                                   \
            PStatInit(&stat);                                                                      \
            t##Create_CompRowLoc_Matrix_dist(&matrix, p->order, p->order, r.count, p->rows,        \
                                             p->first, (void *)values, r.cols, r.starts,           \
                                             SLU_NR_loc, kind, SLU_GE);                            \
            p##t##gssvx3d(&options, &matrix, &permutations, (void *)b, p->rows, 1, &p->grid, &lu,  \
                          &solver, &backward_error, &stat, &info);                                 \
            for (int i = 0; i < p->rows; i++)                                                      \
                r.b[i] = b[i];                                                                     \
            print_round(p, &r, &stat);                                                             \
            free(r.values);                                                                        \
            free(r.b);                                                                             \
        }                                                                                          \
        return info;                                                                               \
    }

DEFINE_SOLVE(s, float, float, SLU_S)
DEFINE_SOLVE(d, double, double, SLU_D)
DEFINE_SOLVE(z, double complex, double, SLU_Z)
/* NOLINTEND(bugprone-macro-parentheses,clang-analyzer-unix.Malloc) */

static void choose_matrix(struct problem *p, const char *name)
{
    char *rest;
    p->width = (int)strtol(name, &rest, 10);
    p->order = p->width * p->width * p->width;
    FILE *file = *rest ? fopen(name, "r") : NULL;
    if (file) {
        int_t sizes[3];
        dreadMM_dist(file, &sizes[0], &sizes[1], &sizes[2], &p->values, &p->cols, &p->starts);
        p->order = (int)sizes[0];
        fclose(file);
    }
}

int main(int argc, char **argv)
{
    struct problem p = {.type = 'd', .rounds = 1};
    int shape[3] = {1, 1, 1};
    for (int letter; (letter = getopt(argc, argv, "t:g:d:r:")) != -1;) {
        if (letter == '?')
            return 2;
        char *next = optarg;
        for (int i = 0; letter == 'g' && i < 3; i++)
            shape[i] = (int)strtol(next + (*next == 'x'), &next, 10);
        if (letter == 't')
            p.type = *optarg;
        if (letter == 'd')
            p.dropped = strtod(optarg, NULL);
        if (letter == 'r')
            p.rounds = (int)strtol(optarg, NULL, 10);
    }
    if (optind < argc)
        choose_matrix(&p, argv[optind]);
    int ranks = shape[0] * shape[1] * shape[2];
    if (ranks < 1 || p.order < ranks) {
        fputs("give a cube's width or a Matrix Market file\n", stderr);
        return 2;
    }
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    superlu_gridinit3d(MPI_COMM_WORLD, shape[0], shape[1], shape[2], &p.grid);
    /* The solver joins the rows of each stack of ranks, and then those of the stacks. It
     * deals the solution out in the order of the ranks. */
    int place = p.grid.grid2d.iam * shape[2] + p.grid.zscp.Iam;
    p.first = p.order / ranks * place;
    p.first_solved = p.order / ranks * p.grid.iam;
    p.rows = place == ranks - 1 ? p.order - p.first : p.order / ranks;
    int info = (p.type == 's' ? ssolve : p.type == 'z' ? zsolve : dsolve)(&p);
    MPI_Finalize();
    return info != 0;
}
