/* Plays a schedule through at its prices, by the rules that the runner follows. */
#include <stdlib.h>

#include "partition/plan/draft.h"
#include "partition/plan/ready.h"

struct timing {
    struct schedule *schedule;
    const struct problem *problem;
    double now;
    int32_t *waiting; /* for each step, how many have yet to end before it can start */
    int32_t *behind;  /* for a device's step, the next one of its worker, or -1 */
    int32_t *idle;    /* threads */
    int idle_count;
    struct step_heap ready, running;
};

static bool is_queued(const struct step *step)
{
    return step->shown.worker != ACCSPLIT_WORKER_HOST && step->shown.worker != ACCSPLIT_WORKER_NONE;
}

static bool list_followers(struct schedule *schedule)
{
    size_t count = schedule->step_count;
    free(schedule->follower_start);
    int32_t *start = calloc(count + 1 + schedule->after_count, sizeof *start);
    schedule->follower_start = start;
    if (!start)
        return false;
    schedule->followers = start + count + 1;
    for (size_t i = 0; i < schedule->after_count; i++)
        start[schedule->after[i]]++;
    for (size_t i = 0; i < count; i++)
        start[i + 1] += start[i];
    for (size_t i = count; i--;) {
        accsplit_step *shown = &schedule->steps[i].shown;
        shown->after = shown->after_count ? schedule->after + schedule->steps[i].first_after : NULL;
        for (int j = 0; j < shown->after_count; j++)
            schedule->followers[--start[shown->after[j]]] = (int32_t)i;
    }
    return true;
}

static void start(struct timing *timing, int32_t index, double delay)
{
    struct step *step = &timing->schedule->steps[index];
    step->shown.start_seconds = timing->now + delay;
    step->shown.end_seconds = step->shown.start_seconds + step->seconds;
    step_heap_push(&timing->running, step->shown.end_seconds, index);
}

/* A device that was idle takes a launch to get going, and the host half a wait to see it finish. */
static void release(struct timing *timing, int32_t index, const struct step *cause)
{
    if (--timing->waiting[index])
        return;
    const struct plan_prices *prices = &timing->problem->prices;
    const struct step *step = &timing->schedule->steps[index];
    bool crosses = cause && is_queued(cause) != is_queued(step);
    if (step->shown.worker == ACCSPLIT_WORKER_HOST)
        ready_push(&timing->ready, timing->schedule, index);
    else
        start(timing, index, crosses ? prices->wait_seconds : 0);
}

static void finish(struct timing *timing, int32_t index)
{
    const struct schedule *schedule = timing->schedule;
    const struct step *step = &schedule->steps[index];
    timing->now = step->shown.end_seconds;
    if (step->shown.worker == ACCSPLIT_WORKER_HOST)
        timing->idle[timing->idle_count++] = step->shown.thread;
    if (timing->behind[index] >= 0)
        release(timing, timing->behind[index], step);
    for (int32_t i = schedule->follower_start[index]; i < schedule->follower_start[index + 1]; i++)
        release(timing, schedule->followers[i], step);
}

static void prepare(struct timing *timing)
{
    const struct schedule *schedule = timing->schedule;
    int32_t last[ACCSPLIT_WORKER_NONE] = {-1, -1, -1, -1};
    for (int32_t i = 0; i < (int32_t)schedule->step_count; i++) {
        const struct step *step = &schedule->steps[i];
        timing->waiting[i] = 1 + step->shown.after_count;
        timing->behind[i] = -1;
        if (is_queued(step) && last[step->shown.worker] >= 0) {
            timing->behind[last[step->shown.worker]] = i;
            timing->waiting[i]++;
        }
        if (is_queued(step))
            last[step->shown.worker] = i;
        release(timing, i, NULL);
    }
    for (int thread = timing->problem->threads; thread--;)
        timing->idle[timing->idle_count++] = thread;
}

static void play(struct timing *timing)
{
    struct schedule *schedule = timing->schedule;
    schedule->threads = 1;
    for (;;) {
        /* What ends at this very moment, as a join does, is seen before a thread chooses. */
        bool settled = !timing->running.count || timing->running.entries[0].key > timing->now;
        while (settled && timing->ready.count && timing->idle_count) {
            int32_t index = step_heap_pop(&timing->ready);
            int thread = schedule->steps[index].shown.thread = timing->idle[--timing->idle_count];
            schedule->threads = max_int(schedule->threads, thread + 1);
            start(timing, index, 0);
        }
        if (!timing->running.count)
            break;
        finish(timing, step_heap_pop(&timing->running));
    }
    /* Waking the other threads, and waiting for them at the end. */
    schedule->seconds =
        timing->now + (schedule->threads > 1 ? 2 * timing->problem->prices.wake_seconds : 0);
}

bool schedule_time(struct schedule *schedule, const struct problem *problem)
{
    size_t count = schedule->step_count + 1;
    int32_t *numbers = malloc((2 * count + (size_t)problem->threads) * sizeof *numbers);
    struct heap_entry *entries = malloc(2 * count * sizeof *entries);
    bool allocated = numbers && entries && list_followers(schedule);
    if (allocated) {
        struct timing timing = {.schedule = schedule,
                                .problem = problem,
                                .waiting = numbers,
                                .behind = numbers + count,
                                .idle = numbers + 2 * count,
                                .ready = {entries, 0},
                                .running = {entries + count, 0}};
        prepare(&timing);
        play(&timing);
    }
    free(numbers);
    free(entries);
    return allocated;
}
