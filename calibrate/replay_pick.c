/* Chooses the updates that a replay runs. */
#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "calibrate/replay.h"

enum { ON_HOST, ON_ACC, TUNED, WAYS };

static accsplit_status predict(const struct replay *replay, const accsplit_update *update,
                               struct decision decisions[WAYS], accsplit_error *error)
{
    static const enum policy_kind kinds[WAYS] = {POLICY_CPU, POLICY_ACC, POLICY_TUNED};
    for (int way = 0; way < WAYS; way++)
        TRY(policy_decide(&(struct policy){.kind = kinds[way]}, replay->model, update,
                          &replay->options, &decisions[way], error));
    return ACCSPLIT_OK;
}

/* A rough count of the timings that an update gets, times the length of one. */
static void expect_time(const struct replay *replay, const struct decision decisions[WAYS],
                        struct pick *pick)
{
    double mean = 0;
    for (int way = 0; way < WAYS; way++)
        mean += decisions[way].split.seconds / WAYS;
    double one = mean > 5e-3 ? mean : mean + larger(mean, 4e-4);
    int all = replay->model->has_device ? pick->update->u.count : 0;
    double scored = smaller(1 + 0.6 * (replay->policy_count - 1), all + 1);
    double searched = 0;
    double timings = SCORING_PASSES * scored;
    if (replay_find(replay, POLICY_ORACLE) >= 0) {
        searched = all <= MOST_EXHAUSTIVE_BLOCKS ? all + 1 : 9 + 2 * log2(all / 8.0);
        timings += ORACLES * searched + SCORING_PASSES;
    } else if (replay_find(replay, POLICY_THRESHOLD) >= 0) {
        searched = SIDES;
        timings += searched;
    }
    double checking =
        replay->check ? larger(searched, scored) * 4 * decisions[ON_HOST].split.seconds : 0;
    pick->measuring_seconds = timings * one + checking;
    pick->first_pass_share =
        ((searched > 0 ? searched : scored) * one + checking) / pick->measuring_seconds;
}

/* Lists the updates that have work in them, each with its mean share of three policies' time. */
static accsplit_status list_updates(struct replay *replay, accsplit_error *error)
{
    const struct trace *trace = replay->trace;
    struct decision decisions[WAYS];
    double totals[WAYS] = {0};
    for (size_t i = 0; i < trace->count; i++) {
        TRY(predict(replay, &trace->updates[i], decisions, error));
        for (int way = 0; way < WAYS; way++)
            totals[way] += decisions[way].split.seconds;
    }
    for (const accsplit_update *update = trace->updates; update < trace->updates + trace->count;
         update++) {
        if (update_flops(replay->model->type, update) == 0)
            continue;
        TRY(predict(replay, update, decisions, error));
        struct pick *pick = &replay->picks[replay->pick_count++];
        *pick = (struct pick){.update = update, .weight = 1};
        expect_time(replay, decisions, pick);
        for (int way = 0; way < WAYS; way++)
            pick->importance += decisions[way].split.seconds / totals[way] / WAYS;
    }
    return ACCSPLIT_OK;
}

/* For a given time, the total is most certain with chances in proportion to this. */
static double chance_of(const struct pick *pick, double scale)
{
    return smaller(1, scale * pick->importance / sqrt(pick->measuring_seconds));
}

static double scale_for_budget(const struct replay *replay)
{
    double low = 1e-12;
    double high = 1e18;
    for (int step = 0; step < 40; step++) {
        double scale = sqrt(low * high);
        double seconds = 0;
        for (size_t i = 0; i < replay->pick_count; i++)
            seconds += chance_of(&replay->picks[i], scale) * replay->picks[i].measuring_seconds;
        *(seconds > 0.85 * replay->budget_seconds ? &high : &low) = scale;
    }
    return low;
}

static int by_falling_importance(const void *left, const void *right)
{
    const struct pick *a = left;
    const struct pick *b = right;
    if (a->importance != b->importance)
        return a->importance < b->importance ? 1 : -1;
    return (a->update > b->update) - (a->update < b->update);
}

/* Even steps through the chances, in order of cost, give every size of update its due. */
static void sample_picks(struct replay *replay)
{
    double scale = scale_for_budget(replay);
    double due = 0.5;
    size_t kept = 0;
    for (size_t i = 0; i < replay->pick_count; i++) {
        struct pick pick = replay->picks[i];
        double chance = chance_of(&pick, scale);
        due += chance;
        if (due >= 1 || (!kept && i + 1 == replay->pick_count)) {
            due -= 1;
            pick.weight = 1 / chance;
            replay->picks[kept++] = pick;
        }
    }
    replay->pick_count = kept;
}

accsplit_status replay_pick(struct replay *replay, accsplit_error *error)
{
    replay->pick_count = 0;
    replay->picks = calloc(replay->trace->count, sizeof *replay->picks);
    if (!replay->picks)
        return FAIL_NO_MEMORY(error);
    TRY(list_updates(replay, error));
    qsort(replay->picks, replay->pick_count, sizeof *replay->picks, by_falling_importance);
    if (isfinite(replay->budget_seconds))
        sample_picks(replay);
    /* The longest go first and the rest in any order, so that running out of time drops a few
     * ordinary updates and favours no size. */
    size_t longest = 0;
    while (longest < replay->pick_count &&
           replay->picks[longest].measuring_seconds > replay->budget_seconds / 20)
        longest++;
    uint64_t random = 1;
    for (size_t i = longest; i < replay->pick_count; i++) {
        size_t other = i + (size_t)random_below(&random, (int)(replay->pick_count - i));
        struct pick moved = replay->picks[other];
        replay->picks[other] = replay->picks[i];
        replay->picks[i] = moved;
    }
    return ACCSPLIT_OK;
}

struct job replay_return_job(const struct replay *replay, const accsplit_update *update)
{
    double bytes = smaller(panel_bytes(replay->model->type, update), 0x1p62);
    return (struct job){.sample = {.kernel = D2H, .shape.bytes = (int64_t)bytes}};
}

struct room replay_room(const struct replay *replay, int threads)
{
    struct room room = room_least(threads);
    for (size_t i = 0; i < replay->pick_count; i++) {
        struct decision decisions[WAYS];
        const accsplit_update *update = replay->picks[i].update;
        if (predict(replay, update, decisions, NULL))
            continue;
        struct job jobs[] = {
            job_of_update(replay->model, update, replay->options.mode, &decisions[ON_HOST]),
            job_of_update(replay->model, update, replay->options.mode, &decisions[ON_ACC]),
            replay_return_job(replay, update)};
        for (int j = 0; j < COUNT(jobs); j++)
            room_include(&room, &jobs[j]);
    }
    return room;
}
