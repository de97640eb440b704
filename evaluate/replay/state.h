/* What a replay is asked for, and what it finds. */
#ifndef EVALUATE_REPLAY_STATE_H
#define EVALUATE_REPLAY_STATE_H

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
    double deciding_seconds; /* which the totals of the tuned splits include */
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

static inline bool policy_is_tuned(const struct policy *policy)
{
    return policy->kind == POLICY_TUNED || policy->kind == POLICY_TRACKED;
}

/* The passes in which the oracle, or else the threshold, takes the timings that it chooses on. */
static inline int replay_choosing_passes(const struct replay *replay)
{
    return replay_find(replay, POLICY_ORACLE) >= 0 ? CHOOSING_PASSES
                                                   : replay_find(replay, POLICY_THRESHOLD) >= 0;
}

#endif
