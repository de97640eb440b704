/* Kept plans follow an accelerator that is slower than its profile, or recovers. The linker sends
 * each factorization to a simulated node. */
#include "exec/plan/runner.h"
#include "tests/support/plan_simulator.h"
#include "tests/support/structures.h"
#include "tests/support/support.h"

#define WRAP(name) __typeof__(name) simulated_##name __asm__("__wrap_" #name);
WRAP(accsplit_cholesky_open)
WRAP(accsplit_cholesky_factor)
WRAP(accsplit_cholesky_close)
WRAP(run_bytes)

static struct plan_machine node;
static double spent_seconds;
static const accsplit_plan *opened[2]; /* the pattern's, and a probe's */

accsplit_status simulated_accsplit_cholesky_open(accsplit_exec *exec, const accsplit_plan *plan,
                                                 accsplit_cholesky **run, accsplit_error *failure)
{
    (void)exec;
    (void)failure;
    const accsplit_plan **place = &opened[accsplit_plan_summarize(plan)->supernodes == 1];
    *place = plan;
    *run = (accsplit_cholesky *)place;
    return ACCSPLIT_OK;
}

accsplit_status simulated_accsplit_cholesky_factor(accsplit_cholesky *run,
                                                   const accsplit_factor *factor,
                                                   accsplit_factored *factored,
                                                   accsplit_error *failure)
{
    (void)factor;
    (void)failure;
    *factored = simulate_factorization(&node, *(const accsplit_plan **)run);
    spent_seconds += factored->seconds;
    return ACCSPLIT_OK;
}

void simulated_accsplit_cholesky_close(accsplit_cholesky *run)
{
    (void)run;
}

size_t simulated_run_bytes(const accsplit_cholesky *run)
{
    (void)run;
    return 0;
}

static struct structure grid;
static accsplit_model *profile;

static struct plan_machine slowed(double times)
{
    struct plan_machine machine = plan_machines[LIKE_H200];
    machine.acc_gflops /= times;
    machine.acc_gbytes_per_second /= times;
    machine.link_gbytes_per_second /= times;
    machine.launch_seconds *= times;
    return machine;
}

/* With a profile of the node as it is now. */
static double best_seconds(void)
{
    accsplit_model *model = plan_machine_model(&node, true);
    double best = INFINITY;
    for (accsplit_plan_policy policy = 0; policy <= ACCSPLIT_PLAN_CPU; policy++)
        best = smaller(best, plan_and_simulate(&node, model, &grid.arrays,
                                               (accsplit_plan_options){.policy = policy})
                                 .seconds);
    accsplit_close(model);
    return best;
}

static accsplit_exec *open_started(void)
{
    accsplit_exec *exec;
    assert_ok(accsplit_exec_open(&(accsplit_exec_settings){.model = profile,
                                                           .device = "pool:1",
                                                           .threads = node.threads,
                                                           .device_bytes = (size_t)1 << 36},
                                 &exec, &error));
    assert_ok(accsplit_exec_start(exec, &error));
    return exec;
}

/* With whatever it spends on trying the accelerator. */
static double factor_seconds(accsplit_exec *exec)
{
    accsplit_factored factored;
    spent_seconds = 0;
    assert_ok(accsplit_exec_factor(exec, &grid.arrays, &(accsplit_factor){0}, &factored, &error));
    return spent_seconds;
}

static void assert_near_best_from_the_fourth(accsplit_exec *exec, double times, int runs)
{
    node = slowed(times);
    double best = best_seconds();
    double worst = 0;
    for (int run = 1; run <= runs; run++) {
        double seconds = factor_seconds(exec);
        worst = run >= 4 ? larger(worst, seconds / best) : 0;
    }
    printf("%g times slower: at most %.3f times the best plan\n", times, worst);
    assert_between(worst, 0.5, 1.1);
}

TEST(a_slow_accelerator_is_followed_down_to_the_host_and_back_when_it_recovers)
{
    const double slowdowns[] = {2, 5, 15, 50};
    for (int i = 0; i < COUNT(slowdowns); i++) {
        node = slowed(1);
        accsplit_exec *exec = open_started();
        assert_near_best_from_the_fourth(exec, slowdowns[i], 12);
        assert_near_best_from_the_fourth(exec, 1, 8);
        accsplit_exec_close(exec);
    }
}

TEST(one_slow_factorization_changes_no_plan)
{
    node = slowed(1);
    accsplit_exec *exec = open_started();
    for (int run = 0; run < 5; run++)
        (void)factor_seconds(exec);
    double usual = factor_seconds(exec);
    node = slowed(50);
    assert_true(factor_seconds(exec) > 5 * usual);
    node = slowed(1);
    for (int run = 0; run < 3; run++)
        assert_true(factor_seconds(exec) == usual);
    accsplit_exec_close(exec);
}

TEST(what_only_whole_factorizations_show_is_tried_again_at_little_cost)
{
    node = slowed(1);
    accsplit_exec *exec = open_started();
    node.multiprocessors = 1;
    node.acc_gbytes_per_second /= 1000;
    double on_host = plan_and_simulate(&node, profile, &grid.arrays,
                                       (accsplit_plan_options){.policy = ACCSPLIT_PLAN_CPU})
                         .seconds;
    for (int run = 0; run < 2; run++)
        assert_true(factor_seconds(exec) > 2 * on_host);
    enum { RUNS = 300 };
    double total = 0;
    int trials = 0;
    for (int run = 0; run < RUNS; run++) {
        total += factor_seconds(exec);
        trials += accsplit_plan_summarize(opened[0])->devices;
    }
    assert_true(trials > 0);
    assert_between(total / (RUNS * on_host), 0.9, 1.1);
    accsplit_exec_close(exec);
}

int main(void)
{
    grid = grid_structure(40, 40, 40, 256);
    profile = plan_machine_model(&plan_machines[LIKE_H200], true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_accelerator_is_followed_down_to_the_host_and_back_when_it_recovers),
        cmocka_unit_test(one_slow_factorization_changes_no_plan),
        cmocka_unit_test(what_only_whole_factorizations_show_is_tried_again_at_little_cost),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    accsplit_close(profile);
    structure_free(&grid);
    return failed;
}
