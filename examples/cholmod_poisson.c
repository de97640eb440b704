/* Solves Poisson's equation on a cube with CHOLMOD, and times it. It knows nothing of accsplit.
 *
 *   cc cholmod_poisson.c -I/usr/include/suitesparse -lcholmod -o cholmod_poisson
 *   ./cholmod_poisson [SIDE [FACTORIZATIONS]]
 *   accsplit run -- ./cholmod_poisson
 */
#include <cholmod.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The upper triangle of the seven-point stencil. */
static cholmod_sparse *poisson(int64_t side, cholmod_common *common)
{
    int64_t n = side * side * side;
    cholmod_sparse *a = cholmod_l_allocate_sparse(n, n, 4 * n, 1, 1, 1, CHOLMOD_REAL, common);
    if (!a)
        return NULL;
    int64_t *starts = a->p;
    int64_t *rows = a->i;
    double *values = a->x;
    int64_t count = 0;
    for (int64_t column = 0; column < n; column++) {
        for (int64_t step = side * side; step > 0; step /= side) {
            if (column / step % side > 0) {
                rows[count] = column - step;
                values[count++] = -1;
            }
        }
        rows[count] = column;
        values[count++] = 6;
        starts[column + 1] = count;
    }
    return a;
}

/* Solves A x = 1, and returns |A x - 1| / (|A| |x|), or 1 if it cannot. */
static double residual(cholmod_sparse *a, cholmod_factor *l, cholmod_common *common)
{
    double result = 1;
    cholmod_dense *b = cholmod_l_ones(a->nrow, 1, CHOLMOD_REAL, common);
    cholmod_dense *x = cholmod_l_solve(CHOLMOD_A, l, b, common);
    if (x && cholmod_l_sdmult(a, 0, (double[2]){1}, (double[2]){-1}, x, b, common))
        result = cholmod_l_norm_dense(b, 0, common) /
                 (cholmod_l_norm_sparse(a, 0, common) * cholmod_l_norm_dense(x, 0, common));
    cholmod_l_free_dense(&x, common);
    cholmod_l_free_dense(&b, common);
    return result;
}

/* The whole number in argument `at`, or 0 if it is not one. */
static long argument(int argc, char **argv, int at, long otherwise)
{
    if (at >= argc)
        return otherwise;
    char *end;
    long value = strtol(argv[at], &end, 10);
    return *end ? 0 : value;
}

int main(int argc, char **argv)
{
    long side = argument(argc, argv, 1, 40);
    long factorizations = argument(argc, argv, 2, 3);
    if (argc > 3 || side < 2 || side > 1000 || factorizations < 1) {
        fprintf(stderr, "usage: %s [SIDE, from 2 to 1000 [FACTORIZATIONS]]\n", argv[0]);
        return 2;
    }
    cholmod_common common;
    cholmod_l_start(&common);
    cholmod_sparse *a = poisson(side, &common);

    double start = seconds();
    cholmod_factor *l = cholmod_l_analyze(a, &common);
    if (!l)
        return 1;
    printf("analysis: %.3f s, for %zu unknowns and %.3g Gflop\n", seconds() - start, a->nrow,
           common.fl / 1e9);
    for (long i = 1; i <= factorizations; i++) {
        start = seconds();
        if (!cholmod_l_factorize(a, l, &common) || common.status != CHOLMOD_OK)
            return 1;
        printf("factorization %ld: %.3f s\n", i, seconds() - start);
    }
    double error = residual(a, l, &common);
    printf("residual: %.1e\n", error);

    cholmod_l_free_factor(&l, &common);
    cholmod_l_free_sparse(&a, &common);
    cholmod_l_finish(&common);
    return error < 1e-12 ? 0 : 1;
}
