/* The preloaded shim: asks the model about each call, and keeps the accounts. */
#include "adapters/blas/shim.h"

#include <errno.h>
#include <string.h>

#include "adapters/blas/accelerator.h"
#include "adapters/run/ledger.h"
#include "base/clock.h"
#include "partition/update/gemm.h"

enum { TYPES = sizeof ALL_TYPES - 1 };

/* The BLAS interface has no handle to keep this in. */
static struct {
    atomic_bool has_tried[TYPES];
    _Atomic(const accsplit_model *) models[TYPES]; /* NULL where none can split */
    _Atomic(int (*)(void)) team_size;              /* omp_get_num_threads, if the program has it */
    _Atomic long long observed_savings_nanoseconds;
} shim;

static _Thread_local bool is_inside;

int shim_integer_bytes(struct entry *entry, void *definition, void (**gemm)(void))
{
    const struct run_settings *settings = run_settings(ADAPTER_GEMM);
    if (!settings || !settings->under_run || is_inside || accsplit_exec_is_working())
        return 0;
    struct blas_library library = blas_library_of(entry, definition);
    if (!library.integer_bytes) {
        run_count_passed(ADAPTER_GEMM);
        run_explain(ADAPTER_GEMM, OBSTACLE_UNSUPPORTED,
                    "the library that defines %s does not show the width of its integers",
                    entry->hidden.name);
    }
    *gemm = library.integer_bytes == 4 ? library.gemm : NULL;
    return library.integer_bytes;
}

static const accsplit_model *model_that_splits(char type)
{
    const struct run_settings *settings = run_settings(ADAPTER_GEMM);
    accsplit_error error;
    if (strcmp(settings->device, "none") == 0)
        return NULL;
    const accsplit_model *model = run_model(ADAPTER_GEMM, type);
    if (!model || !gemm_can_split(model, &error))
        return model;
    if (settings->force == 0)
        run_explain(ADAPTER_GEMM, OBSTACLE_NO_MODEL, "%s", error.message);
    return NULL;
}

static const accsplit_model *model_for(const accsplit_gemm *gemm)
{
    int index = type_index(gemm->type);
    if (!atomic_load_explicit(&shim.has_tried[index], memory_order_acquire)) {
        shim.models[index] = model_that_splits(gemm->type);
        shim.team_size = (int (*)(void))run_symbol("omp_get_num_threads", NULL);
        shim.has_tried[index] = true;
    }
    return shim.models[index];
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

static struct gemm_split predict(const accsplit_gemm *gemm)
{
    struct gemm_problem problem = {.m = gemm->m,
                                   .n = gemm->n,
                                   .k = gemm->k,
                                   .keeps_c = gemm->beta[0] != 0 || gemm->beta[1] != 0,
                                   .in_team = gemm->in_team,
                                   .copies_hold_host = !run_ledger()->has_pool};
    return gemm->model ? gemm_split_tuned(gemm->model, &problem) : (struct gemm_split){0};
}

/* As in a real run, nothing is saved until the savings that were passed up cover starting the
 * accelerator, and that is then paid for. */
static double would_save(const accsplit_model *model, double seconds)
{
    double start_up = model_start_up_seconds(model, 0);
    double before = 1e-9 * (double)atomic_fetch_add(&shim.observed_savings_nanoseconds,
                                                    (long long)(1e9 * seconds));
    if (before + seconds < start_up)
        return 0;
    return before < start_up ? seconds - start_up : seconds;
}

/* Reading the clock stalls the processor, which a solver's many small calls would feel. So one in
 * several is timed, and stands for the rest. */
static void start_clock(struct shim_call *call, bool is_always_timed)
{
    enum { SMALL_CALLS_PER_TIMING = 17, SMALL_WORK = 100000 };
    static _Thread_local unsigned small_calls;
    const accsplit_gemm *gemm = &call->gemm;
    bool is_small = !is_always_timed && (double)gemm->m * gemm->n * gemm->k < SMALL_WORK;
    call->stands_for = is_small ? SMALL_CALLS_PER_TIMING : 1;
    call->started = !is_small || ++small_calls % SMALL_CALLS_PER_TIMING == 0 ? clock_seconds() : 0;
}

static bool offload(struct shim_call *call, double host_only_seconds)
{
    const accsplit_gemm *gemm = &call->gemm;
    int acc_cols = 0;
    if (!gemm->host_gemm) {
        run_explain(ADAPTER_GEMM, OBSTACLE_UNSUPPORTED,
                    "the program's CBLAS has no Fortran interface, which a split call needs");
        return false;
    }
    if (!accelerator_run(gemm, &acc_cols))
        return false;
    call->work.acc_flops = gemm_flops(gemm->type, gemm->m, acc_cols, gemm->k);
    call->work.host_flops = gemm_flops(gemm->type, gemm->m, gemm->n - acc_cols, gemm->k);
    if (acc_cols && gemm->model)
        call->work.saved_seconds = host_only_seconds - (clock_seconds() - call->started);
    shim_finish(call);
    return true;
}

enum outcome shim_start(struct shim_call *call)
{
    const struct run_settings *settings = run_settings(ADAPTER_GEMM);
    accsplit_gemm *gemm = &call->gemm;
    if (!has_valid_work(gemm))
        return LEFT_ALONE;
    gemm->model = model_for(gemm);
    int (*team_size)(void) = shim.team_size;
    call->team = team_size ? team_size() : 1;
    gemm->in_team = call->team > 1;
    gemm->acc_share = settings->force;
    call->work = (struct run_work){.host_flops = gemm_flops(gemm->type, gemm->m, gemm->n, gemm->k)};

    struct gemm_split split = predict(gemm);
    bool pays = (split.acc_cols > 0 || settings->force > 0) && !run_is_entered();
    if (pays && settings->observe)
        call->work.saved_seconds = would_save(gemm->model, split.saved_seconds);
    start_clock(call, pays || settings->observe);
    is_inside = true;
    return pays && !settings->observe && offload(call, split.host_only_seconds) ? DONE
                                                                                : KEPT_ON_HOST;
}

/* The stream is made for each line, so that the program finds no descriptor of ours to trip over.
 */
static void record(const struct shim_call *call)
{
    const accsplit_gemm *gemm = &call->gemm;
    const char *path = run_ledger()->record;
    accsplit_error error;
    int cause = errno;
    FILE *stream = fopen(path, "ae");
    if (stream)
        accsplit_record_kernel(stream, kernel_name(gemm->in_team ? CPU_BLOCK_GEMM : CPU_GEMM),
                               gemm->type, gemm->in_team ? call->team : 0,
                               &(accsplit_shape){.m = gemm->m, .n = gemm->n, .k = gemm->k},
                               call->work.seconds, &error);
    if (!stream || fclose(stream) != 0)
        run_explain(ADAPTER_GEMM, OBSTACLE_UNSUPPORTED, "some calls are missing from %s: %s", path,
                    strerror(errno));
    errno = cause;
}

void shim_finish(struct shim_call *call)
{
    is_inside = false;
    if (call->started != 0)
        call->work.seconds = call->stands_for * larger(clock_seconds() - call->started, 1e-9);
    run_account(ADAPTER_GEMM, &call->work);
    if (run_settings(ADAPTER_GEMM)->observe)
        record(call);
}
