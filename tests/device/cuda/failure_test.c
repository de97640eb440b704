/* The CUDA back end when calls fail or there is no GPU, against the double. */
#include "calibrate/calibrate.h"
#include "calibrate/workload/workload.h"
#include "device/system_blas.h"
#include "tests/device/cuda/double.h"
#include "tests/support/support.h"

static struct system_blas blas;

static int reset_double(void)
{
    int live = cuda_double.live_objects;
    cuda_double = (struct double_state){.driver_version = CUDART_VERSION, .gpus = 1};
    return live;
}

static accsplit_status open_workload(struct device *device, double bytes, struct machine **machine)
{
    struct buffer_sizes sizes = {0};
    for (int i = 0; i < SIDES * BUFFERS; i++)
        sizes.bytes[i / BUFFERS][i % BUFFERS] = bytes;
    sizes.bytes[DEVICE][BUFFER_DEST] = 64 << 20;
    return workload_open(&blas.blas, 1, device, &sizes, machine, &error);
}

/* One of each kind of job. Gives the number of calls that were made before cleaning up. */
static accsplit_status run_everything(long *calls)
{
    struct device *device = NULL;
    struct machine *machine = NULL;
    accsplit_status status = accsplit_cuda_open(0, &device, &error);
    if (!status)
        status = open_workload(device, 1 << 17, &machine);
    if (!status)
        status = machine->ops->use_type(machine, 'd', &error);
    for (enum kernel kernel = ACC_GEMM; kernel < KERNELS && !status; kernel++) {
        static const int32_t ends[] = {2, 4, 6, 8};
        struct job job = job_of_kernel(kernel, 'd', (accsplit_shape){9, 8, 3, 2, 64});
        if (kernel_has(kernel, HAS_SPLIT))
            job = job_of_update('d', &(accsplit_update){{ends, 2, 0}, {ends, 4, 0}, 3},
                                kernel == UPDATE_ROUNDTRIP,
                                &(struct decision){.split.acc_blocks = 3});
        double seconds;
        if (!calibration_measures(machine, kernel) || job.kind == JOB_PLAN)
            continue;
        status = machine->ops->prepare(machine, &job, &error);
        if (!status)
            status = machine->ops->run(machine, &job, 1, &seconds, &error);
    }
    *calls = cuda_double.calls;
    workload_close(machine);
    if (device)
        device->ops->close(device);
    return status;
}

TEST(each_call_that_fails_is_reported_and_nothing_leaks)
{
    long all;
    long calls;
    reset_double();
    assert_ok(run_everything(&all));
    assert_int_equal(reset_double(), 0);
    assert_true(all > 100);
    for (long n = 1; n <= all + 20; n += n < 100 ? 1 : 3) {
        cuda_double.failing_call = n;
        accsplit_status status = run_everything(&calls);
        require(n > all ||
                    (status == ACCSPLIT_DEVICE && strstr(error.message, "failed on cuda:0: ")),
                "call %ld, %s, failed unnoticed: %s", n, cuda_double.failed, error.message);
        assert_int_equal(reset_double(), 0);
    }
}

TEST(a_missing_gpu_is_explained)
{
    struct device *device;
    reset_double();
    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_fails(accsplit_cuda_open(1, &device, &error), ACCSPLIT_DEVICE,
                 "no cuda:1: the driver sees 1 GPUs");
    cuda_double.gpus = 0;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_fails(accsplit_cuda_open(0, &device, &error), ACCSPLIT_DEVICE,
                 "CUDA_VISIBLE_DEVICES=''");
    cuda_double.driver_version = 11040;
    assert_fails(accsplit_cuda_open(0, &device, &error), ACCSPLIT_DEVICE, "CUDA 11.4, too old");
    cuda_double.driver_version = 0;
    assert_fails(accsplit_cuda_open(0, &device, &error), ACCSPLIT_DEVICE, "no NVIDIA driver");
}

TEST(new_memory_is_poisoned)
{
    struct device *device;
    reset_double();
    assert_ok(accsplit_cuda_open(0, &device, &error));
    assert_string_equal(device->uuid, "GPU-f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff");
    double *pinned = device->ops->allocate(device, MEMORY_PINNED, sizeof *pinned);
    void *remote = device->ops->allocate(device, MEMORY_DEVICE, sizeof *pinned);
    struct copy_call copy = copy_of(pinned, remote, sizeof *pinned);
    *pinned = 1;
    device->ops->receive(device, 2, &copy);
    assert_ok(device->ops->wait(device, &error));
    assert_true(isnan(*pinned));
    device->ops->release(device, MEMORY_PINNED, pinned);
    device->ops->release(device, MEMORY_DEVICE, remote);
    device->ops->close(device);
}

/* The samples stay in memory: the double's times mean nothing, and are never stored. */
TEST(a_whole_calibration_stays_in_bounds_and_measures_every_kernel)
{
    struct device *device;
    struct machine *machine;
    struct samples samples = {0};
    reset_double();
    assert_ok(accsplit_cuda_open(0, &device, &error));
    assert_ok(open_workload(device, 16 << 20, &machine));
    struct calibration calibration = {
        .types = "c", .started = machine_now(machine), .budget_seconds = 1.5};
    assert_ok(calibrate(machine, &calibration, &samples, &error));
    assert_string_equal(calibration.device_error.message, "");
    bool seen[KERNELS] = {0};
    for (size_t i = 0; i < samples.count; i++)
        seen[samples.items[i].kernel] = true;
    for (enum kernel kernel = 0; kernel <= ACC_SCATTER_TRIAL; kernel++)
        if (calibration_measures(machine, kernel) || kernel_has(kernel, HAS_VARIANT) ||
            kernel == ACC_CONTEXT || kernel == ACC_HANDLE || kernel == ACC_SOLVER)
            require(seen[kernel], "no %s", kernel_name(kernel));
    assert_true(seen[ACC_BATCH_TRIAL] &&
                *machine->choices.variant[ACC_BATCH_TRIAL - FIRST_TRIAL][0]);
    samples_free(&samples);
    workload_close(machine);
    device->ops->close(device);
}

int main(void)
{
    system_blas_find(&blas);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_that_fails_is_reported_and_nothing_leaks),
        cmocka_unit_test(a_missing_gpu_is_explained),
        cmocka_unit_test(new_memory_is_poisoned),
        cmocka_unit_test(a_whole_calibration_stays_in_bounds_and_measures_every_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
