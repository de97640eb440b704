/* Chooses the updates that a replay runs. */
#include "evaluate/replay/replay_pick.h"

#include <stdlib.h>

#include "base/error.h"
#include "calibrate/timing.h"

enum { WAY_HOST, WAY_ACC, WAY_TUNED, WAYS };

static accsplit_status predict(const struct replay *replay, const accsplit_update *update,
                               struct decision decisions[WAYS], accsplit_error *error)
{
    static const enum policy_kind kinds[WAYS] = {POLICY_CPU, POLICY_ACC, POLICY_TUNED};
    for (int way = 0; way < WAYS; way++)
        TRY(policy_decide(&(struct policy){.kind = kinds[way]}, replay->model, update,
                          &replay->options, &decisions[way], error));
    return ACCSPLIT_OK;
}

/* The time that timing_run takes over a job of this length, under replay_limits. */
static double timing_seconds(double seconds)
{
    return seconds > SELF_WARMING_SECONDS ? seconds : seconds + larger(seconds, 4e-4);
}

/* The timings of one pass over an update. */
struct pass_cost {
    double seconds, splits;
};

static void pass_add(struct pass_cost *pass, double splits, double seconds)
{
    pass->splits += splits;
    pass->seconds += splits * timing_seconds(seconds);
}

/* Policies that choose the same split share its timing. */
static accsplit_status expect_scoring(const struct replay *replay, const accsplit_update *update,
                                      const struct decision ways[WAYS], struct pass_cost *pass,
                                      accsplit_error *error)
{
    struct decision chosen[MOST_POLICIES * SIDES];
    int count = 0;
    for (const struct policy *p = replay->policies; p < replay->policies + replay->policy_count;
         p++) {
        if (p->kind == POLICY_THRESHOLD) {
            chosen[count++] = ways[WAY_HOST];
            chosen[count++] = ways[WAY_ACC];
        } else if (p->kind != POLICY_ORACLE) {
            TRY(policy_decide(p, replay->model, update, &replay->options, &chosen[count++], error));
        }
    }
    for (int i = 0; i < count; i++) {
        int same = 0;
        while (!decisions_agree(&chosen[same], &chosen[i], update))
            same++;
        pass_add(pass, same == i, chosen[i].split.seconds);
    }
    /* Where there is a choice, the tracker often moves it. */
    if (replay_find(replay, POLICY_TRACKED) >= 0 && ways[WAY_TUNED].split.acc_blocks)
        pass_add(pass, 0.5, ways[WAY_TUNED].split.seconds);
    return ACCSPLIT_OK;
}

/* Time falls from either side alone to the best split, so the splits between average the middle. */
static struct pass_cost expect_search(const struct replay *replay, const accsplit_update *update,
                                      const struct decision ways[WAYS])
{
    struct pass_cost pass = {0};
    int all = update->u.count;
    double best = ways[WAY_TUNED].split.seconds;
    double mean = (ways[WAY_HOST].split.seconds + ways[WAY_ACC].split.seconds + 2 * best) / 4;
    pass_add(&pass, 1, ways[WAY_HOST].split.seconds);
    pass_add(&pass, replay->model->has_device, ways[WAY_ACC].split.seconds);
    if (!replay->model->has_device || replay_find(replay, POLICY_ORACLE) < 0)
        return pass;
    pass_add(&pass, all <= MOST_EXHAUSTIVE_BLOCKS ? all - 1 : 5, mean);
    pass_add(&pass, all <= MOST_EXHAUSTIVE_BLOCKS ? 0 : 2 * log2(all / 6.0), best);
    return pass;
}

static accsplit_status expect_time(const struct replay *replay, const struct decision ways[WAYS],
                                   struct pick *pick, accsplit_error *error)
{
    const double runs_per_check = 4;
    struct pass_cost scoring = {0};
    TRY(expect_scoring(replay, pick->update, ways, &scoring, error));
    int searches = replay_choosing_passes(replay);
    struct pass_cost first = searches ? expect_search(replay, pick->update, ways) : scoring;
    struct pass_cost racing = {0};
    if (searches == CHOOSING_PASSES && replay->model->has_device) {
        /* The policies' splits are searched too, and the oracle often shares one of them. */
        first.seconds += pick->update->u.count > MOST_EXHAUSTIVE_BLOCKS ? scoring.seconds / 2 : 0;
        pass_add(&racing, smaller(first.splits / 2, MOST_RACING - 1),
                 ways[WAY_TUNED].split.seconds);
        pass_add(&scoring, 0.5, ways[WAY_TUNED].split.seconds);
    }
    double checking = replay->check ? larger(first.splits, scoring.splits) * runs_per_check *
                                          ways[WAY_HOST].split.seconds
                                    : 0;
    pick->measuring_seconds = (searches ? first.seconds : 0) +
                              (CHOOSING_PASSES - 1) * racing.seconds +
                              SCORING_PASSES * scoring.seconds + checking;
    pick->first_pass_share = (first.seconds + checking) / pick->measuring_seconds;
    return ACCSPLIT_OK;
}

/* Lists the updates that have work in them, each with its mean share of three policies' time. */
static accsplit_status list_updates(struct replay *replay, double (*seconds)[WAYS],
                                    accsplit_error *error)
{
    const struct trace *trace = replay->trace;
    double totals[WAYS] = {0};
    for (const accsplit_update *update = trace->updates; update < trace->updates + trace->count;
         update++) {
        struct decision ways[WAYS];
        if (update_flops(replay->model->type, update) == 0)
            continue;
        TRY(predict(replay, update, ways, error));
        for (int way = 0; way < WAYS; way++)
            totals[way] += seconds[replay->pick_count][way] = ways[way].split.seconds;
        struct pick *pick = &replay->picks[replay->pick_count++];
        *pick = (struct pick){.update = update, .weight = 1};
        TRY(expect_time(replay, ways, pick, error));
    }
    for (size_t i = 0; i < replay->pick_count; i++)
        for (int way = 0; way < WAYS; way++)
            replay->picks[i].importance += seconds[i][way] / totals[way] / WAYS;
    return ACCSPLIT_OK;
}

accsplit_status replay_pick(struct replay *replay, accsplit_error *error)
{
    /* One update may take this much of the budget, or the totals would rest on it alone. */
    const double most_share = 0.25;
    const double planned_share = 0.95;
    double(*seconds)[WAYS] = calloc(replay->trace->count, sizeof *seconds);
    struct pick *picks = replay->picks = calloc(replay->trace->count, sizeof *picks);
    replay->pick_count = 0;
    accsplit_status status =
        picks && seconds ? list_updates(replay, seconds, error) : FAIL_NO_MEMORY(error);
    free(seconds);
    TRY(status);
    size_t count = replay->pick_count;
    double planned = planned_share * replay->budget_seconds;
    double whole = picks_seconds(picks, count);
    double longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = larger(longest, picks[i].measuring_seconds);
    replay->reaching_seconds = smaller(longest / most_share, whole / planned_share);
    if (whole > planned)
        count = picks_drop_long(picks, count, most_share * replay->budget_seconds,
                                &replay->unreached_share);
    replay->pick_count = picks_thin(picks, count, planned);
    return ACCSPLIT_OK;
}

struct job replay_return_job(const struct replay *replay, const accsplit_update *update)
{
    double bytes = smaller(panel_bytes(replay->model->type, update), 0x1p62);
    return job_of_kernel(SHADOW_FETCH, replay->model->type,
                         (accsplit_shape){.bytes = (int64_t)bytes});
}

void replay_include_sizes(const struct replay *replay, int threads, struct buffer_sizes *sizes)
{
    for (size_t i = 0; i < replay->pick_count; i++) {
        struct decision decisions[WAYS];
        const accsplit_update *update = replay->picks[i].update;
        if (predict(replay, update, decisions, NULL))
            continue;
        struct job jobs[] = {
            job_of_update(replay->model->type, update, replay->options.mode, &decisions[WAY_HOST]),
            job_of_update(replay->model->type, update, replay->options.mode, &decisions[WAY_ACC]),
            replay_return_job(replay, update)};
        for (int j = 0; j < COUNT(jobs); j++)
            buffer_sizes_include(sizes, &jobs[j], threads);
    }
}
