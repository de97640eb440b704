/* The module's side of the calls that the front offers it.
 *
 * A CHOLMOD linked with -Bsymbolic-functions calls its own numeric factorization directly. So a
 * call that is taken at cholmod_factorize is carried out here, from the permutation on. */
#include "adapters/cholmod/calls.h"

#include "adapters/cholmod/numeric.h"
#include "adapters/run/client.h"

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
    int status = common->status;
    if (status < STATUS_OK || common->final_asis)
        return;
    if (library->change_factor(l->xtype, common->final_ll, common->final_super, common->final_pack,
                               common->final_monotonic, l, common) &&
        common->final_resymbol && !l->is_super)
        library->resymbol_noperm(a, fset, fsize, common->final_pack, l, common);
    if (status > common->status)
        common->status = status;
}

static void factorize_permuted(const struct library *library, struct sparse *a, double *beta,
                               void *fset, size_t fsize, struct factor *l, struct common *common)
{
    struct permuted permuted = permute(library, a, fset, fsize, l, common);
    if (permuted.a)
        numeric_factor(library, permuted.a, permuted.f, beta, l, common);
    leave_in_final_form(library, permuted.a, fset, fsize, l, common);
    int status = common->status;
    if (permuted.a != a)
        library->free_sparse(&permuted.a, common);
    library->free_sparse(&permuted.f, common);
    common->status = status;
}

/* The library permutes a symmetric matrix as it reads it. Only CHOLMOD's own code needs a copy. */
static bool needs_permuted_copy(const struct sparse *a, const struct common *common)
{
    return !a->stype || run_settings(ADAPTER_CHOLMOD)->observe ||
           (!common->final_asis && common->final_resymbol && !common->final_super);
}

static bool take_factorize(factorize_function *original, bool wide, struct sparse *a, double *beta,
                           void *fset, size_t fsize, struct factor *l, struct common *common,
                           int *result)
{
    struct library library;
    if (!numeric_takes(original, wide, a, beta, l, common, &library))
        return false;
    size_t unsymmetric = a->stype ? 0 : a->ncol;
    size_t integers = 2 * l->n + (unsymmetric > 2 * l->nsuper ? unsymmetric : 2 * l->nsuper);
    struct numeric_input input = {a, NULL, l->ordering == ORDERING_NATURAL ? NULL : l->Perm,
                                  beta[0]};
    common->status = STATUS_OK;
    *result = false;
    if (!library.allocate_work(l->n, integers, 0, common))
        return true;
    if (needs_permuted_copy(a, common))
        factorize_permuted(&library, a, beta, fset, fsize, l, common);
    else if (numeric_by_plan(&library, &input, l, common))
        leave_in_final_form(&library, NULL, fset, fsize, l, common);
    else
        return false;
    *result = common->status >= STATUS_OK;
    return true;
}

static bool take_numeric(numeric_function *original, bool wide, struct sparse *a, struct sparse *f,
                         double *beta, struct factor *l, struct common *common, int *result)
{
    struct library library;
    if (!numeric_takes(original, wide, a, beta, l, common, &library))
        return false;
    *result = numeric_factor(&library, a, f, beta, l, common);
    return true;
}

const struct cholmod_calls accsplit_cholmod_calls = {.factorize = take_factorize,
                                                     .super_numeric = take_numeric};
