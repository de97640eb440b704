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

/* The entry across the diagonal from one of the lower triangle. */
static double complex mirror_of(const struct plan_values *values, int64_t at)
{
    return values->upper ? values->upper[at] : conj(values->lower[at]);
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
            if (values->upper)
                values->upper[i] = values->lower[i] * (1 - 0.001 * random_unit(&random));
            values->lower[a->starts[col]] += cabs(values->lower[i]);
            values->lower[a->starts[a->rows[i]]] += cabs(values->lower[i]);
        }
        /* A larger margin would make the factor's entries decay into slow subnormal numbers. */
        values->lower[a->starts[col]] = 1.001 * values->lower[a->starts[col]] + 1e-3;
    }
}

/* Where an entry of the permuted matrix goes. A symmetric file's stored zero may have no place. */
static double complex *entry_for(const struct plan_values *values, int64_t row, int64_t col)
{
    const struct columns *a = &values->matrix->lower;
    const int64_t *span = a->starts + (row < col ? row : col);
    const int64_t wanted = row < col ? col : row;
    int64_t at = span[0];
    for (int64_t count = span[1] - at; count > 1; count -= count / 2)
        at += a->rows[at + count / 2] <= wanted ? count / 2 : 0;
    return a->rows[at] != wanted ? NULL : row < col ? &values->upper[at] : &values->lower[at];
}

/* `place` is room for the inverse of the permutation. */
static void take_both_triangles(struct plan_values *values, int64_t *place)
{
    const struct analysis *matrix = values->matrix;
    const struct columns *a = &matrix->whole;
    for (int64_t k = 0; k < a->count; k++)
        place[matrix->permutation[k]] = k;
    for (int64_t col = 0; col < a->count; col++)
        for (int64_t i = a->starts[col]; i < a->starts[col + 1]; i++) {
            double complex *entry = entry_for(values, place[a->rows[i]], place[col]);
            if (entry)
                *entry = load(matrix->is_complex ? 'z' : 'd', a->values, i);
        }
}

static bool take_own(struct plan_values *values)
{
    const struct analysis *matrix = values->matrix;
    const struct columns *a = &matrix->lower;
    if (!(matrix->is_lu ? matrix->whole.values : a->values) ||
        (matrix->is_complex && !type_is_complex(values->type)))
        return false;
    if (matrix->is_lu)
        take_both_triangles(values, values->both.starts);
    for (int64_t i = 0; i < a->starts[a->count]; i++) {
        if (!matrix->is_lu)
            values->lower[i] = load(matrix->is_complex ? 'z' : 'd', a->values, i);
        if (type_is_single(values->type) &&
            larger(cabs(values->lower[i]), cabs(mirror_of(values, i))) > FLT_MAX)
            return false;
    }
    return true;
}

static bool allocate_for_lu(struct plan_values *values, size_t entries)
{
    size_t order = (size_t)values->matrix->order;
    values->upper = calloc(entries, sizeof *values->upper);
    values->both.starts = calloc(order + 2, sizeof *values->both.starts);
    values->both.rows = calloc(2 * entries, sizeof *values->both.rows);
    values->pivot_rows = calloc(order, sizeof *values->pivot_rows);
    return values->upper && values->both.starts && values->both.rows && values->pivot_rows;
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
    size_t entries = (size_t)matrix->lower.starts[matrix->order];
    values->lower = calloc(entries, sizeof *values->lower);
    values->typed = calloc(entries, (1 + matrix->is_lu) * type_bytes(type));
    values->factor = pages_allocate((size_t)factor_bytes);
    if (!values->lower || !values->typed || !values->factor ||
        (matrix->is_lu && !allocate_for_lu(values, entries)))
        return FAIL_NO_MEMORY(error);
    memset(values->factor, 0, (size_t)factor_bytes); /* so that no policy pays for the pages */
    if (!take_own(values))
        plan_values_make_dominant(values);
    return ACCSPLIT_OK;
}

void plan_values_free(struct plan_values *values)
{
    free(values->lower);
    free(values->upper);
    free(values->typed);
    columns_free(&values->both);
    free(values->pivot_rows);
    free(values->factor);
}

static void list_both_triangles(struct plan_values *values)
{
    const struct columns *a = &values->matrix->lower;
    int64_t *starts = values->both.starts;
    memset(starts, 0, ((size_t)a->count + 2) * sizeof *starts);
    for (int lists = 0; lists < 2; lists++) {
        for (int64_t col = 0; col < a->count; col++)
            for (int64_t i = a->starts[col]; i < a->starts[col + 1]; i++)
                for (int mirrors = 0; mirrors <= (a->rows[i] != col); mirrors++) {
                    int64_t to = starts[(mirrors ? a->rows[i] : col) + 2 - lists]++;
                    if (!lists)
                        continue;
                    values->both.rows[to] = mirrors ? col : a->rows[i];
                    store(values->type, values->typed, to,
                          mirrors ? values->upper[i] : values->lower[i]);
                }
        for (int64_t col = 0; !lists && col < a->count; col++)
            starts[col + 2] += starts[col + 1];
    }
}

accsplit_factor plan_values_factor(struct plan_values *values)
{
    const struct columns *a = values->upper ? &values->both : &values->matrix->lower;
    if (values->upper)
        list_both_triangles(values);
    for (int64_t i = 0; !values->upper && i < a->starts[a->count]; i++)
        store(values->type, values->typed, i, values->lower[i]);
    values->given = (accsplit_matrix){.order = values->matrix->order,
                                      .index_bytes = sizeof *a->rows,
                                      .starts = a->starts,
                                      .rows = a->rows,
                                      .values = values->typed};
    return (accsplit_factor){
        .values = values->factor, .matrix = &values->given, .pivot_rows = values->pivot_rows};
}

/* Adds L L^H x or P^T L U x to `product`, column by column. */
static void multiply_by_factor(const struct plan_values *values, const double complex *x,
                               double complex *product)
{
    const struct analysis *matrix = values->matrix;
    const struct columns *nodes = &matrix->supernodes;
    int64_t at = 0;
    for (int64_t s = 0; s < nodes->count; s++) {
        const int64_t *rows = nodes->rows + nodes->starts[s];
        int64_t height = nodes->starts[s + 1] - nodes->starts[s];
        int64_t width = matrix->first_cols[s + 1] - matrix->first_cols[s];
        for (int64_t j = 0; j < width; j++) {
            double complex inner = 0;
            for (int64_t i = j; i < height; i++)
                inner += x[rows[i]] * (matrix->is_lu
                                           ? load(values->type, values->factor, at + height + i)
                                           : conj(load(values->type, values->factor, at + i)));
            for (int64_t i = j; i < height; i++)
                product[matrix->is_lu && i < width ? values->pivot_rows[rows[i]] : rows[i]] +=
                    load(values->type, values->factor, at + i) * inner;
            at += (1 + matrix->is_lu) * height;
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
            difference[col] -= row == col ? 0 : mirror_of(values, i) * x[row];
            row_size[row] += cabs(values->lower[i]);
            row_size[col] += row == col ? 0 : cabs(mirror_of(values, i));
        }
        worst = isfinite(cabs(difference[col])) ? larger(worst, cabs(difference[col])) : INFINITY;
        norm = larger(norm, creal(row_size[col]));
    }
    *residual = worst / norm;
    free(x);
    return ACCSPLIT_OK;
}
