/* The functions that stand in front of CHOLMOD's. */
#include "adapters/cholmod/calls.h"
#include "adapters/run/front.h"

ACCSPLIT_API numeric_function cholmod_super_numeric, cholmod_l_super_numeric;
ACCSPLIT_API factorize_function cholmod_factorize_p, cholmod_l_factorize_p;
ACCSPLIT_API int cholmod_factorize(struct sparse *a, struct factor *l, struct common *common);
ACCSPLIT_API int cholmod_l_factorize(struct sparse *a, struct factor *l, struct common *common);
FRONT_EXPORT(cholmod_super_numeric)
FRONT_EXPORT(cholmod_l_super_numeric)
FRONT_EXPORT(cholmod_factorize_p)
FRONT_EXPORT(cholmod_l_factorize_p)
FRONT_EXPORT(cholmod_factorize)
FRONT_EXPORT(cholmod_l_factorize)

/* By width of index. */
static struct hidden numeric_of[2] = {{.name = "cholmod_super_numeric"},
                                      {.name = "cholmod_l_super_numeric"}};
static struct hidden factorize_of[2] = {{.name = "cholmod_factorize_p"},
                                        {.name = "cholmod_l_factorize_p"}};

/* The factor that this thread has just passed on. Its call may come back for the numeric part, and
 * is neither judged nor counted again. */
static _Thread_local const struct factor *passed_on;

/* The module, if a factor is worth loading it for. Otherwise the call has been counted. */
static const struct cholmod_calls *module_for(const struct factor *l)
{
    static struct module_table table = {.name = "accsplit_cholmod_calls"};
    const struct run_settings *settings = run_settings(ADAPTER_CHOLMOD);
    if (!settings || !l)
        return NULL;
    if (!l->is_super || !l->nsuper || (l->xsize < FEWEST_FACTOR_ENTRIES && settings->force == 0)) {
        run_decline(ADAPTER_CHOLMOD, STAGE_FACTORIZATION,
                    l->is_super ? "the matrix is too small to gain"
                                : "the factor is simplicial, and so has no supernodes to plan");
        return NULL;
    }
    const struct cholmod_calls *module = front_module(ADAPTER_CHOLMOD, &table);
    if (!module)
        run_count_passed(ADAPTER_CHOLMOD, STAGE_FACTORIZATION);
    return module;
}

static int super_numeric(const void *caller, bool wide, struct sparse *a, struct sparse *f,
                         double *beta, struct factor *l, struct common *common)
{
    numeric_function *original = run_next(&numeric_of[wide], caller);
    if (passed_on == l) {
        passed_on = NULL;
        return original(a, f, beta, l, common);
    }
    const struct cholmod_calls *module = module_for(l);
    int result;
    if (module &&
        FRONT_GUARDED(module->super_numeric(original, wide, a, f, beta, l, common, &result)))
        return result;
    if (module)
        run_count_passed(ADAPTER_CHOLMOD, STAGE_FACTORIZATION);
    return original(a, f, beta, l, common);
}

static int factorize(const void *caller, bool wide, struct sparse *a, double *beta, void *fset,
                     size_t fsize, struct factor *l, struct common *common)
{
    factorize_function *original = run_next(&factorize_of[wide], caller);
    const struct cholmod_calls *module = module_for(l);
    int result;
    if (module &&
        FRONT_GUARDED(module->factorize(original, wide, a, beta, fset, fsize, l, common, &result)))
        return result;
    if (module)
        run_count_passed(ADAPTER_CHOLMOD, STAGE_FACTORIZATION);
    passed_on = l;
    result = original(a, beta, fset, fsize, l, common);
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
