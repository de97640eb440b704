/* The preloaded shim: asks the model about each call, runs it, and keeps the accounts. */
#include "adapters/blas/shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/blas/ledger.h"
#include "adapters/blas/offload.h"
#include "base/clock.h"
#include "base/error.h"

enum { TYPES = sizeof ALL_TYPES - 1 };

/* The BLAS interface has no handle, so this is the shim's one global. */
static struct {
    pthread_once_t started;
    struct ledger *ledger; /* NULL outside `accsplit run`, and on other nodes */
    FILE *record;
    int (*team_size)(void); /* omp_get_num_threads, if the program has it */

    pthread_mutex_t loading;
    atomic_bool loaded[TYPES];
    accsplit_model *models[TYPES];
    struct blas blas;

    pthread_mutex_t device_lock; /* guards the rest */
    struct offloader offloader;
    bool device_is_lost;
    double forgone_seconds; /* predicted savings so far, while the device is not started */
} shim = {.started = PTHREAD_ONCE_INIT,
          .loading = PTHREAD_MUTEX_INITIALIZER,
          .device_lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct ledger_row *own_row;
static _Thread_local bool is_inside;
static _Thread_local unsigned small_calls;

static void note_obstacle(enum obstacle obstacle, const char *message)
{
    if (!atomic_load(&shim.ledger->met[obstacle]) &&
        !atomic_exchange(&shim.ledger->met[obstacle], 1))
        TEXT_SET(shim.ledger->messages[obstacle], "%s", message);
}

/* A child has none of the parent's threads. It can start a pool of its own, but not CUDA. */
static void after_fork(void)
{
    pthread_mutex_init(&shim.loading, NULL);
    pthread_mutex_init(&shim.device_lock, NULL);
    shim.device_is_lost |= shim.offloader.device && shim.ledger->device.kind == DEVICE_CUDA;
    shim.offloader = (struct offloader){0};
}

static void start(void)
{
    const char *path = environment(LEDGER_VARIABLE);
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    struct stat facts;
    void *mapped =
        fstat(file, &facts) == 0 && facts.st_size == sizeof *shim.ledger
            ? mmap(NULL, sizeof *shim.ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
            : MAP_FAILED;
    close(file);
    if (mapped == MAP_FAILED)
        return;
    shim.ledger = mapped;
    shim.team_size = (int (*)(void))dlsym(RTLD_DEFAULT, "omp_get_num_threads");
    /* A line at a time, so that processes do not mix theirs, and a crash loses none. */
    shim.record = *shim.ledger->record ? fopen(shim.ledger->record, "ae") : NULL;
    if (shim.record)
        setvbuf(shim.record, NULL, _IOLBF, 0);
    pthread_atfork(NULL, NULL, after_fork);
}

static void load_type(char type)
{
    static const enum kernel needed[] = {CPU_GEMM, ACC_GEMM, H2D, D2H};
    const struct ledger *ledger = shim.ledger;
    accsplit_model **model = &shim.models[type_index(type)];
    accsplit_error error;
    shim.blas.gemm[type_index(type)] =
        (fortran_gemm *)shim_next((char[]){type, 'g', 'e', 'm', 'm', '_', '\0'});
    if (!*ledger->profile || shim.record)
        return;
    if (accsplit_open(
            &(accsplit_selection){.db = ledger->db, .profile = ledger->profile, .type = type},
            model, &error) ||
        model_require(*model, needed, COUNT(needed), &error)) {
        note_obstacle(NO_MODEL, error.message);
        accsplit_close(*model);
        *model = NULL;
    }
}

static const accsplit_model *model_for(char type)
{
    int index = type_index(type);
    if (!atomic_load_explicit(&shim.loaded[index], memory_order_acquire)) {
        pthread_mutex_lock(&shim.loading);
        if (!atomic_load(&shim.loaded[index]))
            load_type(type);
        atomic_store(&shim.loaded[index], true);
        pthread_mutex_unlock(&shim.loading);
    }
    return shim.models[index];
}

static bool is_trans(char trans)
{
    return trans == 'N' || trans == 'T' || trans == 'C';
}

bool shim_takes(const struct gemm_call *call)
{
    pthread_once(&shim.started, start);
    return shim.ledger && !is_inside && call->m > 0 && call->n > 0 && call->k > 0 &&
           (call->alpha[0] != 0 || call->alpha[1] != 0) && is_trans(call->trans_a) &&
           is_trans(call->trans_b) && call->lda >= (call->trans_a == 'N' ? call->m : call->k) &&
           call->ldb >= (call->trans_b == 'N' ? call->k : call->n) && call->ldc >= call->m;
}

/* The device is started once the savings that were passed up would have paid for that. */
static bool device_is_ready(const accsplit_model *model, double saved_seconds)
{
    const struct ledger *ledger = shim.ledger;
    if (shim.offloader.device || shim.device_is_lost)
        return !shim.device_is_lost;
    shim.forgone_seconds += saved_seconds;
    if (ledger->forced_share == 0 && shim.forgone_seconds < model_start_up_seconds(model, 0)) {
        note_obstacle(START_UP_NOT_REPAID, "");
        return false;
    }
    accsplit_error error;
    shim.device_is_lost = ledger->device.kind == DEVICE_POOL
                              ? pool_open(ledger->device.number, ledger->worker_cpus, &shim.blas,
                                          &shim.offloader.device, &error)
                              : cuda_load(ledger->device.number, &shim.offloader.device, &error);
    if (shim.device_is_lost)
        note_obstacle(DEVICE_FAILED, error.message);
    return !shim.device_is_lost;
}

/* Runs the call, and returns the columns that the accelerator did. A thread that finds the device
 * taken does not wait for it, unless offloading is forced. */
static int run_planned(const accsplit_model *model, const struct gemm_call *call,
                       struct offload_plan plan, double *host_seconds)
{
    bool locked = plan.acc_cols > 0 &&
                  (shim.ledger->forced_share > 0 ? pthread_mutex_lock
                                                 : pthread_mutex_trylock)(&shim.device_lock) == 0;
    bool ready = locked && device_is_ready(model, plan.saved_seconds);
    accsplit_error error;
    accsplit_status status =
        ready ? offload_run(&shim.offloader, &shim.blas, call, plan.acc_cols, host_seconds, &error)
              : ACCSPLIT_OK;
    if (status)
        note_obstacle(status == ACCSPLIT_DEVICE ? DEVICE_FAILED : DEVICE_FULL, error.message);
    if (status == ACCSPLIT_NO_MEMORY) /* the program or another rank may need what is held */
        offload_release(&shim.offloader);
    if (status == ACCSPLIT_DEVICE)
        shim.device_is_lost = true;
    if (locked)
        pthread_mutex_unlock(&shim.device_lock);
    if (!ready)
        blas_gemm(&shim.blas, call);
    return ready && !status ? plan.acc_cols : 0;
}

static void add(atomic_ullong *counter, double amount)
{
    atomic_fetch_add_explicit(counter, (unsigned long long)amount, memory_order_relaxed);
}

static void account(const struct gemm_call *call, int acc_cols, double host_seconds, double seconds)
{
    if (!own_row)
        own_row = &shim.ledger->rows[atomic_fetch_add(&shim.ledger->next_row, 1) % LEDGER_ROWS];
    add(&own_row->calls[!acc_cols ? ON_HOST : acc_cols == call->n ? ON_ACC : SPLIT], 1);
    add(&own_row->flops[ON_HOST], gemm_flops(call->type, call->m, call->n - acc_cols, call->k));
    add(&own_row->nanoseconds[ON_HOST], 1e9 * (acc_cols ? host_seconds : seconds));
    if (acc_cols) {
        add(&own_row->flops[ON_ACC], gemm_flops(call->type, call->m, acc_cols, call->k));
        add(&own_row->nanoseconds[ON_ACC], 1e9 * seconds);
    }
}

void shim_run(const struct gemm_call *call)
{
    const struct ledger *ledger = shim.ledger;
    const accsplit_model *model = model_for(call->type);
    int team = shim.team_size ? shim.team_size() : 1;
    struct offload_plan plan = {(int)ceil(ledger->forced_share * call->n), 0};
    if (model && !plan.acc_cols)
        plan = offload_plan(model, call, ledger->device.kind == DEVICE_CUDA, team > 1);

    /* Reading the clock stalls the processor, which a solver's many small calls would feel. So one
     * in several is timed, and stands for the rest. */
    enum { SMALL_CALLS_PER_TIMING = 17, SMALL_WORK = 100000 };
    bool is_small =
        !plan.acc_cols && !shim.record && (double)call->m * call->n * call->k < SMALL_WORK;
    bool is_timed = !is_small || ++small_calls % SMALL_CALLS_PER_TIMING == 0;
    double host_seconds = 0;
    double start_time = is_timed ? clock_seconds() : 0;
    is_inside = true;
    int acc_cols = run_planned(model, call, plan, &host_seconds);
    is_inside = false;
    double seconds = is_timed ? larger(clock_seconds() - start_time, 1e-9) : 0;
    account(call, acc_cols, host_seconds, seconds * (is_small ? SMALL_CALLS_PER_TIMING : 1));
    if (shim.record)
        accsplit_record_kernel(shim.record, kernel_name(team > 1 ? CPU_BLOCK_GEMM : CPU_GEMM),
                               call->type, team > 1 ? team : 0,
                               &(accsplit_shape){.m = call->m, .n = call->n, .k = call->k}, seconds,
                               NULL);
}
