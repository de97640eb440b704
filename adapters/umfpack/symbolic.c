/* Our Symbolic: a copy of the pattern, and its analysis. */
#include <stdlib.h>
#include <string.h>

#include "adapters/run/session.h"
#include "adapters/run/stack.h"
#include "adapters/umfpack/history.h"
#include "adapters/umfpack/objects.h"
#include "adapters/umfpack/weak_pivots.h"
#include "analysis/analyse.h"
#include "base/clock.h"
#include "base/indices.h"
#include "base/util.h"

void their_object_open(struct their_object *theirs, const double *control)
{
    pthread_mutex_init(&theirs->lock, NULL);
    for (int i = 0; i < CONTROL_ENTRIES; i++)
        theirs->control[i] = control ? control[i] : NAN;
}

static size_t starts_bytes(const accsplit_matrix *a)
{
    return (size_t)(a->order + 1) * (size_t)a->index_bytes;
}

static size_t rows_bytes(const accsplit_matrix *a)
{
    return (size_t)index_at(a->starts, a->index_bytes, a->order) * (size_t)a->index_bytes;
}

bool umf_has_pattern(const struct umf_symbolic *symbolic, const accsplit_matrix *a)
{
    const accsplit_matrix *kept = &symbolic->pattern;
    return a->starts && a->rows && memcmp(a->starts, kept->starts, starts_bytes(kept)) == 0 &&
           memcmp(a->rows, kept->rows, rows_bytes(kept)) == 0;
}

static bool copy_pattern(struct umf_symbolic *symbolic, const accsplit_matrix *a)
{
    void *starts = malloc(starts_bytes(a));
    void *rows = malloc(rows_bytes(a));
    symbolic->pattern = (accsplit_matrix){
        .order = a->order, .index_bytes = a->index_bytes, .starts = starts, .rows = rows};
    symbolic->entries = index_at(a->starts, a->index_bytes, a->order);
    symbolic->had_values = a->values;
    if (!starts || !rows)
        return false;
    memcpy(starts, a->starts, starts_bytes(a));
    memcpy(rows, a->rows, rows_bytes(a));
    return true;
}

/* UMFPACK takes one front after another, within the same limit on threads. It would still have to
 * order the matrix, which is taken to cost it as much as us. */
static bool gains(accsplit_exec *exec, const struct umf_symbolic *symbolic)
{
    const accsplit_analysis *analysis = symbolic->analysis;
    const accsplit_plan *plan;
    accsplit_error error;
    if (kept_plan_for(exec, &analysis->structure, &plan, &error)) {
        run_explain(ADAPTER_UMFPACK, OBSTACLE_NO_MODEL, "%s", error.message);
        return false;
    }
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    double original =
        larger(summary->in_order_seconds, summary->host_busy_seconds / summary->threads);
    if (run_settings(ADAPTER_UMFPACK)->force > 0 ||
        summary->seconds < original + analysis->predicted_seconds)
        return true;
    history_give_up(symbolic->checksum, "the profile predicted no gain");
    return false;
}

/* If this fails, the first analysis stands. */
static void mend_analysis(accsplit_exec *exec, struct ordering_request request,
                          struct umf_symbolic *symbolic)
{
    accsplit_matrix a = *request.matrix;
    void *order = postpone_weak_pivots(symbolic->library.type, &a, symbolic->analysis->permutation);
    accsplit_analysis *mended = NULL;
    a.permutation = order;
    request.matrix = &a;
    request.options.ordering = ACCSPLIT_ORDERING_GIVEN;
    request.least_width = 0;
    if (order && !analysis_make(exec, &request, &mended, NULL)) {
        mended->levels = symbolic->analysis->levels;
        mended->predicted_seconds += symbolic->analysis->predicted_seconds;
        accsplit_analysis_free(symbolic->analysis);
        symbolic->analysis = mended;
    }
    free(order);
}

struct analysing {
    struct umf_symbolic *symbolic;
    const accsplit_matrix *given;
};

/* It leaves the permutation only if the matrix is to be taken. */
static void analyse_pattern(void *context)
{
    const struct analysing *it = context;
    struct umf_symbolic *symbolic = it->symbolic;
    accsplit_exec *exec =
        session_enter(ADAPTER_UMFPACK, symbolic->library.type, &symbolic->library.blas, 0);
    if (!exec)
        return;
    const struct run_settings *settings = run_settings(ADAPTER_UMFPACK);
    struct ordering_request request = {
        .matrix = it->given,
        .options = {.unsymmetric = 1, .factorizations = settings->factorizations, .solves = 2},
        .node = priced_node_of(exec),
        .least_width = settings->force > 0 ? 0 : UMF_LEAST_WIDTH};
    accsplit_error error;
    if (analysis_make(exec, &request, &symbolic->analysis, &error))
        run_explain(ADAPTER_UMFPACK, OBSTACLE_UNSUPPORTED, "%s", error.message);
    else if (!symbolic->analysis)
        history_give_up(symbolic->checksum, UMF_TOO_NARROW);
    else if (symbolic->had_values)
        mend_analysis(exec, request, symbolic);
    bool is_done = symbolic->analysis && gains(exec, symbolic);
    session_leave();
    if (is_done)
        symbolic->pattern.permutation = symbolic->pattern.index_bytes == 8
                                            ? (const void *)symbolic->analysis->long_permutation
                                            : symbolic->analysis->permutation;
}

struct umf_symbolic *umf_analyse(const void *original, char type, const accsplit_matrix *a,
                                 struct pattern_counts counts, const double *control, double *info,
                                 const char **why)
{
    double start = clock_seconds();
    uint64_t sum = checksum(a->starts, starts_bytes(a)) + 3 * checksum(a->rows, rows_bytes(a));
    struct umf_library library;
    *why = history_objection(sum);
    if (*why || !umf_library_find(original, type, a->index_bytes, &library) ||
        !run_model(ADAPTER_UMFPACK, type))
        return NULL;
    struct umf_symbolic *symbolic = malloc(sizeof *symbolic);
    if (!symbolic)
        return NULL;
    *symbolic = (struct umf_symbolic){.holders = 1, .library = library, .checksum = sum};
    their_object_open(&symbolic->theirs, control);
    if (copy_pattern(symbolic, a))
        run_with_large_stack(analyse_pattern, &(struct analysing){symbolic, a});
    if (!symbolic->pattern.permutation) {
        *why = history_objection(sum);
        umf_free_symbolic(symbolic);
        return NULL;
    }
    double seconds = clock_seconds() - start;
    if (info)
        umf_describe_analysis(symbolic, counts, seconds, info);
    if (!run_settings(ADAPTER_UMFPACK)->observe)
        run_account(ADAPTER_UMFPACK,
                    &(struct run_work){.stage = STAGE_ANALYSIS, .seconds = seconds});
    return symbolic;
}

/* It reads values only to see whether the diagonal is mostly there, as we have seen it to be. */
static int analyse_by_original(struct umf_symbolic *symbolic)
{
    accsplit_matrix a = symbolic->pattern;
    const int parts = umf_parts(symbolic);
    double *values = NULL;
    if (symbolic->had_values) {
        a.values = values = malloc((size_t)(parts * symbolic->entries) * sizeof *values);
        if (!values)
            return UMF_OUT_OF_MEMORY;
        for (int64_t i = 0; i < parts * symbolic->entries; i++)
            values[i] = 1;
    }
    int status = umf_call_symbolic(&symbolic->library, &a, &symbolic->theirs.object,
                                   symbolic->theirs.control);
    free(values);
    return status;
}

int umf_original_symbolic(struct umf_symbolic *symbolic, void **theirs)
{
    pthread_mutex_lock(&symbolic->theirs.lock);
    int status = symbolic->theirs.object ? UMF_OK : analyse_by_original(symbolic);
    *theirs = symbolic->theirs.object;
    pthread_mutex_unlock(&symbolic->theirs.lock);
    return status;
}

void umf_free_symbolic(struct umf_symbolic *symbolic)
{
    if (--symbolic->holders)
        return;
    if (symbolic->theirs.object)
        symbolic->library.free_symbolic(&symbolic->theirs.object);
    pthread_mutex_destroy(&symbolic->theirs.lock);
    accsplit_analysis_free(symbolic->analysis);
    free((void *)symbolic->pattern.starts);
    free((void *)symbolic->pattern.rows);
    free(symbolic);
}
