/* The numbers of a factorization that is really run. The residual uses no BLAS and nothing of the
 * plan, so that it cannot share a mistake with them. */
#include "evaluate/advice/plan_values.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "base/random.h"
#include "base/util.h"
#include "formats/units.h"
#include "model/sample.h"

static void store(char type, void *values, int64_t at, double complex value)
{
    if (type == 's')
        ((float *)values)[at] = (float)creal(value);
    else if (type == 'd')
        ((double *)values)[at] = creal(value);
    else if (type == 'c')
        ((float complex *)values)[at] = (float complex)value;
    else
        ((double complex *)values)[at] = value;
}

static inline double complex load(char type, const void *values, int64_t at)
{
    if (type == 'd')
        return ((const double *)values)[at];
    if (type == 's')
        return ((const float *)values)[at];
    return type == 'c' ? ((const float complex *)values)[at] : ((const double complex *)values)[at];
}

void plan_values_make_dominant(struct plan_values *values)
{
    const struct columns *a = &values->matrix->lower;
    uint64_t random = 1;
    values->is_made_up = true;
    /* Columns are sorted, so each starts with its diagonal entry. */
    for (int64_t col = 0; col < a->count; col++)
        values->lower[a->starts[col]] = 0;
    for (int64_t col = 0; col < a->count; col++) {
        for (int64_t i = a->starts[col] + 1; i < a->starts[col + 1]; i++) {
            values->lower[i] = -0.5 - 0.5 * random_unit(&random);
            if (type_is_complex(values->type))
                values->lower[i] += 0.01 * I * random_unit(&random);
            values->lower[a->starts[col]] += cabs(values->lower[i]);
            values->lower[a->starts[a->rows[i]]] += cabs(values->lower[i]);
        }
        /* A larger margin would make the factor's entries decay into slow subnormal numbers. */
        values->lower[a->starts[col]] = 1.001 * values->lower[a->starts[col]] + 1e-3;
    }
}

static bool take_own(struct plan_values *values)
{
    const struct analysis *matrix = values->matrix;
    const struct columns *a = &matrix->lower;
    if (!a->values || (matrix->is_complex && !type_is_complex(values->type)))
        return false;
    for (int64_t i = 0; i < a->starts[a->count]; i++) {
        values->lower[i] = load(matrix->is_complex ? 'z' : 'd', a->values, i);
        if (type_is_single(values->type) && cabs(values->lower[i]) > FLT_MAX)
            return false;
    }
    return true;
}

accsplit_status plan_values_make(const struct analysis *matrix, char type, double factor_bytes,
                                 struct plan_values *values, accsplit_error *error)
{
    *values = (struct plan_values){.matrix = matrix, .type = type};
    double available = quota_available_bytes(node_root());
    if (factor_bytes > available)
        return FAIL(error, ACCSPLIT_NO_MEMORY,
                    "the factor takes %s, but only %s of memory is free; leave out --run",
                    bytes_in_words(factor_bytes).text, bytes_in_words(available).text);
    values->lower = calloc((size_t)matrix->lower.starts[matrix->order], sizeof *values->lower);
    values->typed = calloc((size_t)matrix->lower.starts[matrix->order], type_bytes(type));
    values->factor = pages_allocate((size_t)factor_bytes);
    if (!values->lower || !values->typed || !values->factor)
        return FAIL_NO_MEMORY(error);
    memset(values->factor, 0, (size_t)factor_bytes); /* so that no policy pays for the pages */
    if (!take_own(values))
        plan_values_make_dominant(values);
    return ACCSPLIT_OK;
}

void plan_values_free(struct plan_values *values)
{
    free(values->lower);
    free(values->typed);
    free(values->factor);
}

accsplit_factor plan_values_factor(struct plan_values *values)
{
    const struct columns *a = &values->matrix->lower;
    for (int64_t i = 0; i < a->starts[a->count]; i++)
        store(values->type, values->typed, i, values->lower[i]);
    values->given = (accsplit_matrix){.order = a->count,
                                      .index_bytes = sizeof *a->rows,
                                      .starts = a->starts,
                                      .rows = a->rows,
                                      .values = values->typed};
    return (accsplit_factor){.values = values->factor, .matrix = &values->given};
}

/* Adds L L^H x to `product`, column by column. */
static void multiply_by_factor(const struct plan_values *values, const double complex *x,
                               double complex *product)
{
    const struct analysis *matrix = values->matrix;
    const struct columns *nodes = &matrix->supernodes;
    int64_t at = 0;
    for (int64_t s = 0; s < nodes->count; s++) {
        const int64_t *rows = nodes->rows + nodes->starts[s];
        int64_t height = nodes->starts[s + 1] - nodes->starts[s];
        for (int64_t j = 0; j < matrix->first_cols[s + 1] - matrix->first_cols[s]; j++) {
            double complex inner = 0;
            for (int64_t i = j; i < height; i++)
                inner += conj(load(values->type, values->factor, at + i)) * x[rows[i]];
            for (int64_t i = j; i < height; i++)
                product[rows[i]] += load(values->type, values->factor, at + i) * inner;
            at += height;
        }
    }
}

accsplit_status plan_values_residual(const struct plan_values *values, double *residual,
                                     accsplit_error *error)
{
    const struct columns *a = &values->matrix->lower;
    double complex *x = calloc(3 * (size_t)a->count, sizeof *x);
    if (!x)
        return FAIL_NO_MEMORY(error);
    double complex *difference = x + a->count;
    double complex *row_size = difference + a->count;
    uint64_t random = 2;
    for (int64_t i = 0; i < a->count; i++)
        x[i] = i ? 2 * random_unit(&random) - 1 : 1;
    multiply_by_factor(values, x, difference);
    double worst = 0;
    double norm = 0;
    for (int64_t col = 0; col < a->count; col++) {
        for (int64_t i = a->starts[col]; i < a->starts[col + 1]; i++) {
            int64_t row = a->rows[i];
            difference[row] -= values->lower[i] * x[col];
            difference[col] -= row == col ? 0 : conj(values->lower[i]) * x[row];
            row_size[row] += cabs(values->lower[i]);
            row_size[col] += row == col ? 0 : cabs(values->lower[i]);
        }
        worst = isfinite(cabs(difference[col])) ? larger(worst, cabs(difference[col])) : INFINITY;
        norm = larger(norm, creal(row_size[col]));
    }
    *residual = worst / norm;
    free(x);
    return ACCSPLIT_OK;
}
