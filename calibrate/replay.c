/* Runs the picked updates, and scores the policies.
 *
 * The oracle chooses on one set of timings and is scored on another, so its luck does not count. A
 * second oracle does the same on two more sets, and the gap between the two is the noise floor.
 * Policies that choose the same split share its timings, and splits are timed in shuffled turns. */
#include "calibrate/replay.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "calibrate/timing.h"

enum { ORACLES = 2, SCORING_PASSES = 3, MOST_CANDIDATES = 160 };

static const struct timing_limits limits = {
    .batch_seconds = 5e-5, .most_seconds = 1e-3, .least_repeats = 3};

struct candidate {
    struct decision decision;
    double choosing[ORACLES]; /* 0 until timed */
    bool scored[ORACLES];     /* the first set also scores the policies */
    double passes[ORACLES][SCORING_PASSES];
};

struct run {
    struct replay *replay;
    struct machine *machine;
    uint64_t random;
    const accsplit_update *update;
    struct candidate candidates[MOST_CANDIDATES];
    int count;
    double second_oracle_seconds;
    /* For the threshold, which is known only at the end: each update's weighted times. */
    struct either_side *choosing, *scored, *predicted;
};

static accsplit_status time_update(struct run *run, const struct candidate *candidate,
                                   double *seconds, accsplit_error *error)
{
    struct replay *replay = run->replay;
    struct job job =
        job_of_update(replay->model, run->update, replay->options.mode, &candidate->decision);
    TRY(time_job(run->machine, &job, &limits, &replay->meter, error));
    *seconds = job.sample.seconds;
    return ACCSPLIT_OK;
}

/* The candidate for a decision, which is checked when it first comes up. */
static accsplit_status candidate_for(struct run *run, const struct decision *decision,
                                     struct candidate **found, accsplit_error *error)
{
    struct replay *replay = run->replay;
    int blocks = decision->split.acc_blocks;
    bool one_sided = blocks == 0 || blocks == run->update->u.count;
    for (*found = run->candidates; *found < run->candidates + run->count; (*found)++)
        if ((*found)->decision.split.acc_blocks == blocks &&
            (one_sided || (*found)->decision.end == decision->end))
            return ACCSPLIT_OK;
    run->candidates[run->count++] = (struct candidate){.decision = *decision};
    if (!replay->check)
        return ACCSPLIT_OK;
    struct job job = job_of_update(replay->model, run->update, replay->options.mode, decision);
    replay->splits_checked++;
    return run->machine->ops->check(run->machine, &job, error);
}

static accsplit_status candidate_at(struct run *run, int blocks, struct candidate **found,
                                    accsplit_error *error)
{
    const struct replay *replay = run->replay;
    struct decision decision = {.end = replay->options.end};
    accsplit_status status =
        accsplit_split_at(replay->model, run->update, &replay->options, blocks, &decision.split);
    if (status)
        return FAIL(error, status, "%s", accsplit_status_text(status));
    return candidate_for(run, &decision, found, error);
}

/* Times these splits for one oracle, in shuffled order, and keeps the fastest so far in *best. */
static accsplit_status try_splits(struct run *run, int oracle, int *blocks, int count,
                                  struct candidate **best, accsplit_error *error)
{
    random_shuffle(&run->random, blocks, count);
    for (int i = 0; i < count; i++) {
        struct candidate *candidate;
        TRY(candidate_at(run, blocks[i], &candidate, error));
        if (candidate->choosing[oracle] == 0)
            TRY(time_update(run, candidate, &candidate->choosing[oracle], error));
        if (!*best || candidate->choosing[oracle] < (*best)->choosing[oracle])
            *best = candidate;
    }
    return ACCSPLIT_OK;
}

static accsplit_status consult_oracle(struct run *run, int oracle, struct candidate **best,
                                      accsplit_error *error)
{
    int all = run->update->u.count;
    int steps = all <= MOST_EXHAUSTIVE_BLOCKS ? all : 8;
    int blocks[MOST_EXHAUSTIVE_BLOCKS + 1];
    for (int i = 0; i <= steps; i++)
        blocks[i] = (int)((int64_t)all * i / steps);
    *best = NULL;
    TRY(try_splits(run, oracle, blocks, steps + 1, best, error));
    /* Then the neighbours of the best, ever nearer. */
    for (int gap = (int)ceil_div(all, steps); gap > 1 && *best;) {
        gap = (gap + 1) / 2;
        int middle = (*best)->decision.split.acc_blocks;
        int neighbours[] = {max_int(middle - gap, 0), min_int(middle + gap, all)};
        TRY(try_splits(run, oracle, neighbours, 2, best, error));
    }
    return ACCSPLIT_OK;
}

static accsplit_status score_candidates(struct run *run, accsplit_error *error)
{
    int turns[ORACLES * MOST_CANDIDATES];
    int count = 0;
    for (int turn = 0; turn < ORACLES * run->count; turn++)
        if (run->candidates[turn / ORACLES].scored[turn % ORACLES])
            turns[count++] = turn;
    for (int pass = 0; pass < SCORING_PASSES; pass++) {
        random_shuffle(&run->random, turns, count);
        for (int i = 0; i < count; i++) {
            struct candidate *candidate = &run->candidates[turns[i] / ORACLES];
            TRY(time_update(run, candidate, &candidate->passes[turns[i] % ORACLES][pass], error));
        }
    }
    return ACCSPLIT_OK;
}

static double score(struct candidate *candidate, int set)
{
    return quantile(candidate->passes[set], SCORING_PASSES, 0.5);
}

/* What each policy runs for one update. */
struct choices_made {
    struct candidate *of_policy[MOST_POLICIES];
    struct candidate *second_oracle, *side[SIDES];
};

static accsplit_status prepare_threshold(struct run *run, struct choices_made *made,
                                         accsplit_error *error)
{
    int blocks[SIDES] = {0, run->update->u.count};
    for (int side = 0; side < SIDES; side++) {
        TRY(candidate_at(run, blocks[side], &made->side[side], error));
        made->side[side]->scored[0] = true;
    }
    struct candidate *faster = NULL;
    return try_splits(run, 0, blocks, SIDES, &faster, error);
}

static accsplit_status choose_splits(struct run *run, struct choices_made *made,
                                     accsplit_error *error)
{
    const struct replay *replay = run->replay;
    for (int p = 0; p < replay->policy_count; p++) {
        const struct policy *policy = &replay->policies[p];
        struct decision decision;
        if (policy->kind == POLICY_THRESHOLD) {
            TRY(prepare_threshold(run, made, error));
        } else if (policy->kind == POLICY_ORACLE) {
            TRY(consult_oracle(run, 0, &made->of_policy[p], error));
            TRY(consult_oracle(run, 1, &made->second_oracle, error));
        } else {
            TRY(policy_decide(policy, replay->model, run->update, &replay->options, &decision,
                              error));
            TRY(candidate_for(run, &decision, &made->of_policy[p], error));
        }
        if (made->of_policy[p])
            made->of_policy[p]->scored[0] = true;
    }
    if (made->second_oracle)
        made->second_oracle->scored[1] = true;
    return ACCSPLIT_OK;
}

static void add_scores(struct run *run, const struct choices_made *made, double weight)
{
    struct replay *replay = run->replay;
    for (int p = 0; p < replay->policy_count; p++) {
        struct candidate *candidate = made->of_policy[p];
        if (!candidate)
            continue;
        replay->results[p].seconds += weight * score(candidate, 0);
        replay->results[p].predicted_seconds += weight * candidate->decision.split.seconds;
        replay->results[p].offloads |= candidate->decision.split.acc_blocks > 0;
    }
    if (made->second_oracle)
        run->second_oracle_seconds += weight * score(made->second_oracle, 1);
    struct candidate *host = made->side[HOST];
    struct candidate *acc = made->side[DEVICE];
    if (!host || !acc)
        return;
    double flops = update_flops(replay->model->type, run->update);
    size_t i = replay->updates_run;
    run->choosing[i] =
        (struct either_side){flops, weight * host->choosing[0], weight * acc->choosing[0]};
    run->scored[i] = (struct either_side){flops, weight * score(host, 0), weight * score(acc, 0)};
    run->predicted[i] = (struct either_side){flops, weight * host->decision.split.seconds,
                                             weight * acc->decision.split.seconds};
}

static accsplit_status run_pick(struct run *run, const struct pick *pick, accsplit_error *error)
{
    struct replay *replay = run->replay;
    struct choices_made made = {0};
    run->update = pick->update;
    run->count = 0;
    TRY(choose_splits(run, &made, error));
    TRY(score_candidates(run, error));
    add_scores(run, &made, pick->weight);
    replay->updates_run++;
    if (replay->options.mode == ACCSPLIT_RESIDENT && replay->model->has_device) {
        struct job job = replay_return_job(replay, pick->update);
        TRY(time_job(run->machine, &job, &limits, NULL, error));
        replay->return_seconds += pick->weight * job.sample.seconds;
    }
    return ACCSPLIT_OK;
}

static void settle_threshold(struct run *run, int p)
{
    struct replay *replay = run->replay;
    double threshold = best_threshold(run->choosing, replay->updates_run);
    replay->policies[p].flops = threshold;
    for (size_t i = 0; i < replay->updates_run; i++) {
        bool offloads = run->scored[i].flops >= threshold && replay->model->has_device;
        replay->results[p].seconds +=
            offloads ? run->scored[i].acc_seconds : run->scored[i].cpu_seconds;
        replay->results[p].predicted_seconds +=
            offloads ? run->predicted[i].acc_seconds : run->predicted[i].cpu_seconds;
        replay->results[p].offloads |= offloads;
    }
}

static accsplit_status decide_trace(void *context, int calls, double *seconds,
                                    accsplit_error *error)
{
    (void)error;
    const struct run *run = context;
    const struct replay *replay = run->replay;
    accsplit_split split;
    double start = machine_now(run->machine);
    for (int call = 0; call < calls; call++)
        for (size_t i = 0; i < replay->trace->count; i++)
            accsplit_split_tuned(replay->model, &replay->trace->updates[i], &replay->options,
                                 &split);
    *seconds = machine_now(run->machine) - start;
    return ACCSPLIT_OK;
}

/* `scale` takes the weighted picks that were run to the whole trace. */
static accsplit_status settle(struct run *run, double scale, accsplit_error *error)
{
    struct replay *replay = run->replay;
    struct timing deciding;
    TRY(timing_run(&(struct timed){.run = decide_trace, .context = run}, &limits, &deciding,
                   error));
    replay->deciding_seconds = deciding.seconds;
    replay->return_seconds *= scale;
    for (int p = 0; p < replay->policy_count; p++) {
        if (replay->policies[p].kind == POLICY_THRESHOLD)
            settle_threshold(run, p);
        replay->results[p].seconds *= scale;
        replay->results[p].predicted_seconds *= scale;
        if (replay->policies[p].kind == POLICY_TUNED && replay->updates_run)
            replay->results[p].seconds += replay->deciding_seconds;
    }
    int oracle = replay_find(replay, POLICY_ORACLE);
    double best = oracle >= 0 && replay->updates_run ? replay->results[oracle].seconds : NAN;
    replay->noise_floor = fabs(scale * run->second_oracle_seconds / best - 1);
    for (int p = 0; p < replay->policy_count; p++)
        replay->results[p].regret = replay->results[p].seconds / best - 1;
    return ACCSPLIT_OK;
}

static accsplit_status run_picks(struct run *run, accsplit_error *error)
{
    struct replay *replay = run->replay;
    struct machine *machine = run->machine;
    double start = machine_now(machine);
    machine->choices = replay->model->choices;
    TRY(machine->ops->use_type(machine, replay->model->type, error));
    double expected = 0;
    for (size_t i = 0; i < replay->pick_count; i++)
        expected += replay->picks[i].measuring_seconds;
    double done = 0;
    double covered = 0;
    for (const struct pick *pick = replay->picks; pick < replay->picks + replay->pick_count;
         pick++) {
        progress_report(&replay->progress, "replaying", done / expected);
        done += pick->measuring_seconds;
        if (covered > 0 &&
            machine_now(machine) - start + pick->measuring_seconds > replay->budget_seconds)
            continue;
        TRY(run_pick(run, pick, error));
        covered += pick->weight * pick->importance;
    }
    return settle(run, covered > 0 ? 1 / covered : 0, error);
}

accsplit_status replay_run(struct replay *replay, struct machine *machine, accsplit_error *error)
{
    size_t count = replay->pick_count;
    struct either_side *sides = calloc(3 * count + 1, sizeof *sides);
    if (!sides)
        return FAIL_NO_MEMORY(error);
    struct run run = {.replay = replay,
                      .machine = machine,
                      .random = 1,
                      .choosing = sides,
                      .scored = sides + count,
                      .predicted = sides + 2 * count};
    accsplit_status status = run_picks(&run, error);
    free(sides);
    return status;
}
