/* One update in a replay: the splits that are tried for it, and their timings. */
#include "calibrate/contest.h"

#include "base/error.h"
#include "base/random.h"

const struct timing_limits replay_limits = {
    .batch_seconds = 5e-5, .most_seconds = 1e-3, .least_repeats = 3};

static struct job job_of(const struct arena *arena, const struct contest *contest, int candidate)
{
    return job_of_update(arena->replay->model, contest->pick->update, arena->replay->options.mode,
                         &contest->candidates[candidate].decision);
}

static accsplit_status time_candidate(struct arena *arena, const struct contest *contest,
                                      int candidate, float *seconds, accsplit_error *error)
{
    struct job job = job_of(arena, contest, candidate);
    TRY(time_job(arena->machine, &job, &replay_limits, &arena->replay->meter, error));
    *seconds = (float)job.sample.seconds;
    return ACCSPLIT_OK;
}

/* Finds or adds the candidate for a decision. A new one is checked, if that is asked for. */
static accsplit_status enter(struct arena *arena, struct contest *contest,
                             const struct decision *decision, short *found, accsplit_error *error)
{
    for (*found = 0; *found < contest->count; ++*found)
        if (decisions_agree(&contest->candidates[*found].decision, decision, contest->pick->update))
            return ACCSPLIT_OK;
    struct candidate *grown = array_reserve(contest->candidates, &contest->capacity,
                                            (size_t)contest->count + 1, sizeof *grown);
    if (!grown)
        return FAIL_NO_MEMORY(error);
    contest->candidates = grown;
    grown[contest->count++] = (struct candidate){.decision = *decision};
    if (!arena->replay->check)
        return ACCSPLIT_OK;
    struct job job = job_of(arena, contest, *found);
    arena->replay->splits_checked++;
    return arena->machine->ops->check(arena->machine, &job, error);
}

static accsplit_status enter_at(struct arena *arena, struct contest *contest, int blocks,
                                short *found, accsplit_error *error)
{
    const struct replay *replay = arena->replay;
    struct decision decision = {.end = replay->options.end,
                                .triangular = replay->options.triangular};
    accsplit_status status = accsplit_split_at(replay->model, contest->pick->update,
                                               &replay->options, blocks, &decision.split);
    if (status)
        return FAIL(error, status, "%s", accsplit_status_text(status));
    return enter(arena, contest, &decision, found, error);
}

accsplit_status contest_open(struct arena *arena, const struct pick *pick, struct contest *contest,
                             accsplit_error *error)
{
    const struct replay *replay = arena->replay;
    *contest = (struct contest){
        .pick = pick, .of_oracle = {NO_SPLIT, NO_SPLIT}, .of_side = {NO_SPLIT, NO_SPLIT}};
    for (int p = 0; p < replay->policy_count; p++) {
        const struct policy *policy = &replay->policies[p];
        struct decision decision;
        contest->of_policy[p] = NO_SPLIT;
        if (policy->kind == POLICY_THRESHOLD) {
            for (int side = 0; side < SIDES; side++) {
                TRY(enter_at(arena, contest, side * pick->update->u.count, &contest->of_side[side],
                             error));
                contest->candidates[contest->of_side[side]].scored[0] = true;
            }
        } else if (policy->kind != POLICY_ORACLE) {
            TRY(policy_decide(policy, replay->model, pick->update, &replay->options, &decision,
                              error));
            TRY(enter(arena, contest, &decision, &contest->of_policy[p], error));
            contest->candidates[contest->of_policy[p]].scored[0] = true;
        }
    }
    return ACCSPLIT_OK;
}

/* Times these splits for one oracle, in shuffled order, and keeps the fastest so far in *best. */
static accsplit_status try_splits(struct arena *arena, struct contest *contest, int oracle,
                                  int *blocks, int count, short *best, accsplit_error *error)
{
    random_shuffle(&arena->random, blocks, count);
    for (int i = 0; i < count; i++) {
        short tried = 0;
        TRY(enter_at(arena, contest, blocks[i], &tried, error));
        float *seconds = &contest->candidates[tried].choosing[oracle];
        if (*seconds == 0)
            TRY(time_candidate(arena, contest, tried, seconds, error));
        if (*best == NO_SPLIT || *seconds < contest->candidates[*best].choosing[oracle])
            *best = tried;
    }
    return ACCSPLIT_OK;
}

accsplit_status contest_choose(struct arena *arena, struct contest *contest, int oracle,
                               accsplit_error *error)
{
    int policy = replay_find(arena->replay, POLICY_ORACLE);
    int all = contest->pick->update->u.count;
    int steps = policy < 0 ? 1 : all <= MOST_EXHAUSTIVE_BLOCKS ? all : 8;
    int blocks[MOST_EXHAUSTIVE_BLOCKS + 1] = {0};
    for (int i = 1; i <= steps; i++)
        blocks[i] = (int)((int64_t)all * i / steps);
    short best = NO_SPLIT;
    TRY(try_splits(arena, contest, oracle, blocks, steps + 1, &best, error));
    if (policy < 0)
        return ACCSPLIT_OK;
    /* Then the neighbours of the best, ever nearer. */
    for (int gap = all > MOST_EXHAUSTIVE_BLOCKS ? (int)ceil_div(all, 8) : 1; gap > 1;) {
        gap = (gap + 1) / 2;
        int middle = contest->candidates[best].decision.split.acc_blocks;
        int neighbours[] = {max_int(middle - gap, 0), min_int(middle + gap, all)};
        TRY(try_splits(arena, contest, oracle, neighbours, COUNT(neighbours), &best, error));
    }
    contest->of_oracle[oracle] = best;
    contest->of_policy[policy] = contest->of_oracle[0];
    contest->candidates[best].scored[oracle] = true;
    return ACCSPLIT_OK;
}

accsplit_status contest_score(struct arena *arena, struct contest *contest, int pass,
                              accsplit_error *error)
{
    int turns[MOST_POLICIES + SIDES + ORACLES];
    int count = 0;
    for (int turn = 0; turn < ORACLES * contest->count; turn++)
        if (contest->candidates[turn / ORACLES].scored[turn % ORACLES])
            turns[count++] = turn;
    random_shuffle(&arena->random, turns, count);
    for (int i = 0; i < count; i++) {
        int candidate = turns[i] / ORACLES;
        TRY(time_candidate(arena, contest, candidate,
                           &contest->candidates[candidate].passes[turns[i] % ORACLES][pass],
                           error));
    }
    return ACCSPLIT_OK;
}

double contest_seconds(const struct contest *contest, int candidate, int set)
{
    double passes[SCORING_PASSES];
    for (int pass = 0; pass < SCORING_PASSES; pass++)
        passes[pass] = contest->candidates[candidate].passes[set][pass];
    return quantile(passes, SCORING_PASSES, 0.5);
}
