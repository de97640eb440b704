/* One update in a replay: the splits that are tried for it, and their timings. */
#ifndef EVALUATE_COMPARISON_H
#define EVALUATE_COMPARISON_H

#include "calibrate/timing.h"
#include "evaluate/replay.h"

enum { NO_SPLIT = -1 };

struct candidate {
    struct decision decision;
    float choosing[ORACLES]; /* 0 until timed */
    bool scored[ORACLES];    /* the first set of timings also scores the policies */
    float passes[ORACLES][SCORING_PASSES];
};

struct comparison {
    const struct pick *pick;
    struct candidate *candidates;
    size_t capacity;
    int count;
    /* Places among the candidates. Policies that choose the same split share its timings. */
    short of_policy[MOST_POLICIES], of_oracle[ORACLES], of_side[SIDES];
};

struct replay_context {
    struct replay *replay;
    struct machine *machine;
    uint64_t random;
};

extern const struct timing_limits replay_limits;

/* Asks each policy that needs no timings. The caller frees comparison->candidates. */
accsplit_status comparison_open(struct replay_context *ctx, const struct pick *pick,
                                struct comparison *comparison, accsplit_error *error);

/* Takes the timings that one oracle chooses on. The threshold chooses on the first one's. */
accsplit_status comparison_choose(struct replay_context *ctx, struct comparison *comparison,
                                  int oracle, accsplit_error *error);

/* Times each chosen split once more, in shuffled order. */
accsplit_status comparison_score(struct replay_context *ctx, struct comparison *comparison,
                                 int pass, accsplit_error *error);

/* The median of a candidate's scoring passes in one set. */
double comparison_seconds(const struct comparison *comparison, int candidate, int set);

#endif
