/* Plays a schedule through at its prices, by the rules that the runner follows. */
#include <stdlib.h>

#include "partition/plan/draft.h"
#include "partition/plan/ready.h"

struct playback {
    struct schedule *schedule;
    const struct priced_tree *priced;
    double now;
    int32_t *waiting; /* for each step, how many have yet to end before it can start */
    int32_t *unsent;  /* for a device's step, how many must end or be enqueued before it is */
    int32_t *behind;  /* for a device's step, the next one of its queue, or -1 */
    int32_t *idle;    /* threads */
    int idle_count;
    int enqueuer;        /* the thread that is enqueueing a step, or -1 */
    double card_seconds; /* from when the accelerator's arithmetic is free */
    /* In `running`, the enqueueing of a step has its number's complement. */
    struct step_heap ready, to_enqueue, running;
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
    double seconds = playback->now + delay;
    if (step->queue == QUEUE_WORK) {
        seconds = larger(seconds, playback->card_seconds);
        playback->card_seconds = seconds + step->seconds;
    } else if (step->queue == QUEUE_DIAGONAL) {
        playback->card_seconds = larger(seconds, playback->card_seconds) + step->crowding_seconds;
    }
    step->shown.start_seconds = seconds;
    step->shown.end_seconds = seconds + step->seconds;
    step_heap_push(&playback->running, step->shown.end_seconds, index);
}

/* `crosses` says that one side has been waiting for the other, and takes a while to notice. */
static void release(struct playback *playback, int32_t index, bool crosses)
{
    if (--playback->waiting[index])
        return;
    if (playback->schedule->steps[index].shown.worker == ACCSPLIT_WORKER_HOST)
        ready_push(&playback->ready, playback->schedule, index);
    else
        start(playback, index, crosses ? playback->priced->prices.wait_seconds : 0);
}

static void let_enqueue(struct playback *playback, int32_t index)
{
    if (index >= 0 && step_is_queued(&playback->schedule->steps[index]) &&
        !--playback->unsent[index])
        step_heap_push(&playback->to_enqueue, index, index);
}

static void finish(struct playback *playback, int32_t index)
{
    const struct schedule *schedule = playback->schedule;
    const struct step *step = &schedule->steps[index];
    if (step->shown.worker == ACCSPLIT_WORKER_HOST)
        playback->idle[playback->idle_count++] = step->shown.thread;
    if (playback->behind[index] >= 0)
        release(playback, playback->behind[index], false);
    for (int32_t i = schedule->follower_start[index]; i < schedule->follower_start[index + 1];
         i++) {
        int32_t next = schedule->followers[i];
        if (!step_is_queued(step))
            let_enqueue(playback, next);
        release(playback, next, step_is_queued(step) && !step_is_queued(&schedule->steps[next]));
    }
}

/* ---- Enqueueing, by one thread at a time, which does it before it takes another step ---- */

/* It waits for an event of each other queue that it follows, and may record one itself. */
static int calls_with_events(const struct schedule *schedule, int32_t index)
{
    const struct step *steps = schedule->steps;
    const struct step *step = &steps[index];
    int calls = step->calls;
    for (int i = 0; i < step->shown.after_count; i++) {
        const struct step *earlier = &steps[step->shown.after[i]];
        calls += step_is_queued(earlier) && earlier->queue != step->queue;
    }
    for (int32_t i = schedule->follower_start[index]; i < schedule->follower_start[index + 1]; i++)
        if (steps[schedule->followers[i]].queue != step->queue)
            return calls + 1;
    return calls;
}

static void start_enqueueing(struct playback *playback)
{
    int32_t index = step_heap_pop(&playback->to_enqueue);
    int calls = calls_with_events(playback->schedule, index);
    playback->schedule->calls += calls;
    playback->enqueuer = playback->idle[--playback->idle_count];
    step_heap_push(&playback->running,
                   playback->now + calls * playback->priced->prices.enqueue_seconds, ~index);
}

static void finish_enqueueing(struct playback *playback, int32_t index)
{
    const struct schedule *schedule = playback->schedule;
    playback->idle[playback->idle_count++] = playback->enqueuer;
    playback->enqueuer = -1;
    let_enqueue(playback, playback->behind[index]);
    for (int32_t i = schedule->follower_start[index]; i < schedule->follower_start[index + 1]; i++)
        let_enqueue(playback, schedule->followers[i]);
    release(playback, index, true);
}

/* ---- The whole schedule ---- */

static void prepare(struct playback *playback)
{
    const struct schedule *schedule = playback->schedule;
    int32_t last[QUEUES] = {-1, -1, -1, -1};
    for (int32_t i = 0; i < (int32_t)schedule->step_count; i++) {
        const struct step *step = &schedule->steps[i];
        playback->waiting[i] = 1 + step->shown.after_count;
        playback->behind[i] = -1;
        if (!step_is_queued(step)) {
            release(playback, i, false);
            continue;
        }
        if (last[step->queue] >= 0) {
            playback->behind[last[step->queue]] = i;
            playback->waiting[i]++;
        }
        last[step->queue] = i;
        playback->unsent[i] = playback->waiting[i];
        let_enqueue(playback, i);
    }
    for (int thread = playback->priced->threads; thread--;)
        playback->idle[playback->idle_count++] = thread;
}

static void play(struct playback *playback)
{
    struct schedule *schedule = playback->schedule;
    schedule->threads = 1;
    schedule->calls = 0;
    for (;;) {
        /* What ends at this very moment, as a join does, is seen before a thread chooses. */
        bool settled = !playback->running.count || playback->running.entries[0].key > playback->now;
        if (settled && playback->to_enqueue.count && playback->enqueuer < 0 && playback->idle_count)
            start_enqueueing(playback);
        while (settled && playback->ready.count && playback->idle_count) {
            int32_t index = step_heap_pop(&playback->ready);
            int thread = schedule->steps[index].shown.thread =
                playback->idle[--playback->idle_count];
            schedule->threads = max_int(schedule->threads, thread + 1);
            start(playback, index, 0);
        }
        if (!playback->running.count)
            break;
        playback->now = playback->running.entries[0].key;
        int32_t index = step_heap_pop(&playback->running);
        if (index < 0)
            finish_enqueueing(playback, ~index);
        else
            finish(playback, index);
    }
    /* Waking the other threads, and waiting for them at the end. */
    schedule->seconds =
        playback->now + (schedule->threads > 1 ? 2 * playback->priced->prices.wake_seconds : 0);
}

bool schedule_time(struct schedule *schedule, const struct priced_tree *priced)
{
    size_t count = schedule->step_count + 1;
    int32_t *numbers = malloc((3 * count + (size_t)priced->threads) * sizeof *numbers);
    struct heap_entry *entries = malloc(3 * count * sizeof *entries);
    bool allocated = numbers && entries && list_followers(schedule);
    if (allocated) {
        struct playback playback = {.schedule = schedule,
                                    .priced = priced,
                                    .now = schedule->gather_seconds / priced->threads,
                                    .waiting = numbers,
                                    .behind = numbers + count,
                                    .unsent = numbers + 2 * count,
                                    .idle = numbers + 3 * count,
                                    .enqueuer = -1,
                                    .ready = {entries, 0},
                                    .to_enqueue = {entries + 2 * count, 0},
                                    .running = {entries + count, 0}};
        prepare(&playback);
        play(&playback);
    }
    free(numbers);
    free(entries);
    return allocated;
}
