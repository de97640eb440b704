/* Prices that are derived for another type, against a machine that was timed in both. */
#include "tests/support/support.h"

static double price(const accsplit_model *model, enum kernel kernel, accsplit_shape shape)
{
    return kernel_seconds(&model->kernel[kernel], kernel, kernel_point(kernel, &shape));
}

TEST(a_derived_model_is_near_the_fitted_one)
{
    struct samples samples = {0};
    add_exact_samples(&samples, &fast_gpu_on_slow_link, 'd', 60);
    add_exact_samples(&samples, &fast_gpu_on_slow_link, 'z', 60);
    for (const char *type = "dzd"; type[1]; type++) {
        accsplit_model *derived;
        accsplit_model *fitted;
        assert_ok(model_fit(&samples, type[0], false, &derived, &error));
        assert_ok(model_fit(&samples, type[1], false, &fitted, &error));
        model_derive_type(derived, type[1]);
        assert_true(model_is_valid(derived));
        assert_int_equal(derived->element_bytes, fitted->element_bytes);
        const enum kernel kernels[] = {CPU_GEMM, ACC_GEMM, CPU_SCATTER, H2D};
        const accsplit_shape large = {.m = 1000, .n = 1000, .k = 400, .bytes = 1 << 24};
        for (int i = 0; i < COUNT(kernels); i++)
            assert_near(price(derived, kernels[i], large), price(fitted, kernels[i], large), 0.35);
        const accsplit_shape tiny = {.m = 2, .n = 2, .k = 2};
        assert_near(price(derived, ACC_GEMM, tiny), price(fitted, ACC_GEMM, tiny), 0.35);
        accsplit_close(derived);
        accsplit_close(fitted);
    }
    samples_free(&samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_derived_model_is_near_the_fitted_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
