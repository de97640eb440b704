/* The shim's front: keeps the accounts, and asks the module about the calls that could gain. */
#include "adapters/blas/shim.h"

#include "adapters/run/ledger.h"
#include "adapters/run/other_solvers.h"
#include "base/clock.h"
#include "base/util.h"
#include "model/sample.h"

static _Thread_local bool is_inside;

int shim_integer_bytes(struct entry *entry, void *definition, void (**gemm)(void))
{
    const struct run_settings *settings = run_settings(ADAPTER_GEMM);
    if (!settings || is_inside || (run_is_entered() && !settings->observe))
        return 0;
    struct blas_library library = blas_library_of(entry, definition);
    if (!library.integer_bytes) {
        run_count_passed(ADAPTER_GEMM, STAGE_FACTORIZATION);
        run_explain(ADAPTER_GEMM, OBSTACLE_UNSUPPORTED,
                    "the library that defines %s does not show the width of its integers",
                    entry->hidden.name);
    }
    *gemm = library.integer_bytes == 4 ? library.gemm : NULL;
    return library.integer_bytes;
}

static bool is_trans(char trans)
{
    return trans == 'N' || trans == 'T' || trans == 'C';
}

static bool has_valid_work(const accsplit_gemm *gemm)
{
    return gemm->m > 0 && gemm->n > 0 && gemm->k > 0 &&
           (gemm->alpha[0] != 0 || gemm->alpha[1] != 0) && is_trans(gemm->trans_a) &&
           is_trans(gemm->trans_b) && gemm->lda >= (gemm->trans_a == 'N' ? gemm->m : gemm->k) &&
           gemm->ldb >= (gemm->trans_b == 'N' ? gemm->k : gemm->n) && gemm->ldc >= gemm->m;
}

static const struct gemm_calls *module(void)
{
    static struct module_table table = {.name = "accsplit_gemm_calls"};
    return front_module(ADAPTER_GEMM, &table);
}

/* Reading the clock stalls the processor, which a solver's many small calls would feel. So one in
 * several is timed, and stands for the rest. */
static void start_clock(struct shim_call *call, bool is_small)
{
    enum { SMALL_CALLS_PER_TIMING = 17 };
    static _Thread_local unsigned small_calls;
    call->stands_for = is_small ? SMALL_CALLS_PER_TIMING : 1;
    call->started = !is_small || ++small_calls % SMALL_CALLS_PER_TIMING == 0 ? clock_seconds() : 0;
}

enum outcome shim_start(struct shim_call *call)
{
    /* Any host does this many multiplications in less than the shortest call that is split. */
    enum { SMALL_WORK = 100000 };
    const struct run_settings *settings = run_settings(ADAPTER_GEMM);
    const accsplit_gemm *gemm = &call->gemm;
    if (!has_valid_work(gemm))
        return LEFT_ALONE;
    bool is_small = (double)gemm->m * gemm->n * gemm->k < SMALL_WORK;
    bool asks =
        settings->observe || settings->force > 0 || (!is_small && !run_ledger()->is_host_only);
    if (!asks && !settings->under_run)
        return LEFT_ALONE;
    call->work = (struct run_work){.host_flops = gemm_flops(gemm->type, gemm->m, gemm->n, gemm->k)};
    is_inside = true;
    if (!asks || !module()) {
        start_clock(call, is_small);
        return KEPT_ON_HOST;
    }
    call->stands_for = 1;
    enum outcome outcome = FRONT_GUARDED(module()->place(call));
    if (outcome == DONE)
        shim_finish(call);
    is_inside = outcome == KEPT_ON_HOST;
    return outcome;
}

void shim_finish(struct shim_call *call)
{
    is_inside = false;
    if (call->started != 0) {
        call->work.seconds = call->stands_for * larger(clock_seconds() - call->started, 1e-9);
        unsigned solvers = other_solvers_at(call->caller);
        if (solvers & ~run_ledger()->solvers_at_work)
            run_ledger()->solvers_at_work |= solvers;
    }
    run_account(ADAPTER_GEMM, &call->work);
    if (run_settings(ADAPTER_GEMM)->observe && module())
        FRONT_GUARDED(module()->record(call));
}
