/* Updates in flight on the CUDA back end, against the double: who waits, and what a failure does.
 */
#include "device/system_blas.h"
#include "exec/executor.h"
#include "tests/device/cuda/double.h"
#include "tests/exec/problem.h"

static struct system_blas host;
static const accsplit_split last_block = {.acc_blocks = 1};

static accsplit_exec *open_on(const char *device)
{
    accsplit_exec *exec = NULL;
    assert_ok(executor_open(&(accsplit_exec_settings){.device = device, .threads = 1}, &host.blas,
                            NULL, NULL, &exec, &error));
    return exec;
}

/* Every update touches every panel, and the accelerator takes the last supernode's columns. */
static struct problem *dense_problem(accsplit_mode mode, accsplit_exec *exec)
{
    for (uint64_t seed = 0;; seed++) {
        uint64_t random = seed;
        struct problem *problem = problem_new(&random, 'd', ACCSPLIT_FORM_LU, 6, true);
        if (problem->supernodes == 3 && problem->update_count == 3) {
            for (int update = 0; update < problem->update_count; update++) {
                problem->updates[update].task.split = &last_block;
                problem->updates[update].task.mode = mode;
            }
            problem_register(problem, exec);
            return problem;
        }
        problem_free(problem);
    }
}

TEST(neither_submitting_nor_fetching_an_untouched_panel_waits)
{
    cuda_double.gpus = 2;
    cuda_double.contexts = 0;
    assert_int_equal(cudaSetDevice(0), cudaSuccess);
    for (accsplit_mode mode = ACCSPLIT_RESIDENT; mode <= ACCSPLIT_ROUNDTRIP; mode++) {
        accsplit_exec *exec = open_on("cuda:1");
        assert_true(mode || !(cuda_double.contexts & 2));
        /* The first problem makes the buffers, which may wait. */
        for (int held = 0; held < 2; held++) {
            struct problem *problem = dense_problem(mode, exec);
            cuda_double.held = held;
            for (int update = 0; update < problem->update_count; update++) {
                accsplit_split made;
                assert_ok(problem_submit(problem, update, exec, &made));
                assert_int_equal(made.acc_blocks, 1);
            }
            assert_ok(accsplit_exec_fetch(exec, ACCSPLIT_PANEL_L, 0, &error));
            problem_check_panel(problem, ACCSPLIT_PANEL_L, 0);
            cuda_double.held = false;
            assert_ok(accsplit_exec_clear(exec, &error));
            problem_check(problem);
            problem_free(problem);
        }
        int current = -1;
        assert_int_equal(cudaGetDevice(&current), cudaSuccess);
        assert_int_equal(current, 0);
        accsplit_exec_close(exec);
    }
}

/* False once the n-th CUDA call lies beyond the last. */
static bool run_failing(accsplit_mode mode, long n, int *lost)
{
    accsplit_exec *exec = open_on("cuda:0");
    struct problem *problem = dense_problem(mode, exec);
    cuda_double.failing_call = cuda_double.calls + n;
    accsplit_status status = ACCSPLIT_OK;
    for (int update = 0; update < problem->update_count && !status; update++)
        status = problem_submit(problem, update, exec, NULL);
    accsplit_status finished = accsplit_exec_finish(exec, &error);
    bool has_failed = cuda_double.calls >= cuda_double.failing_call;
    cuda_double.failing_call = 0;
    assert_true(!status || finished == status);
    if (finished)
        assert_int_equal(finished, ACCSPLIT_DEVICE);
    else
        problem_check(problem);
    *lost += finished != ACCSPLIT_OK;
    accsplit_exec_close(exec);
    problem_free(problem);
    assert_int_equal(cuda_double.live_objects, 0);
    return has_failed;
}

TEST(whichever_call_fails_the_result_is_right_or_there_is_a_status)
{
    for (accsplit_mode mode = ACCSPLIT_RESIDENT; mode <= ACCSPLIT_ROUNDTRIP; mode++) {
        int lost = 0;
        long n = 1;
        while (run_failing(mode, n, &lost))
            n++;
        assert_between(lost, 5, n - 5);
    }
}

int main(void)
{
    system_blas_find(&host);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neither_submitting_nor_fetching_an_untouched_panel_waits),
        cmocka_unit_test(whichever_call_fails_the_result_is_right_or_there_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
