/* What a linked solver adds: triangular updates, its own kernels' timings, and feedback. */
#include "formats/sample_csv.h"
#include "tests/support/support.h"

static struct samples calibration;
static accsplit_model *model;

static int calibrate_once(void **state)
{
    struct simulation costs = weak_gpu_beside_many_cores;
    model = calibrated_model(&costs, 30, &calibration);
    return scratch_enter(state);
}

static int free_model(void **state)
{
    accsplit_close(model);
    samples_free(&calibration);
    return scratch_leave(state);
}

/* Like the updates that hold a factorization's flops: many blocks, each 65 to 256 wide. */
static void large_update(uint64_t *random, struct random_update *drawn)
{
    drawn->update = (accsplit_update){{drawn->ends[0], 12 + random_below(random, 28), 0},
                                      {drawn->ends[1], 12 + random_below(random, 28), 0},
                                      random_size(random, 16, 256)};
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0, total = 0; i < MOST_RANDOM_BLOCKS; i++)
            drawn->ends[axis][i] = total += random_size(random, 65, 256);
}

TEST(triangular_splits_are_near_the_best_and_cost_about_half)
{
    const struct simulation *costs = &weak_gpu_beside_many_cores;
    for (int form = 0; form < 4; form++) {
        accsplit_options options = {.mode = form % 2, .end = form / 2, .triangular = 1};
        struct regret regret = {0};
        double predicted = 0;
        double halves[2] = {0};
        uint64_t random = 1;
        for (int i = 0; i < 40; i++) {
            struct random_update drawn;
            accsplit_update *update = &drawn.update;
            accsplit_split tuned;
            accsplit_split split;
            large_update(&random, &drawn);
            update->u = update->l;
            for (int triangular = 0; triangular < 2; triangular++) {
                assert_ok(accsplit_split_at(
                    model, update, &(accsplit_options){.mode = form % 2, .triangular = triangular},
                    0, &split));
                halves[triangular] += split.seconds;
            }
            update->u.count -= i % 4;
            assert_ok(accsplit_split_tuned(model, update, &options, &tuned));
            for (int blocks = 0; blocks <= update->u.count; blocks++) {
                assert_ok(accsplit_split_at(model, update, &options, blocks, &split));
                assert_true(tuned.seconds <= split.seconds);
            }
            regret_add(&regret, costs, model, update, &options, tuned.acc_blocks);
            predicted += tuned.seconds;
        }
        assert_between(regret_of(&regret), 0, 0.05);
        assert_near(predicted, regret.chosen, 0.15);
        assert_between(halves[1] / halves[0], 0.45, 0.7);
    }
}

TEST(a_triangular_update_needs_u_to_have_ls_blocks)
{
    accsplit_update update = {{(int32_t[]){50, 90}, 2, 0}, {(int32_t[]){40, 90}, 2, 0}, 8};
    accsplit_split split;
    assert_int_equal(
        accsplit_split_tuned(model, &update, &(accsplit_options){.triangular = 1}, &split),
        ACCSPLIT_INVALID);
}

static double regret_on(const struct simulation *costs, const accsplit_model *used)
{
    struct regret regret = {0};
    uint64_t random = 2;
    for (int i = 0; i < 60; i++) {
        struct random_update drawn;
        accsplit_split split;
        large_update(&random, &drawn);
        assert_ok(accsplit_split_tuned(used, &drawn.update, NULL, &split));
        regret_add(&regret, costs, used, &drawn.update, &(accsplit_options){0}, split.acc_blocks);
    }
    return regret_of(&regret);
}

TEST(a_solvers_own_scatter_timings_bring_regret_back)
{
    struct simulation solver = weak_gpu_beside_many_cores;
    solver.cpu_scatter_slowdown = 3;
    assert_between(regret_on(&solver, model), 0.1, 10);

    FILE *file = fopen("own.csv", "w");
    uint64_t random = 3;
    assert_ok(accsplit_record_header(file, &error));
    for (int i = 0; i < 300; i++) {
        accsplit_shape shape = {.m = random_size(&random, 1, 256),
                                .n = random_size(&random, 1, 256)};
        double seconds =
            simulated_scatter_in_update(&solver, 'd', shape.m, shape.n, solver.threads);
        assert_ok(accsplit_record_kernel(file, "cpu_scatter", 'd', solver.threads, &shape,
                                         seconds * (1 + 0.1 * random_unit(&random)), &error));
    }
    assert_fails(
        accsplit_record_kernel(file, "cpu_scatter", 'd', 1, &(accsplit_shape){0}, 1, &error),
        ACCSPLIT_INVALID, "'m'");
    fclose(file);

    struct samples samples = {0};
    accsplit_model *adapted;
    assert_ok(samples_read("own.csv", &samples, &error));
    assert_ok(samples_inherit(&samples, &calibration, &error));
    assert_ok(model_fit(&samples, 'd', false, &adapted, &error));
    assert_int_equal(adapted->kernel[CPU_SCATTER].samples, 300);
    assert_int_equal(adapted->kernel[ACC_GEMM].samples, model->kernel[ACC_GEMM].samples);
    assert_between(regret_on(&solver, adapted), 0, 0.03);
    accsplit_close(adapted);
    samples_free(&samples);
}

TEST(a_recorded_update_reads_back)
{
    char text[256] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    accsplit_update update = {{(int32_t[]){50, 90}, 2, 0}, {(int32_t[]){1, 40, 70}, 3, 0}, 8};
    accsplit_split split = {.acc_blocks = 2, .acc_cols = 40, .host_threads = 4};
    assert_ok(
        accsplit_record_update(stream, 'z', ACCSPLIT_ROUNDTRIP, &update, &split, 0.25, &error));
    fclose(stream);
    assert_string_equal(text, "update_roundtrip,z,4,90,70,8,,,2,3,2,40,2.500000e-01\n");
}

TEST(whatever_a_split_returns_can_be_recorded)
{
    const accsplit_update updates[] = {
        {{(int32_t[]){1000, 2000}, 2, 0}, {(int32_t[]){1000, 1000}, 2, 0}, 64},
        {{(int32_t[]){0, 900}, 2, 0}, {(int32_t[]){0, 0, 900}, 3, 0}, 64},
        {{(int32_t[]){1000, 2000}, 2, 0}, {(int32_t[]){1000, 2000}, 2, 0}, 64}};
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (int i = 0; i < COUNT(updates); i++) {
        accsplit_options options = {.triangular = i == 2};
        for (int blocks = 0; blocks <= updates[i].u.count; blocks++) {
            accsplit_split split;
            assert_ok(accsplit_split_at(model, &updates[i], &options, blocks, &split));
            assert_ok(options.triangular
                          ? accsplit_record_update_with(stream, 'd', &options, &updates[i], &split,
                                                        0.25, &error)
                          : accsplit_record_update(stream, 'd', options.mode, &updates[i], &split,
                                                   0.25, &error));
        }
    }
    fclose(stream);
    int lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    assert_int_equal(lines, 10);
    assert_non_null(strstr(text, kernel_name(TRIANGLE_RESIDENT)));
}

/* Runs large updates, each after many tiny ones whose times are far off. */
static double run_tracked(accsplit_tracker *tracker, const struct simulation *costs,
                          uint64_t *random, int count, bool reports)
{
    struct regret regret = {0};
    for (int i = 0; i < count; i++) {
        struct random_update drawn;
        accsplit_options options = {0};
        accsplit_split split;
        double seen[2];
        for (int tiny = 0; tiny < 20 && i > 0 && reports; tiny++)
            assert_ok(
                accsplit_tracker_report(tracker, &(accsplit_split){.cpu_seconds = 1e-7}, 5e-7, 0));
        large_update(random, &drawn);
        accsplit_tracker_apply(tracker, &options);
        assert_ok(accsplit_split_tuned(model, &drawn.update, &options, &split));
        regret_add(&regret, costs, model, &drawn.update, &options, split.acc_blocks);
        simulated_split_seconds(costs, model, &drawn.update, &options, split.acc_blocks, seen);
        if (reports)
            assert_ok(accsplit_tracker_report(tracker, &split,
                                              seen[0] * (1 + 0.1 * random_unit(random)),
                                              seen[1] * (1 + 0.1 * random_unit(random))));
    }
    return regret_of(&regret);
}

TEST(a_tracker_follows_an_accelerator_that_slows_down_and_recovers)
{
    struct simulation costs = weak_gpu_beside_many_cores;
    accsplit_tracker tracker = {0};
    uint64_t random = 4;
    double acc_scale;
    assert_between(run_tracked(&tracker, &costs, &random, 30, true), 0, 0.05);
    assert_false(accsplit_tracker_drift(&tracker, NULL, NULL));

    costs.acc_slowdown = 2;
    assert_between(run_tracked(&tracker, &costs, &random, 30, false), 0.15, 10);
    run_tracked(&tracker, &costs, &random, 20, true);
    assert_between(run_tracked(&tracker, &costs, &random, 30, false), 0, 0.05);
    assert_true(accsplit_tracker_drift(&tracker, NULL, &acc_scale));
    assert_near(acc_scale, 2, 0.15);

    costs.acc_slowdown = 1;
    run_tracked(&tracker, &costs, &random, 30, true);
    assert_false(accsplit_tracker_drift(&tracker, NULL, NULL));
    assert_true(!accsplit_tracker_drift(NULL, NULL, &acc_scale) && acc_scale == 1);
    assert_int_equal(accsplit_tracker_report(&tracker, &(accsplit_split){0}, -1, 0),
                     ACCSPLIT_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triangular_splits_are_near_the_best_and_cost_about_half),
        cmocka_unit_test(a_triangular_update_needs_u_to_have_ls_blocks),
        cmocka_unit_test(a_solvers_own_scatter_timings_bring_regret_back),
        cmocka_unit_test(a_recorded_update_reads_back),
        cmocka_unit_test(whatever_a_split_returns_can_be_recorded),
        cmocka_unit_test(a_tracker_follows_an_accelerator_that_slows_down_and_recovers),
    };
    return cmocka_run_group_tests(tests, calibrate_once, free_model);
}
