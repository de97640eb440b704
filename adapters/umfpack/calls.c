/* The answers that a factor of ours gives, and the table that the front calls. */
#include <stdlib.h>

#include "adapters/run/client.h"
#include "adapters/umfpack/history.h"
#include "adapters/umfpack/objects.h"
#include "base/clock.h"
#include "exec/plan/entries.h"

/* ---- Solving ---- */

/* A call that lacks an array gets UMFPACK's own refusal. */
static bool is_full_solve(const struct umf_system *call, bool refines)
{
    return call->system >= UMF_SYSTEM_A && call->system <= UMF_SYSTEM_TRANSPOSE && call->x[0] &&
           call->b[0] &&
           (!refines || (call->matrix.starts && call->matrix.rows && call->matrix.values));
}

/* Each vector is packed or split by itself: Octave solves for a packed x with a split b. */
static enum solve_outcome solve_call(const struct umf_numeric *numeric,
                                     const struct umf_system *call, struct refinement *refinement)
{
    const size_t length = (size_t)(umf_parts(numeric->symbolic) * numeric->matrix.order);
    const size_t split = call->x[1] ? 1 : 0;
    double *x = malloc((call->b[1] ? 2 : 1) * length * sizeof *x);
    if (!x)
        return SOLVE_NO_MEMORY;
    for (size_t i = 0; call->b[1] && i < length; i++)
        x[length + i] = call->b[i % 2][i / 2];
    enum solve_outcome outcome =
        umf_solve_refined(numeric, call->b[1] ? x + length : call->b[0], x, refinement);
    for (size_t i = 0; outcome == SOLVE_DONE && i < length; i++)
        call->x[i & split][i >> split] = x[i];
    free(x);
    return outcome;
}

static bool solve_system(struct umf_numeric *numeric, const struct umf_system *call,
                         const double *control, double *info)
{
    static const char missed[] = "a solve was not accurate enough";
    double start = clock_seconds();
    struct refinement refinement = {
        .transpose = call->system == UMF_SYSTEM_A           ? ACCSPLIT_NO_TRANSPOSE
                     : call->system == UMF_SYSTEM_TRANSPOSE ? ACCSPLIT_TRANSPOSE
                                                            : ACCSPLIT_CONJUGATE_TRANSPOSE,
        .is_wanted = umf_setting(control, CONTROL_IRSTEP) >= 1,
        .most_steps = 8};
    if (!is_full_solve(call, refinement.is_wanted) || !umf_use_factor(numeric))
        return false;
    enum solve_outcome outcome = solve_call(numeric, call, &refinement);
    umf_release_factor(numeric);
    if (outcome == SOLVE_MISSED && umf_leave_factor(numeric)) {
        history_give_up(numeric->symbolic->checksum, missed);
        run_decline(ADAPTER_UMFPACK, STAGE_FACTORIZATION, missed);
    }
    if (outcome != SOLVE_DONE)
        return false;
    double seconds = clock_seconds() - start;
    if (info)
        umf_describe_solve(numeric, &refinement, seconds, info);
    run_account(ADAPTER_UMFPACK, &(struct run_work){.stage = STAGE_SOLVE, .seconds = seconds});
    return true;
}

/* ---- The determinant ---- */

struct determinant {
    double complex mantissa;
    int64_t twos; /* its exponent */
};

static void multiply_by(struct determinant *product, double complex factor)
{
    int shift;
    (void)frexp(cabs(factor), &shift);
    product->mantissa *= ldexp(creal(factor), -shift) + I * ldexp(cimag(factor), -shift);
    product->twos += shift;
    if (cabs(product->mantissa) < 0.5) {
        product->mantissa *= 2;
        product->twos--;
    }
}

/* A cycle of exchanged rows is counted at its lowest. */
static bool is_odd(const int32_t *rows, int64_t order)
{
    bool odd = false;
    for (int64_t i = 0; i < order; i++) {
        int64_t row = rows[i];
        while (row > i)
            row = rows[row];
        odd ^= row != i;
    }
    return odd;
}

static struct determinant determinant_of(const struct umf_numeric *numeric)
{
    const struct umf_factor *factor = &numeric->factor;
    const accsplit_structure *structure = &numeric->symbolic->analysis->structure;
    const int32_t *first = structure->first_columns;
    const int32_t *starts = structure->row_starts;
    const accsplit_matrix stored = {.values = factor->storage.values};
    struct determinant product = {
        is_odd(factor->storage.pivot_rows, numeric->matrix.order) ? -1 : 1, 0};
    for (int64_t s = 0, column = 0; s < structure->supernodes; s++)
        for (int64_t j = first[s], height = starts[s + 1] - starts[s]; j < first[s + 1]; j++) {
            multiply_by(&product, matrix_value(&stored, numeric->symbolic->library.type,
                                               column + height + j - first[s]));
            multiply_by(&product, factor->divisors[j]);
            column += 2 * height;
        }
    return product;
}

static bool find_determinant(struct umf_numeric *numeric, double *real, double *imaginary,
                             double *exponent)
{
    if (!numeric->factor.is_whole || !umf_use_factor(numeric))
        return false;
    struct determinant product = determinant_of(numeric);
    umf_release_factor(numeric);
    long double digits = (long double)product.twos * log10l(2);
    long double tens = exponent ? floorl(digits + log10l(cabs(product.mantissa))) : 0;
    /* What UMFPACK gives for a number out of range is its own affair. */
    if (fabsl(digits - tens) > 300)
        return false;
    product.mantissa *= (double)powl(10, digits - tens);
    if (umf_parts(numeric->symbolic) == 2)
        *(imaginary ? imaginary : real + 1) = cimag(product.mantissa);
    *real = creal(product.mantissa);
    if (exponent)
        *exponent = (double)tens;
    return true;
}

const struct umfpack_calls accsplit_umfpack_calls = {.analyse = umf_analyse,
                                                     .factor = umf_factorize,
                                                     .solve = solve_system,
                                                     .determinant = find_determinant,
                                                     .original_symbolic = umf_original_symbolic,
                                                     .original_numeric = umf_original_numeric,
                                                     .free_symbolic = umf_free_symbolic,
                                                     .free_numeric = umf_free_numeric};
