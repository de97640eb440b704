/* An ordinary CHOLMOD program that times itself, for the benchmark scripts.
 *
 *   timer prepare MATRIX FILE   orders cube:N, square:N, elastic:N or a Matrix Market pattern
 *   timer factor FILE COUNT     prints the first, the best later and all seconds, flops, peak KiB
 *   timer dgemm N               prints the flop rate of CHOLMOD's BLAS
 */
#include <cholmod.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/adapters/cholmod/timer.h"

static cholmod_common common;

static cholmod_sparse *grid(int side, int dimensions)
{
    need(side > 1);
    int n = (int)pow(side, dimensions);
    cholmod_sparse *a =
        cholmod_allocate_sparse(n, n, 4 * (size_t)n, 1, 1, 0, CHOLMOD_PATTERN, &common);
    need(a);
    int count = 0;
    for (int j = 0; j < n; j++) {
        for (int step = n / side; step > 0; step /= side)
            if (j / step % side > 0)
                ((int *)a->i)[count++] = j - step;
        ((int *)a->p)[j + 1] = count;
    }
    return a;
}

/* Three unknowns at each point of a cube, joined to those of the 26 points round it. */
static cholmod_sparse *elastic_grid(int side)
{
    int n = 3 * side * side * side, count = 0;
    cholmod_sparse *a =
        cholmod_allocate_sparse(n, n, 81 * (size_t)n, 1, 1, 0, CHOLMOD_PATTERN, &common);
    need(side > 1 && a);
    for (int j = 0; j < n; j++) {
        for (int k = 0, point = j / 3; k < 81; k++) {
            int x = point % side + k / 3 % 3 - 1, y = point / side % side + k / 9 % 3 - 1;
            int z = point / side / side + k / 27 - 1;
            if (min_int(x, min_int(y, z)) >= 0 && max_int(x, max_int(y, z)) < side)
                ((int *)a->i)[count++] = 3 * (x + side * (y + side * z)) + k % 3;
        }
        ((int *)a->p)[j + 1] = count;
    }
    return a;
}

static cholmod_sparse *pattern(const char *name)
{
    const char *colon = strchr(name, ':');
    if (strncmp(name, "cube:", 5) == 0 || strncmp(name, "square:", 7) == 0)
        return grid((int)strtol(colon + 1, NULL, 10), *name == 'c' ? 3 : 2);
    if (strncmp(name, "elastic:", 8) == 0)
        return elastic_grid((int)strtol(colon + 1, NULL, 10));
    FILE *file = fopen(name, "r");
    need(file);
    cholmod_sparse *a = cholmod_read_sparse(file, &common);
    fclose(file);
    return a;
}

/* The upper triangle of a graph's Laplacian, plus the identity. */
static cholmod_sparse *dominant(cholmod_sparse *a)
{
    need(a && cholmod_sparse_xtype(CHOLMOD_PATTERN, a, &common));
    cholmod_sparse *whole = cholmod_copy(a, 0, 0, &common);
    cholmod_sparse *both =
        cholmod_add(whole, cholmod_transpose(whole, 0, &common), NULL, NULL, 0, 1, &common);
    both = cholmod_add(both, cholmod_speye(a->nrow, a->nrow, CHOLMOD_PATTERN, &common), NULL, NULL,
                       0, 1, &common);
    need(both && cholmod_sparse_xtype(CHOLMOD_REAL, both, &common));
    const int *starts = both->p;
    for (int j = 0; j < (int)both->ncol; j++)
        for (int p = starts[j]; p < starts[j + 1]; p++)
            ((double *)both->x)[p] = ((int *)both->i)[p] == j ? starts[j + 1] - starts[j] : -1;
    return cholmod_copy(both, 1, 1, &common);
}

static void prepare(const char *name, const char *path)
{
    cholmod_sparse *a = dominant(pattern(name));
    common.method[0].ordering = CHOLMOD_METIS;
    cholmod_factor *l = cholmod_analyze(a, &common);
    FILE *file = fopen(path, "wb");
    need(l && file);
    size_t sizes[2] = {a->nrow, ((int *)a->p)[a->ncol]};
    fwrite(sizes, sizeof *sizes, 2, file);
    fwrite(a->p, sizeof(int), sizes[0] + 1, file);
    fwrite(a->i, sizeof(int), sizes[1], file);
    fwrite(a->x, sizeof(double), sizes[1], file);
    fwrite(l->Perm, sizeof(int), sizes[0], file);
    need(!ferror(file) && fclose(file) == 0);
}

static cholmod_factor *load(const char *path, cholmod_sparse **matrix)
{
    int *order;
    cholmod_sparse *a = read_prepared(path, &order, &common);
    common.method[0].ordering = CHOLMOD_GIVEN;
    cholmod_factor *l = cholmod_analyze_p(a, order, NULL, 0, &common);
    free(order);
    *matrix = a;
    return l;
}

/* Every row sums to one, so ones solve A x = 1. */
static void check(cholmod_factor *l)
{
    cholmod_dense *x =
        cholmod_solve(CHOLMOD_A, l, cholmod_ones(l->n, 1, CHOLMOD_REAL, &common), &common);
    need(x);
    for (size_t i = 0; i < l->n; i++)
        need(fabs(((double *)x->x)[i] - 1) < 1e-9);
}

static void factor(const char *path, long count)
{
    cholmod_sparse *a;
    cholmod_factor *l = load(path, &a);
    need(l);
    double first = 0;
    double best = INFINITY;
    double all = 0;
    for (long i = 0; i < count; i++) {
        double start = clock_seconds();
        need(cholmod_factorize(a, l, &common) && common.status == CHOLMOD_OK);
        double seconds = clock_seconds() - start;
        first = i ? first : seconds;
        best = i ? smaller(best, seconds) : best;
        all += seconds;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    check(l);
    printf("%.6g %.6g %.6g %.6g %ld\n", first, best, all, common.fl, usage.ru_maxrss);
}

static void dgemm(int n)
{
    void (*multiply)(const char *, const char *, int *, int *, int *, double *, double *, int *,
                     double *, int *, double *, double *, int *) = dlsym(RTLD_DEFAULT, "dgemm_");
    cholmod_dense *a = cholmod_ones(n, n, CHOLMOD_REAL, &common);
    cholmod_dense *c = cholmod_ones(n, n, CHOLMOD_REAL, &common);
    need(multiply && a && c);
    double one = 1;
    double best = INFINITY;
    for (int i = 0; i < 3; i++) {
        double start = clock_seconds();
        multiply("N", "T", &n, &n, &n, &one, a->x, &n, a->x, &n, &one, c->x, &n);
        best = smaller(best, clock_seconds() - start);
    }
    printf("%.6g\n", 2.0 * n * n * n / best);
}

int main(int argc, char **argv)
{
    cholmod_start(&common);
    common.supernodal = CHOLMOD_SUPERNODAL;
    common.nmethods = 1;
    if (argc == 4 && strcmp(argv[1], "prepare") == 0)
        prepare(argv[2], argv[3]);
    else if (argc == 4 && strcmp(argv[1], "factor") == 0)
        factor(argv[2], strtol(argv[3], NULL, 10));
    else if (argc == 3 && strcmp(argv[1], "dgemm") == 0)
        dgemm((int)strtol(argv[2], NULL, 10));
    else
        stop("the arguments are as at the top of timer.c");
    return 0;
}
