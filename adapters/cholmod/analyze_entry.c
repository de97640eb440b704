/* The functions that stand in front of CHOLMOD's analysis. */
#include "adapters/cholmod/analyze.h"
#include "adapters/run/front.h"
#include "base/indices.h"

typedef struct factor *analyze_plain_function(struct sparse *a, struct common *common);
typedef struct factor *analyze_p_function(struct sparse *a, void *permutation, void *fset,
                                          size_t fsize, struct common *common);

ACCSPLIT_API analyze_plain_function cholmod_analyze, cholmod_l_analyze;
ACCSPLIT_API analyze_p_function cholmod_analyze_p, cholmod_l_analyze_p;
ACCSPLIT_API analyze_function cholmod_analyze_p2, cholmod_l_analyze_p2;
FRONT_EXPORT(cholmod_analyze)
FRONT_EXPORT(cholmod_l_analyze)
FRONT_EXPORT(cholmod_analyze_p)
FRONT_EXPORT(cholmod_l_analyze_p)
FRONT_EXPORT(cholmod_analyze_p2)
FRONT_EXPORT(cholmod_l_analyze_p2)

/* By width of index. */
static struct hidden analyze_of[2] = {{.name = "cholmod_analyze_p2"},
                                      {.name = "cholmod_l_analyze_p2"}};

/* Whether a column ends far from the diagonal. Most matrices show that at once. */
static bool has_wide_band(const struct sparse *a, int bytes, double width)
{
    for (int64_t column = 0; column < (int64_t)a->ncol; column++) {
        int64_t first = index_at(a->p, bytes, column), end = index_at(a->p, bytes, column + 1);
        if (first < end && ((double)(column - index_at(a->i, bytes, first)) >= width ||
                            (double)(index_at(a->i, bytes, end - 1) - column) >= width))
            return true;
    }
    return false;
}

/* Why the module is not worth loading for a matrix, or NULL. */
static const char *why_not_matrix(const struct analyze_call *call)
{
    /* CHOLMOD orders fewer sooner than METIS is loaded. */
    enum { FEWEST_MATRIX_ENTRIES = 20000 };
    const struct sparse *a = call->a;
    int bytes = index_bytes_of(call);
    double width = least_width(call->common);
    if (a->nzmax < FEWEST_MATRIX_ENTRIES ||
        (double)a->nrow * (double)a->nrow < FEWEST_FACTOR_ENTRIES)
        return "the matrix is too small to gain";
    if (a->itype != (call->wide ? ITYPE_LONG : ITYPE_INT) || call->common->itype != a->itype ||
        !a->p || !a->i || (!a->packed && !a->nz) || (a->stype && a->nrow != a->ncol))
        return "its arguments are wrong";
    if (a->packed && index_at(a->p, bytes, (int64_t)a->ncol) < FEWEST_MATRIX_ENTRIES)
        return "the matrix is too small to gain";
    /* A graph is no wider than its band. */
    if ((double)a->nrow < width ||
        (a->stype && a->packed && a->sorted && !has_wide_band(a, bytes, width)))
        return REASON_NEAR_SWITCH;
    return NULL;
}

/* UMFPACK and SPQR call the analysis too, and are none of the summary's business. */
static const struct analyze_calls *module_for_analysis(const struct analyze_call *call,
                                                       int for_whom, const void *permutation)
{
    static struct module_table table = {.name = "accsplit_cholmod_analyze_calls"};
    const struct common *common = call->common;
    if (for_whom != FOR_CHOLESKY || !call->a || !common || common->supernodal <= CHOICE_SIMPLICIAL)
        return NULL;
    const struct run_settings *settings = run_settings(ADAPTER_CHOLMOD);
    if (!settings || settings->keep_ordering || settings->observe)
        return NULL;
    const char *reason =
        common->nmethods || permutation ? "the program chooses the ordering" : why_not_matrix(call);
    if (!reason)
        return front_module(ADAPTER_CHOLMOD, &table);
    run_decline(ADAPTER_CHOLMOD, STAGE_ANALYSIS, reason);
    return NULL;
}

static struct factor *analyze(const void *caller, bool wide, int for_whom, struct sparse *a,
                              void *permutation, void *fset, size_t fsize, struct common *common)
{
    struct analyze_call call = {run_next(&analyze_of[wide], caller), wide, a, fset, fsize, common};
    const struct analyze_calls *module = module_for_analysis(&call, for_whom, permutation);
    struct factor *l = module ? FRONT_GUARDED(module->analyze(&call)) : NULL;
    return l ? l : call.original(for_whom, a, permutation, fset, fsize, common);
}

struct factor *cholmod_analyze(struct sparse *a, struct common *common)
{
    return analyze(RUN_CALLER, false, FOR_CHOLESKY, a, NULL, NULL, 0, common);
}

struct factor *cholmod_l_analyze(struct sparse *a, struct common *common)
{
    return analyze(RUN_CALLER, true, FOR_CHOLESKY, a, NULL, NULL, 0, common);
}

struct factor *cholmod_analyze_p(struct sparse *a, void *permutation, void *fset, size_t fsize,
                                 struct common *common)
{
    return analyze(RUN_CALLER, false, FOR_CHOLESKY, a, permutation, fset, fsize, common);
}

struct factor *cholmod_l_analyze_p(struct sparse *a, void *permutation, void *fset, size_t fsize,
                                   struct common *common)
{
    return analyze(RUN_CALLER, true, FOR_CHOLESKY, a, permutation, fset, fsize, common);
}

struct factor *cholmod_analyze_p2(int for_whom, struct sparse *a, void *permutation, void *fset,
                                  size_t fsize, struct common *common)
{
    return analyze(RUN_CALLER, false, for_whom, a, permutation, fset, fsize, common);
}

struct factor *cholmod_l_analyze_p2(int for_whom, struct sparse *a, void *permutation, void *fset,
                                    size_t fsize, struct common *common)
{
    return analyze(RUN_CALLER, true, for_whom, a, permutation, fset, fsize, common);
}
