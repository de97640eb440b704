/* Calibration, and the splits that follow from it, on machines whose costs are known. */
#include "calibrate/calibrate.h"
#include "tests/support/support.h"

enum { UPDATES = 600 };

static struct random_update drawn[UPDATES];
static accsplit_update updates[UPDATES];

static int draw_updates(void **state)
{
    (void)state;
    uint64_t random = 5;
    random_updates(&random, UPDATES, drawn, updates);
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
    };
    return cmocka_run_group_tests(tests, draw_updates, NULL);
}
