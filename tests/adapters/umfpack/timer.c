/* Times an unsymmetric solver, for scripts/benchmark-umfpack.sh.
 *
 *   timer umfpack|pardiso0|pardiso1|mumps PROBLEM REPEATS
 *
 * A problem is convection:N, helmholtz:N or complex:N on a cube, plane:N for convection on a
 * square, or a Matrix Market file of real coordinates. It prints the seconds of the analysis,
 * factorization and solve together, those of each, the best repeated factorization's, and the peak
 * KiB before that. PARDISO's digit is its iparm[23], and MKL must be preloaded for it. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <umfpack.h>

#include "base/clock.h"
#include "base/random.h"

#ifdef HAS_MUMPS
#include <dmumps_c.h>
#endif

static struct {
    int order, entries, parts;
    int *starts, *rows, *columns;
    double *values, *b, *x;
} a = {.parts = 1};

static void demand(bool truth, const char *what)
{
    if (!truth) {
        fprintf(stderr, "timer: %s\n", what);
        exit(1);
    }
}

static void *zeroed(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    demand(memory, "out of memory");
    return memory;
}

/* ---- Problems ---- */

static void reserve(int order, size_t entries)
{
    a.order = order;
    a.rows = zeroed(entries, sizeof(int));
    a.columns = zeroed(entries, sizeof(int));
    a.values = zeroed(entries * (size_t)a.parts, sizeof(double));
}

static void add(int row, int column, double real, double imaginary)
{
    a.rows[a.entries] = row;
    a.columns[a.entries] = column;
    a.values[a.parts * a.entries + a.parts - 1] = imaginary;
    a.values[(size_t)a.parts * (size_t)a.entries++] = real;
}

/* Central differences. A Helmholtz problem has ten points to a wavelength. */
static void make_grid(const char *kind, int side)
{
    const int dimensions = kind[0] == 'p' ? 2 : 3;
    const bool is_wave = kind[0] == 'h' || strncmp(kind, "complex", 7) == 0;
    a.parts = is_wave && kind[0] == 'c' ? 2 : 1;
    const int order = side * side * (dimensions == 3 ? side : 1);
    reserve(order, 7 * (size_t)order);
    for (int j = 0; j < order; j++) {
        add(j, j, 2 * dimensions - (is_wave ? 0.39 : 0), 0.02);
        for (int axis = 0, step = 1; axis < dimensions; axis++, step *= side) {
            double flow = is_wave ? 0 : 0.2 * (axis + 1);
            if (j / step % side > 0)
                add(j - step, j, -1 + flow, 0);
            if (j / step % side < side - 1)
                add(j + step, j, -1 - flow, 0);
        }
    }
}

/* A pattern gets random values. */
static void read_file(const char *path)
{
    char line[1024];
    char *next;
    FILE *file = fopen(path, "r");
    demand(file && fgets(line, sizeof line, file), "cannot read the matrix");
    const bool is_pattern = strstr(line, "pattern");
    const bool is_mirrored = strstr(line, "symmetric");
    while (line[0] == '%')
        demand(fgets(line, sizeof line, file), "the file has no sizes");
    (void)strtol(line, &next, 10);
    int order = (int)strtol(next, &next, 10);
    long count = strtol(next, NULL, 10);
    reserve(order, 2 * (size_t)count);
    for (uint64_t random = 1; count-- > 0 && fgets(line, sizeof line, file);) {
        int row = (int)strtol(line, &next, 10) - 1;
        int column = (int)strtol(next, &next, 10) - 1;
        double value = is_pattern ? random_unit(&random) + 4 * (row == column) : strtod(next, NULL);
        add(row, column, value, 0);
        if (is_mirrored && row != column)
            add(column, row, value, 0); /* NOLINT(readability-suspicious-call-argument) */
    }
    fclose(file);
}

static void compress(void)
{
    int *rows = zeroed((size_t)a.entries, sizeof *rows);
    double *values = zeroed((size_t)a.entries * (size_t)a.parts, sizeof *values);
    a.starts = zeroed((size_t)a.order + 1, sizeof *a.starts);
    demand(!(a.parts == 1
                 ? umfpack_di_triplet_to_col(a.order, a.order, a.entries, a.rows, a.columns,
                                             a.values, a.starts, rows, values, NULL)
                 : umfpack_zi_triplet_to_col(a.order, a.order, a.entries, a.rows, a.columns,
                                             a.values, NULL, a.starts, rows, values, NULL, NULL)),
           "the matrix is not valid");
    free(a.rows);
    free(a.columns);
    free(a.values);
    a.rows = rows;
    a.values = values;
    a.entries = a.starts[a.order];
    a.b = zeroed((size_t)a.order * (size_t)a.parts, sizeof *a.b);
    a.x = zeroed((size_t)a.order * (size_t)a.parts, sizeof *a.x);
    for (int i = 0; i < a.order * a.parts; i++)
        a.b[i] = cos(i);
}

/* ---- Solvers. PARDISO reads the columns as rows, which is the same work. ---- */

enum phase { ANALYSE, FACTOR, SOLVE };

static void by_umfpack(enum phase phase)
{
    static void *symbolic;
    static void *numeric;
    int status;
    if (phase == FACTOR)
        (a.parts == 1 ? umfpack_di_free_numeric : umfpack_zi_free_numeric)(&numeric);
    if (a.parts == 1)
        status = phase == ANALYSE  ? umfpack_di_symbolic(a.order, a.order, a.starts, a.rows,
                                                         a.values, &symbolic, NULL, NULL)
                 : phase == FACTOR ? umfpack_di_numeric(a.starts, a.rows, a.values, symbolic,
                                                        &numeric, NULL, NULL)
                                   : umfpack_di_solve(UMFPACK_A, a.starts, a.rows, a.values, a.x,
                                                      a.b, numeric, NULL, NULL);
    else
        status = phase == ANALYSE  ? umfpack_zi_symbolic(a.order, a.order, a.starts, a.rows,
                                                         a.values, NULL, &symbolic, NULL, NULL)
                 : phase == FACTOR ? umfpack_zi_numeric(a.starts, a.rows, a.values, NULL, symbolic,
                                                        &numeric, NULL, NULL)
                                   : umfpack_zi_solve(UMFPACK_A, a.starts, a.rows, a.values, NULL,
                                                      a.x, NULL, a.b, NULL, numeric, NULL, NULL);
    demand(status >= 0, "UMFPACK failed");
}

/* Parallel dissection, small pivots perturbed, and indices from 0. */
static int pardiso_settings[64] = {[0] = 1, [1] = 3, [9] = 13, [34] = 1};

static void by_pardiso(enum phase phase)
{
    static void *state[64];
    void (*pardiso)(void *, int *, int *, int *, int *, int *, void *, int *, int *, int *, int *,
                    int *, int *, void *, void *, int *) =
        (__typeof__(pardiso))dlsym(RTLD_DEFAULT, "pardiso");
    int status = 0;
    demand(pardiso, "MKL is not loaded");
    pardiso(state, &(int){1}, &(int){1}, &(int){a.parts == 1 ? 11 : 13},
            &(int){11 * ((int)phase + 1)}, &a.order, a.values, a.starts, a.rows, NULL, &(int){1},
            pardiso_settings, &(int){0}, a.b, a.x, &status);
    demand(!status, "PARDISO failed");
}

static void by_mumps(enum phase phase)
{
#ifdef HAS_MUMPS
    static DMUMPS_STRUC_C solver = {.job = -1, .par = 1, .comm_fortran = -987654};
    demand(a.parts == 1, "only real problems are given to MUMPS");
    if (phase == ANALYSE) {
        dmumps_c(&solver);
        solver.n = a.order;
        solver.nnz = a.entries;
        solver.a = a.values;
        solver.rhs = a.b;
        solver.irn = zeroed((size_t)a.entries, sizeof(int));
        solver.jcn = zeroed((size_t)a.entries, sizeof(int));
        for (int j = 0, at = 0; j < a.order; j++)
            for (; at < a.starts[j + 1]; at++) {
                solver.irn[at] = a.rows[at] + 1;
                solver.jcn[at] = j + 1;
            }
        /* It is silent, neither matches nor scales, orders by METIS, and threads its subtrees. */
        solver.icntl[2] = solver.icntl[3] = solver.icntl[5] = solver.icntl[7] = 0;
        solver.icntl[6] = 5;
        solver.icntl[47] = 1;
    }
    solver.job = (int)phase + 1;
    dmumps_c(&solver);
    demand(solver.infog[0] >= 0, "MUMPS failed");
#else
    (void)phase;
    demand(false, "this timer was built without MUMPS");
#endif
}

static double timed(void (*solver)(enum phase), enum phase phase)
{
    double start = clock_seconds();
    solver(phase);
    return clock_seconds() - start;
}

int main(int argc, char **argv)
{
    demand(argc == 4, "give a solver, a problem and the number of repeats");
    void (*solver)(enum phase) = argv[1][0] == 'u'   ? by_umfpack
                                 : argv[1][0] == 'p' ? by_pardiso
                                                     : by_mumps;
    pardiso_settings[23] = strcmp(argv[1], "pardiso1") == 0;
    if (strchr(argv[2], '/'))
        read_file(argv[2]);
    else
        make_grid(argv[2], (int)strtol(argv[2] + strcspn(argv[2], "0123456789"), NULL, 10));
    compress();
    double seconds[3];
    for (enum phase phase = ANALYSE; phase <= SOLVE; phase++)
        seconds[phase] = timed(solver, phase);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double repeated = seconds[FACTOR];
    for (long turn = 0; turn < strtol(argv[3], NULL, 10); turn++)
        repeated = fmin(turn ? repeated : INFINITY, timed(solver, FACTOR));
    printf("%g %g %g %g %g %ld\n", seconds[0] + seconds[1] + seconds[2], seconds[0], seconds[1],
           seconds[2], repeated, usage.ru_maxrss);
    return 0;
}
