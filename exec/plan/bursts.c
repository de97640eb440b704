/* Gives the accelerator its steps in bursts. Once every call has been made, each burst is captured
 * as a graph, and from then on takes a single call. */
#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"
#include "exec/plan/runner.h"

/* The other queues are not fed while a burst's calls are being made. */
enum { MOST_BURST_STEPS = 32 };

struct open_burst {
    int32_t number, steps; /* there is none yet if it has no steps */
    int32_t gate;          /* the last host step that it cannot be issued without, or -1 */
};

/* A step joins its queue's open burst if that holds nothing up: it waits for no later host step,
 * and for no later burst. So no bursts wait for each other in a circle. */
static void place_step(accsplit_cholesky *run, int32_t index, struct open_burst *open,
                       int32_t *gates)
{
    const struct step *steps = run->schedule->steps;
    struct residence *there = &run->device;
    bool joins = open->steps > 0 && open->steps < MOST_BURST_STEPS;
    gates[index] = open->steps ? open->gate : -1;
    for (int i = 0; i < steps[index].shown.after_count; i++) {
        int32_t earlier = steps[index].shown.after[i];
        bool is_queued = step_is_queued(&steps[earlier]);
        gates[index] = max_int(gates[index], is_queued ? gates[earlier] : earlier);
        joins = joins && (!is_queued || there->burst_of[earlier] <= open->number);
    }
    if (!joins || gates[index] != open->gate) {
        *open = (struct open_burst){.number = there->burst_count++, .gate = gates[index]};
        there->bursts[open->number].first = index;
    }
    open->steps++;
    there->burst_of[index] = open->number;
    there->bursts[open->number].last = index;
}

/* Besides a burst's last, a step needs one if anything but its own queue waits for it, or has to
 * check its result. */
static bool needs_event(const accsplit_cholesky *run, int32_t index)
{
    const struct schedule *schedule = run->schedule;
    const struct step *step = &schedule->steps[index];
    if (!step_is_queued(step))
        return false;
    bool is_awaited = step->shown.kind == ACCSPLIT_STEP_RECEIVE ||
                      run->device.bursts[run->device.burst_of[index]].last == index;
    for (int32_t f = schedule->follower_start[index]; f < schedule->follower_start[index + 1]; f++)
        is_awaited |= schedule->steps[schedule->followers[f]].queue != step->queue;
    return is_awaited;
}

bool bursts_open(accsplit_cholesky *run)
{
    const struct schedule *schedule = run->schedule;
    struct residence *there = &run->device;
    const int32_t count = (int32_t)schedule->step_count;
    there->event = calloc((size_t)count, sizeof *there->event);
    there->burst_of = calloc((size_t)count, sizeof *there->burst_of);
    there->bursts = calloc((size_t)count, sizeof *there->bursts);
    there->issued = calloc((size_t)count, sizeof *there->issued);
    if (!there->event || !there->burst_of || !there->bursts || !there->issued)
        return false;
    struct open_burst open[QUEUES] = {{0}};
    int32_t *gates = there->event; /* until the events are numbered */
    for (int32_t i = 0; i < count; i++)
        if (step_is_queued(&schedule->steps[i]))
            place_step(run, i, &open[schedule->steps[i].queue], gates);
    for (int32_t i = 0; i < count; i++)
        there->event[i] = needs_event(run, i) ? there->origin++ : NO_EVENT;
    return true;
}

void bursts_drop_graphs(accsplit_cholesky *run)
{
    struct device *device = run->exec->device;
    struct residence *there = &run->device;
    for (struct burst *burst = there->bursts; burst < there->bursts + there->burst_count; burst++) {
        if (burst->graph)
            device->panels->graph_free(device, burst->graph);
        burst->graph = NULL;
    }
}

void bursts_begin(accsplit_cholesky *run)
{
    struct device *device = run->exec->device;
    struct residence *there = &run->device;
    device->ops->record(device, STREAM_WORK, run->exec->events[there->origin]);
    /* An accelerator that came late to this event would seem to have had no work. A failure stays,
     * for the last wait. */
    (void)device->ops->await(device, run->exec->events[there->origin], NULL);
    there->origin_seconds = clock_seconds();
    there->issued_count = 0;
}

/* A graph has all the work, since it serves later factorizations too. */
static void make_calls(accsplit_cholesky *run, const struct burst *burst, bool is_captured)
{
    const struct step *steps = run->schedule->steps;
    for (int32_t i = burst->first; i <= burst->last; i++)
        if (steps[i].queue == steps[burst->first].queue)
            device_step(run, i, is_captured || column_matters(run, steps[i].shown.first_column));
}

/* A copy without a slot has an address in the caller's values, which may move. */
static bool can_repeat(const accsplit_cholesky *run, const struct burst *burst)
{
    const struct step *steps = run->schedule->steps;
    for (int32_t i = burst->first; i <= burst->last; i++)
        if (steps[i].queue == steps[burst->first].queue && !step_computes(&steps[i]) &&
            steps[i].slot_at < 0 && !(steps[i].assembles && run->device.assembly.places))
            return false;
    return true;
}

void burst_issue(accsplit_cholesky *run, struct burst *burst)
{
    struct device *device = run->exec->device;
    const struct panel_ops *ops = device->panels;
    struct residence *there = &run->device;
    int stream = stream_of_queue(run->schedule->steps[burst->first].queue);
    bool repeats = ops->replay && there->is_warm && !burst->is_refused &&
                   atomic_load(&run->bad_column) == INT_MAX && can_repeat(run, burst);
    if (repeats && !burst->graph) {
        ops->capture_start(device, stream);
        make_calls(run, burst, true);
        burst->graph = ops->capture_end(device, stream);
        burst->is_refused = !burst->graph;
    }
    there->issued[there->issued_count++] =
        (struct issued_burst){burst->last, clock_seconds() - there->origin_seconds};
    if (repeats && burst->graph)
        ops->replay(device, stream, burst->graph);
    else
        make_calls(run, burst, false);
}

/* The ends are by the accelerator's clock, since the host may be slow to see them. */
double bursts_end(accsplit_cholesky *run)
{
    struct device *device = run->exec->device;
    struct residence *there = &run->device;
    struct event **events = run->exec->events;
    double busy_seconds = 0;
    double until = 0;
    for (int32_t i = 0; i < there->issued_count; i++) {
        double start = larger(there->issued[i].seconds, until);
        until = larger(start, device->ops->between(device, events[there->origin],
                                                   events[there->event[there->issued[i].last]]));
        busy_seconds += until - start;
    }
    there->is_warm |= atomic_load(&run->bad_column) == INT_MAX;
    return busy_seconds;
}
