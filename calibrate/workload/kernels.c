/* Runs a job some number of times, under the clock that suits it. */
#include <omp.h>

#include "base/clock.h"
#include "base/error.h"
#include "calibrate/workload/internal.h"
#include "device/host/scatter.h"

/* Every thread does the job on its own block, and the result is their mean time. */
static double run_on_busy_threads(struct workload *workload, const struct job *job, int calls)
{
    const struct sample *s = &job->sample;
    const int threads = workload->team.threads;
    double total = 0;
    team_set_blas_threads(&workload->team, 1);
#pragma omp parallel num_threads(threads) reduction(+ : total)
    {
        int thread = omp_get_thread_num();
        struct gemm_call gemm = layout_gemm(workload, HOST, job);
        gemm.c = workload->team.scratch + (size_t)thread * SCRATCH_BYTES;
        struct scatter_call scatter = layout_scatter(workload, HOST, job, 0, 1);
        struct block block = {0, s->shape.m, 0, s->shape.n, gemm.c, (size_t)s->shape.m};
#pragma omp barrier
        double start = clock_seconds();
        for (int call = 0; call < calls; call++) {
            if (kernel_has(s->kernel, HAS_K)) {
                blas_gemm(workload->team.blas, &gemm);
            } else {
                scatter.dest =
                    layout_dest(workload, HOST, workload->turns + (uint64_t)call, thread, threads);
                scatter_block(&scatter, &block);
            }
        }
        total = (clock_seconds() - start) / omp_get_num_threads();
    }
    workload->turns += (uint64_t)calls;
    return total;
}

static void queue_on_device(struct workload *workload, const struct job *job)
{
    struct device *device = workload->device;
    enum kernel kernel = job->sample.kernel;
    if (kernel_has(kernel, HAS_K)) {
        struct gemm_call gemm = layout_gemm(workload, DEVICE, job);
        device->ops->gemm(device, 0, &gemm);
    } else if (kernel_has(kernel, HAS_BLOCK)) {
        workload->turns++;
        struct scatter_call scatter =
            layout_scatter(workload, DEVICE, job, 0, workload->layout.u_blocks);
        device->ops->scatter(device, 0, &scatter);
    } else {
        char *host =
            workload->buffer[HOST][kernel == H2D || kernel == D2H ? BUFFER_PRODUCT : BUFFER_DEST];
        char *remote = workload->buffer[DEVICE][BUFFER_PRODUCT];
        size_t bytes = (size_t)job->sample.shape.bytes;
        bool sends = kernel == H2D || kernel == H2D_PAGEABLE;
        struct copy_call copy = sends ? copy_of(remote, host, bytes) : copy_of(host, remote, bytes);
        (sends ? device->ops->send : device->ops->receive)(device, 0, &copy);
    }
}

static accsplit_status run_on_device(struct workload *workload, const struct job *job, int calls,
                                     double *seconds, accsplit_error *error)
{
    struct device *device = workload->device;
    if (kernel_has(job->sample.kernel, HAS_BLOCK)) {
        struct copy_call maps =
            copy_of(workload->buffer[DEVICE][BUFFER_MAPS], workload->buffer[HOST][BUFFER_MAPS],
                    workload->layout.map_bytes);
        device->ops->send(device, 0, &maps);
    }
    device->ops->clock_start(device);
    for (int call = 0; call < calls; call++)
        queue_on_device(workload, job);
    return device->ops->clock_stop(device, seconds, error);
}

static accsplit_status run_pinning(struct device *device, size_t bytes, int calls, double *seconds,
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

/* One call of a job that the host's clock times. */
static accsplit_status call_from_host(struct workload *workload, const struct job *job,
                                      accsplit_error *error)
{
    enum kernel kernel = job->sample.kernel;
    if (job_is_update(job))
        return workload_run_update(workload, job, error);
    if (kernel_has(kernel, HAS_K)) {
        struct gemm_call gemm = layout_gemm(workload, HOST, job);
        team_gemm(&workload->team, &gemm);
    } else if (kernel == CPU_WAKE) {
        team_wake(&workload->team);
    } else {
        workload->device->ops->launch_empty(workload->device);
    }
    return kernel == ACC_SYNC ? workload->device->ops->wait(workload->device, error) : ACCSPLIT_OK;
}

accsplit_status workload_run(struct machine *machine, const struct job *job, int calls,
                             double *seconds, accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    enum kernel kernel = job->sample.kernel;
    if (kernel_has(kernel, HAS_MN))
        layout_prepare(workload, job);
    if (kernel_is_per_block(kernel)) {
        *seconds = run_on_busy_threads(workload, job, calls);
        return ACCSPLIT_OK;
    }
    if (kernel == ACC_PIN)
        return run_pinning(workload->device, (size_t)job->sample.shape.bytes, calls, seconds,
                           error);
    if (kernel_is_on_device(kernel) && kernel_has(kernel, HAS_MN | HAS_BYTES) &&
        !job_is_update(job))
        return run_on_device(workload, job, calls, seconds, error);

    double start = clock_seconds();
    for (int call = 0; call < calls; call++)
        TRY(call_from_host(workload, job, error));
    *seconds = clock_seconds() - start;
    return kernel == ACC_LAUNCH ? workload->device->ops->wait(workload->device, error)
                                : ACCSPLIT_OK;
}
