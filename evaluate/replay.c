/* Runs the picked updates in several passes, and scores the policies.
 *
 * The oracle chooses on one set of timings and is scored on another, so its luck does not count. A
 * second oracle does the same on two more sets, and the gap between the two is the noise floor.
 * Each pass goes over all the updates before the next begins: timings taken in the same moment
 * would share its noise, such as one core being slowed, and an oracle would profit from that. */
#include <stdlib.h>

#include "base/error.h"
#include "evaluate/comparison.h"

struct run {
    struct replay_context ctx;
    struct comparison *comparisons;
    size_t count;
    int choosing_passes;
    double start, expected_seconds;
};

static accsplit_status run_pass(struct run *run, struct comparison *comparison, int pass,
                                accsplit_error *error)
{
    struct replay_context *ctx = &run->ctx;
    progress_report(&ctx->replay->progress, pass < run->choosing_passes ? "choosing" : "scoring",
                    (machine_now(ctx->machine) - run->start) / run->expected_seconds);
    if (pass < run->choosing_passes)
        return comparison_choose(ctx, comparison, pass, error);
    return comparison_score(ctx, comparison, pass - run->choosing_passes, error);
}

/* The first pass shows how long the others will take. Where that is longer than the model said, the
 * picks still to come are thinned to fit. */
static accsplit_status run_first_pass(struct run *run, accsplit_error *error)
{
    struct replay *replay = run->ctx.replay;
    const double budget = replay->budget_seconds;
    const double set_up = machine_now(run->ctx.machine) - run->start;
    /* Filling large buffers must not leave a short replay with nothing to go by. */
    const double usable = larger(budget - set_up, budget / 2);
    /* A burst of noise in the first few timings says little of the pace. */
    const double doubt = isfinite(budget) ? budget / 20 : 1;
    double to_come = picks_seconds(replay->picks, replay->pick_count);
    double projected = 0;
    double modelled = 0;
    while (run->count < replay->pick_count) {
        struct pick *pick = &replay->picks[run->count];
        double pace = (projected + doubt) / (modelled + doubt);
        if (projected + pace * to_come > usable) {
            size_t left = picks_thin(pick, replay->pick_count - run->count,
                                     0.95 * (usable - projected) / pace);
            replay->pick_count = run->count + left;
            to_come = picks_seconds(pick, left);
        }
        run->expected_seconds = set_up + projected + pace * to_come;
        struct comparison *comparison = &run->comparisons[run->count++];
        double before = machine_now(run->ctx.machine);
        TRY(comparison_open(&run->ctx, pick, comparison, error));
        TRY(run_pass(run, comparison, 0, error));
        projected += (machine_now(run->ctx.machine) - before) / pick->first_pass_share;
        modelled += pick->measuring_seconds;
        to_come -= pick->measuring_seconds;
    }
    return ACCSPLIT_OK;
}

static accsplit_status score_policy(struct run *run, int p, accsplit_error *error)
{
    struct replay *replay = run->ctx.replay;
    struct picked_time *times = calloc(run->count + 1, sizeof *times);
    if (!times)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < run->count; i++) {
        const struct comparison *c = &run->comparisons[i];
        const accsplit_split *split = &c->candidates[c->of_policy[p]].decision.split;
        times[i] = (struct picked_time){c->pick, comparison_seconds(c, c->of_policy[p], 0)};
        replay->results[p].seconds += c->pick->weight * times[i].seconds;
        replay->results[p].predicted_seconds += c->pick->weight * split->seconds;
        replay->results[p].offloads |= split->acc_blocks > 0;
    }
    replay->results[p].sampling_error = picks_sampling_error(times, run->count);
    free(times);
    return ACCSPLIT_OK;
}

static accsplit_status settle_threshold(struct run *run, int p, accsplit_error *error)
{
    struct replay *replay = run->ctx.replay;
    struct either_side *sides = calloc(run->count + 1, sizeof *sides);
    if (!sides)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < run->count; i++) {
        const struct comparison *c = &run->comparisons[i];
        sides[i] =
            (struct either_side){update_flops(replay->model->type, c->pick->update),
                                 c->pick->weight * c->candidates[c->of_side[HOST]].choosing[0],
                                 c->pick->weight * c->candidates[c->of_side[DEVICE]].choosing[0]};
    }
    double flops = replay->policies[p].flops = best_threshold(sides, run->count);
    free(sides);
    for (struct comparison *c = run->comparisons; c < run->comparisons + run->count; c++)
        c->of_policy[p] = c->of_side[update_flops(replay->model->type, c->pick->update) >= flops];
    return ACCSPLIT_OK;
}

static accsplit_status decide_trace(void *context, int calls, double *seconds,
                                    accsplit_error *error)
{
    (void)error;
    const struct replay_context *ctx = context;
    const struct replay *replay = ctx->replay;
    accsplit_split split;
    double start = machine_now(ctx->machine);
    for (int call = 0; call < calls; call++)
        for (size_t i = 0; i < replay->trace->count; i++)
            accsplit_split_tuned(replay->model, &replay->trace->updates[i], &replay->options,
                                 &split);
    *seconds = machine_now(ctx->machine) - start;
    return ACCSPLIT_OK;
}

static accsplit_status time_the_rest(struct run *run, accsplit_error *error)
{
    struct replay *replay = run->ctx.replay;
    struct timing deciding;
    TRY(timing_run(&(struct timed){.run = decide_trace, .context = &run->ctx}, &replay_limits,
                   &deciding, error));
    replay->deciding_seconds = deciding.seconds;
    if (replay->options.mode != ACCSPLIT_RESIDENT || !replay->model->has_device)
        return ACCSPLIT_OK;
    for (const struct comparison *c = run->comparisons; c < run->comparisons + run->count; c++) {
        struct job job = replay_return_job(replay, c->pick->update);
        TRY(time_job(run->ctx.machine, &job, &replay_limits, NULL, error));
        replay->return_seconds += c->pick->weight * job.sample.seconds;
    }
    return ACCSPLIT_OK;
}

static accsplit_status settle(struct run *run, accsplit_error *error)
{
    struct replay *replay = run->ctx.replay;
    TRY(time_the_rest(run, error));
    for (int p = 0; p < replay->policy_count; p++) {
        if (replay->policies[p].kind == POLICY_THRESHOLD)
            TRY(settle_threshold(run, p, error));
        if (replay->policies[p].kind == POLICY_TUNED && run->count)
            replay->results[p].seconds = replay->deciding_seconds;
        TRY(score_policy(run, p, error));
    }
    int oracle = replay_find(replay, POLICY_ORACLE);
    double best = oracle >= 0 && run->count ? replay->results[oracle].seconds : NAN;
    double second = 0;
    for (const struct comparison *c = run->comparisons;
         oracle >= 0 && c < run->comparisons + run->count; c++)
        second += c->pick->weight * comparison_seconds(c, c->of_oracle[1], 1);
    replay->noise_floor = fabs(second / best - 1);
    for (int p = 0; p < replay->policy_count; p++)
        replay->results[p].regret = replay->results[p].seconds / best - 1;
    replay->updates_run = run->count;
    return ACCSPLIT_OK;
}

static accsplit_status run_passes(struct run *run, accsplit_error *error)
{
    struct replay *replay = run->ctx.replay;
    struct machine *machine = run->ctx.machine;
    machine->choices = replay->model->choices;
    TRY(machine->ops->use_type(machine, replay->model->type, error));
    TRY(run_first_pass(run, error));
    for (int pass = 1; pass < run->choosing_passes + SCORING_PASSES; pass++)
        for (size_t i = 0; i < run->count; i++)
            TRY(run_pass(run, &run->comparisons[i], pass, error));
    return settle(run, error);
}

accsplit_status replay_run(struct replay *replay, struct machine *machine, accsplit_error *error)
{
    struct run run = {.ctx = {replay, machine, 1},
                      .comparisons = calloc(replay->pick_count + 1, sizeof *run.comparisons),
                      .choosing_passes = replay_choosing_passes(replay),
                      .start = machine_now(machine)};
    if (!run.comparisons)
        return FAIL_NO_MEMORY(error);
    accsplit_status status = run_passes(&run, error);
    for (size_t i = 0; i < run.count; i++)
        free(run.comparisons[i].candidates);
    free(run.comparisons);
    return status;
}
