/* The functions that stand in front of CHOLMOD's.
 *
 * A CHOLMOD linked with -Bsymbolic-functions calls its own numeric factorization directly. So a
 * call that is taken at cholmod_factorize is carried out here, from the permutation on. */
#include "adapters/cholmod/numeric.h"
#include "adapters/run/client.h"
#include "adapters/run/definitions.h"

ACCSPLIT_API numeric_function cholmod_super_numeric, cholmod_l_super_numeric;
ACCSPLIT_API factorize_function cholmod_factorize_p, cholmod_l_factorize_p;
ACCSPLIT_API int cholmod_factorize(struct sparse *a, struct factor *l, struct common *common);
ACCSPLIT_API int cholmod_l_factorize(struct sparse *a, struct factor *l, struct common *common);

/* By width of index. */
static struct hidden numeric_of[2] = {{.name = "cholmod_super_numeric"},
                                      {.name = "cholmod_l_super_numeric"}};
static struct hidden factorize_of[2] = {{.name = "cholmod_factorize_p"},
                                        {.name = "cholmod_l_factorize_p"}};

/* The factor that this thread has just passed on. Its call may come back for the numeric part, and
 * is neither judged nor counted again. */
static _Thread_local const struct factor *passed_on;

static void count_passed(void)
{
    if (run_settings(ADAPTER_CHOLMOD))
        run_count_passed(ADAPTER_CHOLMOD);
}

static bool is_worth_taking(const struct factor *l)
{
    /* A smaller factor is done sooner than the profile is read. */
    enum { FEWEST_ENTRIES = 100000 };
    const struct run_settings *settings = run_settings(ADAPTER_CHOLMOD);
    if (!settings || !l)
        return false;
    if (l->is_super && l->nsuper && (l->xsize >= FEWEST_ENTRIES || settings->force > 0))
        return true;
    run_explain(ADAPTER_CHOLMOD, OBSTACLE_NO_GAIN, "%s",
                l->is_super
                    ? "the matrices were too small to gain"
                    : "CHOLMOD chose a simplicial factor, which has no supernodes to place");
    return false;
}

static int super_numeric(const void *caller, bool wide, struct sparse *a, struct sparse *f,
                         double *beta, struct factor *l, struct common *common)
{
    numeric_function *original = run_next(&numeric_of[wide], caller);
    struct library library;
    if (passed_on == l)
        passed_on = NULL;
    else if (is_worth_taking(l) && numeric_takes(original, wide, a, beta, l, common, &library))
        return numeric_factor(&library, a, f, beta, l, common);
    else
        count_passed();
    return original(a, f, beta, l, common);
}

/* A permuted as L was analysed: its lower triangle, or the two factors of a product. */
struct permuted {
    struct sparse *a, *f;
};

static struct permuted permute(const struct library *library, struct sparse *a, void *fset,
                               size_t fsize, const struct factor *l, struct common *common)
{
    enum { CONJUGATE = 2 };
    void *order = l->ordering == ORDERING_NATURAL ? NULL : l->Perm;
    if (a->stype < 0 && !order)
        return (struct permuted){a, NULL};
    struct sparse *once = library->ptranspose(a, CONJUGATE, order, a->stype ? NULL : fset,
                                              a->stype ? 0 : fsize, common);
    if (!once || a->stype > 0)
        return (struct permuted){once, NULL};
    struct sparse *twice = order ? library->ptranspose(once, CONJUGATE, NULL, NULL, 0, common) : a;
    if (a->stype < 0)
        library->free_sparse(&once, common);
    return (struct permuted){twice, once};
}

static void leave_in_final_form(const struct library *library, struct sparse *a, void *fset,
                                size_t fsize, struct factor *l, struct common *common)
{
    if (library->change_factor(l->xtype, common->final_ll, common->final_super, common->final_pack,
                               common->final_monotonic, l, common) &&
        common->final_resymbol && !l->is_super)
        library->resymbol_noperm(a, fset, fsize, common->final_pack, l, common);
}

static int factorize_by_plan(const struct library *library, struct sparse *a, double *beta,
                             void *fset, size_t fsize, struct factor *l, struct common *common)
{
    size_t unsymmetric = a->stype ? 0 : a->ncol;
    size_t integers = 2 * l->n + (unsymmetric > 2 * l->nsuper ? unsymmetric : 2 * l->nsuper);
    common->status = STATUS_OK;
    if (!library->allocate_work(l->n, integers, 0, common))
        return false;
    struct permuted permuted = permute(library, a, fset, fsize, l, common);
    if (permuted.a)
        numeric_factor(library, permuted.a, permuted.f, beta, l, common);
    int status = common->status;
    if (status >= STATUS_OK && !common->final_asis)
        leave_in_final_form(library, permuted.a, fset, fsize, l, common);
    if (permuted.a != a)
        library->free_sparse(&permuted.a, common);
    library->free_sparse(&permuted.f, common);
    if (status > common->status)
        common->status = status;
    return common->status >= STATUS_OK;
}

static int factorize(const void *caller, bool wide, struct sparse *a, double *beta, void *fset,
                     size_t fsize, struct factor *l, struct common *common)
{
    factorize_function *original = run_next(&factorize_of[wide], caller);
    struct library library;
    if (is_worth_taking(l) && numeric_takes(original, wide, a, beta, l, common, &library))
        return factorize_by_plan(&library, a, beta, fset, fsize, l, common);
    count_passed();
    passed_on = l;
    int result = original(a, beta, fset, fsize, l, common);
    passed_on = NULL;
    return result;
}

int cholmod_super_numeric(struct sparse *a, struct sparse *f, double *beta, struct factor *l,
                          struct common *common)
{
    return super_numeric(RUN_CALLER, false, a, f, beta, l, common);
}

int cholmod_l_super_numeric(struct sparse *a, struct sparse *f, double *beta, struct factor *l,
                            struct common *common)
{
    return super_numeric(RUN_CALLER, true, a, f, beta, l, common);
}

int cholmod_factorize_p(struct sparse *a, double *beta, void *fset, size_t fsize, struct factor *l,
                        struct common *common)
{
    return factorize(RUN_CALLER, false, a, beta, fset, fsize, l, common);
}

int cholmod_l_factorize_p(struct sparse *a, double *beta, void *fset, size_t fsize,
                          struct factor *l, struct common *common)
{
    return factorize(RUN_CALLER, true, a, beta, fset, fsize, l, common);
}

int cholmod_factorize(struct sparse *a, struct factor *l, struct common *common)
{
    return factorize(RUN_CALLER, false, a, (double[2]){0}, NULL, 0, l, common);
}

int cholmod_l_factorize(struct sparse *a, struct factor *l, struct common *common)
{
    return factorize(RUN_CALLER, true, a, (double[2]){0}, NULL, 0, l, common);
}
