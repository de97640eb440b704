/* Test matrices for UMFPACK, and calls of it. */
#include "tests/adapters/umfpack/systems.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/random.h"

void *original_function(const char *name)
{
    Dl_info library;
    EXPECT(dladdr(dlsym(RTLD_DEFAULT, "umfpack_tic"), &library), "no UMFPACK");
    return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

bool is_taken(const void *object)
{
    Dl_info library;
    return dladdr(object, &library) && strstr(library.dli_fname, "/libaccsplit_");
}

void *allocated(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    EXPECT(memory, "out of memory");
    return memory;
}

/* ---- Matrices ---- */

static double complex number_at(const double *values, integer split, integer at)
{
    return PARTS == 1 ? values[at]
           : split    ? values[at] + I * values[split + at]
                      : values[2 * (int64_t)at] + I * values[2 * (int64_t)at + 1];
}

static void set_number(double *values, int64_t at, double complex value)
{
    values[PARTS * at + PARTS - 1] = cimag(value);
    values[PARTS * at] = creal(value);
}

static double complex random_number(uint64_t *random)
{
    double real = 2 * random_unit(random) - 1;
    return PARTS == 2 ? real + I * (random_unit(random) - 0.5) : real;
}

static double complex diagonal_for(uint64_t *random, enum hardship hardship, double strength)
{
    bool is_chosen = random_below(random, 25) == 0;
    switch (hardship) {
    case TINY_DIAGONALS:
        return is_chosen ? pow(10, -16 * strength) : 6;
    case ZERO_DIAGONALS:
        return is_chosen ? 0 : 6;
    case GROWTH:
        return random_number(random) * pow(10, -4 * strength);
    case INDEFINITE:
        return 6 * strength;
    default:
        return 7;
    }
}

/* Each column then adds up to a little. */
static void make_nearly_singular(struct system *a, double strength)
{
    for (integer j = 0; j < a->order; j++) {
        double complex sum = 0;
        integer diagonal = 0;
        for (integer at = a->starts[j]; at < a->starts[j + 1]; at++) {
            diagonal = a->rows[at] == j ? at : diagonal;
            sum += a->rows[at] == j ? 0 : number_at(a->values, 0, at);
        }
        set_number(a->values, diagonal, pow(10, -6 - 12 * strength) - sum);
    }
}

static double scale_of(uint64_t seed, integer index, double digits)
{
    uint64_t random = seed + (uint64_t)index * 77;
    return pow(10, digits * (2 * random_unit(&random) - 1));
}

struct system system_new(uint64_t seed, int side, enum hardship hardship)
{
    const int steps[] = {-side * side, -side, -1, 0, 1, side, side * side};
    uint64_t random = random_mix(seed);
    const double strength = random_unit(&random);
    const double digits = hardship == BAD_SCALING ? strength : 0;
    struct system a = {.order = (integer)side * side * side};
    a.starts = allocated((size_t)a.order + 1, sizeof *a.starts);
    a.rows = allocated(7 * (size_t)a.order, sizeof *a.rows);
    a.values = allocated(7 * (size_t)a.order, PARTS * sizeof *a.values);
    a.b = allocated((size_t)a.order, PARTS * sizeof *a.b);
    for (integer j = 0; j < a.order; a.starts[++j] = a.entries) {
        for (int k = 0; k < 7; k++) {
            integer i = j + steps[k];
            if (i < 0 || i >= a.order || (i != j && random_below(&random, 20) == 0))
                continue;
            double complex value = i == j ? diagonal_for(&random, hardship, strength)
                                          : -1 + 0.5 * random_number(&random);
            a.rows[a.entries] = i;
            set_number(a.values, a.entries++,
                       value * scale_of(seed, i, 30 * digits) * scale_of(~seed, j, 6 * digits));
        }
        set_number(a.b, j, random_number(&random) * scale_of(seed, j, 30 * digits));
    }
    if (hardship == NEARLY_SINGULAR)
        make_nearly_singular(&a, strength);
    return a;
}

static void split_array(double **values, integer count)
{
    double *parts = allocated((size_t)count, PARTS * sizeof *parts);
    for (int64_t i = 0; i < PARTS * (int64_t)count; i++)
        parts[i % PARTS * count + i / PARTS] = (*values)[i];
    free(*values);
    *values = parts;
}

void system_split(struct system *a)
{
    split_array(&a->values, a->entries);
    split_array(&a->b, a->order);
    a->is_split = true;
}

void system_free(struct system *a)
{
    free(a->starts);
    free(a->rows);
    free(a->values);
    free(a->b);
}

double backward_error(const struct system *a, int transposition, const double *x)
{
    struct {
        long double complex product;
        double sizes, entries;
    } *sums = allocated((size_t)a->order, sizeof *sums);
    const integer split = a->is_split ? a->order : 0;
    double largest = 0;
    for (integer j = 0; j < a->order; j++) {
        largest = fmax(largest, cabs(number_at(x, split, j)));
        for (integer at = a->starts[j]; at < a->starts[j + 1]; at++) {
            double complex entry = number_at(a->values, a->is_split ? a->entries : 0, at);
            integer row = transposition == UMFPACK_A ? a->rows[at] : j;
            double complex from = number_at(x, split, j + a->rows[at] - row);
            sums[row].product +=
                (long double complex)(transposition == UMFPACK_At ? conj(entry) : entry) * from;
            sums[row].sizes += cabs(entry * from);
            sums[row].entries += cabs(entry);
        }
    }
    double omega[2] = {0, 0};
    for (integer i = 0; i < a->order; i++) {
        double complex b = number_at(a->b, split, i);
        double most = sums[i].entries * largest;
        bool is_slight =
            sums[i].sizes + cabs(b) <= 1000 * DBL_EPSILON * (double)a->order * (most + cabs(b));
        double error =
            (double)cabsl(b - sums[i].product) / (sums[i].sizes + (is_slight ? most : cabs(b)));
        omega[is_slight] = isnan(error) ? INFINITY : fmax(omega[is_slight], error);
    }
    free(sums);
    return omega[0] + omega[1];
}

/* ---- Calls ---- */

struct solver solver_new(bool ours)
{
    struct solver solver = {.ours = ours};
    UMF(defaults)(solver.control);
    return solver;
}

void solver_factor(struct solver *s, const struct system *a)
{
    if (!s->symbolic)
        s->status = BY(s->ours, symbolic)(a->order, a->order, a->starts, a->rows,
                                          ARRAY(a->values, a->is_split * a->entries), &s->symbolic,
                                          s->control, s->info);
    BY(s->ours, free_numeric)(&s->numeric);
    if (s->symbolic)
        s->status =
            BY(s->ours, numeric)(a->starts, a->rows, ARRAY(a->values, a->is_split * a->entries),
                                 s->symbolic, &s->numeric, s->control, s->info);
    EXPECT(s->ours || !is_taken(s->symbolic), "UMFPACK's own symbolic gave an object of ours");
}

double *solver_solve(struct solver *s, const struct system *a, int which)
{
    double *x = allocated((size_t)a->order, PARTS * sizeof *x);
    s->status =
        BY(s->ours, solve)(which, a->starts, a->rows, ARRAY(a->values, a->is_split * a->entries),
                           ARRAY(x, a->is_split * a->order), ARRAY(a->b, a->is_split * a->order),
                           s->numeric, s->control, s->info);
    return x;
}

void solver_free(struct solver *s)
{
    BY(s->ours, free_symbolic)(&s->symbolic);
    BY(s->ours, free_numeric)(&s->numeric);
    EXPECT(!s->symbolic && !s->numeric, "a freed object is NULL");
}
