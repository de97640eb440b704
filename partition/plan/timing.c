/* Plays a schedule through at its prices, by the rules that the runner follows. */
#include <stdlib.h>

#include "partition/plan/draft.h"
#include "partition/plan/ready.h"

struct playback {
    struct schedule *schedule;
    const struct priced_tree *priced;
    double now;
    int32_t *waiting; /* for each step, how many have yet to end before it can start */
    int32_t *behind;  /* for a device's step, the next one of its queue, or -1 */
    int32_t *idle;    /* threads */
    int idle_count;
    struct step_heap ready, running;
};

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

static void start(struct playback *playback, int32_t index, double delay)
{
    struct step *step = &playback->schedule->steps[index];
    step->shown.start_seconds = playback->now + delay;
    step->shown.end_seconds = step->shown.start_seconds + step->seconds;
    step_heap_push(&playback->running, step->shown.end_seconds, index);
}

/* A device that was idle takes a launch to get going, and the host half a wait to see it finish. */
static void release(struct playback *playback, int32_t index, const struct step *cause)
{
    if (--playback->waiting[index])
        return;
    const struct plan_prices *prices = &playback->priced->prices;
    const struct step *step = &playback->schedule->steps[index];
    bool crosses = cause && step_is_queued(cause) != step_is_queued(step);
    if (step->shown.worker == ACCSPLIT_WORKER_HOST)
        ready_push(&playback->ready, playback->schedule, index);
    else
        start(playback, index, crosses ? prices->wait_seconds : 0);
}

static void finish(struct playback *playback, int32_t index)
{
    const struct schedule *schedule = playback->schedule;
    const struct step *step = &schedule->steps[index];
    playback->now = step->shown.end_seconds;
    if (step->shown.worker == ACCSPLIT_WORKER_HOST)
        playback->idle[playback->idle_count++] = step->shown.thread;
    if (playback->behind[index] >= 0)
        release(playback, playback->behind[index], step);
    for (int32_t i = schedule->follower_start[index]; i < schedule->follower_start[index + 1]; i++)
        release(playback, schedule->followers[i], step);
}

static void prepare(struct playback *playback)
{
    const struct schedule *schedule = playback->schedule;
    int32_t last[QUEUES] = {-1, -1, -1, -1};
    for (int32_t i = 0; i < (int32_t)schedule->step_count; i++) {
        const struct step *step = &schedule->steps[i];
        playback->waiting[i] = 1 + step->shown.after_count;
        playback->behind[i] = -1;
        if (step_is_queued(step) && last[step->queue] >= 0) {
            playback->behind[last[step->queue]] = i;
            playback->waiting[i]++;
        }
        if (step_is_queued(step))
            last[step->queue] = i;
        release(playback, i, NULL);
    }
    for (int thread = playback->priced->threads; thread--;)
        playback->idle[playback->idle_count++] = thread;
}

static void play(struct playback *playback)
{
    struct schedule *schedule = playback->schedule;
    schedule->threads = 1;
    for (;;) {
        /* What ends at this very moment, as a join does, is seen before a thread chooses. */
        bool settled = !playback->running.count || playback->running.entries[0].key > playback->now;
        while (settled && playback->ready.count && playback->idle_count) {
            int32_t index = step_heap_pop(&playback->ready);
            int thread = schedule->steps[index].shown.thread =
                playback->idle[--playback->idle_count];
            schedule->threads = max_int(schedule->threads, thread + 1);
            start(playback, index, 0);
        }
        if (!playback->running.count)
            break;
        finish(playback, step_heap_pop(&playback->running));
    }
    /* Waking the other threads, and waiting for them at the end. */
    schedule->seconds =
        playback->now + (schedule->threads > 1 ? 2 * playback->priced->prices.wake_seconds : 0);
}

bool schedule_time(struct schedule *schedule, const struct priced_tree *priced)
{
    size_t count = schedule->step_count + 1;
    int32_t *numbers = malloc((2 * count + (size_t)priced->threads) * sizeof *numbers);
    struct heap_entry *entries = malloc(2 * count * sizeof *entries);
    bool allocated = numbers && entries && list_followers(schedule);
    if (allocated) {
        struct playback playback = {.schedule = schedule,
                                    .priced = priced,
                                    .waiting = numbers,
                                    .behind = numbers + count,
                                    .idle = numbers + 2 * count,
                                    .ready = {entries, 0},
                                    .running = {entries + count, 0}};
        prepare(&playback);
        play(&playback);
    }
    free(numbers);
    free(entries);
    return allocated;
}
