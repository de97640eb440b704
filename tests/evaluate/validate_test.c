/* Validation, on machines whose costs are known. */
#include "evaluate/validate/validate.h"
#include "tests/support/support.h"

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
        cmocka_unit_test(no_interval_is_wide_enough_for_a_kernel_that_is_50_times_off),
        cmocka_unit_test(validation_passes_on_the_same_machine_and_fails_on_a_changed_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
