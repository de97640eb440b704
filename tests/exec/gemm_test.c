/* A lone GEMM on the CUDA back end, against the double. */
#include "device/system_blas.h"
#include "exec/executor.h"
#include "tests/device/cuda/double.h"
#include "tests/support/support.h"

enum { LD = 11, CELLS = LD * LD };

static struct system_blas host;

static accsplit_exec *open_on_gpu(size_t limit)
{
    accsplit_exec *exec = NULL;
    cuda_double.failing_call = 0;
    assert_ok(executor_open(&(accsplit_exec_settings){.device = "cuda:0", .device_bytes = limit},
                            &host.blas, NULL, NULL, &exec, &error));
    assert_ok(accsplit_exec_start(exec, &error));
    return exec;
}

/* Runs a call whose n-th CUDA call fails, and holds the result against a triple loop. */
static accsplit_status run_failing(long n, char trans, double beta)
{
    double a[CELLS];
    double c[CELLS];
    for (int i = 0; i < CELLS; i++) {
        a[i] = i % 7 - 3;
        c[i] = i;
    }
    accsplit_gemm call = {'d', trans, trans,           6, 9, 4, {1}, {beta}, a, a + 1, c, LD,
                          LD,  LD,    .acc_share = 0.5};
    accsplit_exec *exec = open_on_gpu(0);
    accsplit_split made;
    cuda_double.failing_call = cuda_double.calls + n;
    accsplit_status status = accsplit_exec_gemm(exec, &call, &made, &error);
    cuda_double.failing_call = 0;
    accsplit_exec_close(exec);
    assert_int_equal(made.acc_cols, status ? 0 : 5);
    for (int cell = 0; cell < CELLS; cell++) {
        int i = cell % LD;
        int j = cell / LD;
        double sum = beta * cell;
        for (int p = 0; p < call.k; p++)
            sum += trans == 'N' ? a[i + LD * p] * a[1 + p + LD * j]
                                : a[p + LD * i] * a[1 + j + LD * p];
        assert_true(c[cell] == (i < call.m && j < call.n ? sum : cell));
    }
    assert_int_equal(cuda_double.live_objects, 0);
    return status;
}

TEST(the_result_is_right_whichever_call_fails)
{
    for (int form = 0; form < 4; form++) {
        long n = 1;
        while (run_failing(n, "NT"[form % 2], form < 2 ? 0 : -2) == ACCSPLIT_DEVICE)
            n++;
        assert_between(n, 6, 20);
        assert_ok(run_failing(1000, "NT"[form % 2], form < 2 ? 0 : -2));
    }
}

TEST(a_full_device_leaves_the_call_to_the_host_and_a_bad_call_is_refused)
{
    double c[] = {NAN, NAN};
    accsplit_exec *exec = open_on_gpu(1);
    accsplit_gemm call = {0,
                          'N',
                          'N',
                          1,
                          2,
                          1,
                          {1},
                          {0},
                          (double[]){3},
                          (double[]){4, 5},
                          c,
                          1,
                          1,
                          1,
                          .acc_share = 0.5};
    assert_fails(accsplit_exec_gemm(exec, &call, NULL, &error), ACCSPLIT_NO_MEMORY, "no room");
    assert_true(c[0] == 12 && c[1] == 15);
    call.trans_a = 'X';
    assert_fails(accsplit_exec_gemm(exec, &call, NULL, &error), ACCSPLIT_INVALID, "transpose");
    accsplit_exec_close(exec);
}

int main(void)
{
    system_blas_find(&host);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_is_right_whichever_call_fails),
        cmocka_unit_test(a_full_device_leaves_the_call_to_the_host_and_a_bad_call_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
