/* Solves a convection-diffusion problem on a cube with UMFPACK, and times it. It knows nothing of
 * accsplit.
 *
 *   cc umfpack_convection.c -I/usr/include/suitesparse -lumfpack -lm -o umfpack_convection
 *   ./umfpack_convection [SIDE [FACTORIZATIONS]]
 *   accsplit run -- ./umfpack_convection
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <umfpack.h>

/* The matrix, in compressed columns, and the vectors of A x = b. */
struct linear_system {
    long order, *starts, *rows;
    double *values, *x, *b;
};

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The seven-point stencil with a wind along each axis. b is set so that x is all ones. */
static void assemble(struct linear_system *s, long side)
{
    const long steps[] = {-side * side, -side, -1, 0, 1, side, side * side};
    long count = 0;
    for (long column = 0; column < s->order; column++) {
        for (int i = 0; i < 7; i++) {
            long step = steps[i];
            if (step && column / labs(step) % side == (step < 0 ? 0 : side - 1))
                continue;
            s->rows[count] = column + step;
            s->values[count] = step < 0 ? -0.7 : step > 0 ? -1.3 : 6;
            s->b[column + step] += s->values[count++];
        }
        s->starts[column + 1] = count;
    }
}

/* Returns the largest error in x, or 1 if UMFPACK fails. */
static double solve(struct linear_system *s, long factorizations)
{
    void *symbolic = NULL;
    void *numeric = NULL;
    double control[UMFPACK_CONTROL];
    umfpack_dl_defaults(control);
    control[UMFPACK_ORDERING] = UMFPACK_ORDERING_METIS; /* far better than the default on a cube */

    double start = seconds();
    long status = umfpack_dl_symbolic(s->order, s->order, s->starts, s->rows, s->values, &symbolic,
                                      control, NULL);
    printf("analysis: %.3f s, for %ld unknowns\n", seconds() - start, s->order);
    for (long i = 1; i <= factorizations && status == UMFPACK_OK; i++) {
        umfpack_dl_free_numeric(&numeric);
        start = seconds();
        status =
            umfpack_dl_numeric(s->starts, s->rows, s->values, symbolic, &numeric, control, NULL);
        printf("factorization %ld: %.3f s\n", i, seconds() - start);
    }
    if (status == UMFPACK_OK)
        status = umfpack_dl_solve(UMFPACK_A, s->starts, s->rows, s->values, s->x, s->b, numeric,
                                  control, NULL);
    umfpack_dl_free_numeric(&numeric);
    umfpack_dl_free_symbolic(&symbolic);

    double error = status != UMFPACK_OK;
    for (long i = 0; i < s->order; i++)
        error = fmax(error, isfinite(s->x[i]) ? fabs(s->x[i] - 1) : 1);
    return error;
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
    long side = argument(argc, argv, 1, 32);
    long factorizations = argument(argc, argv, 2, 3);
    if (argc > 3 || side < 2 || side > 1000 || factorizations < 1) {
        fprintf(stderr, "usage: %s [SIDE, from 2 to 1000 [FACTORIZATIONS]]\n", argv[0]);
        return 2;
    }
    long n = side * side * side;
    long *indices = calloc((size_t)(8 * n + 1), sizeof *indices);
    double *numbers = calloc((size_t)(9 * n), sizeof *numbers);
    double error = 1;
    if (indices && numbers) {
        struct linear_system s = {.order = n,
                                  .starts = indices,
                                  .rows = indices + n + 1,
                                  .x = numbers,
                                  .b = numbers + n,
                                  .values = numbers + 2 * n};
        assemble(&s, side);
        error = solve(&s, factorizations);
    }
    printf("error: %.1e\n", error);
    free(indices);
    free(numbers);
    return error < 1e-10 ? 0 : 1;
}
