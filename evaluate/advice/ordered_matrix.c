/* Runs the analysis for a command, and leaves the matrix as CHOLMOD's analysis would have. */
#include "evaluate/advice/ordered_matrix.h"

#include <math.h>
#include <string.h>

#include "analysis/analyse.h"
#include "base/error.h"
#include "exec/executor.h"

static int64_t *long_copy(const int32_t *indices, int64_t count)
{
    int64_t *copy = calloc((size_t)count + 1, sizeof *copy);
    for (int64_t i = 0; copy && i < count; i++)
        copy[i] = indices[i];
    return copy;
}

static bool take_supernodes(struct analysis *matrix, const accsplit_structure *structure)
{
    int64_t count = structure->supernodes;
    const int32_t *starts = structure->row_starts;
    matrix->first_cols = long_copy(structure->first_columns, count + 1);
    matrix->supernodes = (struct columns){count, long_copy(starts, count + 1),
                                          long_copy(structure->rows, starts[count]), NULL};
    return matrix->first_cols && matrix->supernodes.starts && matrix->supernodes.rows;
}

/* Replaces one triangle by the other of the same Hermitian matrix, renumbered by `place`. Without
 * that, the columns come out sorted. */
static bool mirror_triangle(struct columns *a, const int64_t *place, bool to_lower, int parts)
{
    size_t entries = (size_t)a->starts[a->count];
    struct columns b = {a->count, calloc((size_t)a->count + 2, sizeof *b.starts),
                        calloc(entries + 1, sizeof *b.rows),
                        a->values ? calloc(parts * entries + 1, sizeof *b.values) : NULL};
    bool done = b.starts && b.rows && (b.values || !a->values);
    for (int lists = 0; done && lists < 2; lists++) {
        for (int64_t column = 0; column < a->count; column++)
            for (int64_t at = a->starts[column]; at < a->starts[column + 1]; at++) {
                int64_t i = place ? place[a->rows[at]] : a->rows[at];
                int64_t j = place ? place[column] : column;
                bool swaps = (i < j) == to_lower;
                int64_t to = b.starts[(swaps ? i : j) + 2 - lists]++;
                if (lists)
                    b.rows[to] = swaps ? j : i;
                for (int part = 0; lists && b.values && part < parts; part++)
                    b.values[parts * to + part] =
                        (swaps && part ? -1 : 1) * a->values[parts * at + part];
            }
        for (int64_t column = 0; !lists && column < a->count; column++)
            b.starts[column + 2] += b.starts[column + 1];
    }
    columns_free(done ? a : &b);
    if (done)
        *a = b;
    return done;
}

static bool take_analysis(struct analysis *matrix, const accsplit_analysis *found)
{
    int parts = 1 + matrix->is_complex;
    int64_t *place = calloc((size_t)matrix->order + 1, sizeof *place);
    for (int64_t k = 0; place && k < matrix->order; k++)
        place[found->permutation[k]] = k;
    matrix->permutation = long_copy(found->permutation, matrix->order);
    bool done = place && matrix->permutation &&
                mirror_triangle(&matrix->lower, place, false, parts) &&
                mirror_triangle(&matrix->lower, NULL, true, parts) &&
                take_supernodes(matrix, &found->structure);
    free(place);
    TEXT_SET(matrix->ordering, found->levels ? "dissection, %d deep" : "minimum degree",
             found->levels);
    matrix->seconds = found->seconds;
    matrix->predicted_seconds = found->predicted_seconds;
    return done;
}

/* It runs AMD, and then perhaps METIS to the bottom, on one thread. */
static accsplit_status price_cholmods(struct analysis *matrix, struct priced_node node,
                                      const accsplit_analysis_options *options,
                                      accsplit_error *error)
{
    enum { METIS_LEAF_VERTICES = 120 };
    struct ordering_prices prices;
    TRY(ordering_prices_read(&prices, node, options, error));
    double order = (double)matrix->order;
    double ends = 2 * ((double)matrix->lower.starts[matrix->order] - order);
    double levels = strcmp(matrix->ordering, "METIS") ? 0 : log2(1 + order / METIS_LEAF_VERTICES);
    matrix->predicted_seconds =
        ORDERING_PASSES * ordering_work_seconds(&prices, ORDERING_PASS, order, ends) +
        ordering_work_seconds(&prices, ORDERING_MINIMUM_DEGREE, order, ends) +
        levels * ordering_work_seconds(&prices, ORDERING_METIS_CUT, order, ends);
    return ACCSPLIT_OK;
}

accsplit_status matrix_order(struct analysis *matrix, struct priced_node node,
                             const accsplit_analysis_options *options, accsplit_error *error)
{
    if (!matrix->lower.starts)
        return ACCSPLIT_OK;
    if (matrix->first_cols)
        return price_cholmods(matrix, node, options, error);
    accsplit_matrix pattern = {.order = matrix->order,
                               .index_bytes = sizeof *matrix->lower.rows,
                               .starts = matrix->lower.starts,
                               .rows = matrix->lower.rows};
    accsplit_exec *exec;
    accsplit_analysis *found;
    TRY(executor_open(NULL, &(struct blas){0}, NULL, NULL, &exec, error));
    accsplit_status status = analysis_make(
        exec, &(struct ordering_request){.matrix = &pattern, .options = *options, .node = node},
        &found, error);
    accsplit_exec_close(exec);
    if (status == ACCSPLIT_IO)
        error_set(error, status, "%s. --keep-ordering needs no ordering of ours", error->message);
    TRY(status);
    bool done = take_analysis(matrix, found);
    accsplit_analysis_free(found);
    return done ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}
