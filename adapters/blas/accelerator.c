/* The shim's one executor, which the program's threads take in turn. */
#include "adapters/blas/accelerator.h"

#include <pthread.h>

#include "adapters/run/client.h"
#include "adapters/run/stack.h"

static struct {
    pthread_mutex_t lock;
    accsplit_exec *exec;
    bool is_lost;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* An executor copes with a fork, unless another thread was in the middle of a call. */
static void after_fork(void)
{
    shared.is_lost |= pthread_mutex_trylock(&shared.lock) != 0;
    pthread_mutex_init(&shared.lock, NULL);
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

static bool is_ready(const accsplit_gemm *call)
{
    if (shared.exec || shared.is_lost)
        return !shared.is_lost;
    accsplit_exec_settings settings = run_exec_settings(ADAPTER_GEMM, call->type, NULL);
    accsplit_error error;
    settings.blas.gemm = call->host_gemm;
    shared.is_lost = accsplit_exec_open(&settings, &shared.exec, &error);
    if (shared.is_lost)
        run_explain(ADAPTER_GEMM, OBSTACLE_DEVICE_FAILED, "%s", error.message);
    return !shared.is_lost;
}

static bool split_call(const accsplit_gemm *call, int *acc_cols)
{
    accsplit_split made;
    accsplit_error error;
    accsplit_status status = accsplit_exec_gemm(shared.exec, call, &made, &error);
    *acc_cols = made.acc_cols;
    shared.is_lost = status == ACCSPLIT_DEVICE;
    if (status)
        run_explain(ADAPTER_GEMM, shared.is_lost ? OBSTACLE_DEVICE_FAILED : OBSTACLE_DEVICE_FULL,
                    "%s", error.message);
    else if (!made.acc_cols)
        run_explain(ADAPTER_GEMM, OBSTACLE_START_UP,
                    "the predicted savings never covered the cost of starting the accelerator");
    return status != ACCSPLIT_INVALID;
}

struct offloading {
    const accsplit_gemm *call;
    int acc_cols;
    bool is_done;
};

static void start_and_run(void *context)
{
    struct offloading *it = context;
    it->is_done = is_ready(it->call) && split_call(it->call, &it->acc_cols);
}

bool accelerator_run(const accsplit_gemm *call, int *acc_cols)
{
    if ((call->acc_share > 0 ? pthread_mutex_lock : pthread_mutex_trylock)(&shared.lock) != 0)
        return false;
    struct offloading offloading = {.call = call};
    run_with_large_stack(start_and_run, &offloading);
    pthread_mutex_unlock(&shared.lock);
    *acc_cols = offloading.acc_cols;
    return offloading.is_done;
}
