/* An accelerator made of host threads, with buffers of its own: its table of functions. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "device/host/scatter.h"
#include "device/host/tiles.h"
#include "device/pool/panels.h"

static void run_copy(const struct pool_worker *worker, void *argument)
{
    const struct copy_call *call = argument;
    bool dense = call->to_pitch == call->bytes && call->from_pitch == call->bytes;
    size_t bytes = dense ? call->bytes * call->columns : call->bytes;
    size_t first = pool_first(worker, bytes);
    size_t end = pool_end(worker, bytes);
    for (size_t column = 0; column < (dense ? 1 : call->columns); column++)
        memcpy((char *)call->to + column * call->to_pitch + first,
               (const char *)call->from + column * call->from_pitch + first, end - first);
}

static void run_zero(const struct pool_worker *worker, void *argument)
{
    const struct copy_call *call = argument;
    size_t first = pool_first(worker, call->bytes);
    memset((char *)call->to + first, 0, pool_end(worker, call->bytes) - first);
}

static void run_subtract(const struct pool_worker *worker, void *argument)
{
    const struct copy_call *call = argument;
    double *y = call->to;
    const double *x = call->from;
    size_t end = pool_end(worker, call->bytes / sizeof *y);
#pragma omp simd
    for (size_t i = pool_first(worker, call->bytes / sizeof *y); i < end; i++)
        y[i] -= x[i];
}

static void run_gemm(const struct pool_worker *worker, void *argument)
{
    const struct gemm_call *call = argument;
    bool by_rows = call->m > call->n && !call->lower;
    int first = (int)pool_first(worker, (size_t)(by_rows ? call->m : call->n));
    int end = (int)pool_end(worker, (size_t)(by_rows ? call->m : call->n));
    struct gemm_call part = (by_rows ? gemm_rows : gemm_columns)(call, first, end);
    if (first < end)
        blas_gemm(worker->blas, &part);
}

static void run_tiles(const struct pool_worker *worker, void *argument)
{
    tiles_run(worker->blas, argument, worker->scratch);
}

static const char *const scatter_variants[] = {HOST_VARIANT_NAMES, NULL};
static const char *const batch_variants[] = {"targets", NULL};

static void run_nothing(const struct pool_worker *worker, void *argument)
{
    (void)worker, (void)argument;
}

static void run_stamp(const struct pool_worker *worker, void *argument)
{
    if (worker->number == 0)
        **(double **)argument = clock_seconds();
}

static void *allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    (void)device, (void)kind;
    return pages_allocate(bytes);
}

static void release(struct device *device, enum memory_kind kind, void *memory)
{
    (void)device, (void)kind;
    free(memory);
}

/* All streams are one queue, so each already follows the others. */
static void copy(struct device *device, int stream, const struct copy_call *call)
{
    (void)stream;
    POOL_QUEUE(device, run_copy, call);
}

static void zero(struct device *device, int stream, void *memory, size_t bytes)
{
    (void)stream;
    struct copy_call call = copy_of(memory, NULL, bytes);
    POOL_QUEUE(device, run_zero, &call);
}

static void gemm(struct device *device, int stream, const struct gemm_call *call)
{
    (void)stream;
    POOL_QUEUE(device, run_gemm, call);
}

static void update(struct device *device, int stream, const struct gemm_call *call,
                   const struct destination *to)
{
    (void)stream;
    struct tiled_update tiled = {.gemm = *call, .to = *to, .threads = device->name.number};
    POOL_QUEUE(device, run_tiles, &tiled);
}

static void scatter_into(struct device *device, int stream, const struct destination *to,
                         const void *product, int ld)
{
    update(device, stream, &(struct gemm_call){.c = (void *)product, .ldc = ld}, to);
}

static void subtract(struct device *device, double *y, const double *x, int count)
{
    struct copy_call call = copy_of(y, x, (size_t)count * sizeof *y);
    POOL_QUEUE(device, run_subtract, &call);
}

static void launch_empty(struct device *device)
{
    POOL_QUEUE(device, run_nothing, &(int){0});
}

static struct event *event_new(struct device *device, bool timed)
{
    (void)device;
    struct event *event = calloc(1, sizeof *event);
    if (event)
        event->timed = timed;
    return event;
}

static void event_free(struct device *device, struct event *event)
{
    if (event && event->timed)
        pool_queue_await(pool_of(device)->queue, event->commands);
    free(event);
}

static void record(struct device *device, int stream, struct event *event)
{
    (void)stream;
    double *stamp = &event->seconds;
    if (event->timed)
        POOL_QUEUE(device, run_stamp, &stamp);
    event->commands = pool_queue_count(pool_of(device)->queue);
}

static void follow(struct device *device, int stream, struct event *event)
{
    (void)device, (void)stream, (void)event;
}

static bool reached(struct device *device, struct event *event)
{
    return pool_queue_has_finished(pool_of(device)->queue, event->commands);
}

static accsplit_status await(struct device *device, struct event *event, accsplit_error *error)
{
    (void)error;
    pool_queue_await(pool_of(device)->queue, event->commands);
    return ACCSPLIT_OK;
}

static double between(struct device *device, struct event *first, struct event *second)
{
    (void)device;
    return second->seconds - first->seconds;
}

static accsplit_status wait_for_all(struct device *device, accsplit_error *error)
{
    return await(device, &(struct event){.commands = pool_queue_count(pool_of(device)->queue)},
                 error);
}

static void clock_start(struct device *device)
{
    record(device, STREAM_WORK, &pool_of(device)->started);
}

static accsplit_status clock_stop(struct device *device, double *seconds, accsplit_error *error)
{
    struct pool *pool = pool_of(device);
    record(device, STREAM_WORK, &pool->stopped);
    TRY(wait_for_all(device, error));
    *seconds = between(device, &pool->started, &pool->stopped);
    return ACCSPLIT_OK;
}

/* Profiler ranges belong to CUDA. */
static void range(struct device *device, const char *name)
{
    (void)device, (void)name;
}

static void close_pool(struct device *device)
{
    pool_queue_close(pool_of(device)->queue);
    pool_panels_free(pool_of(device));
    free(device);
}

static const struct device_ops ops = {.allocate = allocate,
                                      .release = release,
                                      .send = copy,
                                      .receive = copy,
                                      .gemm = gemm,
                                      .zero = zero,
                                      .scatter_into = scatter_into,
                                      .update = update,
                                      .event_new = event_new,
                                      .event_free = event_free,
                                      .record = record,
                                      .follow = follow,
                                      .reached = reached,
                                      .await = await,
                                      .between = between,
                                      .subtract = subtract,
                                      .launch_empty = launch_empty,
                                      .wait = wait_for_all,
                                      .clock_start = clock_start,
                                      .clock_stop = clock_stop,
                                      .range = range,
                                      .close = close_pool};

accsplit_status pool_open(int workers, const int *cpus, const struct blas *blas,
                          struct device **device, accsplit_error *error)
{
    double start = clock_seconds();
    struct pool *pool = malloc(sizeof *pool);
    if (!pool)
        return FAIL_NO_MEMORY(error);
    struct device_name name = {DEVICE_POOL, workers};
    *pool = (struct pool){.device = {.ops = &ops,
                                     .name = name,
                                     .traits = device_traits_of(name),
                                     .panels = &pool_panel_ops,
                                     .scatter_variants = scatter_variants,
                                     .batch_variants = batch_variants},
                          .blas = blas,
                          .started.timed = true,
                          .stopped.timed = true};
    accsplit_status status = pool_queue_open(workers, cpus, blas, &pool->queue, error);
    if (status) {
        free(pool);
        return status;
    }
    *device = &pool->device;
    launch_empty(*device);
    wait_for_all(*device, NULL);
    pool->device.context_seconds = clock_seconds() - start;
    return ACCSPLIT_OK;
}
