/* What the executor promises its caller: refusals, tuned splits, and leaving the caller alone. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/node.h"
#include "device/system_blas.h"
#include "exec/executor.h"
#include "tests/exec/problem.h"

static struct system_blas host;

static accsplit_exec *open_with(accsplit_exec_settings settings)
{
    accsplit_exec *exec = NULL;
    assert_ok(executor_open(&settings, &host.blas, NULL, NULL, &exec, &error));
    return exec;
}

static accsplit_exec_totals totals_of(const accsplit_exec *exec)
{
    accsplit_exec_totals totals;
    accsplit_exec_report(exec, &totals);
    return totals;
}

TEST(a_bad_panel_is_refused_and_changes_nothing)
{
    double values[8];
    const int32_t good[] = {4, 5, 9};
    const struct {
        accsplit_panel panel;
        const char *words;
    } cases[] = {
        {{ACCSPLIT_PANEL_L, 4, 2, 3, (int32_t[]){4, 9, 4}, .values = values}, "twice"},
        {{ACCSPLIT_PANEL_L, 4, 2, 3, (int32_t[]){4, 5, 3}, .values = values}, "index 3"},
        {{ACCSPLIT_PANEL_U, 4, 2, 3, good, .values = values}, "index 4"},
        {{ACCSPLIT_PANEL_L, 4, 0, 3, good, .values = values}, "0 wide"},
        {{ACCSPLIT_PANEL_L, 4, 2, 3, good, .values = NULL}, "no values"},
        {{ACCSPLIT_PANEL_L, 4, 2, 3, good, values, .ld = 2}, "leading dimension"},
        {{ACCSPLIT_PANEL_U, 4, 2, 1, good + 2, values, .first_rows = (int32_t[]){7}}, "row 7"},
        {{ACCSPLIT_PANEL_L, 1, 4, 3, good, .values = values}, "panel at 1"}};
    accsplit_exec *exec = open_with((accsplit_exec_settings){0});
    assert_ok(accsplit_exec_register(exec, &(accsplit_panel){.first = 0, .width = 2}, &error));
    for (int i = 0; i < COUNT(cases); i++)
        assert_fails(accsplit_exec_register(exec, &cases[i].panel, &error), ACCSPLIT_INVALID,
                     cases[i].words);
    assert_ok(accsplit_exec_register(
        exec, &(accsplit_panel){ACCSPLIT_PANEL_L, 4, 2, 3, good, .values = values}, &error));
    accsplit_exec_close(exec);
}

TEST(a_bad_task_is_refused_and_an_entry_without_a_place_fails_for_good)
{
    for (int offloads = 0; offloads < 2; offloads++) {
        double values[] = {1, 1};
        accsplit_blocks one = {(int32_t[]){1}, 1, 0};
        const accsplit_task task = {{one, one, 1},
                                    (int32_t[]){2},
                                    (int32_t[]){0},
                                    values,
                                    values,
                                    1,
                                    1,
                                    .split = &(accsplit_split){.acc_blocks = offloads}};
        accsplit_exec *exec = open_with((accsplit_exec_settings){.device = "pool:1"});
        assert_fails(accsplit_exec_submit(exec, &task, NULL, &error), ACCSPLIT_INVALID,
                     "owns column 0");
        accsplit_panel panel = {ACCSPLIT_PANEL_L, 0, 1, 2, (int32_t[]){0, 3}, .values = values};
        assert_ok(accsplit_exec_register(exec, &panel, &error));
        accsplit_task bad = task;
        bad.ldl = 0;
        assert_fails(accsplit_exec_submit(exec, &bad, NULL, &error), ACCSPLIT_INVALID, "ldl");
        bad = task;
        bad.split = &(accsplit_split){.acc_blocks = 2};
        assert_fails(accsplit_exec_submit(exec, &bad, NULL, &error), ACCSPLIT_INVALID,
                     "2 of 1 blocks");
        bad = task;
        bad.rows = (int32_t[]){INT32_MAX};
        assert_fails(accsplit_exec_submit(exec, &bad, NULL, &error), ACCSPLIT_INVALID,
                     "no panel can hold");
        assert_ok(accsplit_exec_finish(exec, &error));

        (void)accsplit_exec_submit(exec, &task, NULL, NULL);
        assert_fails(accsplit_exec_fetch(exec, ACCSPLIT_PANEL_L, 0, &error), ACCSPLIT_INVALID,
                     "does not hold");
        assert_fails(accsplit_exec_finish(exec, &error), ACCSPLIT_INVALID, "does not hold");
        assert_true(values[0] == 1 && values[1] == 1);
        accsplit_exec_close(exec);
    }
}

TEST(null_arguments_get_a_status_or_are_ignored)
{
    double value = 2;
    accsplit_exec *exec = open_with((accsplit_exec_settings){0});
    for (int missing = 0; missing < 3; missing++) {
        double *arrays[] = {&value, &value, &value};
        arrays[missing] = NULL;
        accsplit_gemm call = {'d', 'N',       'N',       1,         1, 1, {1},
                              {0}, arrays[0], arrays[1], arrays[2], 1, 1, .ldc = 1};
        assert_fails(accsplit_exec_gemm(exec, &call, NULL, &error), ACCSPLIT_INVALID, "lacks");
    }
    assert_fails(accsplit_exec_gemm(exec, NULL, NULL, &error), ACCSPLIT_INVALID, "needs");
    accsplit_exec_report(exec, NULL);
    accsplit_exec_options(exec, NULL);
    assert_int_equal(totals_of(NULL).threads, 0);
    assert_string_equal(totals_of(NULL).device, "none");
    accsplit_exec_close(exec);
}

static long resident_kilobytes(void)
{
    char text[NODE_TEXT];
    assert_true(node_read_field("/proc/self", "status", "VmRSS", text, sizeof text));
    return strtol(text, NULL, 10);
}

TEST(a_panel_at_a_high_index_takes_little_memory)
{
    double values[] = {10, 10, 3};
    const int32_t indices[] = {5, 100000000};
    accsplit_exec *exec = open_with((accsplit_exec_settings){0});
    long before = resident_kilobytes();
    for (int i = 0; i < 2; i++)
        assert_ok(accsplit_exec_register(exec,
                                         &(accsplit_panel){ACCSPLIT_PANEL_L, indices[i], 1, 1,
                                                           indices + i, .values = values + i},
                                         &error));
    /* A sanitizer clears an eighth of any allocation. */
    assert_between(resident_kilobytes() - before, -INFINITY, 400000);
    accsplit_blocks one = {(int32_t[]){1}, 1, 0};
    for (int i = 0; i < 2; i++) {
        accsplit_task task = {{one, one, 1}, indices + i, indices + i, values + 2,
                              values + 2,    1,           .ldu = 1};
        assert_ok(accsplit_exec_submit(exec, &task, NULL, &error));
        assert_true(values[i] == 1);
    }
    accsplit_exec_close(exec);
}

/* Runs a large problem, at the tuned splits unless one is given. */
static accsplit_exec_totals run_large(accsplit_exec *exec, const accsplit_split *split)
{
    uint64_t random = 3;
    struct problem *problem = problem_new(&random, 'd', ACCSPLIT_FORM_LU, 330, true);
    problem_register(problem, exec);
    for (int update = 0; update < problem->update_count; update++) {
        problem->updates[update].task.split = split;
        assert_ok(problem_submit(problem, update, exec, NULL));
    }
    assert_ok(accsplit_exec_clear(exec, &error));
    problem_check(problem);
    problem_free(problem);
    return totals_of(exec);
}

TEST(without_a_profile_or_a_device_everything_runs_on_the_host)
{
    accsplit_exec *exec = open_with((accsplit_exec_settings){.device = "pool:1"});
    assert_int_equal(run_large(exec, NULL).offloaded, 0);
    accsplit_exec_close(exec);

    exec = open_with((accsplit_exec_settings){.device = "cuda:99"});
    accsplit_exec_totals totals = run_large(exec, &(accsplit_split){.acc_blocks = 2});
    assert_int_equal(totals.offloaded, 0);
    assert_true(strlen(totals.no_device) > 0);
    assert_fails(accsplit_exec_start(exec, &error), ACCSPLIT_DEVICE, "");
    accsplit_exec_close(exec);
}

TEST(the_tuned_split_follows_the_profile)
{
    for (int pays = 0; pays < 2; pays++) {
        struct simulation costs = fast_link;
        costs.threads = 1;
        costs.core_gflops = pays ? 0.5 : 50;
        costs.acc_gflops = pays ? 1000 : 0.001;
        accsplit_model *model = calibrated_model(&costs, 20, NULL);
        accsplit_exec *exec =
            open_with((accsplit_exec_settings){.model = model, .device = "pool:1"});
        assert_ok(accsplit_exec_start(exec, &error));
        accsplit_exec_totals totals = run_large(exec, NULL);
        assert_int_equal(totals.offloaded > 0, pays);
        assert_between(totals.predicted_seconds / totals.predicted_host_only_seconds,
                       pays ? 1e-3 : 0.999, pays ? 0.8 : 1.001);
        accsplit_exec_close(exec);
        accsplit_close(model);
    }
}

TEST(the_callers_affinity_signal_mask_and_openmp_threads_stay)
{
    cpu_set_t cpus[2];
    sigset_t mask;
    sched_getaffinity(0, sizeof cpus[0], &cpus[0]);
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    const struct blas *blas = &host.blas;
    const struct openmp_runtime *openmp = &blas->controls.openmp;
    if (openmp->set_num_threads)
        openmp->set_num_threads(5);
    accsplit_exec *exec = open_with((accsplit_exec_settings){.device = "pool:1", .threads = 2});
    assert_int_equal(run_large(exec, &(accsplit_split){.acc_blocks = 2}).offloaded, 2);
    sched_getaffinity(0, sizeof cpus[1], &cpus[1]);
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    assert_true(CPU_EQUAL(&cpus[0], &cpus[1]));
    assert_true(sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGUSR1));
    assert_true(!openmp->set_num_threads || openmp->get_max_threads() == 5);
    accsplit_exec_close(exec);
}

TEST(a_child_goes_on_after_a_fork_unless_work_stayed_with_the_parent)
{
    const accsplit_split split = {.acc_blocks = 1};
    for (int in_flight = 0; in_flight < 2; in_flight++) {
        accsplit_exec *exec = open_with((accsplit_exec_settings){.device = "pool:1", .threads = 2});
        (void)run_large(exec, &split);
        uint64_t random = 1;
        struct problem *problem = problem_new(&random, 'd', ACCSPLIT_FORM_LU, 9, true);
        if (in_flight) {
            problem_register(problem, exec);
            problem->updates[0].task.split = &split;
            assert_ok(problem_submit(problem, 0, exec, NULL));
        }
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            bool is_right = in_flight ? accsplit_exec_finish(exec, NULL) == ACCSPLIT_DEVICE
                                      : run_large(exec, &split).offloaded == 4;
            accsplit_exec_close(exec);
            _exit(!is_right);
        }
        int status = -1;
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
        assert_ok(accsplit_exec_finish(exec, &error));
        problem_check(problem);
        accsplit_exec_close(exec);
        problem_free(problem);
    }
}

int main(void)
{
    system_blas_find(&host);
    /* A failed assertion in a child must end it, not run the other tests there. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_arguments_get_a_status_or_are_ignored),
        cmocka_unit_test(a_panel_at_a_high_index_takes_little_memory),
        cmocka_unit_test(a_bad_panel_is_refused_and_changes_nothing),
        cmocka_unit_test(a_bad_task_is_refused_and_an_entry_without_a_place_fails_for_good),
        cmocka_unit_test(without_a_profile_or_a_device_everything_runs_on_the_host),
        cmocka_unit_test(the_tuned_split_follows_the_profile),
        cmocka_unit_test(the_callers_affinity_signal_mask_and_openmp_threads_stay),
        cmocka_unit_test(a_child_goes_on_after_a_fork_unless_work_stayed_with_the_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
