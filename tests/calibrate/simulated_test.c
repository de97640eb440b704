/* Calibration, fitting, splitting, replay and validation, on machines whose costs are known. */
#include "calibrate/calibrate.h"
#include "evaluate/replay/replay.h"
#include "evaluate/validate/validate.h"
#include "partition/update/blocks.h"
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

/* As in a factorization, most updates are tiny and a few hold the flops. */
static int draw_trace(void **state)
{
    (void)state;
    uint64_t random = 5;
    for (int i = 0; i < UPDATES; i++) {
        random_update(&random, i % 4 ? 16 : 256, &drawn[i]);
        updates[i] = drawn[i].update;
    }
    for (int i = 0; i < LARGE_UPDATES;) {
        random_update(&random, 256, &drawn_large[i]);
        large_updates[i] = drawn_large[i].update;
        i += update_flops('d', &large_updates[i]) > 2e8;
    }
    return 0;
}

static void assert_splits_well(struct simulation costs, bool merges)
{
    costs.merges = merges;
    costs.first_call_seconds = merges ? 2e-5 : 0;
    accsplit_model *model = calibrated_model(&costs, 10, NULL);
    for (accsplit_mode mode = 0; mode <= ACCSPLIT_ROUNDTRIP; mode++) {
        accsplit_options options = {.mode = mode};
        struct regret regret = {0};
        double predicted = 0;
        for (int i = 0; i < UPDATES; i++) {
            accsplit_split split;
            assert_ok(accsplit_split_tuned(model, &updates[i], &options, &split));
            regret_add(&regret, &costs, model, &updates[i], &options, split.acc_blocks);
            predicted += split.seconds;
        }
        print_message("%s: regret %.4f, predicted over true time %.3f\n", mode_name(mode),
                      regret_of(&regret), predicted / regret.chosen);
        assert_between(regret_of(&regret), 0, 0.03);
        /* The noise is exponential, so this is the median that a measurement would see. */
        assert_near(predicted, regret.chosen * (1 + log(2) * costs.noise), 0.1);
    }
    accsplit_close(model);
}

TEST(regret_is_small_with_a_fast_gpu_on_a_slow_link)
{
    assert_splits_well(fast_gpu_on_slow_link, true);
    assert_splits_well(fast_gpu_on_slow_link, false);
}

TEST(regret_is_small_with_a_weak_gpu_beside_many_cores)
{
    assert_splits_well(weak_gpu_beside_many_cores, true);
    assert_splits_well(weak_gpu_beside_many_cores, false);
}

TEST(regret_is_small_with_a_fast_link)
{
    assert_splits_well(fast_link, true);
    assert_splits_well(fast_link, false);
}

static size_t count_of(const struct samples *samples, enum kernel kernel, char type)
{
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++)
        count += samples->items[i].kernel == kernel &&
                 (!samples->items[i].type || samples->items[i].type == type);
    return count;
}

TEST(a_short_budget_is_kept_and_gives_a_whole_profile_of_each_type)
{
    struct simulation costs = fast_link;
    struct samples samples = {0};
    struct calibration calibration = {.types = "sz", .budget_seconds = 2};
    assert_ok(calibrate(simulated_machine(&costs), &calibration, &samples, &error));
    assert_near(costs.now, 2, 0.1);
    for (enum kernel kernel = 0; kernel < KERNELS; kernel++)
        if ((calibration_measures(&costs.machine, kernel) && kernel < CPU_PLAN) ||
            kernel == ACC_CONTEXT || kernel == ACC_SCATTER_TRIAL)
            require(count_of(&samples, kernel, 's') && count_of(&samples, kernel, 'z'), "no %s",
                    kernel_name(kernel));
    for (size_t i = 0; i < samples.count; i++)
        if (samples.items[i].kernel == CPU_GEMM)
            assert_between(samples.items[i].seconds, 0, 0.05);
    samples_free(&samples);
}

static accsplit_status load_slowly(struct machine *machine, char type, accsplit_error *failure)
{
    (void)type, (void)failure;
    ((struct simulation *)machine)->now += 5;
    return ACCSPLIT_OK;
}

TEST(a_gpus_start_is_not_charged_and_a_thin_profile_is_reported)
{
    const double budgets[] = {2, 0.01};
    for (int i = 0; i < COUNT(budgets); i++) {
        struct simulation costs = fast_link;
        struct machine *machine = simulated_machine(&costs);
        struct machine_ops ops = *machine->ops;
        ops.use_type = load_slowly;
        machine->ops = &ops;
        struct samples samples = {0};
        struct calibration calibration = {.types = "d", .budget_seconds = budgets[i]};
        assert_ok(calibrate(machine, &calibration, &samples, &error));
        assert_between(costs.now, 5 + 0.9 * budgets[i], 5.5 + budgets[i]);
        assert_int_equal(calibration.thin_samples,
                         i ? count_of(&samples, calibration.thin_kernel, 'd') : 0);
        samples_free(&samples);
    }
}

TEST(shapes_span_the_whole_range_and_the_fastest_variants_are_kept)
{
    struct simulation costs = fast_link;
    costs.noise = 0.01;
    accsplit_model *model = calibrated_model(&costs, 10, NULL);
    assert_memory_equal(model->kernel[ACC_GEMM].range[0], ((float[]){1, 1, 1}), 3 * sizeof(float));
    assert_memory_equal(model->kernel[ACC_GEMM].range[1], ((float[]){512, 16384, 16384}),
                        3 * sizeof(float));
    for (int c = 0; c < SHAPE_CLASSES; c++) {
        assert_string_equal(model->choices.variant[CPU_SCATTER_TRIAL - FIRST_TRIAL][c], "fetch");
        assert_string_equal(model->choices.variant[ACC_SCATTER_TRIAL - FIRST_TRIAL][c],
                            "grid256x1");
        assert_string_equal(model->choices.variant[ROUNDTRIP_STREAMS_TRIAL - FIRST_TRIAL][c],
                            "streams4");
    }
    accsplit_close(model);
}

TEST(aiming_at_a_trace_measures_its_shapes)
{
    const int32_t ends[] = {77, 154, 231};
    accsplit_update only = {{ends, 3, 0}, {ends, 2, 0}, 33};
    struct simulation costs = fast_link;
    struct samples samples = {0};
    struct calibration calibration = {.types = "d",
                                      .budget_seconds = 1,
                                      .aim.trace = &(struct trace){.updates = &only, .count = 1}};
    assert_ok(calibrate(simulated_machine(&costs), &calibration, &samples, &error));
    size_t aimed = 0;
    for (const struct sample *s = samples.items; s < samples.items + samples.count; s++)
        aimed += s->kernel == UPDATE_RESIDENT && s->shape.m == 231 && s->shape.n == 154 &&
                 s->shape.k == 33;
    assert_true(aimed > count_of(&samples, UPDATE_RESIDENT, 'd') / 2);
    samples_free(&samples);
}

/* One supernode of 23 columns updates another of 37, and is too small to be cut. */
TEST(aiming_at_a_matrix_measures_the_calls_of_its_plan)
{
    int32_t rows[60 + 37];
    for (int i = 0; i < COUNT(rows); i++)
        rows[i] = i < 60 ? i : i - 37;
    accsplit_structure structure = {2, 4,  (int32_t[]){0, 23, 60}, (int32_t[]){0, 60, 97}, rows,
                                    0, {0}};
    struct simulation costs = fast_link;
    struct samples samples = {0};
    struct calibration calibration = {
        .types = "d", .budget_seconds = 1, .aim.structure = &structure};
    assert_ok(calibrate(simulated_machine(&costs), &calibration, &samples, &error));
    size_t products = 0;
    size_t solves = 0;
    for (const struct sample *s = samples.items; s < samples.items + samples.count; s++) {
        products += s->kernel == CPU_PANEL_UPDATE && s->shape.m == 1 && s->shape.n == 37 &&
                    s->shape.k == 23;
        solves += s->kernel == CPU_BLOCK_TRSM && s->shape.m == 37 && s->shape.n == 23;
    }
    assert_true(products > count_of(&samples, CPU_PANEL_UPDATE, 'd') / 4);
    assert_true(solves > count_of(&samples, CPU_BLOCK_TRSM, 'd') / 4);
    samples_free(&samples);
}

TEST(an_accelerator_that_fails_leaves_the_hosts_results)
{
    struct simulation costs = fast_link;
    struct samples samples = {0};
    struct calibration calibration = {.types = "d", .budget_seconds = 2};
    accsplit_model *model;
    costs.fails_at = 1.2;
    assert_ok(calibrate(simulated_machine(&costs), &calibration, &samples, &error));
    assert_string_equal(calibration.device_error.message, "the simulated accelerator broke");
    assert_ok(model_fit(&samples, 'd', false, &model, &error));
    assert_true(!model->has_device && model->can_split[0] && model->can_split[1]);
    assert_near(costs.now, 2, 0.1);
    samples_free(&samples);
    accsplit_close(model);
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

TEST(no_interval_is_wide_enough_for_a_kernel_that_is_50_times_off)
{
    struct simulation costs = fast_link;
    struct samples samples;
    accsplit_model *model = calibrated_model(&costs, 1, &samples);
    struct kernel_model *gemm = &model->kernel[CPU_GEMM];
    for (int band = 0; band < BANDS; band++) {
        gemm->band[band][1] = 1e-3F;
        gemm->band[band][2] = 1e3F;
    }
    gemm->median_error = 100;
    const double factors[][2] = {{1, 1}, {50, 50}, {0.02, 0.02}, {50, 0.02}};
    for (int turn = 0; turn < COUNT(factors); turn++) {
        struct twice_timed shapes[9];
        for (int i = 0; i < COUNT(shapes); i++) {
            struct point point = {{32, 100 + 50 * i, 200}};
            double seconds = factors[turn][i % 2] * kernel_seconds(gemm, CPU_GEMM, point);
            shapes[i] = (struct twice_timed){point, seconds, seconds};
        }
        struct verdict verdict;
        assert_ok(
            validate_kernel(model, &samples, CPU_GEMM, shapes, COUNT(shapes), &verdict, &error));
        assert_between(verdict.coverage, 0.99, 1.01);
        assert_int_equal(verdict.holds, turn == 0);
    }
    samples_free(&samples);
    accsplit_close(model);
}

TEST(validation_passes_on_the_same_machine_and_fails_on_a_changed_one)
{
    struct simulation costs = fast_link;
    struct samples samples;
    accsplit_model *model = calibrated_model(&costs, 10, &samples);
    struct validation validation = {
        .model = model, .samples = &samples, .budget_seconds = 15, .seed = 99};
    const struct verdict *verdicts = validation.verdicts;
    assert_ok(validate(simulated_machine(&costs), &validation, &error));
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++)
        assert_true(!verdicts[kernel].shapes || verdicts[kernel].holds);
    assert_between(verdicts[CPU_GEMM].model.median, 0.005,
                   1.25 * verdicts[CPU_GEMM].noise.median + 0.03);
    assert_between(verdicts[CPU_GEMM].coverage, 0.8, 0.98);
    for (int peer = 0; peer < PEERS; peer++)
        assert_true(verdicts[CPU_GEMM].peer[peer].median > verdicts[CPU_GEMM].model.median);
    /* The simulated block GEMM is exactly of PaStiX's form, so only noise is left of its error. */
    assert_between(verdicts[CPU_BLOCK_GEMM].peer[PEER_PASTIX].median, 0, 0.03);

    costs.acc_slowdown = 1.5;
    assert_ok(validate(simulated_machine(&costs), &validation, &error));
    assert_true(verdicts[CPU_GEMM].holds && !verdicts[ACC_GEMM].holds);
    assert_near(verdicts[ACC_GEMM].bias, 0.5, 0.1);
    assert_near(verdicts[ACC_GEMM].drift, 0.5, 0.1);

    /* A table that is wrong has the same bias, and no drift. */
    costs.acc_slowdown = 1;
    for (int knot = 0; knot < TABLE_KNOTS; knot++)
        model->kernel[ACC_GEMM].table[knot] /= 1.5F;
    assert_ok(validate(simulated_machine(&costs), &validation, &error));
    assert_near(verdicts[ACC_GEMM].bias, 0.5, 0.1);
    assert_between(verdicts[ACC_GEMM].drift, -0.05, 0.05);
    samples_free(&samples);
    accsplit_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regret_is_small_with_a_fast_gpu_on_a_slow_link),
        cmocka_unit_test(regret_is_small_with_a_weak_gpu_beside_many_cores),
        cmocka_unit_test(regret_is_small_with_a_fast_link),
        cmocka_unit_test(a_short_budget_is_kept_and_gives_a_whole_profile_of_each_type),
        cmocka_unit_test(a_gpus_start_is_not_charged_and_a_thin_profile_is_reported),
        cmocka_unit_test(shapes_span_the_whole_range_and_the_fastest_variants_are_kept),
        cmocka_unit_test(aiming_at_a_trace_measures_its_shapes),
        cmocka_unit_test(aiming_at_a_matrix_measures_the_calls_of_its_plan),
        cmocka_unit_test(an_accelerator_that_fails_leaves_the_hosts_results),
        cmocka_unit_test(a_replay_finds_the_true_totals_from_a_sample_or_from_all),
        cmocka_unit_test(a_planted_loss_is_caught_through_noise_and_none_is_made_up),
        cmocka_unit_test(the_tracked_policy_follows_a_side_that_is_slowed_by_half_for_a_while),
        cmocka_unit_test(no_interval_is_wide_enough_for_a_kernel_that_is_50_times_off),
        cmocka_unit_test(validation_passes_on_the_same_machine_and_fails_on_a_changed_one),
    };
    return cmocka_run_group_tests(tests, draw_trace, NULL);
}
