/* The queue of updates that the accelerator has been given, and the clocks that follow it. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "device/host/tiles.h"
#include "exec/executor.h"

static bool ensure_event(struct device *device, struct event **event)
{
    if (!*event)
        *event = device->ops->event_new(device, true);
    return *event;
}

struct offload *offload_new(accsplit_exec *exec, int pieces)
{
    struct offload *offload = exec->spare ? exec->spare : calloc(1, sizeof *offload);
    if (!offload)
        return NULL;
    exec->spare = offload->next;
    struct offload fresh = {.began = offload->began, .pieces = pieces};
    memcpy((void *)fresh.done, (const void *)offload->done, sizeof fresh.done);
    *offload = fresh;
    bool is_whole = ensure_event(exec->device, &offload->began);
    for (int piece = 0; piece < pieces; piece++)
        is_whole = is_whole && ensure_event(exec->device, &offload->done[piece]);
    if (!is_whole)
        offload_recycle(exec, offload);
    return is_whole ? offload : NULL;
}

static void free_buffers(accsplit_exec *exec, struct offload *offload)
{
    if (offload->staged != offload->sent)
        heap_free(&exec->pinned_heap, offload->staged, offload->staged_bytes);
    if (offload->returned != offload->product)
        heap_free(&exec->pinned_heap, offload->returned, offload->product_bytes);
    heap_free(&exec->device_heap, offload->sent, offload->sent_bytes);
    heap_free(&exec->device_heap, offload->product, offload->product_bytes);
    offload->staged = offload->sent = offload->returned = offload->product = NULL;
}

void offload_recycle(accsplit_exec *exec, struct offload *offload)
{
    free_buffers(exec, offload);
    offload->next = exec->spare;
    exec->spare = offload;
}

void queue_append(accsplit_exec *exec, struct offload *offload)
{
    offload->number = ++exec->offloads;
    offload->was_queued = exec->oldest;
    *(exec->oldest ? &exec->newest->next : &exec->oldest) = offload;
    exec->newest = offload;
}

static struct event *last_event(const struct offload *offload)
{
    return offload->done[offload->pieces - 1];
}

static void scatter_piece(accsplit_exec *exec, const struct offload *offload, int piece)
{
    int col = offload_column(offload, piece);
    struct share part = {.to = destination_part(&offload->to, 0, offload->to.m, col,
                                                offload_column(offload, piece + 1))};
    part.to = destination_part(&part.to, destination_top(&part.to), part.to.m, 0, part.to.n);
    part.gemm.c = offload->returned + (size_t)col * (size_t)offload->to.m * type_bytes(exec->type);
    part.gemm.ldc = part.to.m;
    size_t bytes = (size_t)part.to.m * (size_t)part.to.n * type_bytes(exec->type);
    share_run(exec, &part, executor_threads_for(exec, bytes));
}

/* An offload that had to queue behind another began when that one was done. */
static double measured_seconds(accsplit_exec *exec, const struct offload *offload)
{
    struct device *device = exec->device;
    double seconds = device->ops->between(device, offload->began, last_event(offload));
    if (!exec->retired || !offload->was_queued)
        return seconds;
    return smaller(seconds,
                   device->ops->between(device, last_event(exec->retired), last_event(offload)));
}

static accsplit_status retire_oldest(accsplit_exec *exec, accsplit_error *error)
{
    struct offload *offload = exec->oldest;
    accsplit_error cause;
    for (int piece = 0; piece < offload->pieces; piece++) {
        if (exec->device->ops->await(exec->device, offload->done[piece], &cause))
            return executor_fail(exec, &cause, error);
        if (!offload->returned)
            continue;
        double before = clock_seconds();
        scatter_piece(exec, offload, piece);
        offload->host_seconds += clock_seconds() - before;
    }
    if (offload->is_tracked)
        executor_track(exec, &offload->options, &offload->split, offload->host_seconds,
                       larger(measured_seconds(exec, offload), 0));
    exec->oldest = offload->next;
    free_buffers(exec, offload);
    if (exec->retired)
        offload_recycle(exec, exec->retired);
    exec->retired = offload;
    return ACCSPLIT_OK;
}

accsplit_status queue_retire(accsplit_exec *exec, uint64_t last, accsplit_error *error)
{
    while (exec->oldest && (exec->oldest->number <= last ||
                            exec->device->ops->reached(exec->device, last_event(exec->oldest))))
        TRY(retire_oldest(exec, error));
    return ACCSPLIT_OK;
}

static void free_list(accsplit_exec *exec, struct offload *offload)
{
    for (struct offload *next = NULL; offload; offload = next) {
        next = offload->next;
        for (int i = 0; exec->device && i <= MOST_PIECES; i++)
            exec->device->ops->event_free(exec->device,
                                          i < MOST_PIECES ? offload->done[i] : offload->began);
        free(offload);
    }
}

void queue_free(accsplit_exec *exec)
{
    if (exec->retired)
        offload_recycle(exec, exec->retired);
    free_list(exec, exec->oldest);
    free_list(exec, exec->spare);
    exec->oldest = exec->newest = exec->retired = exec->spare = NULL;
}

/* The oldest may be nearly done, or late. The others have not started. */
double queue_seconds(const accsplit_exec *exec)
{
    if (!exec->oldest)
        return 0;
    double waiting = 0;
    for (const struct offload *offload = exec->oldest->next; offload; offload = offload->next)
        waiting += offload->split.acc_seconds;
    return clamp(exec->busy_until - clock_seconds(), waiting,
                 waiting + exec->oldest->split.acc_seconds);
}

void executor_track(accsplit_exec *exec, const accsplit_options *options,
                    const accsplit_split *split, double cpu_seconds, double acc_seconds)
{
    (void)accsplit_tracker_report_with(&exec->tracker, options, split, cpu_seconds, acc_seconds);
    accsplit_tracker_apply(&exec->tracker, &exec->scales);
}

void accsplit_exec_options(accsplit_exec *exec, accsplit_options *options)
{
    /* A failure stays, for the next call that can return it. */
    if (!options || executor_check(exec, NULL) || queue_retire(exec, 0, NULL))
        return;
    options->cpu_scale = exec->scales.cpu_scale;
    options->acc_scale = exec->scales.acc_scale;
    options->acc_queued_seconds = queue_seconds(exec);
}

void timeline_enter(accsplit_exec *exec)
{
    if (exec->timeline.left_at > 0)
        exec->timeline.host += clock_seconds() - exec->timeline.left_at;
    exec->timeline.left_at = 0;
}

void timeline_leave(accsplit_exec *exec)
{
    if (exec->timeline.acc > exec->timeline.host)
        exec->timeline.left_at = clock_seconds();
}

void timeline_spend(accsplit_exec *exec, double seconds)
{
    exec->timeline.host += larger(seconds, 0);
    exec->totals.predicted_seconds += larger(seconds, 0);
}
