/* Replay and its policies, on machines whose costs are known. */
#include "evaluate/replay/replay.h"
#include "tests/support/support.h"

enum { UPDATES = 600, LARGE_UPDATES = 60 };

static struct random_update drawn[UPDATES];
static accsplit_update updates[UPDATES];
static const struct trace trace = {.updates = updates, .count = UPDATES};

/* In that trace one update can hold the whole of a regret, which is then a matter of luck. Here
 * many share it. */
static struct random_update drawn_large[LARGE_UPDATES];
static accsplit_update large_updates[LARGE_UPDATES];
static const struct trace large_trace = {.updates = large_updates, .count = LARGE_UPDATES};

static int draw_trace(void **state)
{
    (void)state;
    uint64_t random = 5;
    random_updates(&random, UPDATES, drawn, updates);
    for (int i = 0; i < LARGE_UPDATES;) {
        random_update(&random, 256, &drawn_large[i]);
        large_updates[i] = drawn_large[i].update;
        i += update_flops('d', &large_updates[i]) > 2e8;
    }
    return 0;
}

static struct replay replay_on(struct simulation *costs, const accsplit_model *model,
                               const struct trace *work, double budget)
{
    struct replay replay = {.model = model, .trace = work, .budget_seconds = budget};
    for (enum policy_kind kind = 0; kind <= POLICY_ORACLE; kind++)
        replay.policies[replay.policy_count++] =
            kind == POLICY_FIXED ? policy_fixed(0.5) : policy_of(kind);
    assert_ok(replay_pick(&replay, &error));
    assert_ok(replay_run(&replay, simulated_machine(costs), &error));
    free(replay.picks);
    return replay;
}

TEST(a_replay_finds_the_true_totals_from_a_sample_or_from_all)
{
    struct simulation costs = weak_gpu_beside_many_cores;
    accsplit_model *model = calibrated_model(&costs, 15, NULL);
    struct regret host = {0};
    for (int i = 0; i < UPDATES; i++)
        regret_add(&host, &costs, model, &updates[i], &(accsplit_options){0}, 0);

    costs.noise = costs.outlier_share = 0;
    struct replay all = replay_on(&costs, model, &trace, INFINITY);
    assert_int_equal(all.updates_run, UPDATES);
    assert_near(all.results[POLICY_CPU].seconds, host.chosen, 1e-6);
    assert_near(all.results[POLICY_ORACLE].seconds, host.best, 0.005);
    assert_between(all.noise_floor, 0, 1e-9);
    assert_true(all.results[POLICY_THRESHOLD].seconds <=
                smaller(all.results[POLICY_CPU].seconds, all.results[POLICY_ACC].seconds));
    assert_true(accsplit_meter_flops(&all.meter) > 0);
    assert_between(all.results[POLICY_TUNED].return_seconds, 1e-9,
                   0.9 * all.results[POLICY_ACC].return_seconds);
    assert_true(all.results[POLICY_CPU].return_seconds == 0);

    costs.noise = 0.05;
    double before = costs.now;
    struct replay some = replay_on(&costs, model, &trace, 2);
    assert_between(costs.now - before, 1, 2.2);
    assert_between(some.updates_run, 20, 0.5 * UPDATES);
    assert_near(some.results[POLICY_CPU].seconds, host.chosen * 1.04, 0.1);
    assert_between(some.noise_floor, 1e-6, 0.05);
    assert_true(all.results[POLICY_CPU].sampling_error == 0);
    assert_between(some.results[POLICY_CPU].sampling_error, 1e-4, 0.1);

    /* A node that is far slower than its profile keeps the budget too, with fewer updates. */
    costs.cpu_scatter_slowdown = costs.acc_slowdown = 10;
    host = (struct regret){0};
    for (int i = 0; i < UPDATES; i++)
        regret_add(&host, &costs, model, &updates[i], &(accsplit_options){0}, 0);
    before = costs.now;
    struct replay slow = replay_on(&costs, model, &trace, 2);
    assert_between(costs.now - before, 1, 2.5);
    assert_between(slow.updates_run, 8, some.updates_run / 2.0);
    assert_between(slow.results[POLICY_CPU].sampling_error, 0.05, 0.5);
    assert_near(slow.results[POLICY_CPU].seconds, host.chosen * 1.04,
                slow.results[POLICY_CPU].sampling_error);
    accsplit_close(model);
}

static double true_regret(const struct simulation *costs, const accsplit_model *model)
{
    struct regret regret = {0};
    for (int i = 0; i < LARGE_UPDATES; i++) {
        accsplit_split split;
        assert_ok(accsplit_split_tuned(model, &large_updates[i], NULL, &split));
        regret_add(&regret, costs, model, &large_updates[i], &(accsplit_options){0},
                   split.acc_blocks);
    }
    return regret_of(&regret);
}

/* The accelerator is slowed behind the model's back, until the tuned policy loses 3%. */
TEST(a_planted_loss_is_caught_through_noise_and_none_is_made_up)
{
    struct simulation costs = weak_gpu_beside_many_cores;
    costs.merges = true;
    accsplit_model *model = calibrated_model(&costs, 40, NULL);
    double own = true_regret(&costs, model);
    assert_between(own, 0, 0.01);
    costs.noise = 0.1;
    int replays = 0;
    int covered = 0;
    for (int planted = 0; planted < 2; planted++) {
        costs.acc_slowdown = 1;
        while (planted && true_regret(&costs, model) < 0.03)
            costs.acc_slowdown += 0.005;
        double truth = true_regret(&costs, model);
        for (costs.random = 0; costs.now < 100 + 100 * planted;) {
            struct replay replay = replay_on(&costs, model, &large_trace, 20);
            double low = replay.results[POLICY_TUNED].regret_low;
            double high = replay.results[POLICY_TUNED].regret_high;
            print_message("true regret %.4f, found %.4f from %.4f to %.4f\n", truth,
                          replay.results[POLICY_TUNED].regret, low, high);
            replays++;
            covered += truth >= low - 0.001 && truth <= high + 0.001;
            assert_true(planted ? low > 2 * own : low < 2 * own);
            assert_between(replay.results[POLICY_TUNED].regret, -0.005, 2 * truth + 0.01);
        }
    }
    assert_between(covered, 0.85 * replays, replays);
    accsplit_close(model);
}

/* One side of a machine runs at half its speed from the tracker's `first` report to its `end`. */
static struct {
    struct machine_ops ops;
    void (*sides)(struct machine *machine, const struct job *job, double seconds[2]);
    const accsplit_model *model;
    accsplit_options options;
    bool slows_host;
    int reports, first, end;
    struct regret tracked, tuned; /* while it is slow, and for as long afterwards */
} spell;

static void sides_in_spell(struct machine *machine, const struct job *job, double seconds[2])
{
    struct simulation *costs = (struct simulation *)machine;
    const accsplit_update *update = &job->update.blocks;
    accsplit_split tuned;
    spell.sides(machine, job, seconds);
    assert_ok(accsplit_split_tuned(spell.model, update, &spell.options, &tuned));
    if (spell.reports >= spell.first && spell.reports < 2 * spell.end - spell.first) {
        regret_add(&spell.tracked, costs, spell.model, update, &spell.options,
                   job->update.acc_blocks);
        regret_add(&spell.tuned, costs, spell.model, update, &spell.options, tuned.acc_blocks);
    }
    spell.reports++;
    double slowdown = spell.reports == spell.first ? 2 : spell.reports == spell.end ? 0.5 : 1;
    if (spell.slows_host) {
        costs->core_gflops /= slowdown;
        costs->host_gbytes_per_second /= slowdown;
    } else {
        costs->acc_slowdown *= slowdown;
    }
}

/* Regret here is against the true best split at each moment, which no replay can know. */
TEST(the_tracked_policy_follows_a_side_that_is_slowed_by_half_for_a_while)
{
    struct simulation costs = weak_gpu_beside_many_cores;
    costs.merges = true;
    accsplit_model *model = calibrated_model(&costs, 10, NULL);
    struct machine *machine = simulated_machine(&costs);
    spell.ops = *machine->ops;
    spell.sides = spell.ops.sides;
    spell.ops.sides = sides_in_spell;
    spell.model = model;
    machine->ops = &spell.ops;
    costs.acc_slowdown = 1;
    for (int turn = 0; turn < 2 * MODES; turn++) {
        spell.options.mode = turn / 2;
        spell.slows_host = turn % 2;
        spell.reports = 0;
        spell.first = LARGE_UPDATES / 2;
        spell.end = spell.first + 3 * LARGE_UPDATES / 2;
        spell.tracked = spell.tuned = (struct regret){0};
        struct replay replay = {.model = model,
                                .trace = &large_trace,
                                .options = spell.options,
                                .policies = {policy_of(POLICY_TRACKED), policy_of(POLICY_TUNED)},
                                .policy_count = 2,
                                .budget_seconds = INFINITY};
        assert_ok(replay_pick(&replay, &error));
        assert_ok(replay_run(&replay, machine, &error));
        free(replay.picks);
        print_message("%s, slow %s: regret %.4f with the tracker, and %.4f without\n",
                      mode_name(spell.options.mode), spell.slows_host ? "host" : "accelerator",
                      regret_of(&spell.tracked), regret_of(&spell.tuned));
        assert_int_equal(spell.reports, SCORING_PASSES * LARGE_UPDATES);
        assert_between(regret_of(&spell.tracked), 0, 0.05);
        assert_true(regret_of(&spell.tuned) > regret_of(&spell.tracked));
        assert_true(replay.results[0].seconds < replay.results[1].seconds);
    }
    accsplit_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_finds_the_true_totals_from_a_sample_or_from_all),
        cmocka_unit_test(a_planted_loss_is_caught_through_noise_and_none_is_made_up),
        cmocka_unit_test(the_tracked_policy_follows_a_side_that_is_slowed_by_half_for_a_while),
    };
    return cmocka_run_group_tests(tests, draw_trace, NULL);
}
