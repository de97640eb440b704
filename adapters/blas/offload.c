/* The module's side of the shim: asks the model about a call, and offloads or records it. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "adapters/blas/accelerator.h"
#include "adapters/blas/calls.h"
#include "adapters/run/definitions.h"
#include "adapters/run/ledger.h"
#include "base/clock.h"
#include "partition/update/gemm.h"

enum { TYPES = sizeof ALL_TYPES - 1 };

/* The BLAS interface has no handle to keep this in. */
static struct {
    atomic_bool has_tried[TYPES];
    _Atomic(const accsplit_model *) models[TYPES]; /* NULL where none can split */
    _Atomic(int (*)(void)) team_size;              /* omp_get_num_threads, if the program has it */
    _Atomic(int (*)(void)) programs_exec_is_working; /* if it links libaccsplit_exec itself */
} shim;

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
        shim.programs_exec_is_working =
            (int (*)(void))dlsym(RTLD_DEFAULT, "accsplit_exec_is_working");
        dlerror();
        shim.has_tried[index] = true;
    }
    return shim.models[index];
}

static struct gemm_split predict(const accsplit_gemm *gemm)
{
    struct lone_gemm problem = {.m = gemm->m,
                                .n = gemm->n,
                                .k = gemm->k,
                                .keeps_c = gemm->beta[0] != 0 || gemm->beta[1] != 0,
                                .in_team = gemm->in_team,
                                .copies_hold_host = !run_ledger()->has_pool};
    return gemm->model ? gemm_split_tuned(gemm->model, &problem) : (struct gemm_split){0};
}

static bool offload(struct shim_call *call)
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
    run_note_blas(gemm->host_gemm);
    return true;
}

static bool is_an_executors_call(void)
{
    int (*programs_exec_is_working)(void) = shim.programs_exec_is_working;
    return accsplit_exec_is_working() || (programs_exec_is_working && programs_exec_is_working());
}

static enum outcome place(struct shim_call *call)
{
    const struct run_settings *settings = run_settings(ADAPTER_GEMM);
    accsplit_gemm *gemm = &call->gemm;
    gemm->model = model_for(gemm);
    if (is_an_executors_call())
        return LEFT_ALONE;
    int (*team_size)(void) = shim.team_size;
    call->team = team_size ? team_size() : 1;
    gemm->in_team = call->team > 1;
    gemm->acc_share = settings->force;

    struct gemm_split split = predict(gemm);
    bool pays = (split.acc_cols > 0 || settings->force > 0) && !run_is_entered();
    if (pays && settings->observe)
        call->work.saved_seconds = run_would_save(gemm->model, split.saved_seconds);
    call->started = clock_seconds();
    return pays && !settings->observe && offload(call) ? DONE : KEPT_ON_HOST;
}

/* The stream is made for each line, so that the program finds no descriptor of ours to trip over.
 */
static void record(const struct shim_call *call)
{
    const accsplit_gemm *gemm = &call->gemm;
    const char *path = run_ledger()->record;
    accsplit_error error;
    FILE *stream = fopen(path, "ae");
    if (stream)
        accsplit_record_kernel(stream, kernel_name(gemm->in_team ? CPU_BLOCK_GEMM : CPU_GEMM),
                               gemm->type, gemm->in_team ? call->team : 0,
                               &(accsplit_shape){.m = gemm->m, .n = gemm->n, .k = gemm->k},
                               call->work.seconds, &error);
    if (!stream || fclose(stream) != 0)
        run_explain(ADAPTER_GEMM, OBSTACLE_UNSUPPORTED, "some calls are missing from %s: %s", path,
                    strerror(errno));
}

const struct gemm_calls accsplit_gemm_calls = {.place = place, .record = record};
