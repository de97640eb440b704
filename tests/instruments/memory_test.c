/* The memory benchmark on one back end: the host, a GPU, or the CUDA double. */
#include "device/device.h"
#include "instruments/membench/membench.h"
#include "tests/support/support.h"
#include "tools/cli/membench_output.h"

#ifdef ON_DOUBLE
#include "tests/device/cuda/double.h"
#define OPEN_CUDA accsplit_cuda_open
#else
#define OPEN_CUDA cuda_load
#endif

static bool on_gpu;
static struct device *device;
static struct membench_rows rows;

/* Stands between the benchmark and the back end, to spoil the timed passes of one chunk. */
static struct {
    struct memory memory, *real;
    enum { SOUND, SHORT, SLOW, SLOW_ONCE } fault;
    uint64_t start, slow_seed;
} between;

static accsplit_status open_memory(struct memory **memory)
{
    if (!on_gpu)
        return host_memory_open(2, memory, &error);
    accsplit_status status = OPEN_CUDA(0, &device, &error);
    return status ? status : device->ops->open_memory(device, memory, &error);
}

static void close_memory(struct memory *memory)
{
    if (memory)
        memory->ops->close(memory);
    if (device)
        device->ops->close(device);
    device = NULL;
}

static accsplit_status reserve(struct memory *memory, uint64_t bytes, int spans, int streams,
                               accsplit_error *cause)
{
    (void)memory;
    return between.real->ops->reserve(between.real, bytes, spans, streams, cause);
}

/* Filling and checking use all blocks, so a pass with one is a timed one. */
static accsplit_status run(struct memory *memory, const struct memory_pass *pass, double *seconds,
                           accsplit_error *cause)
{
    (void)memory;
    struct memory_span *span = pass->spans;
    bool hit = span->blocks == 1 && span->from == between.start;
    uint64_t left_out = hit && between.fault == SHORT ? 64 : 0;
    span->elements -= left_out;
    accsplit_status status = between.real->ops->run(between.real, pass, seconds, cause);
    span->elements += left_out;
    if (hit && !between.slow_seed)
        between.slow_seed = pass->seed;
    if (between.fault >= SLOW)
        *seconds = hit && (between.fault == SLOW || pass->seed == between.slow_seed) ? 4 : 1;
    return status;
}

static accsplit_status benchmark(const struct membench_options *options)
{
    static const struct memory_ops ops = {.reserve = reserve, .run = run};
    struct membench_plan plan = {0};
    rows.count = between.slow_seed = 0;
    between.real = NULL;
    accsplit_status status = open_memory(&between.real);
    if (!status) {
        between.memory = *between.real;
        between.memory.ops = &ops;
        status = membench_plan(options, &between.memory, &plan, &error);
    }
    if (!status)
        status = membench_run(&plan, &between.memory, &(struct progress){0}, &rows, &error);
    free(plan.chunks);
    close_memory(between.real);
    return status;
}

/* Four chunks of four pages, and one sequential test on one block. */
static struct membench_options small(enum memory_test test)
{
    struct membench_options o = membench_defaults();
    o.tests = 1U << test;
    o.modes = 1U << MEMORY_SEQUENTIAL;
    o.pools = 1U << POOL_SINGLE;
    o.dtypes = 1U << ELEMENT_INT32;
    o.reserve_gib = 16.0 * CHUNK_ALIGNMENT / GIB;
    between.fault = SOUND;
    between.start = UINT64_C(8) * CHUNK_ALIGNMENT;
    return o;
}

TEST(every_configuration_runs_and_verifies)
{
    struct membench_options o = small(TEST_READ);
    o.tests = o.modes = o.pools = o.dtypes = ~0U;
    o.chunks = "0.00003:0.00001,0:0.000004,0.00004:0.00002";
    o.blocks = 3;
    o.block_threads = on_gpu ? 37 : -1;
    o.streams = o.launches = 2;
    assert_ok(benchmark(&o));
    /* For each mode in turn: the chunks; the chunks and their total; the total. */
    assert_int_equal(rows.count, 1 + MEMORY_TESTS * BLOCK_POOLS * ELEMENTS * (3 + 4 + 1));
    for (const struct membench_row *r = rows.items; r < rows.items + rows.count; r++) {
        assert_true(r->seconds > 0 && r->launches == 2);
        assert_int_equal(r->stride > 1, strncmp(r->test, "random", 6) == 0);
        if (strcmp(r->pool, "manual") == 0)
            assert_int_equal(r->blocks, r->chunk < 0 ? 9 : 3);
    }
}

static uint64_t run_one(struct memory *memory, enum memory_action action, enum element element,
                        uint64_t seed, uint64_t stride, uint64_t elements)
{
    double seconds;
    struct memory_span span = {.elements = elements, .blocks = 3};
    struct memory_pass pass = {action, element, MEMORY_SEQUENTIAL, seed, stride, 2, 1, &span, 1};
    assert_ok(memory->ops->run(memory, &pass, &seconds, &error));
    return span.sum;
}

TEST(passes_do_what_a_plain_loop_does)
{
    enum { COUNTED = 64 * 15, SEED = 200 };
    struct memory *memory = NULL;
    assert_ok(open_memory(&memory));
    assert_ok(memory->ops->reserve(memory, UINT64_C(16) * COUNTED, 1, 1, &error));
    uint64_t sum = 0;
    uint64_t every_third = 0;
    for (int i = 0; i < COUNTED; i++) {
        sum += (SEED + i) % 256;
        every_third += (SEED + 3 * i % COUNTED) % 256;
    }
    run_one(memory, ACTION_WRITE, ELEMENT_INT8, SEED, 1, COUNTED);
    assert_int_equal(run_one(memory, ACTION_READ, ELEMENT_INT8, 0, 1, COUNTED), sum);
    assert_int_equal(run_one(memory, ACTION_READ, ELEMENT_INT8, 0, 3, COUNTED), every_third);
    /* A stride of 5 reaches a fifth of them, and the check finds the rest. */
    for (enum element element = 0; element < ELEMENT_INT128; element++) {
        run_one(memory, ACTION_WRITE, element, SEED + 1, 1, COUNTED);
        run_one(memory, ACTION_WRITE, element, SEED, 5, COUNTED);
        assert_int_equal(run_one(memory, ACTION_CHECK, element, SEED, 1, COUNTED), COUNTED / 5 * 4);
    }
    run_one(memory, ACTION_WRITE, ELEMENT_INT128, SEED, 7, COUNTED);
    assert_int_equal(run_one(memory, ACTION_CHECK, ELEMENT_UINT64, SEED, 1, UINT64_C(2) * COUNTED),
                     0);
    close_memory(memory);
}

TEST(a_test_that_leaves_out_elements_fails)
{
    for (enum memory_test test = 0; test < MEMORY_TESTS; test++) {
        for (enum element element = 0; element < ELEMENTS; element++) {
            struct membench_options o = small(test);
            o.dtypes = 1U << element;
            between.fault = SHORT;
            assert_fails(benchmark(&o), ACCSPLIT_DEVICE, "failed in chunk 2");
            assert_int_equal(rows.count, 3);
        }
    }
}

TEST(a_slow_chunk_is_pointed_out_but_a_burst_of_noise_is_not)
{
    struct membench_options o = small(TEST_COPY);
    between.fault = SLOW_ONCE;
    assert_ok(benchmark(&o));
    for (size_t i = 0; i < rows.count; i++)
        assert_false(rows.items[i].slow);
    between.fault = SLOW;
    assert_ok(benchmark(&o));
    for (size_t i = 0; i < rows.count; i++)
        assert_int_equal(rows.items[i].slow, rows.items[i].chunk == 2);

    FILE *terminal = stderr;
    char said[256] = "";
    stderr = fmemopen(said, sizeof said, "w");
    membench_point_out_slow(&rows);
    fclose(stderr);
    stderr = terminal;
    assert_string_equal(said, "accsplit: chunk 2, at 3.05176e-05 GiB, is slow: 25% of the median "
                              "rate, in 1 of 1 tests\n");
}

#ifdef ON_DOUBLE
static accsplit_status run_one_of_each(long *calls)
{
    struct memory *memory = NULL;
    accsplit_status status = open_memory(&memory);
    if (!status)
        status = memory->ops->reserve(memory, 8192, 2, 2, &error);
    for (enum memory_mode mode = 0; mode < MEMORY_MODES && !status; mode++) {
        struct memory_span spans[] = {{0, 2048, 64, 1, 0, 0}, {4096, 6144, 64, 1, 0, 0}};
        struct memory_pass pass = {mode ? ACTION_COPY : ACTION_REFERENCE,
                                   ELEMENT_INT8,
                                   mode,
                                   0,
                                   1,
                                   8,
                                   1,
                                   spans,
                                   mode ? 2 : 1};
        status = memory->ops->run(memory, &pass, &(double){0}, &error);
    }
    *calls = cuda_double.calls;
    close_memory(memory);
    return status;
}

TEST(each_cuda_call_that_fails_is_reported_and_nothing_leaks)
{
    long all;
    long calls;
    cuda_double.calls = 0;
    assert_ok(run_one_of_each(&all));
    for (long n = 1; n <= all + 30; n++) {
        cuda_double.calls = 0;
        cuda_double.failing_call = n;
        accsplit_status status = run_one_of_each(&calls);
        require(n > all || (status == ACCSPLIT_DEVICE && strstr(error.message, "injected")),
                "call %ld, %s, failed unnoticed", n, cuda_double.failed);
        assert_int_equal(cuda_double.live_objects, 0);
    }
    cuda_double.failing_call = 0;
}
#endif

int main(int argc, char **argv)
{
    struct memory *memory = NULL;
    on_gpu = argc > 1 && strcmp(argv[1], "host") != 0;
    if (open_memory(&memory)) {
        printf("no memory to test: %s\n", error.message);
        return !getenv("ACCSPLIT_TEST_NEEDS_GPU") ? 77 : 1;
    }
    close_memory(memory);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_configuration_runs_and_verifies),
        cmocka_unit_test(passes_do_what_a_plain_loop_does),
        cmocka_unit_test(a_test_that_leaves_out_elements_fails),
        cmocka_unit_test(a_slow_chunk_is_pointed_out_but_a_burst_of_noise_is_not),
#ifdef ON_DOUBLE
        cmocka_unit_test(each_cuda_call_that_fails_is_reported_and_nothing_leaks),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
