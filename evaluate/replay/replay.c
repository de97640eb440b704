/* Runs the picked updates in several passes, and scores the policies.
 *
 * Each pass goes over all the updates before the next begins: timings taken in the same moment
 * would share its noise, such as one core being slowed, and an oracle would profit from that. */
#include "evaluate/replay/replay.h"

#include <stdlib.h>

#include "base/error.h"
#include "evaluate/replay/regret.h"
#include "partition/update/totals.h"

struct replay_passes {
    struct replay_context ctx;
    struct comparison *comparisons;
    size_t count;
    int choosing_passes;
    double noise, *scratch; /* of the choosing passes; a number for each pick */
    double start, expected_seconds;
};

static accsplit_status take_pass(struct replay_passes *passes, struct comparison *comparison,
                                 int pass, accsplit_error *error)
{
    struct replay_context *ctx = &passes->ctx;
    progress_report(&ctx->replay->progress, pass < passes->choosing_passes ? "choosing" : "scoring",
                    (machine_now(ctx->machine) - passes->start) / passes->expected_seconds);
    if (pass < passes->choosing_passes)
        return pass ? comparison_race(ctx, comparison, passes->noise, error)
                    : comparison_search(ctx, comparison, error);
    return comparison_score(ctx, comparison, pass - passes->choosing_passes, error);
}

/* The first pass shows how long the others will take. Where that is longer than the model said, the
 * picks still to come are thinned to fit. */
static accsplit_status take_first_pass(struct replay_passes *passes, accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    const double budget = replay->budget_seconds;
    const double set_up = machine_now(passes->ctx.machine) - passes->start;
    /* Filling large buffers must not leave a short replay with nothing to go by. */
    const double usable = larger(budget - set_up, budget / 2);
    /* A burst of noise in the first few timings says little of the pace. */
    const double doubt = isfinite(budget) ? budget / 20 : 1;
    double to_come = picks_seconds(replay->picks, replay->pick_count);
    double projected = 0;
    double modelled = 0;
    while (passes->count < replay->pick_count) {
        struct pick *pick = &replay->picks[passes->count];
        double pace = (projected + doubt) / (modelled + doubt);
        if (projected + pace * to_come > usable) {
            size_t left = picks_thin(pick, replay->pick_count - passes->count,
                                     0.95 * (usable - projected) / pace);
            replay->pick_count = passes->count + left;
            to_come = picks_seconds(pick, left);
        }
        passes->expected_seconds = set_up + projected + pace * to_come;
        struct comparison *comparison = &passes->comparisons[passes->count++];
        double before = machine_now(passes->ctx.machine);
        TRY(comparison_open(&passes->ctx, pick, comparison, error));
        TRY(take_pass(passes, comparison, 0, error));
        projected += (machine_now(passes->ctx.machine) - before) / pick->first_pass_share;
        modelled += pick->measuring_seconds;
        to_come -= pick->measuring_seconds;
    }
    return ACCSPLIT_OK;
}

static accsplit_status score_policy(struct replay_passes *passes, int p, accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    struct picked_time *times = calloc(passes->count + 1, sizeof *times);
    if (!times)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < passes->count; i++) {
        const struct comparison *c = &passes->comparisons[i];
        const accsplit_split *split = &c->candidates[c->of_policy[p]].decision.split;
        times[i] = (struct picked_time){c->pick,
                                        comparison_seconds(c, c->of_policy[p], 0, SCORING_PASSES)};
        replay->results[p].seconds += c->pick->weight * times[i].seconds;
        replay->results[p].predicted_seconds += c->pick->weight * split->seconds;
        replay->results[p].offloads |= split->acc_blocks > 0;
    }
    replay->results[p].sampling_error = picks_sampling_error(times, passes->count);
    free(times);
    return ACCSPLIT_OK;
}

static accsplit_status settle_threshold(struct replay_passes *passes, int p, accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    struct either_side *sides = calloc(passes->count + 1, sizeof *sides);
    if (!sides)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < passes->count; i++) {
        const struct comparison *c = &passes->comparisons[i];
        sides[i] =
            (struct either_side){update_flops(replay->model->type, c->pick->update),
                                 c->pick->weight * c->candidates[c->of_side[HOST]].choosing[0],
                                 c->pick->weight * c->candidates[c->of_side[DEVICE]].choosing[0]};
    }
    double flops = replay->policies[p].flops = best_threshold(sides, passes->count);
    free(sides);
    for (struct comparison *c = passes->comparisons; c < passes->comparisons + passes->count; c++)
        c->of_policy[p] = c->of_side[update_flops(replay->model->type, c->pick->update) >= flops];
    return ACCSPLIT_OK;
}

static accsplit_status decide_trace(void *context, int calls, double *seconds,
                                    accsplit_error *error)
{
    (void)error;
    const struct replay_context *ctx = context;
    const struct replay *replay = ctx->replay;
    /* So many decisions are enough to time, even where the clock sees none of them. */
    const double most_decisions = 4096;
    const int passes = (int)clamp(most_decisions / (double)(replay->trace->count + 1), 1, calls);
    accsplit_split split;
    double start = machine_now(ctx->machine);
    for (int pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < replay->trace->count; i++)
            accsplit_split_tuned(replay->model, &replay->trace->updates[i], &replay->options,
                                 &split);
    *seconds = (machine_now(ctx->machine) - start) * calls / passes;
    return ACCSPLIT_OK;
}

/* The oracle's shadows, and the tracked policy's, are taken to be those of the tuned splits beside
 * those of their own offloads. */
static accsplit_status add_returns(struct replay_passes *passes, int p, bool *touched,
                                   accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    struct policy policy = replay->policies[p];
    if (policy.kind == POLICY_ORACLE)
        policy = policy_of(POLICY_TUNED);
    struct shadow_chain chain = {0};
    for (size_t i = 0; i < replay->trace->count; i++) {
        struct decision decision;
        const accsplit_update *update = &replay->trace->updates[i];
        TRY(policy_decide(&policy, replay->model, update, &replay->options, &decision, error));
        touched[i] = shadow_chain_next(&chain, update, decision.split.acc_blocks);
    }
    for (size_t i = 0; i < passes->count && replay->results[p].offloads; i++) {
        const struct comparison *c = &passes->comparisons[i];
        if (touched[c->pick->update - replay->trace->updates] ||
            c->candidates[c->of_policy[p]].decision.split.acc_blocks)
            replay->results[p].return_seconds += c->pick->weight * passes->scratch[i];
    }
    return ACCSPLIT_OK;
}

static accsplit_status time_returns(struct replay_passes *passes, accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    if (replay->options.mode != ACCSPLIT_RESIDENT || !replay->model->has_device)
        return ACCSPLIT_OK;
    for (size_t i = 0; i < passes->count; i++) {
        struct job job = replay_return_job(replay, passes->comparisons[i].pick->update);
        struct sample sample;
        TRY(time_job(passes->ctx.machine, &job, &replay_limits, NULL, &sample, error));
        passes->scratch[i] = sample.seconds;
    }
    bool *touched = calloc(replay->trace->count + 1, sizeof *touched);
    accsplit_status status = touched ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
    for (int p = 0; p < replay->policy_count && !status; p++)
        status = add_returns(passes, p, touched, error);
    free(touched);
    return status;
}

static accsplit_status settle_choices(struct replay_passes *passes, accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    for (int p = 0; p < replay->policy_count; p++)
        if (replay->policies[p].kind == POLICY_THRESHOLD)
            TRY(settle_threshold(passes, p, error));
    if (replay_find(replay, POLICY_ORACLE) >= 0)
        regret_choose(replay, passes->comparisons, passes->count, passes->noise);
    return ACCSPLIT_OK;
}

static accsplit_status settle(struct replay_passes *passes, accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    struct timing deciding;
    TRY(timing_run(&(struct timed){.run = decide_trace, .context = &passes->ctx}, &replay_limits,
                   &deciding, error));
    replay->deciding_seconds = deciding.seconds;
    for (int p = 0; p < replay->policy_count; p++) {
        if (policy_is_tuned(&replay->policies[p]) && passes->count)
            replay->results[p].seconds = replay->deciding_seconds;
        TRY(score_policy(passes, p, error));
    }
    regret_settle(replay, passes->comparisons, passes->count);
    replay->updates_run = passes->count;
    return time_returns(passes, error);
}

static accsplit_status time_first_calls(struct replay_passes *passes, accsplit_error *error)
{
    struct machine *machine = passes->ctx.machine;
    struct job job =
        job_of_kernel(ACC_FIRST_CALL, passes->ctx.replay->model->type, (accsplit_shape){0});
    struct sample sample = {0};
    if (machine->traits.is_gpu && machine->has_device)
        TRY(time_job(machine, &job, &(struct timing_limits){1e-3, 1e-2, 5}, NULL, &sample, error));
    passes->ctx.first_call_seconds = sample.seconds;
    return ACCSPLIT_OK;
}

static accsplit_status take_passes(struct replay_passes *passes, accsplit_error *error)
{
    struct replay *replay = passes->ctx.replay;
    struct machine *machine = passes->ctx.machine;
    machine->choices = replay->model->choices;
    TRY(machine->ops->use_type(machine, replay->model->type, error));
    TRY(time_first_calls(passes, error));
    TRY(take_first_pass(passes, error));
    for (int pass = 1; pass < passes->choosing_passes + SCORING_PASSES; pass++) {
        if (pass <= passes->choosing_passes)
            passes->noise = regret_noise(passes->comparisons, passes->count, passes->scratch);
        if (pass == passes->choosing_passes)
            TRY(settle_choices(passes, error));
        for (size_t i = 0; i < passes->count; i++)
            TRY(take_pass(passes, &passes->comparisons[i], pass, error));
    }
    return settle(passes, error);
}

accsplit_status replay_run(struct replay *replay, struct machine *machine, accsplit_error *error)
{
    struct replay_passes passes = {
        .ctx = {.replay = replay, .machine = machine, .random = 1},
        .scratch = calloc(replay->pick_count + 1, sizeof *passes.scratch),
        .comparisons = calloc(replay->pick_count + 1, sizeof *passes.comparisons),
        .choosing_passes = replay_choosing_passes(replay),
        .start = machine_now(machine)};
    accsplit_status status =
        passes.comparisons && passes.scratch ? take_passes(&passes, error) : FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < passes.count; i++)
        free(passes.comparisons[i].candidates);
    free(passes.comparisons);
    free(passes.scratch);
    return status;
}
