/* Runs one whole update, on the host and the accelerator at the same time. */
#include "base/error.h"
#include "base/util.h"
#include "calibrate/workload/internal.h"

bool job_is_update(const struct job *job)
{
    enum kernel kernel = job->sample.kernel;
    return kernel_has(kernel, HAS_K) && kernel_has(kernel, HAS_SPLIT | HAS_VARIANT);
}

accsplit_mode job_mode(const struct job *job)
{
    enum kernel kernel = job->sample.kernel;
    return kernel == UPDATE_RESIDENT || kernel == RESIDENT_STREAMS_TRIAL ? ACCSPLIT_RESIDENT
                                                                         : ACCSPLIT_ROUNDTRIP;
}

struct shares job_shares(const struct workload *workload, const struct job *job)
{
    int all = workload->layout.u_blocks;
    int taken = kernel_is_on_device(job->sample.kernel) ? all : job->sample.acc_blocks;
    if (job->end == ACCSPLIT_LEADING)
        return (struct shares){.first = {taken, 0}, .end = {all, taken}};
    return (struct shares){.first = {0, all - taken}, .end = {all - taken, all}};
}

static int streams_for(const struct workload *workload, const struct job *job, int first, int end)
{
    const int32_t *col_start = workload->layout.maps[HOST].col_start;
    enum kernel trial =
        job_mode(job) == ACCSPLIT_RESIDENT ? RESIDENT_STREAMS_TRIAL : ROUNDTRIP_STREAMS_TRIAL;
    int size_class =
        streams_class((double)job->sample.shape.m * (col_start[end] - col_start[first]));
    int streams = 1 << machine_variant(&workload->machine, job, trial, size_class);
    return min_int(streams, min_int(workload->device->streams, end - first));
}

/* Queues some of the accelerator's U blocks on one stream. */
static void queue_blocks(struct workload *workload, const struct job *job, int stream, int first,
                         int end)
{
    struct device *device = workload->device;
    struct scatter_call scatter = layout_scatter(workload, DEVICE, job, first, end);
    if (scatter.first_col == scatter.end_col)
        return;
    struct gemm_call part[SIDES];
    for (int side = 0; side < SIDES; side++) {
        struct gemm_call whole = layout_gemm(workload, side, job);
        part[side] = gemm_columns(&whole, scatter.first_col, scatter.end_col);
    }
    size_t element = type_bytes(job->sample.type);
    size_t pitch = element * (size_t)part[HOST].ldc;
    struct copy_call u = copy_of((void *)part[DEVICE].b, part[HOST].b,
                                 element * (size_t)part[HOST].n * (size_t)part[HOST].k);
    struct copy_call product = {
        part[HOST].c,         part[DEVICE].c, element * (size_t)part[HOST].m,
        (size_t)part[HOST].n, pitch,          pitch};
    if (!job->triangular) /* where U is part of L */
        device->ops->send(device, stream, &u);
    device->ops->gemm(device, stream, &part[DEVICE]);
    if (job_mode(job) == ACCSPLIT_RESIDENT)
        device->ops->scatter(device, stream, &scatter);
    else
        device->ops->receive(device, stream, &product);
}

/* L goes over once. The U blocks are then dealt to the streams, so that one stream's transfers
 * overlap another's GEMM. */
static void queue_share(struct workload *workload, const struct job *job, int first, int end)
{
    struct device *device = workload->device;
    const struct sample *s = &job->sample;
    struct copy_call l =
        copy_of(workload->buffer[DEVICE][BUFFER_L], workload->buffer[HOST][BUFFER_L],
                type_bytes(s->type) * (size_t)s->shape.m * (size_t)s->shape.k);
    struct copy_call maps =
        copy_of(workload->buffer[DEVICE][BUFFER_MAPS], workload->buffer[HOST][BUFFER_MAPS],
                workload->layout.map_bytes);
    device->ops->send(device, 0, &l);
    if (job_mode(job) == ACCSPLIT_RESIDENT)
        device->ops->send(device, 0, &maps);
    int streams = streams_for(workload, job, first, end);
    device->ops->fork(device, streams);
    for (int i = 0; i < streams; i++)
        queue_blocks(workload, job, i, first + (end - first) * i / streams,
                     first + (end - first) * (i + 1) / streams);
}

static void run_host_share(struct workload *workload, const struct job *job, int first, int end)
{
    struct gemm_call whole = layout_gemm(workload, HOST, job);
    struct scatter_call scatter = layout_scatter(workload, HOST, job, first, end);
    if (job_mode(job) == ACCSPLIT_RESIDENT) {
        team_update_pairs(&workload->team, job->sample.threads > 1, &whole, &scatter);
        return;
    }
    struct gemm_call own = gemm_columns(&whole, scatter.first_col, scatter.end_col);
    if (own.n > 0)
        team_gemm(&workload->team, &own);
    team_scatter(&workload->team, job->team_scatters_own, &scatter);
}

accsplit_status workload_run_update(struct workload *workload, const struct job *job,
                                    accsplit_error *error)
{
    struct shares shares = job_shares(workload, job);
    bool offloads = shares.first[DEVICE] < shares.end[DEVICE];
    workload->turns++;
    if (offloads)
        queue_share(workload, job, shares.first[DEVICE], shares.end[DEVICE]);
    if (shares.first[HOST] < shares.end[HOST])
        run_host_share(workload, job, shares.first[HOST], shares.end[HOST]);
    if (!offloads)
        return ACCSPLIT_OK;
    TRY(workload->device->ops->wait(workload->device, error));
    if (job_mode(job) == ACCSPLIT_ROUNDTRIP) {
        struct scatter_call returned =
            layout_scatter(workload, HOST, job, shares.first[DEVICE], shares.end[DEVICE]);
        team_scatter(&workload->team, job->team_scatters_returned, &returned);
    }
    return ACCSPLIT_OK;
}
