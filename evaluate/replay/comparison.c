/* One update in a replay: the splits that are tried for it, and their timings. */
#include "evaluate/replay/comparison.h"

#include "base/error.h"
#include "base/random.h"

/* The policies' splits, a first set of others, and two for each halving of the gap between them. */
enum { MOST_CANDIDATES = MOST_POLICIES + SIDES + MOST_EXHAUSTIVE_BLOCKS + 1 + 2 * 32 };

const struct timing_limits replay_limits = {
    .batch_seconds = 5e-5, .most_seconds = 1e-3, .least_repeats = 3};

static struct job job_of(const struct replay_context *ctx, const struct comparison *comparison,
                         int candidate)
{
    return job_of_update(ctx->replay->model->type, comparison->pick->update,
                         ctx->replay->options.mode, &comparison->candidates[candidate].decision);
}

static accsplit_status time_candidate(struct replay_context *ctx,
                                      const struct comparison *comparison, int candidate,
                                      float *seconds, accsplit_error *error)
{
    struct job job = job_of(ctx, comparison, candidate);
    struct sample sample;
    TRY(time_job(ctx->machine, &job, &replay_limits, &ctx->replay->meter, &sample, error));
    *seconds = (float)(sample.seconds + (job_uses_device(&job) ? ctx->first_call_seconds : 0));
    return ACCSPLIT_OK;
}

static accsplit_status add_candidate(struct comparison *comparison, struct candidate candidate,
                                     accsplit_error *error)
{
    struct candidate *grown = array_reserve(comparison->candidates, &comparison->capacity,
                                            (size_t)comparison->count + 1, sizeof *grown);
    if (!grown)
        return FAIL_NO_MEMORY(error);
    comparison->candidates = grown;
    grown[comparison->count++] = candidate;
    return ACCSPLIT_OK;
}

static accsplit_status check_candidate(struct replay_context *ctx,
                                       const struct comparison *comparison, int candidate,
                                       accsplit_error *error)
{
    if (!ctx->replay->check)
        return ACCSPLIT_OK;
    struct job job = job_of(ctx, comparison, candidate);
    ctx->replay->splits_checked++;
    return ctx->machine->ops->check(ctx->machine, &job, error);
}

/* The first candidate with this split, or their count. */
static short find_candidate(const struct comparison *comparison, const struct decision *decision)
{
    short found = 0;
    while (found < comparison->count && !decisions_agree(&comparison->candidates[found].decision,
                                                         decision, comparison->pick->update))
        found++;
    return found;
}

/* Finds or adds the candidate for a decision. A new one is checked, if that is asked for. */
static accsplit_status enter(struct replay_context *ctx, struct comparison *comparison,
                             const struct decision *decision, short *found, accsplit_error *error)
{
    *found = find_candidate(comparison, decision);
    if (*found < comparison->count)
        return ACCSPLIT_OK;
    TRY(add_candidate(comparison, (struct candidate){.decision = *decision}, error));
    return check_candidate(ctx, comparison, *found, error);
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
    *comparison =
        (struct comparison){.pick = pick, .leader = NO_SPLIT, .of_side = {NO_SPLIT, NO_SPLIT}};
    for (int p = 0; p < replay->policy_count; p++) {
        const struct policy *policy = &replay->policies[p];
        struct decision decision;
        comparison->of_policy[p] = NO_SPLIT;
        if (policy->kind == POLICY_THRESHOLD) {
            for (int side = 0; side < SIDES; side++) {
                TRY(enter_at(ctx, comparison, side * pick->update->u.count,
                             &comparison->of_side[side], error));
                comparison->candidates[comparison->of_side[side]].is_scored = true;
            }
        } else if (policy->kind != POLICY_ORACLE && policy->kind != POLICY_TRACKED) {
            TRY(policy_decide(policy, replay->model, pick->update, &replay->options, &decision,
                              error));
            TRY(enter(ctx, comparison, &decision, &comparison->of_policy[p], error));
            comparison->candidates[comparison->of_policy[p]].is_scored = true;
        }
    }
    return ACCSPLIT_OK;
}

/* Times the candidates that are still in the race and lack this pass, in shuffled order. */
static accsplit_status time_pass(struct replay_context *ctx, struct comparison *comparison,
                                 int pass, accsplit_error *error)
{
    int turns[MOST_CANDIDATES];
    int count = 0;
    for (int i = 0; i < comparison->count; i++)
        if (!comparison->candidates[i].is_out && comparison->candidates[i].passes == pass)
            turns[count++] = i;
    random_shuffle(&ctx->random, turns, count);
    for (int i = 0; i < count; i++) {
        struct candidate *it = &comparison->candidates[turns[i]];
        TRY(time_candidate(ctx, comparison, turns[i], &it->choosing[it->passes++], error));
    }
    short leader = comparison->leader = (short)(comparison->leader < 0 ? 0 : comparison->leader);
    for (int i = 0; i < count; i++)
        if (comparison_lag(comparison, turns[i]) < comparison_lag(comparison, leader))
            leader = (short)turns[i];
    comparison->leader = leader;
    return ACCSPLIT_OK;
}

double comparison_lag(const struct comparison *comparison, int candidate)
{
    const struct candidate *it = &comparison->candidates[candidate];
    const float *leader = comparison->candidates[comparison->leader].choosing;
    double lags[CHOOSING_PASSES];
    /* Two passes have no median that leaves a burst of noise out, and noise only adds time. */
    if (it->passes == 2)
        return log(smaller(it->choosing[0], it->choosing[1]) / smaller(leader[0], leader[1]));
    for (int pass = 0; pass < it->passes; pass++)
        lags[pass] = log((double)it->choosing[pass] / leader[pass]);
    return quantile(lags, (size_t)it->passes, 0.5);
}

accsplit_status comparison_search(struct replay_context *ctx, struct comparison *comparison,
                                  accsplit_error *error)
{
    enum { COARSE_STEPS = 6 };
    bool searches = replay_find(ctx->replay, POLICY_ORACLE) >= 0;
    int all = comparison->pick->update->u.count;
    int steps = all <= MOST_EXHAUSTIVE_BLOCKS ? all : COARSE_STEPS;
    short entered = 0;
    for (int i = 0; searches && i <= steps; i++)
        TRY(enter_at(ctx, comparison, (int)((int64_t)all * i / steps), &entered, error));
    TRY(time_pass(ctx, comparison, 0, error));
    /* Then the neighbours of the best, ever nearer. */
    for (int gap = searches ? (int)ceil_div(all, steps) : 1; gap > 1;) {
        gap = (gap + 1) / 2;
        int middle = comparison->candidates[comparison->leader].decision.split.acc_blocks;
        TRY(enter_at(ctx, comparison, max_int(middle - gap, 0), &entered, error));
        TRY(enter_at(ctx, comparison, min_int(middle + gap, all), &entered, error));
        TRY(time_pass(ctx, comparison, 0, error));
    }
    return ACCSPLIT_OK;
}

accsplit_status comparison_race(struct replay_context *ctx, struct comparison *comparison,
                                double noise, accsplit_error *error)
{
    const double standard_errors = 2.5;
    int passes = comparison->candidates[comparison->leader].passes;
    int left = 0;
    for (int i = 0; i < comparison->count; i++) {
        struct candidate *it = &comparison->candidates[i];
        /* One timing may be a burst of noise, and must not rule a policy's choice out. */
        if (passes > 1 || !it->is_scored)
            it->is_out |= comparison_lag(comparison, i) > standard_errors * noise / sqrt(passes);
        left += !it->is_out;
    }
    /* Of many close ones, the policies' own and the fastest stay. */
    while (left > MOST_RACING) {
        int slowest = -1;
        for (int i = 0; i < comparison->count; i++)
            if (!comparison->candidates[i].is_out && !comparison->candidates[i].is_scored &&
                comparison_lag(comparison, i) >
                    (slowest < 0 ? 0 : comparison_lag(comparison, slowest)))
                slowest = i;
        if (slowest < 0)
            break;
        comparison->candidates[slowest].is_out = true;
        left--;
    }
    return left > 1 ? time_pass(ctx, comparison, passes, error) : ACCSPLIT_OK;
}

/* The tracked policy's split for one pass. */
struct tracked_turn {
    accsplit_options options;
    int own;      /* its candidate, which is the last */
    int timed_as; /* that, or another policy's with the same split */
};

static accsplit_status decide_tracked(struct replay_context *ctx, struct comparison *comparison,
                                      int pass, struct tracked_turn *turn, accsplit_error *error)
{
    const struct replay *replay = ctx->replay;
    if (pass == 0)
        TRY(add_candidate(comparison, (struct candidate){.is_scored = true, .is_tracked = true},
                          error));
    turn->own = comparison->count - 1;
    for (int p = 0; p < replay->policy_count; p++)
        if (replay->policies[p].kind == POLICY_TRACKED)
            comparison->of_policy[p] = (short)turn->own;
    turn->options = replay->options;
    accsplit_tracker_apply(&ctx->tracker, &turn->options);
    struct decision *decision = &comparison->candidates[turn->own].decision;
    TRY(policy_decide(&(struct policy){.kind = POLICY_TRACKED}, replay->model,
                      comparison->pick->update, &turn->options, decision, error));
    int same = find_candidate(comparison, decision);
    turn->timed_as = comparison->candidates[same].is_scored ? same : turn->own;
    return same == turn->own ? check_candidate(ctx, comparison, same, error) : ACCSPLIT_OK;
}

/* The tracker learns from its own split alone, and once in each pass. */
static void learn_tracked(struct replay_context *ctx, struct comparison *comparison, int pass,
                          const struct tracked_turn *turn)
{
    struct candidate *own = &comparison->candidates[turn->own];
    struct job job = job_of(ctx, comparison, turn->timed_as);
    double seconds[2];
    ctx->machine->ops->sides(ctx->machine, &job, seconds);
    own->scoring[pass] = comparison->candidates[turn->timed_as].scoring[pass];
    (void)accsplit_tracker_report_with(&ctx->tracker, &turn->options, &own->decision.split,
                                       seconds[0], seconds[1]);
}

accsplit_status comparison_score(struct replay_context *ctx, struct comparison *comparison,
                                 int pass, accsplit_error *error)
{
    struct tracked_turn tracked = {.timed_as = NO_SPLIT};
    if (replay_find(ctx->replay, POLICY_TRACKED) >= 0)
        TRY(decide_tracked(ctx, comparison, pass, &tracked, error));
    int turns[MOST_CANDIDATES];
    int count = 0;
    for (int i = 0; i < comparison->count; i++) {
        const struct candidate *it = &comparison->candidates[i];
        if (it->is_tracked ? i == tracked.timed_as : it->is_scored)
            turns[count++] = i;
    }
    random_shuffle(&ctx->random, turns, count);
    for (int i = 0; i < count; i++) {
        TRY(time_candidate(ctx, comparison, turns[i],
                           &comparison->candidates[turns[i]].scoring[pass], error));
        if (turns[i] == tracked.timed_as)
            learn_tracked(ctx, comparison, pass, &tracked);
    }
    return ACCSPLIT_OK;
}

double comparison_seconds(const struct comparison *comparison, int candidate, int first_pass,
                          int end_pass)
{
    double sum = 0;
    double slowest = 0;
    for (int pass = first_pass; pass < end_pass; pass++) {
        sum += comparison->candidates[candidate].scoring[pass];
        slowest = larger(slowest, comparison->candidates[candidate].scoring[pass]);
    }
    return (sum - slowest) / (end_pass - first_pass - 1);
}
