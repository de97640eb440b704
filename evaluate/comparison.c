/* One update in a replay: the splits that are tried for it, and their timings. */
#include "evaluate/comparison.h"

#include "base/error.h"
#include "base/random.h"

const struct timing_limits replay_limits = {
    .batch_seconds = 5e-5, .most_seconds = 1e-3, .least_repeats = 3};

static struct job job_of(const struct replay_context *ctx, const struct comparison *comparison,
                         int candidate)
{
    return job_of_update(ctx->replay->model, comparison->pick->update, ctx->replay->options.mode,
                         &comparison->candidates[candidate].decision);
}

static accsplit_status time_candidate(struct replay_context *ctx,
                                      const struct comparison *comparison, int candidate,
                                      float *seconds, accsplit_error *error)
{
    struct job job = job_of(ctx, comparison, candidate);
    TRY(time_job(ctx->machine, &job, &replay_limits, &ctx->replay->meter, error));
    *seconds = (float)job.sample.seconds;
    return ACCSPLIT_OK;
}

/* Finds or adds the candidate for a decision. A new one is checked, if that is asked for. */
static accsplit_status enter(struct replay_context *ctx, struct comparison *comparison,
                             const struct decision *decision, short *found, accsplit_error *error)
{
    for (*found = 0; *found < comparison->count; ++*found)
        if (decisions_agree(&comparison->candidates[*found].decision, decision,
                            comparison->pick->update))
            return ACCSPLIT_OK;
    struct candidate *grown = array_reserve(comparison->candidates, &comparison->capacity,
                                            (size_t)comparison->count + 1, sizeof *grown);
    if (!grown)
        return FAIL_NO_MEMORY(error);
    comparison->candidates = grown;
    grown[comparison->count++] = (struct candidate){.decision = *decision};
    if (!ctx->replay->check)
        return ACCSPLIT_OK;
    struct job job = job_of(ctx, comparison, *found);
    ctx->replay->splits_checked++;
    return ctx->machine->ops->check(ctx->machine, &job, error);
}

static accsplit_status enter_at(struct replay_context *ctx, struct comparison *comparison,
                                int blocks, short *found, accsplit_error *error)
{
    const struct replay *replay = ctx->replay;
    struct decision decision = {.end = replay->options.end,
                                .triangular = replay->options.triangular};
    accsplit_status status = accsplit_split_at(replay->model, comparison->pick->update,
                                               &replay->options, blocks, &decision.split);
    if (status)
        return FAIL(error, status, "%s", accsplit_status_text(status));
    return enter(ctx, comparison, &decision, found, error);
}

accsplit_status comparison_open(struct replay_context *ctx, const struct pick *pick,
                                struct comparison *comparison, accsplit_error *error)
{
    const struct replay *replay = ctx->replay;
    *comparison = (struct comparison){
        .pick = pick, .of_oracle = {NO_SPLIT, NO_SPLIT}, .of_side = {NO_SPLIT, NO_SPLIT}};
    for (int p = 0; p < replay->policy_count; p++) {
        const struct policy *policy = &replay->policies[p];
        struct decision decision;
        comparison->of_policy[p] = NO_SPLIT;
        if (policy->kind == POLICY_THRESHOLD) {
            for (int side = 0; side < SIDES; side++) {
                TRY(enter_at(ctx, comparison, side * pick->update->u.count,
                             &comparison->of_side[side], error));
                comparison->candidates[comparison->of_side[side]].scored[0] = true;
            }
        } else if (policy->kind != POLICY_ORACLE) {
            TRY(policy_decide(policy, replay->model, pick->update, &replay->options, &decision,
                              error));
            TRY(enter(ctx, comparison, &decision, &comparison->of_policy[p], error));
            comparison->candidates[comparison->of_policy[p]].scored[0] = true;
        }
    }
    return ACCSPLIT_OK;
}

/* Times these splits for one oracle, in shuffled order, and keeps the fastest so far in *best. */
static accsplit_status try_splits(struct replay_context *ctx, struct comparison *comparison,
                                  int oracle, int *blocks, int count, short *best,
                                  accsplit_error *error)
{
    random_shuffle(&ctx->random, blocks, count);
    for (int i = 0; i < count; i++) {
        short tried = 0;
        TRY(enter_at(ctx, comparison, blocks[i], &tried, error));
        float *seconds = &comparison->candidates[tried].choosing[oracle];
        if (*seconds == 0)
            TRY(time_candidate(ctx, comparison, tried, seconds, error));
        if (*best == NO_SPLIT || *seconds < comparison->candidates[*best].choosing[oracle])
            *best = tried;
    }
    return ACCSPLIT_OK;
}

accsplit_status comparison_choose(struct replay_context *ctx, struct comparison *comparison,
                                  int oracle, accsplit_error *error)
{
    int policy = replay_find(ctx->replay, POLICY_ORACLE);
    int all = comparison->pick->update->u.count;
    int steps = policy < 0 ? 1 : all <= MOST_EXHAUSTIVE_BLOCKS ? all : 8;
    int blocks[MOST_EXHAUSTIVE_BLOCKS + 1] = {0};
    for (int i = 1; i <= steps; i++)
        blocks[i] = (int)((int64_t)all * i / steps);
    short best = NO_SPLIT;
    TRY(try_splits(ctx, comparison, oracle, blocks, steps + 1, &best, error));
    if (policy < 0)
        return ACCSPLIT_OK;
    /* Then the neighbours of the best, ever nearer. */
    for (int gap = all > MOST_EXHAUSTIVE_BLOCKS ? (int)ceil_div(all, 8) : 1; gap > 1;) {
        gap = (gap + 1) / 2;
        int middle = comparison->candidates[best].decision.split.acc_blocks;
        int neighbours[] = {max_int(middle - gap, 0), min_int(middle + gap, all)};
        TRY(try_splits(ctx, comparison, oracle, neighbours, COUNT(neighbours), &best, error));
    }
    comparison->of_oracle[oracle] = best;
    comparison->of_policy[policy] = comparison->of_oracle[0];
    comparison->candidates[best].scored[oracle] = true;
    return ACCSPLIT_OK;
}

accsplit_status comparison_score(struct replay_context *ctx, struct comparison *comparison,
                                 int pass, accsplit_error *error)
{
    int turns[MOST_POLICIES + SIDES + ORACLES];
    int count = 0;
    for (int turn = 0; turn < ORACLES * comparison->count; turn++)
        if (comparison->candidates[turn / ORACLES].scored[turn % ORACLES])
            turns[count++] = turn;
    random_shuffle(&ctx->random, turns, count);
    for (int i = 0; i < count; i++) {
        int candidate = turns[i] / ORACLES;
        TRY(time_candidate(ctx, comparison, candidate,
                           &comparison->candidates[candidate].passes[turns[i] % ORACLES][pass],
                           error));
    }
    return ACCSPLIT_OK;
}

double comparison_seconds(const struct comparison *comparison, int candidate, int set)
{
    double passes[SCORING_PASSES];
    for (int pass = 0; pass < SCORING_PASSES; pass++)
        passes[pass] = comparison->candidates[candidate].passes[set][pass];
    return quantile(passes, SCORING_PASSES, 0.5);
}
