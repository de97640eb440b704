/* One update in a replay: the splits that are tried for it, and their timings. */
#ifndef CALIBRATE_CONTEST_H
#define CALIBRATE_CONTEST_H

#include "calibrate/replay.h"
#include "calibrate/timing.h"

enum { NO_SPLIT = -1 };

struct candidate {
    struct decision decision;
    float choosing[ORACLES]; /* 0 until timed */
    bool scored[ORACLES];    /* the first set of timings also scores the policies */
    float passes[ORACLES][SCORING_PASSES];
};

struct contest {
    const struct pick *pick;
    struct candidate *candidates;
    size_t capacity;
    int count;
    /* Places among the candidates. Policies that choose the same split share its timings. */
    short of_policy[MOST_POLICIES], of_oracle[ORACLES], of_side[SIDES];
};

struct arena {
    struct replay *replay;
    struct machine *machine;
    uint64_t random;
};

extern const struct timing_limits replay_limits;

/* Asks each policy that needs no timings. The caller frees contest->candidates. */
accsplit_status contest_open(struct arena *arena, const struct pick *pick, struct contest *contest,
                             accsplit_error *error);

/* Takes the timings that one oracle chooses on. The threshold chooses on the first one's. */
accsplit_status contest_choose(struct arena *arena, struct contest *contest, int oracle,
                               accsplit_error *error);

/* Times each chosen split once more, in shuffled order. */
accsplit_status contest_score(struct arena *arena, struct contest *contest, int pass,
                              accsplit_error *error);

/* The median of a candidate's scoring passes in one set. */
double contest_seconds(const struct contest *contest, int candidate, int set);

#endif
