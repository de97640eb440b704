/* Times a whole solve of a matrix that `timer prepare` saved, for scripts/benchmark-whole-solve.sh.
 *
 *   whole_timer SOLVER FILE COUNT    analyses, factors COUNT times with a solve each, and prints
 *                                    the seconds of all that, of the analysis and of the first
 *                                    factorization, and the factor's entries
 *   whole_timer SOLVER FILE again N  does all that N more times, and prints the last figures
 *   whole_timer SOLVER FILE analysis prints the analysis's seconds, and the peak KiB that it adds
 *   whole_timer SOLVER FILE solves   prints the best seconds for one right-hand side, and for 32
 *
 * SOLVER is cholmod at its defaults, metis for CHOLMOD with that ordering alone, or pardiso0 or
 * pardiso1 for the PARDISO of a preloaded MKL, by its choice of factorization in iparm[23]. */
#include <dlfcn.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/adapters/cholmod/timer.h"

enum { MANY = 32 };
enum phase { ANALYSE = 11, FACTOR = 22, SOLVE = 33 }; /* as PARDISO numbers them */

static cholmod_common common;
static cholmod_sparse *a;
static cholmod_factor *l;
static cholmod_dense *b, *x;
static double entries; /* of the factor */

static void by_cholmod(enum phase phase)
{
    static cholmod_dense *y, *e;
    if (phase == ANALYSE) {
        need((l = cholmod_analyze(a, &common)));
        entries = common.lnz;
    } else if (phase == FACTOR) {
        need(cholmod_factorize(a, l, &common) && common.status == CHOLMOD_OK);
    } else {
        need(cholmod_solve2(CHOLMOD_A, l, b, NULL, &x, NULL, &y, &e, &common));
    }
}

/* Its parallel METIS, no refinement, a count of the entries, and indices from 0. */
static int iparm[64] = {[0] = 1, [1] = 3, [17] = -1, [34] = 1};

static void by_pardiso(enum phase phase)
{
    static void *handle[64];
    void (*pardiso)(void *, int *, int *, int *, int *, int *, void *, void *, void *, int *, int *,
                    int *, int *, void *, void *, int *) = dlsym(RTLD_DEFAULT, "pardiso");
    int one = 1, definite = 2, quiet = 0, which = phase, n = (int)a->nrow, columns = (int)b->ncol;
    int error = 0;
    need(pardiso);
    pardiso(handle, &one, &one, &definite, &which, &n, a->x, a->p, a->i, NULL, &columns, iparm,
            &quiet, b->x, x->x, &error);
    need(!error);
    entries = iparm[17];
}

static void (*solver)(enum phase phase) = by_cholmod;

static double timed(enum phase phase)
{
    if (phase == SOLVE)
        memset(x->x, 0, x->nrow * x->ncol * sizeof(double));
    double start = clock_seconds();
    solver(phase);
    double seconds = clock_seconds() - start;
    for (size_t i = 0; phase == SOLVE && i < x->nrow * x->ncol; i++)
        need(fabs(((double *)x->x)[i] - 1) < 1e-9);
    return seconds;
}

static void set_columns(size_t columns)
{
    cholmod_free_dense(&b, &common);
    cholmod_free_dense(&x, &common);
    b = cholmod_ones(a->nrow, columns, CHOLMOD_REAL, &common);
    x = cholmod_ones(a->nrow, columns, CHOLMOD_REAL, &common);
    need(b && x);
}

static void whole_solve(long count, bool prints)
{
    cholmod_free_factor(&l, &common);
    double analysis = timed(ANALYSE), first = timed(FACTOR), all = analysis + first + timed(SOLVE);
    for (long i = 1; i < count; i++) {
        all += timed(FACTOR);
        all += timed(SOLVE);
    }
    if (prints)
        printf("%.6g %.6g %.6g %.9g\n", all, analysis, first, entries);
}

static double best_solve(size_t columns, int tries)
{
    double best = INFINITY;
    set_columns(columns);
    while (tries--)
        best = smaller(best, timed(SOLVE));
    return best;
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int argc, char **argv)
{
    int *order;
    need(argc >= 4 && cholmod_start(&common));
    a = read_prepared(argv[2], &order, &common);
    free(order);
    if (strncmp(argv[1], "pardiso", 7) == 0) {
        solver = by_pardiso;
        iparm[23] = argv[1][7] == '1';
        need((a = cholmod_transpose(a, 1, &common))); /* it takes the upper triangle by rows */
    } else if (strcmp(argv[1], "metis") == 0) {
        common.nmethods = 1;
        common.method[0].ordering = CHOLMOD_METIS;
    }
    set_columns(1);
    if (strcmp(argv[3], "analysis") == 0) {
        long before = peak_kib();
        double seconds = timed(ANALYSE);
        printf("%.6g %ld\n", seconds, peak_kib() - before);
        return 0;
    }
    long count = strtol(argv[3], NULL, 10);
    whole_solve(count, count > 0);
    if (strcmp(argv[3], "again") == 0 && argc == 5) {
        for (long left = strtol(argv[4], NULL, 10); left > 0; left--)
            whole_solve(1, left == 1);
    } else if (!count) {
        need(strcmp(argv[3], "solves") == 0);
        double one = best_solve(1, 5);
        printf("%.6g %.6g\n", one, best_solve(MANY, 3));
    }
    return 0;
}
