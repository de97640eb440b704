/* The public analysis: an ordering, and then its supernodes. */
#include "analysis/analyse.h"

#include "analysis/supernodes.h"
#include "base/clock.h"
#include "base/error.h"
#include "exec/executor.h"
#include "model/form.h"

struct owned_analysis {
    accsplit_analysis public;
    int32_t *permutation;
    int64_t *long_permutation;
    struct supernodes supernodes;
};

static accsplit_status complete_analysis(struct owned_analysis *owned, struct ordering *ordering,
                                         bool unsymmetric, accsplit_error *error)
{
    const struct pattern_graph *pattern = &ordering->pattern;
    struct elimination *elimination = &ordering->elimination;
    if (!elimination->vertex && !elimination_find(elimination, &pattern->graph, ordering->order))
        return FAIL_NO_MEMORY(error);
    struct supernodes *s = &owned->supernodes;
    TRY(supernodes_find(s, &pattern->graph, elimination,
                        (unsymmetric ? &lu_form : &cholesky_form)->triangles, error));
    owned->permutation = pattern_permutation(pattern, elimination->vertex);
    owned->long_permutation = reallocarray(NULL, (size_t)pattern->columns + 1, sizeof(int64_t));
    if (!owned->permutation || !owned->long_permutation)
        return FAIL_NO_MEMORY(error);
    for (int32_t k = 0; k < pattern->columns; k++)
        owned->long_permutation[k] = owned->permutation[k];
    owned->public = (accsplit_analysis){.order = pattern->columns,
                                        .permutation = owned->permutation,
                                        .long_permutation = owned->long_permutation,
                                        .structure = {.supernodes = s->count,
                                                      .index_bytes = sizeof *s->rows,
                                                      .first_columns = s->first_columns,
                                                      .row_starts = s->row_starts,
                                                      .rows = s->rows,
                                                      .unsymmetric = unsymmetric},
                                        .ordering = ordering->kind,
                                        .levels = ordering->levels,
                                        .factor_entries = elimination->entries,
                                        .flops = elimination->flops,
                                        .stored_entries = s->stored_entries,
                                        .predicted_seconds = ordering->predicted_seconds};
    return ACCSPLIT_OK;
}

accsplit_status analysis_make(accsplit_exec *exec, const struct ordering_request *request,
                              accsplit_analysis **analysis, accsplit_error *error)
{
    double start = clock_seconds();
    struct owned_analysis *owned = calloc(1, sizeof *owned);
    if (!owned)
        return FAIL_NO_MEMORY(error);
    struct ordering ordering;
    accsplit_status status = ordering_find(&ordering, exec, request, error);
    bool is_ordered = !status && ordering.order;
    status = is_ordered ? complete_analysis(owned, &ordering, request->options.unsymmetric, error)
                        : status;
    ordering_free(&ordering);
    if (status || !is_ordered) {
        accsplit_analysis_free(&owned->public);
        return status;
    }
    owned->public.seconds = clock_seconds() - start;
    *analysis = &owned->public;
    return ACCSPLIT_OK;
}

accsplit_status accsplit_analyse(accsplit_exec *exec, const accsplit_matrix *matrix,
                                 const accsplit_analysis_options *options,
                                 accsplit_analysis **analysis, accsplit_error *error)
{
    if (analysis)
        *analysis = NULL;
    if (!exec || !analysis)
        return FAIL(error, ACCSPLIT_INVALID, "the analysis needs an executor, and a place to go");
    TRY(executor_follow_limits(exec, 0, error));
    struct ordering_request request = {.matrix = matrix,
                                       .options =
                                           options ? *options : (accsplit_analysis_options){0},
                                       .node = priced_node_of(exec)};
    return analysis_make(exec, &request, analysis, error);
}

void accsplit_analysis_free(accsplit_analysis *analysis)
{
    struct owned_analysis *owned = (struct owned_analysis *)analysis;
    if (!owned)
        return;
    free(owned->permutation);
    free(owned->long_permutation);
    supernodes_free(&owned->supernodes);
    free(owned);
}
