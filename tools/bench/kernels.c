/* The kernels as calibration times them, beside bare loops over the same memory. */
#include "base/clock.h"
#include "calibrate/node/placement.h"
#include "calibrate/trials.h"
#include "calibrate/workload/internal.h"
#include "tools/bench/bench.h"

struct comparison {
    struct workload *workload;
    struct job job;
};

static accsplit_status as_calibrated(void *context, int calls, double *seconds,
                                     accsplit_error *error)
{
    struct comparison *c = context;
    return workload_run(&c->workload->machine, &c->job, calls, seconds, error);
}

/* Like the scatter, each thread takes its own block from the cache to a cold destination. */
static void subtract_on_host(struct workload *workload, const struct job *job, int thread, int call)
{
    size_t count = (size_t)job->scatter.m * (size_t)job->scatter.n;
    const double *x = (const double *)(workload->scratch + (size_t)thread * SCRATCH_BYTES);
    double *y = (double *)cold_place(workload, count * sizeof *y, workload->turns + (uint64_t)call,
                                     thread, workload->machine.threads);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        y[i] -= x[i];
}

static void call_bare(struct workload *workload, const struct job *job)
{
    struct device *device = workload->device;
    char *host = workload->buffer[HOST][BUFFER_PRODUCT];
    char *remote = workload->buffer[DEVICE][BUFFER_PRODUCT];
    if (job->kind == JOB_PRODUCT) {
        struct gemm_call gemm = workload_gemm(workload, job_uses_device(job) ? DEVICE : HOST, job);
        if (job_uses_device(job))
            device->ops->gemm(device, STREAM_WORK, &gemm);
        else
            blas_gemm(workload->blas, &gemm);
    } else if (job->kind == JOB_BYTES) {
        bool sends = job->kernel == H2D;
        struct copy_call copy =
            copy_of(sends ? remote : host, sends ? host : remote, (size_t)job->bytes);
        (sends ? device->ops->send : device->ops->receive)(device, STREAM_WORK, &copy);
    } else {
        device->ops->subtract(device, (double *)workload->buffer[DEVICE][BUFFER_PANELS],
                              (const double *)remote, job->scatter.m * job->scatter.n);
    }
}

/* Under the host's clock, with one wait at the end. */
static accsplit_status bare(void *context, int calls, double *seconds, accsplit_error *error)
{
    struct comparison *c = context;
    if (c->job.kernel == CPU_SCATTER) {
        *seconds = workload_on_busy_threads(c->workload, &c->job, calls, subtract_on_host);
        return ACCSPLIT_OK;
    }
    double start = clock_seconds();
    for (int call = 0; call < calls; call++)
        call_bare(c->workload, &c->job);
    if (job_uses_device(&c->job))
        TRY(c->workload->device->ops->wait(c->workload->device, error));
    *seconds = clock_seconds() - start;
    return ACCSPLIT_OK;
}

static accsplit_status compare(struct placement *bench, struct sample sample, const char *what,
                               accsplit_error *error)
{
    struct comparison comparison = {workload_of(bench->machine),
                                    job_of_kernel(sample.kernel, 'd', sample.shape)};
    if (!bench->machine->ops->fits(bench->machine, &comparison.job))
        return ACCSPLIT_OK;
    TRY(workload_prepare(bench->machine, &comparison.job, error));
    struct timed pair[] = {{.run = as_calibrated, .context = &comparison, .loads_lazily = true},
                           {.run = bare, .context = &comparison, .loads_lazily = true}};
    double seconds[2];
    double ratio;
    char figure[128];
    TRY(bench_pair(pair, seconds, &ratio, error));
    TEXT_SET(figure, "%s: %s",
             !kernel_is_on_device(sample.kernel) ? "host"
             : bench->machine->traits.is_gpu     ? "GPU"
                                                 : "pool",
             what);
    if (sample.kernel == CPU_SCATTER || sample.kernel == ACC_SCATTER)
        bench_row(figure, "80% of the bandwidth of `y -= x`", ratio >= 0.8, "%.0f%% (%.1f GB/s)",
                  100 * ratio, 24e-9 * sample.shape.m * sample.shape.n / seconds[0]);
    else
        bench_row(figure, "within 5% of a bare loop", fabs(1 / ratio - 1) <= 0.05, "%+.1f%%",
                  100 * (1 / ratio - 1));
    return ACCSPLIT_OK;
}

static accsplit_status time_kernels(const char *device_text, struct placement *bench,
                                    struct samples *trials, accsplit_error *error)
{
    static const struct {
        struct sample sample;
        const char *what;
    } comparisons[] = {
        {{.kernel = CPU_SCATTER, .shape = {.m = 256, .n = 256}}, "scatter of a 256 × 256 block"},
        {{.kernel = CPU_SCATTER, .shape = {.m = 121, .n = 121}},
         "scatter of a 121 × 121 block with gaps"},
        {{.kernel = CPU_SCATTER, .shape = {.m = 27, .n = 27}},
         "scatter of a 27 × 27 block with gaps"},
        {{.kernel = ACC_SCATTER, .shape = {.m = 2048, .n = 2048, .block = 27}},
         "scatter of 2048² in 27-wide blocks with gaps"},
        {{.kernel = ACC_SCATTER, .shape = {.m = 4096, .n = 4096, .k = 0, .block = 256}},
         "scatter of 4096² in 256-wide blocks"},
        {{.kernel = CPU_GEMM, .shape = {.m = 700, .n = 600, .k = 200}}, "GEMM, 700 × 600 × 200"},
        {{.kernel = ACC_GEMM, .shape = {.m = 2000, .n = 1500, .k = 200}},
         "GEMM, 2000 × 1500 × 200"},
        {{.kernel = H2D, .shape.bytes = 1 << 25}, "sending 32 MiB"},
        {{.kernel = D2H, .shape.bytes = 1 << 25}, "receiving 32 MiB"}};
    const struct timing_limits limits = {
        .batch_seconds = 2e-4, .most_seconds = 2e-3, .least_repeats = 5};
    struct device_name device;
    TRY(device_name_parse(device_text, &device, error));
    TRY(placement_open(bench, error));
    TRY(placement_apply(bench, device, 0, error));
    struct buffer_sizes sizes = placement_least_sizes(bench);
    buffer_sizes_widen(&sizes, 45, bench->device, 1, 1);
    TRY(placement_open_workload(bench, &sizes, error));
    TRY(bench->machine->ops->use_type(bench->machine, 'd', error));
    TRY(trials_run(bench->machine, 'd', 2, &limits, trials, error));
    for (int i = 0; i < COUNT(comparisons); i++)
        TRY(compare(bench, comparisons[i].sample, comparisons[i].what, error));
    return ACCSPLIT_OK;
}

accsplit_status bench_kernels(char **arguments, accsplit_error *error)
{
    struct placement bench = {0};
    struct samples trials = {0};
    accsplit_status status = time_kernels(arguments[0], &bench, &trials, error);
    placement_close(&bench);
    samples_free(&trials);
    return status;
}
