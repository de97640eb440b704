/* The shim's offloading on the CUDA back end, against the double. */
#include "adapters/blas/offload.h"
#include "device/system_blas.h"
#include "tests/device/cuda/double.h"
#include "tests/support/support.h"

enum { LD = 11, CELLS = LD * LD };

/* Runs a call whose n-th CUDA call fails, and holds the result against the host's alone. */
static accsplit_status run_failing(long n, char trans, double beta)
{
    struct system_blas host;
    struct offloader offloader = {0};
    double a[CELLS];
    double c[2][CELLS];
    double host_seconds;
    for (int i = 0; i < CELLS; i++) {
        a[i] = i % 7 - 3;
        c[0][i] = c[1][i] = i;
    }
    system_blas_find(&host);
    struct gemm_call call = gemm_product('d', 6, 9, 4, a, LD, a + 1, LD, c[0], LD);
    call.trans_a = call.trans_b = trans;
    call.beta[0] = beta;
    blas_gemm(&host.blas, &call);
    call.c = c[1];
    cuda_double.failing_call = 0;
    assert_ok(accsplit_cuda_open(0, &offloader.device, &error));
    cuda_double.failing_call = cuda_double.calls + n;
    accsplit_status status = offload_run(&offloader, &host.blas, &call, 5, &host_seconds, &error);
    offload_release(&offloader);
    offloader.device->ops->close(offloader.device);
    for (int i = 0; i < CELLS; i++)
        assert_true(c[0][i] == c[1][i]);
    assert_int_equal(cuda_double.live_objects, 0);
    return status;
}

TEST(the_result_is_right_whichever_call_fails)
{
    for (int form = 0; form < 4; form++) {
        long n = 1;
        while (run_failing(n, "NT"[form % 2], form < 2 ? 0 : -2) == ACCSPLIT_DEVICE)
            n++;
        assert_between(n, 10, 20);
        assert_ok(run_failing(1000, "NT"[form % 2], form < 2 ? 0 : -2));
    }
}

static void *no_room(struct device *device, enum memory_kind kind, size_t bytes)
{
    (void)device, (void)kind, (void)bytes;
    return NULL;
}

TEST(a_full_device_leaves_the_call_to_the_host)
{
    struct system_blas host;
    struct offloader offloader = {0};
    double c[] = {NAN, NAN};
    double host_seconds;
    system_blas_find(&host);
    cuda_double.failing_call = 0;
    assert_ok(accsplit_cuda_open(0, &offloader.device, &error));
    struct device_ops ops = *offloader.device->ops;
    ops.allocate = no_room;
    offloader.device->ops = &ops;
    struct gemm_call call = gemm_product('d', 1, 2, 1, (double[]){3}, 1, (double[]){4, 5}, 1, c, 1);
    assert_fails(offload_run(&offloader, &host.blas, &call, 1, &host_seconds, &error),
                 ACCSPLIT_NO_MEMORY, "no room");
    assert_true(c[0] == 12 && c[1] == 15);
    ops.close(offloader.device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_is_right_whichever_call_fails),
        cmocka_unit_test(a_full_device_leaves_the_call_to_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
