/* The shim's one accelerator, which the program's threads take in turn. */
#include "adapters/blas/accelerator.h"

#include <pthread.h>

#include "adapters/blas/offload.h"
#include "adapters/run/definitions.h"
#include "adapters/run/ledger.h"
#include "base/local_device.h"
#include "partition/gemm.h"

static struct {
    pthread_mutex_t lock;
    struct offloader offloader;
    struct blas blas;
    bool is_lost;
    double forgone_seconds;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A child has none of the parent's threads. It can start a pool of its own, but not CUDA. */
static void after_fork(void)
{
    pthread_mutex_init(&shared.lock, NULL);
    shared.is_lost |= shared.offloader.device && shared.offloader.device->name.kind == DEVICE_CUDA;
    shared.offloader = (struct offloader){0};
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

static bool is_ready(const accsplit_gemm *call, double saved_seconds)
{
    const struct ledger *ledger = run_ledger();
    if (shared.offloader.device || shared.is_lost)
        return !shared.is_lost;
    shared.forgone_seconds += saved_seconds;
    if (call->acc_share == 0 && shared.forgone_seconds < model_start_up_seconds(call->model, 0)) {
        run_explain(ADAPTER_GEMM, OBSTACLE_START_UP,
                    "the predicted savings never covered the cost of starting the accelerator");
        return false;
    }
    accsplit_error error;
    struct local_device local;
    shared.is_lost =
        local_device_find(*ledger->settings.device ? ledger->settings.device : NULL, NULL, &local, &error) ||
        (local.name.kind == DEVICE_POOL
             ? pool_open(local.name.number, ledger->pool_cpus, &shared.blas, &shared.offloader.device, &error)
             : cuda_load(local.name.number, &shared.offloader.device, &error));
    if (shared.is_lost)
        run_explain(ADAPTER_GEMM, OBSTACLE_DEVICE_FAILED, "%s", error.message);
    return !shared.is_lost;
}

int accelerator_run(const accsplit_gemm *call, int *acc_cols)
{
    if ((call->acc_share > 0 ? pthread_mutex_lock : pthread_mutex_trylock)(&shared.lock) != 0)
        return 0;
    struct gemm_split split = {.acc_cols = (int)ceil(call->acc_share * call->n)};
    if (!split.acc_cols)
        split = gemm_split_tuned(call->model, &(struct gemm_problem){call->m, call->n, call->k, call->beta[0] != 0 || call->beta[1] != 0, call->in_team, *run_ledger()->settings.device != 'p'});
    bool ready = split.acc_cols && is_ready(call, split.saved_seconds);
    struct gemm_call work = {call->type, call->trans_a, call->trans_b, false, call->m, call->n, call->k, {call->alpha[0], call->alpha[1]}, {call->beta[0], call->beta[1]}, call->a, call->b, call->c, call->lda, call->ldb, call->ldc};
    accsplit_error error;
    double host_seconds;
    shared.blas.gemm[type_index(call->type)] = (fortran_gemm *)call->host_gemm;
    accsplit_status status = ready ? offload_run(&shared.offloader, &shared.blas, &work, split.acc_cols, &host_seconds, &error) : ACCSPLIT_OK;
    if (status)
        run_explain(ADAPTER_GEMM, status == ACCSPLIT_DEVICE ? OBSTACLE_DEVICE_FAILED : OBSTACLE_DEVICE_FULL, "%s", error.message);
    if (status == ACCSPLIT_NO_MEMORY)
        offload_release(&shared.offloader);
    shared.is_lost |= status == ACCSPLIT_DEVICE;
    pthread_mutex_unlock(&shared.lock);
    *acc_cols = status ? 0 : split.acc_cols;
    return ready;
}
