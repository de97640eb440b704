/* Runs CHOLMOD's numeric factorization by a plan, and leaves everything as CHOLMOD would. */
#include "adapters/cholmod/numeric.h"

#include <string.h>

#include "adapters/cholmod/fill.h"
#include "adapters/cholmod/session.h"
#include "base/clock.h"
#include "base/util.h"

static int factor_xtype(const struct sparse *a)
{
    return a->xtype == XTYPE_REAL ? XTYPE_REAL : XTYPE_COMPLEX;
}

static char type_of(const struct sparse *a)
{
    return "dszc"[2 * (a->xtype != XTYPE_REAL) + (a->dtype != DTYPE_DOUBLE)];
}

static bool has_values(const struct sparse *a, const struct library *library)
{
    return a->itype == (library->wide ? ITYPE_LONG : ITYPE_INT) && a->xtype >= XTYPE_REAL &&
           a->xtype <= XTYPE_ZOMPLEX && a->p && a->i && a->x && (a->packed || a->nz) &&
           (a->xtype != XTYPE_ZOMPLEX || a->z) &&
           (a->dtype == DTYPE_DOUBLE || (a->dtype == DTYPE_SINGLE && library->has_single));
}

static bool fits_factor(const struct sparse *a, const struct factor *l)
{
    return l->itype == a->itype && a->nrow == l->n && (!a->stype || a->nrow == a->ncol) &&
           l->n < INT32_MAX &&
           (l->xtype == XTYPE_PATTERN ||
            (l->x && l->xtype == factor_xtype(a) && l->dtype == a->dtype));
}

static bool is_lower_or_product(const struct sparse *a, const struct sparse *f,
                                const struct library *library)
{
    return a->stype < 0 ||
           (a->stype == 0 && f && has_values(f, library) && f->xtype == a->xtype &&
            f->dtype == a->dtype && f->stype == 0 && f->nrow == a->ncol && f->ncol == a->nrow);
}

static bool decline(enum obstacle obstacle, const char *reason)
{
    run_explain(ADAPTER_CHOLMOD, obstacle, "%s", reason);
    return false;
}

bool numeric_takes(const void *original, bool wide, const struct sparse *a, const double *beta,
                   const struct factor *l, const struct common *common, struct library *library)
{
    if (!a || !beta || !common)
        return false;
    if (!library_find(original, wide, type_of(a), library))
        return false;
    if (l->useGPU)
        return decline(OBSTACLE_UNSUPPORTED, "this CHOLMOD is left alone, as it uses a GPU itself");
    if (!has_values(a, library) || !fits_factor(a, l) || common->itype != a->itype)
        return false;
    return run_model(ADAPTER_CHOLMOD, type_of(a)) ||
           decline(OBSTACLE_NO_MODEL, "a plan needs a profile; run 'accsplit calibrate'");
}

static struct job job_for(const struct library *library, const struct factor *l,
                          struct fill_source *source)
{
    return (struct job){
        .type = type_of(source->a),
        .structure = {.supernodes = (int64_t)l->nsuper,
                      .index_bytes = library->wide ? sizeof(int64_t) : sizeof(int32_t),
                      .first_columns = l->super,
                      .row_starts = l->pi,
                      .rows = l->s},
        .blas = library->blas,
        .factor = {
            .values = l->x, .value_starts = l->px, .fill = fill_supernode, .context = source}};
}

/* Zeroes L from the bad column on, or from its supernode on. */
static void report_bad_pivot(const struct library *library, int64_t column, struct factor *l,
                             struct common *common)
{
    bool wide = library->wide;
    int64_t s = 0;
    while (index_at(l->super, s + 1, wide) <= column)
        s++;
    int64_t height = index_at(l->pi, s + 1, wide) - index_at(l->pi, s, wide);
    int64_t kept = common->quick_return_if_not_posdef ? 0 : column - index_at(l->super, s, wide);
    size_t first = index_at(l->px, s, wide) + kept * height;
    size_t bytes = (l->dtype == DTYPE_SINGLE ? sizeof(float) : sizeof(double)) *
                   (l->xtype == XTYPE_COMPLEX ? 2 : 1);
    memset((char *)l->x + first * bytes, 0, (l->xsize - first) * bytes);
    l->minor = column;
    library->error(STATUS_NOT_POSDEF, "accsplit", __LINE__, "matrix not positive definite", common);
}

/* The plan's time as measured, scaled by how much slower the profile predicts the original to be,
 * less all the time that the call took. */
static void account(const struct forecast *forecast, const accsplit_factored *factored,
                    double seconds)
{
    double original = factored->seconds * forecast->original_seconds / forecast->seconds;
    run_account(ADAPTER_CHOLMOD, &(struct run_work){.seconds = seconds,
                                                    .host_flops = forecast->host_flops,
                                                    .acc_flops = forecast->acc_flops,
                                                    .saved_seconds = original - seconds});
}

static bool factor_by_plan(const struct library *library, struct fill_source *source,
                           struct factor *l, struct common *common)
{
    double start = clock_seconds();
    struct job job = job_for(library, l, source);
    struct forecast forecast = {0};
    accsplit_factored factored;
    run_enter();
    bool done = session_factor(&job, &factored, &forecast);
    run_leave();
    /* Whether a NaN is a bad pivot depends on the LAPACK, so the original has the last word. */
    if (!done || (factored.bad_column >= 0 && source->not_finite))
        return false;
    account(&forecast, &factored, clock_seconds() - start);
    l->is_ll = true;
    l->minor = l->n;
    if (factored.bad_column >= 0)
        report_bad_pivot(library, factored.bad_column, l, common);
    return true;
}

static int observe(const struct library *library, struct sparse *a, struct sparse *f, double *beta,
                   struct factor *l, struct common *common)
{
    struct job job = job_for(library, l, &(struct fill_source){.a = a});
    struct forecast forecast = {0};
    bool foreseen = session_foresee(&job, &forecast);
    double start = clock_seconds();
    run_enter();
    int result = library->super_numeric(a, f, beta, l, common);
    run_leave();
    struct run_work work = {.seconds = clock_seconds() - start};
    if (foreseen && common->status == STATUS_OK) {
        work.host_flops = forecast.host_flops;
        work.acc_flops = forecast.acc_flops;
        work.saved_seconds =
            forecast.original_seconds - forecast.seconds - forecast.start_up_seconds;
    }
    run_account(ADAPTER_CHOLMOD, &work);
    return result;
}

static bool give_values(const struct library *library, const struct sparse *a, struct factor *l,
                        struct common *common)
{
    l->dtype = a->dtype;
    return library->change_factor(factor_xtype(a), true, true, true, true, l, common);
}

int numeric_factor(const struct library *library, struct sparse *a, struct sparse *f, double *beta,
                   struct factor *l, struct common *common)
{
    if (!is_lower_or_product(a, f, library))
        return library->super_numeric(a, f, beta, l, common);
    if (run_settings(ADAPTER_CHOLMOD)->observe)
        return observe(library, a, f, beta, l, common);
    bool was_symbolic = l->xtype == XTYPE_PATTERN;
    common->status = STATUS_OK;
    if (was_symbolic && !give_values(library, a, l, common))
        return false;
    struct fill_source source = {.a = a, .f = a->stype ? NULL : f, .beta = beta[0]};
    if (factor_by_plan(library, &source, l, common))
        return true;

    run_count_passed(ADAPTER_CHOLMOD);
    int result = library->super_numeric(a, f, beta, l, common);
    int status = common->status;
    if (was_symbolic && status < STATUS_OK) {
        library->change_factor(XTYPE_PATTERN, true, true, true, true, l, common);
        common->status = status;
    }
    return result;
}
