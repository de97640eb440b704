/* Replay: runs a trace's updates for real, and compares the policies that split them. */
#ifndef EVALUATE_REPLAY_REPLAY_H
#define EVALUATE_REPLAY_REPLAY_H

#include "calibrate/workload/workload.h"
#include "evaluate/replay/strata.h"
#include "formats/trace.h"

enum { MOST_POLICIES = 32, MOST_EXHAUSTIVE_BLOCKS = 16, MOST_RACING = 5 };
enum { CHOOSING_PASSES = 5, SCORING_PASSES = 4 };

struct replay {
    const accsplit_model *model;
    const struct trace *trace;
    accsplit_options options;
    struct policy policies[MOST_POLICIES];
    int policy_count;
    double budget_seconds; /* infinite to run every update */
    bool check;
    struct progress progress;

    /* Set by replay_pick; the caller frees the picks. */
    struct pick *picks;
    size_t pick_count;
    double unreached_share;  /* of the trace's time, in updates too long for the budget */
    double reaching_seconds; /* the budget that leaves none too long */

    /* Set by replay_run. Totals are for the whole trace, from the weighted picks. */
    struct {
        double seconds, predicted_seconds;
        double regret, regret_low, regret_high; /* NaN without the oracle */
        double return_seconds; /* to fetch the shadows that it makes, in resident mode */
        double sampling_error; /* of `seconds`, as a fraction */
        bool offloads;
    } results[MOST_POLICIES];
    double noise_floor;      /* of the regret; NaN without the oracle */
    double deciding_seconds; /* which the tuned policy's total includes */
    size_t updates_run, splits_checked;
    accsplit_meter meter; /* over everything that was run */
};

static inline int replay_find(const struct replay *replay, enum policy_kind kind)
{
    int i = replay->policy_count - 1;
    while (i >= 0 && replay->policies[i].kind != kind)
        i--;
    return i;
}

/* The passes in which the oracle, or else the threshold, takes the timings that it chooses on. */
static inline int replay_choosing_passes(const struct replay *replay)
{
    return replay_find(replay, POLICY_ORACLE) >= 0 ? CHOOSING_PASSES
                                                   : replay_find(replay, POLICY_THRESHOLD) >= 0;
}

/* Samples the updates by cost, to fit the budget. */
accsplit_status replay_pick(struct replay *replay, accsplit_error *error);

/* Widens the room for what the picks need. */
void replay_include_sizes(const struct replay *replay, int threads, struct buffer_sizes *sizes);

accsplit_status replay_run(struct replay *replay, struct machine *machine, accsplit_error *error);

/* Fetching the shadow of an update's own panels. */
struct job replay_return_job(const struct replay *replay, const accsplit_update *update);

#endif
