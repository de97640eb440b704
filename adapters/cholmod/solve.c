/* Solves with a supernodal factor by the plan that is kept for its structure.
 *
 * A factor is known by nothing but that structure, and its values and permutation are read afresh.
 * So it does not matter who has made, copied or changed it. */
#include "adapters/cholmod/solve.h"

#include "adapters/cholmod/numeric.h"
#include "adapters/run/session.h"
#include "adapters/run/stack.h"
#include "base/clock.h"
#include "exec/executor.h"
#include "partition/plan/plan.h"

static const char not_planned[] = "the original made the factor, or its plan is no longer kept";

static const char *reason_in_arguments(const struct solve_call *call)
{
    const struct factor *l = call->l;
    const struct dense *b = call->b;
    const int itype = call->wide ? ITYPE_LONG : ITYPE_INT;
    if (!b || !call->common || call->common->itype != itype || l->itype != itype || !l->x ||
        !b->x || b->nrow != l->n || b->d < b->nrow || !b->ncol ||
        (l->xtype != XTYPE_REAL && l->xtype != XTYPE_COMPLEX) ||
        (l->dtype != DTYPE_DOUBLE && l->dtype != DTYPE_SINGLE))
        return "an argument is wrong or empty";
    if (l->minor < l->n || !l->is_ll)
        return "the factor is incomplete";
    if (b->xtype != l->xtype || b->dtype != l->dtype ||
        (l->xtype == XTYPE_COMPLEX && call->common->prefer_zomplex))
        return "B or X has another type than the factor";
    const struct dense *x = *call->x;
    if (x && x->x == b->x && !(x == b && b->d == b->nrow))
        return "X shares its values with B";
    return NULL;
}

/* A supernodal factor has no D. */
static accsplit_system system_of(const struct solve_call *call, int index_bytes)
{
    const int system = call->system;
    return (accsplit_system){
        .columns = (int64_t)call->b->ncol,
        .b = call->b->x,
        .ldb = (int64_t)call->b->d,
        .x = (*call->x)->x,
        .ldx = (int64_t)(*call->x)->d,
        .substitution = system == SYSTEM_L || system == SYSTEM_LD     ? ACCSPLIT_FORWARD_ONLY
                        : system == SYSTEM_LT || system == SYSTEM_DLT ? ACCSPLIT_BACK_ONLY
                                                                      : ACCSPLIT_FORWARD_AND_BACK,
        .permutation =
            system == SYSTEM_A && call->l->ordering != ORDERING_NATURAL ? call->l->Perm : NULL,
        .index_bytes = index_bytes};
}

static const char *solve_by_plan(accsplit_exec *exec, const struct library *library,
                                 const struct solve_call *call)
{
    const accsplit_structure structure = structure_of(library, call->l);
    const accsplit_plan *plan = kept_plan_find(exec, &structure);
    if (!plan)
        return not_planned;
    const accsplit_system system = system_of(call, structure.index_bytes);
    if (run_settings(ADAPTER_CHOLMOD)->force == 0 &&
        !solve_beats_blas(&plan->solves, exec->model, system.columns, exec->threads))
        return "it is predicted to be no faster";
    const accsplit_factor factor = {
        .values = call->l->x, .value_starts = call->l->px, .index_bytes = structure.index_bytes};
    accsplit_status status = accsplit_plan_solve(exec, plan, &factor, &system, NULL);
    return status == ACCSPLIT_NO_MEMORY ? "there was no memory for the work"
           : status                     ? "the factor's permutation is not one"
                                        : NULL;
}

struct solving {
    accsplit_exec *exec;
    const struct library *library;
    const struct solve_call *call;
    const char *reason;
};

static void do_solving(void *context)
{
    struct solving *it = context;
    it->reason = solve_by_plan(it->exec, it->library, it->call);
}

/* X is allocated outside the session, since the program's error handler may never return. */
static const char *take_solve(const struct solve_call *call, int *result)
{
    const double start = clock_seconds();
    const struct factor *l = call->l;
    const char *reason = reason_in_arguments(call);
    if (reason)
        return reason;
    const char type = "dszc"[2 * (l->xtype == XTYPE_COMPLEX) + (l->dtype == DTYPE_SINGLE)];
    struct library library;
    if (!library_find(call->original, call->wide, type, &library) ||
        (l->dtype == DTYPE_SINGLE && !library.has_single))
        return not_planned;
    const bool had_x = *call->x != NULL;
    call->common->status = STATUS_OK;
    *result = library.ensure_dense(call->x, l->n, call->b->ncol, l->n, l->xtype + l->dtype,
                                   call->common) != NULL;
    if (!*result)
        return NULL;
    accsplit_exec *exec = session_resume(type, library_threads(&library, call->common), &reason);
    if (exec) {
        struct solving solving = {exec, &library, call, NULL};
        run_with_large_stack(do_solving, &solving);
        reason = solving.reason;
        session_leave();
    }
    if (!reason)
        run_account(ADAPTER_CHOLMOD,
                    &(struct run_work){.stage = STAGE_SOLVE, .seconds = clock_seconds() - start});
    else if (!had_x)
        library.free_dense(call->x, call->common);
    return reason;
}

const struct cholmod_solve_calls accsplit_cholmod_solve_calls = {.solve = take_solve};
