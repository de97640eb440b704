/* Fitting and estimates, against known costs. */
#include "tests/support/support.h"

static double truth(int m, int n, int k)
{
    return 3e-6 + 2e-9 * m * n + 1e-9 * n * k + 5e-11 * m * n * k;
}

static void add_gemm(struct samples *samples, int m, int n, int k, double factor)
{
    struct sample sample = {.kernel = ACC_GEMM,
                            .type = 'd',
                            .shape = {.m = m, .n = n, .k = k},
                            .seconds = factor * truth(m, n, k)};
    assert_ok(samples_add(samples, &sample, &error));
}

static double noise(uint64_t *random, double width)
{
    return exp(width * (random_unit(random) + random_unit(random) - 1));
}

static accsplit_model *fit_and_free(struct samples *samples)
{
    accsplit_model *model;
    assert_ok(model_fit(samples, 'd', true, &model, &error));
    assert_true(model_is_valid(model));
    samples_free(samples);
    return model;
}

static accsplit_model *random_fit(int count, double width, int outlier_every)
{
    struct samples samples = {0};
    uint64_t random = 1;
    for (int i = 0; i < count; i++) {
        int m = random_size(&random, 4, 4000);
        int n = random_size(&random, 4, 4000);
        int k = random_size(&random, 1, 256);
        add_gemm(&samples, m, n, k, noise(&random, width) * (i % outlier_every ? 1 : 100));
    }
    return fit_and_free(&samples);
}

static double error_quantile(const accsplit_model *model, double share)
{
    double errors[500];
    uint64_t random = 2;
    for (int i = 0; i < COUNT(errors); i++) {
        int m = random_size(&random, 4, 4000);
        int n = random_size(&random, 4, 4000);
        int k = random_size(&random, 1, 256);
        errors[i] = fabs(accsplit_acc_gemm_seconds(model, m, n, k) / truth(m, n, k) - 1);
    }
    return quantile(errors, COUNT(errors), share);
}

TEST(a_scatter_of_shapes_gives_the_true_costs_despite_outliers)
{
    accsplit_model *model = random_fit(600, 0, 20);
    assert_between(error_quantile(model, 0.95), 0, 0.01);
    accsplit_close(model);
}

TEST(noise_is_averaged_out_and_the_interval_holds_nine_in_ten)
{
    accsplit_model *model = random_fit(3000, 0.3, 3000);
    assert_between(error_quantile(model, 0.5), 0, 0.03);
    /* The median of the noise itself is 0.3 (1 - sqrt(1/2)). */
    assert_near(model->kernel[ACC_GEMM].median_error, 0.088, 0.2);
    uint64_t random = 3;
    int inside = 0;
    for (int i = 0; i < 2000; i++) {
        accsplit_shape shape = {.m = random_size(&random, 8, 1000),
                                .n = random_size(&random, 8, 1000),
                                .k = random_size(&random, 1, 200)};
        accsplit_estimate estimate;
        assert_ok(accsplit_estimate_kernel(model, "acc_gemm", &shape, &estimate, &error));
        double seen = truth(shape.m, shape.n, shape.k) * noise(&random, 0.3);
        inside += seen >= estimate.low && seen <= estimate.high;
    }
    assert_between(inside / 2000.0, 0.85, 0.95);
    accsplit_close(model);
}

TEST(shapes_beyond_the_samples_follow_the_trend_and_are_flagged)
{
    accsplit_model *model = random_fit(600, 0.05, 600);
    const accsplit_shape shapes[] = {{.m = 300, .n = 70, .k = 9},
                                     {.m = 30000, .n = 20000, .k = 500},
                                     {.m = 1, .n = 1, .k = 1},
                                     {.m = 200000, .n = 90000, .k = 4000}};
    for (int i = 0; i < COUNT(shapes); i++) {
        const accsplit_shape *s = &shapes[i];
        accsplit_estimate estimate;
        assert_ok(accsplit_estimate_kernel(model, "acc_gemm", s, &estimate, &error));
        assert_near(estimate.seconds, truth(s->m, s->n, s->k), 0.1);
        assert_near(accsplit_acc_gemm_seconds(model, s->m, s->n, s->k), estimate.seconds, 1e-5);
        assert_int_equal(estimate.extrapolated, i > 0);
    }
    accsplit_close(model);
}

TEST(square_shapes_alone_treat_m_and_n_alike)
{
    struct samples samples = {0};
    for (int width = 10; width < 3000; width += width / 2)
        add_gemm(&samples, width, width, 64, 1);
    accsplit_model *model = fit_and_free(&samples);
    assert_near(accsplit_acc_gemm_seconds(model, 700, 700, 64), truth(700, 700, 64), 0.02);
    assert_near(accsplit_acc_gemm_seconds(model, 2000, 100, 64),
                accsplit_acc_gemm_seconds(model, 100, 2000, 64), 1e-3);
    accsplit_close(model);
}

TEST(one_sample_is_enough_and_work_is_never_free)
{
    struct samples samples = {0};
    add_gemm(&samples, 10, 10, 10, 1);
    accsplit_model *model = fit_and_free(&samples);
    assert_near(accsplit_acc_gemm_seconds(model, 10, 10, 10), truth(10, 10, 10), 0.02);
    assert_true(accsplit_acc_gemm_seconds(model, 1000, 1000, 100) > 100 * truth(10, 10, 10));
    accsplit_close(model);
}

TEST(what_a_profile_lacks_is_named)
{
    accsplit_model *model = random_fit(20, 0, 20);
    accsplit_estimate estimate;
    accsplit_shape shape = {.m = 5, .n = 5, .k = 5};
    assert_fails(accsplit_estimate_kernel(model, "h2d", &shape, &estimate, &error),
                 ACCSPLIT_NO_KERNEL, "h2d");
    assert_fails(accsplit_estimate_kernel(model, "acc", &shape, &estimate, &error),
                 ACCSPLIT_NO_KERNEL, "acc_scatter");
    assert_fails(accsplit_estimate_kernel(model, "gemm", &shape, &estimate, &error),
                 ACCSPLIT_INVALID, "cpu_gemm");
    assert_fails(accsplit_can_split(model, ACCSPLIT_RESIDENT, &error), ACCSPLIT_NO_KERNEL,
                 "cpu_block_gemm");
    shape.n = -1;
    assert_fails(accsplit_estimate_kernel(model, "acc_gemm", &shape, &estimate, &error),
                 ACCSPLIT_INVALID, "negative");
    assert_true(accsplit_cpu_seconds(model, 5, 5, 5) == ACCSPLIT_NEVER);
    assert_true(accsplit_send_seconds(model, 5) == ACCSPLIT_NEVER);
    accsplit_close(model);
}

TEST(every_estimate_is_finite_and_zero_only_when_empty)
{
    struct samples samples = {0};
    add_exact_samples(&samples, &fast_link, 'd', 100);
    accsplit_model *model = fit_and_free(&samples);
    const int sizes[] = {0, 1, 3, 1023, 1024, 32767, 32768, INT_MAX};
    for (int i = 0; i < COUNT(sizes) * COUNT(sizes) * COUNT(sizes); i++) {
        int m = sizes[i % 8];
        int n = sizes[i / 8 % 8];
        int k = sizes[i / 64];
        double gemm = accsplit_acc_gemm_seconds(model, m, n, k);
        double all[] = {accsplit_cpu_seconds(model, m, n, k), accsplit_acc_seconds(model, m, n, k),
                        gemm};
        for (int j = 0; j < COUNT(all); j++)
            assert_between(all[j], m && n && k ? 1e-9 : 0, m && n && k ? 1e20 : 0);
        if (k)
            assert_near(all[1], gemm + accsplit_acc_scatter_seconds(model, m, n), 1e-5);
    }
    assert_true(accsplit_send_seconds(model, 0) == 0);
    assert_near(accsplit_send_seconds(model, 3000000), 2e-6 + 3e6 / 300e9, 0.01);
    assert_near(accsplit_receive_seconds(model, SIZE_MAX), (double)SIZE_MAX / 300e9, 0.01);
    assert_near(accsplit_async_seconds(model), 6e-6, 0.01);
    accsplit_close(model);
}

/* The program ran alone below a count of work, and its pairs took three times their kernels. */
TEST(whole_updates_correct_the_sum_of_kernels_and_reveal_a_programs_rule)
{
    struct samples samples = {0};
    add_exact_samples(&samples, &fast_link, 'd', 100);
    uint64_t random = 4;
    struct sample drawn[400];
    for (int i = 0; i < COUNT(drawn); i++) {
        int blocks = random_size(&random, 4, 30);
        int width = blocks * random_size(&random, 2, 30);
        struct sample *s = &drawn[i];
        *s = (struct sample){.kernel = UPDATE_RESIDENT,
                             .type = 'd',
                             .shape = {.m = width, .n = width, .k = random_size(&random, 1, 64)},
                             .l_blocks = blocks,
                             .u_blocks = blocks};
        s->threads = width * width * (s->shape.k + 20) < 400000 ? 1 : fast_link.threads;
        s->seconds = simulated_sample_seconds(&fast_link, s);
        s->threads = 0;
        if (i % 2)
            assert_ok(samples_add(&samples, s, &error));
    }
    accsplit_model *model = fit_and_free(&samples);
    double errors[COUNT(drawn) / 2];
    for (int i = 0; i < COUNT(drawn); i += 2) {
        const struct sample *s = &drawn[i];
        int32_t ends[30];
        accsplit_blocks blocks = blocks_even(ends, s->l_blocks, s->shape.m);
        accsplit_split split;
        assert_ok(accsplit_split_at(model, &(accsplit_update){blocks, blocks, s->shape.k}, NULL, 0,
                                    &split));
        errors[i / 2] = fabs(split.seconds / s->seconds - 1);
    }
    assert_between(quantile(errors, COUNT(errors), 0.9), 0, 0.15);
    accsplit_close(model);
}

/* Inside this program's updates, a scatter pays for each column of a block, and not for the cache
 * miss that a lone block has. */
static double time_of_round_trip(const struct simulation *costs, const struct sample *s)
{
    struct sample gemm = {.kernel = CPU_GEMM, .type = 'd', .shape = s->shape};
    return simulated_sample_seconds(costs, &gemm) +
           2e-9 * s->shape.n * (s->shape.m + 2.0 * s->l_blocks);
}

TEST(whole_updates_correct_a_scatter_that_is_far_cheaper_in_small_blocks)
{
    enum { FITTED = 300, TRIED = 200 };
    struct samples samples = {0};
    struct sample drawn[FITTED + TRIED];
    struct simulation costs = fast_link;
    uint64_t random = 5;
    costs.threads = 1;
    add_exact_samples(&samples, &costs, 'd', 100);
    for (struct sample *s = drawn; s < drawn + COUNT(drawn); s++) {
        int blocks = random_size(&random, 8, 40);
        *s = (struct sample){.kernel = UPDATE_ROUNDTRIP,
                             .type = 'd',
                             .shape = {.m = blocks * random_size(&random, 1, 128),
                                       .n = blocks * random_size(&random, 1, 128),
                                       .k = 1},
                             .l_blocks = blocks,
                             .u_blocks = blocks};
        s->seconds = time_of_round_trip(&costs, s);
        if (s < drawn + FITTED)
            assert_ok(samples_add(&samples, s, &error));
    }
    accsplit_model *model = fit_and_free(&samples);
    double errors[TRIED];
    for (int i = 0; i < TRIED; i++) {
        const struct sample *s = &drawn[FITTED + i];
        int32_t ends[2][40];
        accsplit_update update = {blocks_even(ends[0], s->l_blocks, s->shape.m),
                                  blocks_even(ends[1], s->u_blocks, s->shape.n), 1};
        accsplit_split split;
        assert_ok(accsplit_split_at(model, &update, &(accsplit_options){.mode = ACCSPLIT_ROUNDTRIP},
                                    0, &split));
        errors[i] = fabs(split.seconds / s->seconds - 1);
    }
    assert_between(quantile(errors, TRIED, 0.5), 0, 0.01);
    accsplit_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scatter_of_shapes_gives_the_true_costs_despite_outliers),
        cmocka_unit_test(noise_is_averaged_out_and_the_interval_holds_nine_in_ten),
        cmocka_unit_test(shapes_beyond_the_samples_follow_the_trend_and_are_flagged),
        cmocka_unit_test(square_shapes_alone_treat_m_and_n_alike),
        cmocka_unit_test(one_sample_is_enough_and_work_is_never_free),
        cmocka_unit_test(what_a_profile_lacks_is_named),
        cmocka_unit_test(every_estimate_is_finite_and_zero_only_when_empty),
        cmocka_unit_test(whole_updates_correct_the_sum_of_kernels_and_reveal_a_programs_rule),
        cmocka_unit_test(whole_updates_correct_a_scatter_that_is_far_cheaper_in_small_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
