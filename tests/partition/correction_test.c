/* The weights of a plan's price, fitted to whole plans on a simulated node. */
#include "base/random.h"
#include "partition/plan/correction_fit.h"
#include "tests/support/plan_simulator.h"
#include "tests/support/structures.h"
#include "tests/support/support.h"

struct timed_grid {
    int side, depth, leaf;
};

static const struct timed_grid calibrated[] = {{60, 1, 4},  {90, 1, 30}, {120, 1, 8}, {40, 3, 3},
                                               {36, 6, 16}, {14, 14, 2}, {18, 18, 9}, {22, 22, 36},
                                               {70, 1, 2},  {26, 26, 20}};
static const struct timed_grid unseen[] = {{200, 1, 6}, {150, 1, 24}, {64, 4, 5}, {32, 32, 12}};

static void count_call(void *count, const accsplit_call *call)
{
    *(double *)count += call->kind != ACCSPLIT_CALL_SCATTER;
}

/* Inside a factorization this node is slower than its kernels say, and each of the host's calls
 * also waits for memory. Returns the predicted time over the true one. */
static double time_grid(const accsplit_model *model, struct timed_grid grid, enum kernel kernel,
                        double *seconds)
{
    const double miss_seconds = 4e-7;
    struct plan_machine node = plan_machines[WEAK_GPU];
    node.core_gflops /= 1.5;
    node.acc_gflops /= 2;
    node.acc_gbytes_per_second /= 2;
    node.launch_seconds *= 2;
    struct structure structure = grid_structure(grid.side, grid.side, grid.depth, grid.leaf);
    accsplit_plan_options options = {.policy = kernel == CPU_PLAN ? ACCSPLIT_PLAN_CPU
                                                                  : ACCSPLIT_PLAN_ACC};
    accsplit_plan *plan;
    assert_ok(accsplit_plan_make(model, &structure.arrays, &options, &plan, &error));
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    double calls = 0;
    for (int64_t step = 0; kernel == CPU_PLAN && step < summary->steps; step++)
        accsplit_plan_calls(plan, step, count_call, &calls);
    *seconds = simulate_plan(&node, plan) + calls * miss_seconds / node.threads;
    double ratio = summary->seconds / *seconds;
    accsplit_plan_free(plan);
    structure_free(&structure);
    return ratio;
}

static struct sample sample_of(const accsplit_model *model, struct timed_grid grid,
                               enum kernel kernel, double seconds)
{
    return (struct sample){.kernel = kernel,
                           .type = 'd',
                           .threads = model->threads,
                           .shape = {.m = grid.side, .n = grid.depth, .block = grid.leaf},
                           .seconds = seconds};
}

static double mean_error(const accsplit_model *model, enum kernel kernel)
{
    double sum = 0;
    for (int i = 0; i < COUNT(unseen); i++)
        sum += fabs(time_grid(model, unseen[i], kernel, &(double){0}) - 1);
    return sum / COUNT(unseen);
}

TEST(timed_plans_mend_the_price_of_larger_ones_despite_an_outlier)
{
    accsplit_model *model = plan_machine_model(&plan_machines[WEAK_GPU], true);
    struct samples samples = {0};
    uint64_t random = 1;
    double before[KERNELS];
    for (enum kernel kernel = CPU_PLAN; kernel <= ACC_PLAN; kernel++) {
        before[kernel] = mean_error(model, kernel);
        for (int i = 0; i < COUNT(calibrated); i++) {
            double seconds;
            time_grid(model, calibrated[i], kernel, &seconds);
            seconds *= i == 2 ? 5 : 0.97 + 0.06 * random_unit(&random);
            struct sample sample = sample_of(model, calibrated[i], kernel, seconds);
            assert_ok(samples_add(&samples, &sample, &error));
        }
    }
    assert_ok(plan_correction_fit(model, &samples, &error));
    for (enum kernel kernel = CPU_PLAN; kernel <= ACC_PLAN; kernel++) {
        double after = mean_error(model, kernel);
        print_message("%s: mean error %.3f, then %.3f\n", kernel_name(kernel), before[kernel],
                      after);
        assert_between(before[kernel], 0.15, 1);
        assert_between(after, 0, kernel == CPU_PLAN ? 0.06 : before[kernel] / 2);
    }
    samples_free(&samples);
    accsplit_close(model);
}

TEST(plans_of_another_type_or_thread_count_or_of_an_absurd_size_change_nothing)
{
    accsplit_model *model = plan_machine_model(&plan_machines[WEAK_GPU], true);
    struct sample items[] = {
        sample_of(model, calibrated[0], CPU_PLAN, 1), sample_of(model, calibrated[0], CPU_PLAN, 1),
        sample_of(model, (struct timed_grid){INT32_MAX, INT32_MAX, 1}, CPU_PLAN, 1)};
    items[0].type = 'z';
    items[1].threads--;
    assert_ok(plan_correction_fit(model, &(struct samples){.items = items, .count = COUNT(items)},
                                  &error));
    assert_memory_equal(model->correction, &PLAN_UNCORRECTED, sizeof *model->correction);
    accsplit_close(model);
}

TEST(absurd_times_leave_a_valid_model)
{
    const double times[] = {1e-12, 1e6};
    for (int i = 0; i < COUNT(times); i++) {
        accsplit_model *model = plan_machine_model(&plan_machines[WEAK_GPU], true);
        struct sample items[] = {sample_of(model, (struct timed_grid){1, 1, 0}, CPU_PLAN, times[i]),
                                 sample_of(model, calibrated[0], CPU_PLAN, times[i]),
                                 sample_of(model, calibrated[0], ACC_PLAN, times[i])};
        assert_ok(plan_correction_fit(
            model, &(struct samples){.items = items, .count = COUNT(items)}, &error));
        assert_true(model->correction[0].plans == 3 && model_is_valid(model));
        accsplit_close(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timed_plans_mend_the_price_of_larger_ones_despite_an_outlier),
        cmocka_unit_test(plans_of_another_type_or_thread_count_or_of_an_absurd_size_change_nothing),
        cmocka_unit_test(absurd_times_leave_a_valid_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
