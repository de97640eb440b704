/* Runs a job some number of times, under the clock that suits it. */
#include "base/clock.h"
#include "base/error.h"
#include "calibrate/workload/internal.h"
#include "device/host/substitution.h"
#include "partition/update/blocks.h"

struct gemm_call workload_gemm(const struct workload *workload, enum side side,
                               const struct job *job)
{
    const accsplit_update *blocks = &job->update.blocks;
    bool is_update = job->kind == JOB_UPDATE;
    int m = is_update ? blocks_total(&blocks->l) : job->product.m;
    int n = is_update ? blocks_total(&blocks->u) : job->product.n;
    int k = is_update ? blocks->k : job->product.k;
    char *const *buffer = workload->buffer[side];
    struct gemm_call call = gemm_product(job->type, m, n, k, buffer[BUFFER_L], m, buffer[BUFFER_U],
                                         k, buffer[BUFFER_PRODUCT], m);
    bool lower = is_update ? job->update.triangular : kernel_has(job->kernel, RANK_K);
    return lower || kernel_has(job->kernel, TRANSPOSED) ? gemm_transposed(call, lower) : call;
}

static void multiply_block(struct workload *workload, const struct job *job, int thread, int call)
{
    (void)call;
    struct gemm_call gemm = workload_gemm(workload, HOST, job);
    gemm.c = workload->scratch + (size_t)thread * SCRATCH_BYTES;
    blas_gemm(workload->blas, &gemm);
}

static void sweep_block(struct workload *workload, const struct job *job, int thread, int call)
{
    size_t bytes = (size_t)job->bytes;
    char *cold = cold_place(workload, bytes, workload->turns + (uint64_t)call, thread,
                            workload->machine.threads);
    if (job->kernel == CPU_BLOCK_ZERO)
        memset(cold, 0, bytes);
    else if (job->kernel == CPU_BLOCK_SOLVE)
        substitution_trial((const double *)cold, bytes);
    else
        memcpy(workload->buffer[HOST][BUFFER_PRODUCT] + (size_t)thread * (bytes / 16 * 16), cold,
               bytes / 16 * 16);
}

static void queue_on_device(struct workload *workload, const struct job *job)
{
    struct device *device = workload->device;
    enum kernel kernel = job->kernel;
    if (job->kind == JOB_PRODUCT) {
        struct gemm_call gemm = workload_gemm(workload, DEVICE, job);
        device->ops->gemm(device, STREAM_WORK, &gemm);
        return;
    }
    char *host =
        workload->buffer[HOST][kernel == H2D || kernel == D2H ? BUFFER_PRODUCT : BUFFER_DEST];
    char *remote = workload->buffer[DEVICE][BUFFER_PRODUCT];
    size_t bytes = (size_t)job->bytes;
    bool sends = kernel == H2D || kernel == H2D_PAGEABLE;
    struct copy_call copy = sends ? copy_of(remote, host, bytes) : copy_of(host, remote, bytes);
    (sends ? device->ops->send : device->ops->receive)(device, STREAM_WORK, &copy);
}

static accsplit_status time_on_device(struct workload *workload, const struct job *job, int calls,
                                      double *seconds, accsplit_error *error)
{
    struct device *device = workload->device;
    device->ops->clock_start(device);
    for (int call = 0; call < calls; call++)
        queue_on_device(workload, job);
    return device->ops->clock_stop(device, seconds, error);
}

static accsplit_status time_pinning(struct device *device, size_t bytes, int calls, double *seconds,
                                    accsplit_error *error)
{
    *seconds = 0;
    for (int call = 0; call < calls; call++) {
        double start = clock_seconds();
        void *memory = device->ops->allocate(device, MEMORY_PINNED, bytes);
        *seconds += clock_seconds() - start;
        device->ops->release(device, MEMORY_PINNED, memory);
        TRY(device->ops->wait(device, error));
        if (!memory)
            return FAIL(error, ACCSPLIT_DEVICE, "cannot pin %zu bytes of host memory", bytes);
    }
    return ACCSPLIT_OK;
}

/* Each call is a shape that was never queued before, less the same shape once more. */
static accsplit_status time_first_calls(struct workload *workload, char type, int calls,
                                        double *seconds, accsplit_error *error)
{
    struct device *device = workload->device;
    *seconds = 0;
    for (int call = 0; call < 2 * calls; call++) {
        uint64_t turn = workload->turns += call % 2 == 0;
        struct job job = job_of_kernel(ACC_GEMM, type,
                                       (accsplit_shape){.m = 40 + (int)(turn % 199),
                                                        .n = 40 + (int)(turn % 197),
                                                        .k = 8 + (int)(turn % 61)});
        double start = clock_seconds();
        queue_on_device(workload, &job);
        TRY(device->ops->wait(device, error));
        *seconds += (call % 2 ? -1 : 1) * (clock_seconds() - start);
    }
    *seconds = larger(*seconds, 0);
    return ACCSPLIT_OK;
}

static void do_nothing(void *argument, int thread)
{
    (void)argument, (void)thread;
}

/* One call of a job that the host's clock times. */
static accsplit_status call_from_host(struct workload *workload, const struct job *job,
                                      accsplit_error *error)
{
    enum { COLUMN_BYTES = 4096 };
    if (job->kind == JOB_PRODUCT) {
        struct gemm_call gemm = workload_gemm(workload, HOST, job);
        blas_gemm(workload->blas, &gemm);
    } else if (job->kernel == CPU_COPY) {
        size_t columns = (size_t)ceil_div(job->bytes, COLUMN_BYTES);
        size_t bytes = (size_t)job->bytes / columns / 16 * 16;
        executor_copy(workload->exec, &(struct copy_call){workload->buffer[HOST][BUFFER_PRODUCT],
                                                          workload->buffer[HOST][BUFFER_DEST],
                                                          bytes, columns, bytes, bytes});
    } else if (job->kernel == CPU_ORDERING) {
        return ordering_trial_run(workload->ordering, error);
    } else if (job->kernel == CPU_WAKE) {
        executor_run(workload->exec, workload->machine.threads, do_nothing, NULL);
    } else {
        workload->device->ops->launch_empty(workload->device);
    }
    return job->kernel == ACC_SYNC ? workload->device->ops->wait(workload->device, error)
                                   : ACCSPLIT_OK;
}

static void choose_variants(struct workload *workload, const struct job *job)
{
    struct exec_variants *variants = &workload->exec->variants;
    const struct machine *machine = &workload->machine;
    variants->batch = (unsigned char)machine_variant(machine, job, ACC_BATCH_TRIAL, 0);
    for (int i = 0; i < SHAPE_CLASSES; i++) {
        variants->host[i] = (unsigned char)machine_variant(machine, job, CPU_SCATTER_TRIAL, i);
        variants->acc[i] = (unsigned char)machine_variant(machine, job, ACC_SCATTER_TRIAL, i);
        variants->pieces[i] =
            (unsigned char)machine_variant(machine, job, ROUNDTRIP_STREAMS_TRIAL, i);
    }
}

accsplit_status workload_forget_job(struct workload *workload, accsplit_error *error)
{
    factorization_clear(workload);
    ordering_trial_close(workload->ordering);
    workload->ordering = NULL;
    return targets_clear(workload, error);
}

accsplit_status workload_reset(struct workload *workload, const struct job *job,
                               accsplit_error *error)
{
    TRY(workload_forget_job(workload, error));
    choose_variants(workload, job);
    workload_thread_blas(workload, job->kind == JOB_PRODUCT && !job_uses_device(job) &&
                                       !kernel_is_per_block(job->kernel));
    return ACCSPLIT_OK;
}

accsplit_status workload_prepare(struct machine *machine, const struct job *job,
                                 accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    TRY(workload_reset(workload, job, error));
    if (job->kind == JOB_UPDATE || job->kind == JOB_SCATTER)
        return targets_prepare(workload, job, false, error);
    if (job->kernel == CPU_ORDERING)
        return ordering_trial_open((double)job->bytes, &workload->ordering, error);
    if (job->kind == JOB_PLAN)
        return factorization_prepare(workload, job, error);
    return job->kind == JOB_PANEL ? panels_prepare(workload, job, error) : ACCSPLIT_OK;
}

accsplit_status workload_run(struct machine *machine, const struct job *job, int calls,
                             double *seconds, accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    enum kernel kernel = job->kernel;
    if (job->kind == JOB_UPDATE)
        return time_update(workload, job, calls, seconds, error);
    if (job->kind == JOB_SCATTER)
        return time_scatter(workload, job, calls, seconds, error);
    if (job->kind == JOB_PLAN)
        return time_factorization(workload, job, calls, seconds, error);
    if (job->kind == JOB_PANEL)
        return time_panels(workload, job, calls, seconds, error);
    if (kernel_is_per_block(kernel)) {
        *seconds = workload_on_busy_threads(workload, job, calls,
                                            job->kind == JOB_BYTES ? sweep_block : multiply_block);
        return ACCSPLIT_OK;
    }
    if (kernel == SHADOW_FETCH)
        return time_fetch(workload, job, calls, seconds, error);
    if (kernel == ACC_FIRST_CALL)
        return time_first_calls(workload, job->type, calls, seconds, error);
    if (kernel == ACC_PIN)
        return time_pinning(workload->device, (size_t)job->bytes, calls, seconds, error);
    if (job_uses_device(job) && job->kind != JOB_CALL && kernel != CPU_COPY)
        return time_on_device(workload, job, calls, seconds, error);

    double start = clock_seconds();
    for (int call = 0; call < calls; call++)
        TRY(call_from_host(workload, job, error));
    *seconds = clock_seconds() - start;
    return kernel == ACC_LAUNCH ? workload->device->ops->wait(workload->device, error)
                                : ACCSPLIT_OK;
}
