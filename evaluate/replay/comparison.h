/* One update in a replay: the splits that are tried for it, and their timings. */
#ifndef EVALUATE_REPLAY_COMPARISON_H
#define EVALUATE_REPLAY_COMPARISON_H

#include "calibrate/timing.h"
#include "evaluate/replay/state.h"

enum { NO_SPLIT = -1 };

/* The timings of one pass are taken within moments of each other, so they are compared in pairs. */
struct candidate {
    struct decision decision;
    float choosing[CHOOSING_PASSES];
    int passes;  /* that it has been timed in */
    bool is_out; /* it is clearly slower than another */
    bool is_scored;
    bool is_tracked; /* it is the tracked policy's own, whose split changes from pass to pass */
    float scoring[SCORING_PASSES];
};

struct comparison {
    const struct pick *pick;
    struct candidate *candidates;
    size_t capacity;
    int count;
    /* Places among the candidates. Policies that choose the same split share its timings. */
    short of_policy[MOST_POLICIES], of_side[SIDES];
    short leader; /* the fastest so far in the choosing passes */
};

struct replay_context {
    struct replay *replay;
    struct machine *machine;
    uint64_t random;
    accsplit_tracker tracker;  /* of the tracked policy, through all the scoring passes */
    double first_call_seconds; /* added to each offload, since its shape is timed over and over */
};

extern const struct timing_limits replay_limits;

/* Asks each policy that needs no timings. The caller frees comparison->candidates. */
accsplit_status comparison_open(struct replay_context *ctx, const struct pick *pick,
                                struct comparison *comparison, accsplit_error *error);

/* The first choosing pass: times every policy's split, and with the oracle searches the others. */
accsplit_status comparison_search(struct replay_context *ctx, struct comparison *comparison,
                                  accsplit_error *error);

/* A later one: drops the splits that are behind by more than `noise` explains, which is that of the
 * logarithm of one pair's ratio, and times the rest again if there are several. */
accsplit_status comparison_race(struct replay_context *ctx, struct comparison *comparison,
                                double noise, accsplit_error *error);

/* The median logarithm of a candidate's time over the leader's, in the choosing passes. */
double comparison_lag(const struct comparison *comparison, int candidate);

/* Times each chosen split once more, in shuffled order. */
accsplit_status comparison_score(struct replay_context *ctx, struct comparison *comparison,
                                 int pass, accsplit_error *error);

/* A candidate's time over some scoring passes: the mean of all but the slowest. */
double comparison_seconds(const struct comparison *comparison, int candidate, int first_pass,
                          int end_pass);

#endif
