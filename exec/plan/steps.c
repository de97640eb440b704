/* Takes a plan's steps as they become ready: host threads work them, and in between feed the
 * accelerator's queues and see what has come out. */
#include <limits.h>

#include "base/clock.h"
#include "base/sorted.h"
#include "base/util.h"
#include "exec/plan/runner.h"

static void lock(accsplit_cholesky *run)
{
    for (unsigned turns = 0; atomic_flag_test_and_set_explicit(&run->lock, memory_order_acquire);)
        spin_turn(&turns);
}

static void unlock(accsplit_cholesky *run)
{
    atomic_store(&run->ready_count, run->ready.count);
    atomic_flag_clear_explicit(&run->lock, memory_order_release);
}

/* Between two queued steps, the accelerator keeps the order itself. */
static bool is_ordered_by_host(const struct step *earlier, const struct step *later)
{
    return !step_is_queued(earlier) || !step_is_queued(later);
}

/* Tells a step's followers, and those of any join that this ends. */
static void finish(accsplit_cholesky *run, int32_t index)
{
    const struct schedule *schedule = run->schedule;
    const struct step *steps = schedule->steps;
    int finished = 0;
    lock(run);
    run->ended[0] = index;
    for (int pending = 1; pending > 0; finished++) {
        index = run->ended[--pending];
        for (int32_t i = schedule->follower_start[index]; i < schedule->follower_start[index + 1];
             i++) {
            int32_t next = schedule->followers[i];
            if (!is_ordered_by_host(&steps[index], &steps[next]) || --run->waiting[next])
                continue;
            if (steps[next].shown.worker == ACCSPLIT_WORKER_HOST)
                ready_push(&run->ready, schedule, next);
            else if (steps[next].shown.worker == ACCSPLIT_WORKER_NONE)
                run->ended[pending++] = next;
        }
    }
    unlock(run);
    atomic_fetch_sub(&run->unfinished, finished);
}

static int32_t next_of(const struct schedule *schedule, enum step_queue queue, int32_t from)
{
    while ((size_t)from < schedule->step_count && schedule->steps[from].queue != queue)
        from++;
    return from;
}

static bool can_issue(accsplit_cholesky *run, int32_t index)
{
    const struct step *steps = run->schedule->steps;
    lock(run);
    bool can = !run->waiting[index];
    unlock(run);
    for (int i = 0; can && i < steps[index].shown.after_count; i++) {
        int32_t earlier = steps[index].shown.after[i];
        enum step_queue queue = steps[earlier].queue;
        can = queue == NOT_QUEUED || queue == steps[index].queue || earlier < run->issued[queue];
    }
    return can;
}

/* The burst that a queue goes on with, if all its steps can be issued. */
static struct burst *ready_burst(accsplit_cholesky *run, enum step_queue queue)
{
    int32_t index = run->issued[queue];
    if ((size_t)index == run->schedule->step_count)
        return NULL;
    struct burst *burst = &run->device.bursts[run->device.burst_of[index]];
    for (; index <= burst->last; index = next_of(run->schedule, queue, index + 1))
        if (!can_issue(run, index))
            return NULL;
    return burst;
}

/* A step without an event has nothing on the host waiting for it. */
static bool has_ended(accsplit_cholesky *run, int32_t index)
{
    struct device *device = run->exec->device;
    const struct step *step = &run->schedule->steps[index];
    if (run->device.event[index] == NO_EVENT)
        return true;
    struct event *event = run->exec->events[run->device.event[index]];
    if (!device->ops->reached(device, event))
        return false;
    if (device->ops->await(device, event, NULL))
        note_bad_column(run, -1);
    if (step->shown.kind == ACCSPLIT_STEP_RECEIVE && step->slot_at < 0)
        check_returned(run, step);
    return true;
}

static bool advance(accsplit_cholesky *run, enum step_queue queue)
{
    int32_t *issued = &run->issued[queue];
    int32_t *seen = &run->seen[queue];
    struct burst *burst = ready_burst(run, queue);
    bool moved = burst;
    if (burst) {
        burst_issue(run, burst);
        *issued = next_of(run->schedule, queue, burst->last + 1);
    }
    for (; *seen < *issued && has_ended(run, *seen); moved = true) {
        finish(run, *seen);
        *seen = next_of(run->schedule, queue, *seen + 1);
    }
    return moved;
}

/* If another thread is at it, that one looks once more instead. */
static void tend_device(accsplit_cholesky *run)
{
    if (!run->schedule->ring_bytes || atomic_fetch_add(&run->requests, 1))
        return;
    for (int served = 1; served; served = atomic_fetch_sub(&run->requests, served) - served)
        for (bool moved = true; moved;) {
            moved = false;
            for (enum step_queue queue = 0; queue < QUEUES; queue++)
                moved |= advance(run, queue);
        }
}

static int32_t take_ready(accsplit_cholesky *run)
{
    if (!atomic_load_explicit(&run->ready_count, memory_order_relaxed))
        return -1;
    lock(run);
    int32_t index = run->ready.count ? step_heap_pop(&run->ready) : -1;
    unlock(run);
    return index;
}

static void work(void *argument, int thread)
{
    accsplit_cholesky *run = argument;
    double busy = 0;
    for (unsigned turns = 0; atomic_load(&run->unfinished);) {
        int32_t index = take_ready(run);
        if (index >= 0) {
            double before = clock_seconds();
            host_step(run, thread, &run->schedule->steps[index]);
            busy += clock_seconds() - before;
            finish(run, index);
        } else {
            spin_turn(&turns);
        }
        if (index >= 0 || !atomic_load_explicit(&run->requests, memory_order_relaxed))
            tend_device(run);
    }
    run->busy_seconds[thread] = busy;
}

void steps_run(accsplit_cholesky *run)
{
    const struct schedule *schedule = run->schedule;
    const struct step *steps = schedule->steps;
    atomic_store(&run->bad_column, INT_MAX);
    atomic_store(&run->unfinished, (int)schedule->step_count);
    for (int32_t i = 0; i < (int32_t)schedule->step_count; i++) {
        run->waiting[i] = 0;
        for (int j = 0; j < steps[i].shown.after_count; j++)
            run->waiting[i] += is_ordered_by_host(&steps[steps[i].shown.after[j]], &steps[i]);
        if (!run->waiting[i] && steps[i].shown.worker == ACCSPLIT_WORKER_HOST)
            ready_push(&run->ready, schedule, i);
    }
    atomic_store(&run->ready_count, run->ready.count);
    for (enum step_queue queue = 0; queue < QUEUES; queue++)
        run->issued[queue] = run->seen[queue] = next_of(schedule, queue, 0);
    for (int thread = 0; thread < run->threads; thread++)
        run->busy_seconds[thread] = 0;
    if (schedule->ring_bytes) {
        assembly_begin(run);
        bursts_begin(run);
    }
    executor_run(run->exec, run->threads, work, run);
}

struct range_loop {
    accsplit_cholesky *run;
    range_function *each_range;
    columns_function *each_part;
    atomic_llong left;
};

static void take_ranges(void *argument, int thread)
{
    enum { RANGE = 256 };
    struct range_loop *loop = argument;
    const struct tree *tree = &loop->run->plan->tree;
    for (long long left; (left = atomic_fetch_sub(&loop->left, RANGE)) > 0;) {
        int end = (int)left;
        int first = max_int(end - RANGE, 0);
        if (loop->each_range) {
            loop->each_range(loop->run, thread, first, end);
            continue;
        }
        for (int s = count_below(tree->first, tree->count, first + 1) - 1; first < end; s++) {
            int next = min_int(tree->first[s + 1], end);
            loop->each_part(loop->run, thread, s, first - tree->first[s], next - first);
            first = next;
        }
    }
}

void for_ranges(accsplit_cholesky *run, int end, range_function *each)
{
    executor_run(run->exec, run->threads, take_ranges, &(struct range_loop){run, each, NULL, end});
}

void for_columns(accsplit_cholesky *run, int end, columns_function *each)
{
    executor_run(run->exec, run->threads, take_ranges, &(struct range_loop){run, NULL, each, end});
}
