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
#include "exec/plan/entries.h"

struct analysis_job {
    const struct analyze_call *call;
    struct library library;
    accsplit_exec *exec;
    struct factor *l;   /* the result, or NULL */
    const char *reason; /* why the result is not ours */
    struct factor *by_amd;
    bool has_tried_amd;
};

enum { GIVEN_METHOD, AMD_METHOD, METIS_METHOD, DEFAULT_METHODS };

/* The default analysis, but only up to one of its methods. */
static struct factor *analyze_up_to(const struct analyze_call *call, int last_method,
                                    void *permutation)
{
    struct common *common = call->common;
    const int orderings[] = {common->method[GIVEN_METHOD].ordering,
                             common->method[AMD_METHOD].ordering};
    common->nmethods = last_method + 1;
    common->method[GIVEN_METHOD].ordering = ORDERING_GIVEN;
    common->method[AMD_METHOD].ordering = ORDERING_AMD;
    struct factor *l =
        call->original(FOR_CHOLESKY, call->a, permutation, call->fset, call->fsize, common);
    common->nmethods = 0;
    for (int i = 0; i < COUNT(orderings); i++)
        common->method[i].ordering = orderings[i];
    return l;
}

/* A network, unlike a mesh, does not show beforehand whether its factor will be simplicial. So it
 * gets CHOLMOD's own first ordering, and a low factor then costs no second one. Returns that
 * permutation if the factor is high. */
static const void *try_amd(void *context)
{
    struct analysis_job *job = context;
    struct common *common = job->call->common;
    if (!job->has_tried_amd)
        job->by_amd = analyze_up_to(job->call, AMD_METHOD, NULL);
    job->has_tried_amd = true;
    if (job->by_amd && common->fl >= least_height(common) * common->lnz)
        return job->by_amd->Perm;
    job->reason = REASON_NEAR_SWITCH;
    return NULL;
}

/* By CHOLMOD's documented rule, on AMD's own counts. */
static bool would_try_metis(const struct common *common)
{
    double flops = common->method[AMD_METHOD].fl, entries = common->method[AMD_METHOD].lnz;
    return flops >= 500 * entries && entries >= 5 * common->anz;
}

/* The sparsest mesh is a plane grid, with nearly two edges for each vertex. */
static bool is_sparser_than_a_mesh(const accsplit_matrix *a)
{
    const int64_t fewest = a->order * 19 / 10;
    int64_t edges = 0;
    for (int64_t j = 0; j < a->order && edges < fewest; j++) {
        int64_t end = matrix_column_end(a, a->index_bytes, j);
        for (int64_t at = index_at(a->starts, a->index_bytes, j); at < end; at++) {
            int64_t i = index_at(a->rows, a->index_bytes, at);
            edges += i != j && matrix_reads(a, i, j);
        }
    }
    return edges < fewest;
}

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
    const bool may_be_low = least_height(call->common) > 0;
    if (may_be_low && is_sparser_than_a_mesh(&matrix) && !try_amd(job))
        return NULL;
    struct ordering_request request = {.matrix = &matrix,
                                       .options.factorizations =
                                           run_settings(ADAPTER_CHOLMOD)->factorizations,
                                       .node = priced_node_of(job->exec),
                                       .least_width = least_width(call->common),
                                       .minimum_degree = may_be_low ? try_amd : NULL,
                                       .context = job};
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
    if (job->by_amd && job->reason && !would_try_metis(common)) {
        job->l = job->by_amd; /* just what the original would return */
        kept_analysis_add(&job->exec->cache, call, job->exec->threads, NULL);
        return;
    }
    library->free_factor(&job->by_amd, common);
    struct factor *l = job->l = permutation ? analyze_up_to(call, GIVEN_METHOD, permutation) : NULL;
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

/* As after the default analysis, had it chosen the given permutation and tried no other method. */
static void leave_statistics(struct common *common)
{
    common->status = STATUS_OK;
    common->current = common->selected = GIVEN_METHOD;
    for (int i = 0; i < DEFAULT_METHODS; i++) {
        common->method[i].fl = i == GIVEN_METHOD ? common->fl : -1;
        common->method[i].lnz = i == GIVEN_METHOD ? common->lnz : -1;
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
    if (job->l && !job->reason)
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
    if (job.l && !job.reason)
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
