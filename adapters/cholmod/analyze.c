/* Finds the ordering, and has CHOLMOD build its symbolic factor from that alone. Whatever goes
 * wrong here is silent, and the original then does the whole analysis and reports for itself. */
#include "adapters/cholmod/analyze.h"

#include <stdlib.h>

#include "adapters/cholmod/kept_analysis.h"
#include "adapters/run/session.h"
#include "adapters/run/stack.h"
#include "analysis/ordering.h"
#include "base/clock.h"
#include "base/indices.h"
#include "exec/executor.h"

struct analysis_job {
    const struct analyze_call *call;
    struct library library;
    accsplit_exec *exec;
    struct factor *l;   /* the result, or NULL */
    const char *reason; /* for NULL */
};

static int64_t *widened(int32_t *indices, size_t count)
{
    int64_t *wide = indices ? reallocarray(NULL, count + 1, sizeof *wide) : NULL;
    for (size_t i = 0; wide && i < count; i++)
        wide[i] = indices[i];
    free(indices);
    return wide;
}

/* In CHOLMOD's width of index; NULL with the reason set. */
static void *permutation_for(struct analysis_job *job, const struct sparse *a)
{
    const struct analyze_call *call = job->call;
    accsplit_matrix matrix = {.order = (int64_t)a->nrow,
                              .index_bytes = index_bytes_of(call),
                              .triangle = a->stype > 0 ? ACCSPLIT_UPPER : ACCSPLIT_LOWER,
                              .starts = a->p,
                              .rows = a->i,
                              .counts = a->packed ? NULL : a->nz};
    struct ordering_request request = {.matrix = &matrix,
                                       .options.factorizations =
                                           run_settings(ADAPTER_CHOLMOD)->factorizations,
                                       .node = priced_node_of(job->exec),
                                       .least_width = least_width(call->common)};
    struct ordering ordering;
    accsplit_error error;
    accsplit_status status = ordering_find(&ordering, job->exec, &request, &error);
    if (status == ACCSPLIT_IO)
        run_explain(ADAPTER_CHOLMOD, OBSTACLE_NO_MODEL, "%s", error.message);
    const struct elimination *counted = &ordering.elimination; /* zero unless it was needed */
    if (!status &&
        (!ordering.order || counted->flops < least_height(call->common) * counted->entries))
        job->reason = REASON_NEAR_SWITCH;
    int32_t *permutation =
        !status && !job->reason ? pattern_permutation(&ordering.pattern, ordering.order) : NULL;
    ordering_free(&ordering);
    return call->wide ? (void *)widened(permutation, a->nrow) : permutation;
}

static struct factor *analyze_with(const struct analyze_call *call, void *permutation)
{
    struct common *common = call->common;
    int first_ordering = common->method[0].ordering;
    common->nmethods = 1;
    common->method[0].ordering = ORDERING_GIVEN;
    struct factor *l =
        call->original(FOR_CHOLESKY, call->a, permutation, call->fset, call->fsize, common);
    common->nmethods = 0;
    common->method[0].ordering = first_ordering;
    return l;
}

static void analyze_afresh(struct analysis_job *job)
{
    enum { PATTERN_WITHOUT_DIAGONAL = -1 };
    const struct analyze_call *call = job->call;
    const struct library *library = &job->library;
    struct common *common = call->common;
    struct sparse *product = call->a->stype ? NULL
                                            : library->aat(call->a, call->fset, call->fsize,
                                                           PATTERN_WITHOUT_DIAGONAL, common);
    void *permutation =
        call->a->stype || product ? permutation_for(job, product ? product : call->a) : NULL;
    int64_t product_entries =
        product ? index_at(product->p, index_bytes_of(call), (int64_t)product->ncol) : 0;
    library->free_sparse(&product, common);
    struct factor *l = job->l = permutation ? analyze_with(call, permutation) : NULL;
    free(permutation);
    /* Only CHOLMOD's own orderings form the product, and count its lower triangle. */
    if (!call->a->stype)
        common->anz = (double)product_entries / 2 + (double)call->a->nrow;
    if (l && (!l->is_super || l->useGPU || l->xsize < FEWEST_FACTOR_ENTRIES ||
              common->fl < least_height(common) * common->lnz)) {
        job->reason = l->useGPU ? "this CHOLMOD uses a GPU itself" : REASON_NEAR_SWITCH;
        library->free_factor(&job->l, common);
    }
    if (job->l || job->reason)
        kept_analysis_add(&job->exec->cache, call, job->exec->threads, job->l);
}

static void analyze_again(struct analysis_job *job, struct kept_outcome *kept)
{
    struct common *common = job->call->common;
    if (!kept->l.is_super) {
        job->reason = REASON_NEAR_SWITCH;
        return;
    }
    job->l = job->library.copy_factor(&kept->l, common);
    common->fl = kept->statistics.fl;
    common->lnz = kept->statistics.lnz;
    common->anz = kept->statistics.anz;
}

/* As after the default analysis, had it chosen the first of its three methods and tried no other.
 */
static void leave_statistics(struct common *common)
{
    enum { DEFAULT_METHODS = 3 };
    common->status = STATUS_OK;
    common->current = common->selected = 0;
    for (int i = 0; i < DEFAULT_METHODS; i++) {
        common->method[i].fl = i ? -1 : common->fl;
        common->method[i].lnz = i ? -1 : common->lnz;
    }
}

static void analyze_quietly(void *argument)
{
    struct analysis_job *job = argument;
    struct common *common = job->call->common;
    void *handler = common->error_handler;
    int print = common->print;
    common->error_handler = NULL;
    common->print = 0;
    struct kept_outcome *kept =
        kept_analysis_find(&job->exec->cache, job->call, job->exec->threads);
    if (kept)
        analyze_again(job, kept);
    else
        analyze_afresh(job);
    common->error_handler = handler;
    common->print = print;
    if (job->l)
        leave_statistics(common);
}

/* A pattern is taken for a real matrix's. */
static char expected_type(const struct sparse *a)
{
    return "dszc"[2 * (a->xtype > XTYPE_REAL) + (a->dtype == DTYPE_SINGLE)];
}

static struct factor *take_analyze(const struct analyze_call *call)
{
    double start = clock_seconds();
    struct analysis_job job = {.call = call};
    char type = expected_type(call->a);
    if (library_find(call->original, call->wide, type, &job.library) &&
        run_model(ADAPTER_CHOLMOD, type))
        job.exec = session_enter(ADAPTER_CHOLMOD, type, &job.library.blas,
                                 library_threads(&job.library, call->common));
    if (job.exec) {
        run_with_large_stack(analyze_quietly, &job);
        session_leave();
    }
    if (job.l)
        run_account(ADAPTER_CHOLMOD, &(struct run_work){.stage = STAGE_ANALYSIS,
                                                        .seconds = clock_seconds() - start});
    else if (job.exec)
        run_decline(ADAPTER_CHOLMOD, STAGE_ANALYSIS,
                    job.reason ? job.reason : "the ordering could not be found");
    else
        run_count_passed(ADAPTER_CHOLMOD, STAGE_ANALYSIS);
    return job.l;
}

const struct analyze_calls accsplit_cholmod_analyze_calls = {.analyze = take_analyze};
