/* A solve that is refined and checked against our copy of the matrix. The measure is UMFPACK's: the
 * sparse backward errors omega 1 and omega 2 of Arioli, Demmel and Duff. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/run/session.h"
#include "adapters/umfpack/objects.h"
#include "base/util.h"
#include "exec/plan/entries.h"

/* What one row of the system adds up. */
struct row_sums {
    double products; /* |A| |x| */
    double entries;  /* |A| */
};

struct refiner {
    const struct umf_numeric *numeric;
    accsplit_transpose transpose;
    int parts;
    int64_t order;
    const double *b;
    double *residual;
    struct row_sums *sums;
};

SPECIALIZED double size_at(int parts, const double *vector, int64_t at)
{
    return fabs(vector[parts * at]) + (parts == 2 ? fabs(vector[2 * at + 1]) : 0);
}

SPECIALIZED void subtract_products(const struct refiner *it, int parts, bool transposes,
                                   const double *x)
{
    const accsplit_matrix a = it->numeric->matrix;
    const double *values = a.values;
    const double sign = it->transpose == ACCSPLIT_CONJUGATE_TRANSPOSE ? -1 : 1;
    for (int64_t j = 0, at = 0; j < a.order; j++)
        for (int64_t end = index_at(a.starts, a.index_bytes, j + 1); at < end; at++) {
            int64_t i = index_at(a.rows, a.index_bytes, at);
            int64_t to = transposes ? j : i;
            int64_t from = transposes ? i : j;
            const double *entry = values + parts * at;
            if (parts == 1) {
                it->residual[to] -= entry[0] * x[from];
            } else {
                it->residual[2 * to] -= entry[0] * x[2 * from] - sign * entry[1] * x[2 * from + 1];
                it->residual[2 * to + 1] -=
                    entry[0] * x[2 * from + 1] + sign * entry[1] * x[2 * from];
            }
            it->sums[to].products += size_at(parts, values, at) * size_at(parts, x, from);
            it->sums[to].entries += size_at(parts, values, at);
        }
}

/* Leaves the residual, and returns the sum of the two errors. It is infinite if x is not finite. */
static double measure(const struct refiner *it, const double *x, double omega[2])
{
    memcpy(it->residual, it->b, (size_t)(it->parts * it->order) * sizeof *it->b);
    memset(it->sums, 0, (size_t)it->order * sizeof *it->sums);
    if (it->parts == 1)
        subtract_products(it, 1, it->transpose, x);
    else
        subtract_products(it, 2, it->transpose, x);
    double largest = 0;
    for (int64_t i = 0; i < it->order; i++)
        largest = larger(largest, size_at(it->parts, x, i));
    const double negligible = 1000 * (double)it->order * DBL_EPSILON;
    omega[0] = omega[1] = 0;
    for (int64_t i = 0; i < it->order; i++) {
        double missed = size_at(it->parts, it->residual, i);
        double given = size_at(it->parts, it->b, i);
        double most = it->sums[i].entries * largest;
        bool is_slight = it->sums[i].products + given <= negligible * (most + given);
        double scale = it->sums[i].products + (is_slight ? most : given);
        if (!isfinite(missed + scale))
            return INFINITY;
        if (missed > omega[is_slight] * scale)
            omega[is_slight] = missed / scale;
    }
    return omega[0] + omega[1];
}

static void divide_rows(const struct refiner *it, double *x)
{
    for (int64_t i = 0; i < it->order; i++)
        for (int part = 0; part < it->parts; part++)
            x[it->parts * i + part] /= it->numeric->factor.divisors[i];
}

/* In place. While another thread has the executor, this one works alone, to the same bits. */
static bool substitute(const struct refiner *it, double *x)
{
    const struct umf_numeric *numeric = it->numeric;
    accsplit_system system = {.columns = 1,
                              .b = x,
                              .x = x,
                              .transpose = it->transpose,
                              .permutation = numeric->symbolic->analysis->permutation};
    if (!it->transpose)
        divide_rows(it, x);
    const char *why_alone;
    accsplit_exec *exec = session_resume(numeric->symbolic->library.type, 0, &why_alone);
    accsplit_status status =
        accsplit_plan_solve(exec, numeric->factor.plan, &numeric->factor.storage, &system, NULL);
    if (exec)
        session_leave();
    if (it->transpose)
        divide_rows(it, x);
    return !status;
}

/* A residual is itself a rounded sum, of a row's entries. */
static double rounding_level(const struct umf_numeric *numeric)
{
    const accsplit_matrix *a = &numeric->matrix;
    int64_t longest = 0;
    for (int64_t j = 0; j < a->order; j++) {
        int64_t length =
            index_at(a->starts, a->index_bytes, j + 1) - index_at(a->starts, a->index_bytes, j);
        longest = length > longest ? length : longest;
    }
    return (4 + sqrt((double)longest)) * DBL_EPSILON;
}

static enum solve_outcome refine(const struct refiner *it, double *x, double *next,
                                 struct refinement *state)
{
    /* So much is usual for a solve that nobody asked to have refined. */
    enum { UNREFINED_ROUNDINGS = 4 };
    const size_t length = (size_t)(it->parts * it->order);
    const bool is_plain = it->numeric->factor.is_whole && !state->is_wanted;
    const double allowed = rounding_level(it->numeric) * (is_plain ? UNREFINED_ROUNDINGS : 1);
    memcpy(x, it->b, length * sizeof *x);
    if (!substitute(it, x))
        return SOLVE_NO_MEMORY;
    double error = measure(it, x, state->omega);
    double last = INFINITY;
    while (error > (state->attempted || is_plain ? allowed : 2 * DBL_EPSILON) && error < last / 2 &&
           state->attempted < state->most_steps) {
        if (!substitute(it, it->residual))
            return SOLVE_NO_MEMORY;
        for (size_t i = 0; i < length; i++)
            next[i] = x[i] + it->residual[i];
        double omega[2];
        state->attempted++;
        last = error;
        error = smaller(measure(it, next, omega), last);
        if (error < last) {
            memcpy(x, next, length * sizeof *x);
            memcpy(state->omega, omega, sizeof omega);
            state->taken++;
        }
    }
    return error <= allowed ? SOLVE_DONE : SOLVE_MISSED;
}

enum solve_outcome umf_solve_refined(const struct umf_numeric *numeric, const double *b, double *x,
                                     struct refinement *refinement)
{
    struct refiner it = {.numeric = numeric,
                         .transpose = refinement->transpose,
                         .parts = umf_parts(numeric->symbolic),
                         .order = numeric->matrix.order,
                         .b = b};
    const size_t length = (size_t)(it.parts * it.order);
    it.residual = malloc(2 * length * sizeof *it.residual);
    it.sums = malloc((size_t)it.order * sizeof *it.sums);
    enum solve_outcome outcome =
        it.residual && it.sums ? refine(&it, x, it.residual + length, refinement) : SOLVE_NO_MEMORY;
    free(it.residual);
    free(it.sums);
    return outcome;
}
