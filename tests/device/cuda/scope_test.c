/* The CUDA back end beside a program's own use of GPUs, and when its calls fail, on the double. */
#include "device/device.h"
#include "tests/device/cuda/double.h"
#include "tests/support/support.h"

static int current_gpu(void)
{
    int gpu = -1;
    long failing = cuda_double.failing_call;
    cuda_double.failing_call = 0;
    cudaGetDevice(&gpu);
    cuda_double.calls--;
    cuda_double.failing_call = failing;
    return gpu;
}

/* Makes a call, which must leave the program's GPU current. */
#define KEEPS(call) ((call), assert_int_equal(current_gpu(), programs_gpu))

/* The calls of the last capture. Their failure only means that there is no graph. */
static long capture_first, capture_last;

static void use_panels(struct device *device, char *memory, int programs_gpu)
{
    struct factor_panel panel = {memory, (int32_t *)(memory + 64), 2, 2, 1, false, NULL};
    struct factor_source source = {memory + 128, panel.rows, 1, 1, 1, 1, NULL};
    struct batch_target target = {panel, 0, 0};
    struct copy_call copy = copy_of(memory + 256, &target, sizeof target);
    struct panel_update_call update = {'d', panel, source, -1, memory + 192, 64};
    struct panel_batch_call batch = {.type = 'd',
                                     .factors = true,
                                     .targets = copy.to,
                                     .count = 1,
                                     .most_width = 1,
                                     .most_below = 1};
    KEEPS(device->ops->zero(device, 1, memory, 256));
    KEEPS(device->ops->send(device, 1, &copy));
    KEEPS(device->panels->update(device, 1, &update));
    KEEPS(device->panels->potrf(device, 1, 'd', &panel));
    KEEPS(device->panels->trsm(device, 1, 'd', &panel));
    KEEPS(device->panels->batch(device, 1, &batch));
    struct captured_graph *graph;
    capture_first = cuda_double.calls + 1;
    KEEPS(device->panels->capture_start(device, 1));
    KEEPS(device->panels->put_entries(
        device, 1, &(struct entries_call){'d', memory, memory + 192, (int64_t *)(memory + 64), 1}));
    KEEPS(graph = device->panels->capture_end(device, 1));
    capture_last = cuda_double.calls;
    if (!graph)
        return;
    KEEPS(device->panels->replay(device, 1, graph));
    KEEPS(device->panels->graph_free(device, graph));
}

static void use_events(struct device *device, struct event *event, int programs_gpu)
{
    KEEPS(device->ops->record(device, 1, event));
    KEEPS(device->ops->follow(device, 0, event));
    KEEPS(device->ops->reached(device, event));
    KEEPS(device->ops->await(device, event, NULL));
    KEEPS(device->ops->between(device, event, event));
}

/* Gives the number of calls that were made before cleaning up. */
static accsplit_status use_gpu(int ours, int programs_gpu, long *calls)
{
    struct device *device = NULL;
    struct event *event;
    void *memory;
    bool ready;
    accsplit_status status;
    KEEPS(status = accsplit_cuda_open(ours, &device, &error));
    if (status)
        return status;
    KEEPS(ready = device->panels->prepare(device, 10));
    KEEPS(memory = device->ops->allocate(device, MEMORY_DEVICE, 512));
    KEEPS(event = device->ops->event_new(device, true));
    if (ready && memory && event) {
        use_panels(device, memory, programs_gpu);
        use_events(device, event, programs_gpu);
    }
    KEEPS(status = device->ops->wait(device, &error));
    *calls = cuda_double.calls;
    KEEPS(device->ops->event_free(device, event));
    KEEPS(device->ops->release(device, MEMORY_DEVICE, memory));
    KEEPS(device->ops->close(device));
    return status;
}

TEST(a_program_that_uses_no_gpu_has_only_ours_started)
{
    long calls;
    assert_ok(use_gpu(2, 0, &calls));
    assert_int_equal(cuda_double.contexts, 1U << 2);
}

TEST(a_program_stays_on_its_own_gpu)
{
    long calls;
    cudaSetDevice(1);
    assert_ok(use_gpu(0, 1, &calls));
    assert_ok(use_gpu(1, 1, &calls));
}

TEST(each_call_that_fails_is_reported_and_nothing_leaks)
{
    long all = 0;
    long calls;
    cudaSetDevice(1);
    cuda_double.calls = cuda_double.seed = 0;
    assert_ok(use_gpu(2, 1, &all));
    assert_true(all > 40);
    const long first = capture_first;
    const long last = capture_last;
    for (long n = 1; n <= all; n++) {
        cuda_double.calls = cuda_double.seed = 0;
        cuda_double.failing_call = n;
        accsplit_status status = use_gpu(2, 1, &calls);
        bool is_captured = n >= first && n <= last;
        require(is_captured ? !status
                            : status == ACCSPLIT_DEVICE && strstr(error.message, "on cuda:2"),
                "call %ld, %s, gave status %d", n, cuda_double.failed, status);
        assert_int_equal(cuda_double.live_objects, 0);
    }
}

int main(void)
{
    cuda_double.gpus = 3;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_uses_no_gpu_has_only_ours_started),
        cmocka_unit_test(a_program_stays_on_its_own_gpu),
        cmocka_unit_test(each_call_that_fails_is_reported_and_nothing_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
