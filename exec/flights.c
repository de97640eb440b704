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

struct flight *flight_new(accsplit_exec *exec, int pieces)
{
    struct flight *flight = exec->spare ? exec->spare : calloc(1, sizeof *flight);
    if (!flight)
        return NULL;
    exec->spare = flight->next;
    struct flight fresh = {.began = flight->began, .pieces = pieces};
    memcpy((void *)fresh.done, (const void *)flight->done, sizeof fresh.done);
    *flight = fresh;
    bool is_whole = ensure_event(exec->device, &flight->began);
    for (int piece = 0; piece < pieces; piece++)
        is_whole = is_whole && ensure_event(exec->device, &flight->done[piece]);
    if (!is_whole)
        flight_recycle(exec, flight);
    return is_whole ? flight : NULL;
}

static void free_buffers(accsplit_exec *exec, struct flight *flight)
{
    if (flight->staged != flight->sent)
        heap_free(&exec->pinned_heap, flight->staged, flight->staged_bytes);
    if (flight->returned != flight->product)
        heap_free(&exec->pinned_heap, flight->returned, flight->product_bytes);
    heap_free(&exec->device_heap, flight->sent, flight->sent_bytes);
    heap_free(&exec->device_heap, flight->product, flight->product_bytes);
    flight->staged = flight->sent = flight->returned = flight->product = NULL;
}

void flight_recycle(accsplit_exec *exec, struct flight *flight)
{
    free_buffers(exec, flight);
    flight->next = exec->spare;
    exec->spare = flight;
}

void flight_append(accsplit_exec *exec, struct flight *flight)
{
    flight->number = ++exec->flights;
    flight->was_queued = exec->oldest;
    *(exec->oldest ? &exec->newest->next : &exec->oldest) = flight;
    exec->newest = flight;
}

static struct event *last_event(const struct flight *flight)
{
    return flight->done[flight->pieces - 1];
}

static void scatter_piece(accsplit_exec *exec, const struct flight *flight, int piece)
{
    int col = flight_column(flight, piece);
    struct share part = {.to = destination_part(&flight->to, 0, flight->to.m, col,
                                                flight_column(flight, piece + 1))};
    part.to = destination_part(&part.to, destination_top(&part.to), part.to.m, 0, part.to.n);
    part.gemm.c = flight->returned + (size_t)col * (size_t)flight->to.m * type_bytes(exec->type);
    part.gemm.ldc = part.to.m;
    size_t bytes = (size_t)part.to.m * (size_t)part.to.n * type_bytes(exec->type);
    share_run(exec, &part, executor_threads_for(exec, bytes));
}

/* A flight that had to queue behind another began when that one was done. */
static double measured_seconds(accsplit_exec *exec, const struct flight *flight)
{
    struct device *device = exec->device;
    double seconds = device->ops->between(device, flight->began, last_event(flight));
    if (!exec->retired || !flight->was_queued)
        return seconds;
    return smaller(seconds,
                   device->ops->between(device, last_event(exec->retired), last_event(flight)));
}

static accsplit_status retire_oldest(accsplit_exec *exec, accsplit_error *error)
{
    struct flight *flight = exec->oldest;
    accsplit_error cause;
    double scatter_seconds = 0;
    for (int piece = 0; piece < flight->pieces; piece++) {
        if (exec->device->ops->await(exec->device, flight->done[piece], &cause))
            return executor_fail(exec, &cause, error);
        if (!flight->returned)
            continue;
        double before = clock_seconds();
        scatter_piece(exec, flight, piece);
        scatter_seconds += clock_seconds() - before;
    }
    if (flight->is_tracked)
        executor_track(exec, &flight->options, &flight->split,
                       flight->host_seconds + scatter_seconds,
                       larger(measured_seconds(exec, flight), 0));
    exec->oldest = flight->next;
    free_buffers(exec, flight);
    if (exec->retired)
        flight_recycle(exec, exec->retired);
    exec->retired = flight;
    return ACCSPLIT_OK;
}

accsplit_status flights_retire(accsplit_exec *exec, uint64_t last, accsplit_error *error)
{
    while (exec->oldest && (exec->oldest->number <= last ||
                            exec->device->ops->reached(exec->device, last_event(exec->oldest))))
        TRY(retire_oldest(exec, error));
    return ACCSPLIT_OK;
}

static void free_list(accsplit_exec *exec, struct flight *flight)
{
    for (struct flight *next = NULL; flight; flight = next) {
        next = flight->next;
        for (int i = 0; exec->device && i <= MOST_PIECES; i++)
            exec->device->ops->event_free(exec->device,
                                          i < MOST_PIECES ? flight->done[i] : flight->began);
        free(flight);
    }
}

void flights_free(accsplit_exec *exec)
{
    if (exec->retired)
        flight_recycle(exec, exec->retired);
    free_list(exec, exec->oldest);
    free_list(exec, exec->spare);
    exec->oldest = exec->newest = exec->retired = exec->spare = NULL;
}

/* The oldest may be nearly done, or late. The others have not started. */
double flights_queued_seconds(const accsplit_exec *exec)
{
    if (!exec->oldest)
        return 0;
    double waiting = 0;
    for (const struct flight *flight = exec->oldest->next; flight; flight = flight->next)
        waiting += flight->split.acc_seconds;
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
    if (executor_check(exec, NULL) || flights_retire(exec, 0, NULL))
        return;
    options->cpu_scale = exec->scales.cpu_scale;
    options->acc_scale = exec->scales.acc_scale;
    options->acc_queued_seconds = flights_queued_seconds(exec);
}

void forecast_enter(accsplit_exec *exec)
{
    if (exec->forecast.left_at > 0)
        exec->forecast.host += clock_seconds() - exec->forecast.left_at;
    exec->forecast.left_at = 0;
}

void forecast_leave(accsplit_exec *exec)
{
    if (exec->forecast.acc > exec->forecast.host)
        exec->forecast.left_at = clock_seconds();
}

void forecast_spend(accsplit_exec *exec, double seconds)
{
    exec->forecast.host += larger(seconds, 0);
    exec->totals.predicted_seconds += larger(seconds, 0);
}
