/* Runs CHOLMOD's numeric factorization by a plan, and leaves everything as CHOLMOD would. */
#include "adapters/cholmod/numeric.h"

#include <math.h>
#include <string.h>

#include "adapters/cholmod/fill.h"
#include "adapters/run/session.h"
#include "base/clock.h"
#include "base/indices.h"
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

accsplit_structure structure_of(const struct library *library, const struct factor *l)
{
    return (accsplit_structure){.supernodes = (int64_t)l->nsuper,
                                .index_bytes = library->wide ? sizeof(int64_t) : sizeof(int32_t),
                                .first_columns = l->super,
                                .row_starts = l->pi,
                                .rows = l->s};
}

static accsplit_matrix matrix_of(const struct numeric_input *input, int index_bytes)
{
    const struct sparse *a = input->a;
    return (accsplit_matrix){.order = (int64_t)a->nrow,
                             .index_bytes = index_bytes,
                             .triangle = a->stype > 0 ? ACCSPLIT_UPPER : ACCSPLIT_LOWER,
                             .starts = a->p,
                             .rows = a->i,
                             .values = a->x,
                             .counts = a->packed ? NULL : a->nz,
                             .imaginary = a->xtype == XTYPE_ZOMPLEX ? a->z : NULL,
                             .permutation = input->permutation,
                             .shift = input->beta};
}

/* Zeroes L from the bad column on, or from its supernode on. */
static void report_bad_pivot(const struct library *library, int64_t column, struct factor *l,
                             struct common *common)
{
    int width = library->wide ? sizeof(int64_t) : sizeof(int32_t);
    int64_t s = 0;
    while (index_at(l->super, width, s + 1) <= column)
        s++;
    int64_t height = index_at(l->pi, width, s + 1) - index_at(l->pi, width, s);
    int64_t kept = common->quick_return_if_not_posdef ? 0 : column - index_at(l->super, width, s);
    size_t first = index_at(l->px, width, s) + kept * height;
    size_t bytes = (l->dtype == DTYPE_SINGLE ? sizeof(float) : sizeof(double)) *
                   (l->xtype == XTYPE_COMPLEX ? 2 : 1);
    memset((char *)l->x + first * bytes, 0, (l->xsize - first) * bytes);
    l->minor = column;
    library->error(STATUS_NOT_POSDEF, "accsplit", __LINE__, "matrix not positive definite", common);
}

/* Factors, or when observing only plans, and gives the accounts but for the time. */
static bool run_request(const struct library *library, const struct numeric_input *input,
                        const struct factor *l, const struct common *common,
                        accsplit_factored *factored, struct run_work *work)
{
    accsplit_exec *exec = session_enter(ADAPTER_CHOLMOD, type_of(input->a), &library->blas,
                                        library_threads(library, common));
    if (!exec)
        return false;
    accsplit_structure structure = structure_of(library, l);
    accsplit_matrix matrix = matrix_of(input, structure.index_bytes);
    accsplit_factor factor = {.values = l->x,
                              .value_starts = l->px,
                              .matrix = input->a->stype ? &matrix : NULL,
                              .fill = input->a->stype ? NULL : fill_product,
                              .context = (void *)input};
    struct factor_request request = {.structure = &structure, .factor = &factor};
    bool done = session_factor(ADAPTER_CHOLMOD, exec, &request);
    if (done)
        *work = session_work(&request);
    *factored = request.factored;
    session_leave();
    return done;
}

static int observe(const struct library *library, const struct numeric_input *input, double *beta,
                   struct factor *l, struct common *common)
{
    accsplit_factored unused;
    struct run_work work = {0};
    (void)run_request(library, input, l, common, &unused, &work);
    double start = clock_seconds();
    run_enter();
    int result = library->super_numeric(input->a, input->f, beta, l, common);
    run_leave();
    if (common->status != STATUS_OK)
        work = (struct run_work){0};
    work.seconds = clock_seconds() - start;
    run_account(ADAPTER_CHOLMOD, &work);
    return result;
}

static bool give_values(const struct library *library, const struct sparse *a, struct factor *l,
                        struct common *common)
{
    l->dtype = a->dtype;
    return library->change_factor(factor_xtype(a), true, true, true, true, l, common);
}

bool numeric_by_plan(const struct library *library, const struct numeric_input *input,
                     struct factor *l, struct common *common)
{
    double start = clock_seconds();
    bool was_symbolic = l->xtype == XTYPE_PATTERN;
    common->status = STATUS_OK;
    if (was_symbolic && !give_values(library, input->a, l, common))
        return true;
    accsplit_factored factored;
    struct run_work work;
    /* Whether a NaN is a bad pivot depends on the LAPACK, so the original has the last word. */
    if (!run_request(library, input, l, common, &factored, &work) || isnan(factored.check_error)) {
        if (was_symbolic)
            library->change_factor(XTYPE_PATTERN, true, true, true, true, l, common);
        return false;
    }
    work.seconds = clock_seconds() - start;
    run_account(ADAPTER_CHOLMOD, &work);
    l->is_ll = true;
    l->minor = l->n;
    if (factored.bad_column >= 0)
        report_bad_pivot(library, factored.bad_column, l, common);
    return true;
}

int numeric_factor(const struct library *library, struct sparse *a, struct sparse *f, double *beta,
                   struct factor *l, struct common *common)
{
    struct numeric_input input = {.a = a, .f = f, .beta = beta[0]};
    if (!is_lower_or_product(a, f, library))
        return library->super_numeric(a, f, beta, l, common);
    if (run_settings(ADAPTER_CHOLMOD)->observe)
        return observe(library, &input, beta, l, common);
    if (numeric_by_plan(library, &input, l, common))
        return common->status >= STATUS_OK;
    run_count_passed(ADAPTER_CHOLMOD, STAGE_FACTORIZATION);
    return library->super_numeric(a, f, beta, l, common);
}
