/* How the memory benchmark cuts up a memory, and what it refuses. No memory here can be reserved.
 */
#include "instruments/membench/membench.h"
#include "tests/support/support.h"

static const struct memory gpu = {
    .is_gpu = true, .free_bytes = 10 * GIB, .full_blocks = 200, .most_block_threads = 1024};
static const struct memory host = {
    .free_bytes = 64 * GIB, .full_blocks = 8, .most_block_threads = 1};
static struct membench_plan plan;

static accsplit_status replan(const struct membench_options *options, const struct memory *memory)
{
    free(plan.chunks);
    return membench_plan(options, memory, &plan, &error);
}

TEST(a_gpu_is_cut_as_o2_cuts_it)
{
    struct membench_options o = membench_defaults();
    assert_ok(replan(&o, &gpu));
    assert_near((double)plan.reserved_bytes, 9.5 * GIB, 1e-6);
    assert_int_equal(plan.count, 9);
    assert_true(plan.chunks[8].start == 8 * GIB && plan.chunks[8].bytes == GIB);
    assert_int_equal(plan.block_threads, 1024);
    o.thread_fraction = 0.25;
    o.memory_fraction = 0.5;
    o.chunk_gib = 0.1;
    assert_ok(replan(&o, &gpu));
    assert_int_equal(plan.count, 50);
    assert_int_equal(plan.block_threads, 256);
    assert_int_equal(plan.full_blocks, 200);
}

TEST(the_host_reserves_little_unless_asked)
{
    struct membench_options o = membench_defaults();
    struct memory tight = host;
    tight.free_bytes = GIB / 2;
    assert_ok(replan(&o, &host));
    assert_true(plan.reserved_bytes == GIB && plan.count == 4);
    assert_ok(replan(&o, &tight));
    assert_true(plan.reserved_bytes == GIB / 8 && plan.count == 4);
    o.chunk_gib = 3;
    assert_ok(replan(&o, &host));
    assert_true(plan.reserved_bytes == 3 * GIB && plan.count == 1);
    assert_fails(replan(&o, &tight), ACCSPLIT_INVALID, "outside the reservation");
    o.memory_fraction = o.thread_fraction = 0.5;
    assert_ok(replan(&o, &host));
    assert_true(plan.count == 10 && plan.full_blocks == 4);
}

TEST(chunks_may_touch_but_not_overlap_or_stick_out)
{
    static const char *const refused[][2] = {{"0:1,3:1,0.5:1", "0:1 and 0.5:1 overlap"},
                                             {"1:0.5,0:4", "overlap"},
                                             {"9:1", "outside the reservation of 9.5"},
                                             {"0:1e-7", "least size"},
                                             {"0:1,", "START:SIZE"},
                                             {"", "START:SIZE"},
                                             {"-1:2", "'-1:2'"},
                                             {"0:nan", "START:SIZE"},
                                             {"1e300:1", "START:SIZE"},
                                             {"0:0", "START:SIZE"}};
    struct membench_options o = membench_defaults();
    o.chunks = "0.3:0.1,0.1:0.2,0:0.1";
    assert_ok(replan(&o, &gpu));
    assert_int_equal(plan.chunks[1].start + plan.chunks[1].bytes, plan.chunks[0].start);
    for (int i = 0; i < COUNT(refused); i++) {
        o.chunks = refused[i][0];
        assert_fails(replan(&o, &gpu), ACCSPLIT_INVALID, refused[i][1]);
    }
    o.chunks = NULL;
    o.chunk_gib = 1e-5;
    assert_fails(replan(&o, &gpu), ACCSPLIT_INVALID, "the most is");
    o.chunk_gib = 1;
    o.block_threads = 1025;
    assert_fails(replan(&o, &gpu), ACCSPLIT_INVALID, "at most 1024 threads");
}

static bool visits_all(uint64_t elements, uint64_t stride)
{
    uint64_t visits = 1;
    for (uint64_t at = stride % elements; at; at = (at + stride) % elements)
        visits++;
    return visits == elements;
}

TEST(a_stride_is_refused_exactly_when_it_would_miss_elements)
{
    struct membench_options o = membench_defaults();
    o.reserve_gib = o.chunk_gib = 21.0 * CHUNK_ALIGNMENT / GIB;
    for (o.prime = 1; o.prime < 60; o.prime++) {
        bool accepted = replan(&o, &host) == ACCSPLIT_OK;
        require(accepted || strstr(error.message, "would not visit"), "%s", error.message);
        for (enum memory_test test = TEST_RANDOM_READ; test < MEMORY_TESTS; test++)
            for (enum element element = 0; element < ELEMENTS; element++)
                assert_int_equal(accepted,
                                 visits_all(membench_elements(plan.chunks[0], test, element),
                                            (uint64_t)o.prime));
    }
}

TEST(the_chosen_prime_avoids_a_factor_of_the_chunk)
{
    struct membench_options o = membench_defaults();
    assert_ok(replan(&o, &gpu));
    uint64_t usual = plan.prime;
    o.chunk_gib = (double)usual * CHUNK_ALIGNMENT / GIB;
    assert_ok(replan(&o, &gpu));
    assert_int_equal(plan.chunks[0].bytes % usual, 0);
    assert_true(plan.prime > 2 && plan.chunks[0].bytes % plan.prime != 0);
}

TEST(a_chunk_is_slow_only_beside_chunks_like_it)
{
    const double seconds[] = {1, 1.1, 2, 0.9, 1.2, 5, 5.1, 0.5};
    struct membench_row rows[COUNT(seconds)];
    for (int i = 0; i < COUNT(rows); i++)
        rows[i] = (struct membench_row){.size = i == 7 ? 10 : 1000,
                                        .blocks = i == 5 || i == 6 ? 1 : 5,
                                        .launches = 1,
                                        .seconds = seconds[i]};
    assert_ok(membench_mark_slow(rows, COUNT(rows), &error));
    for (int i = 0; i < COUNT(rows); i++)
        assert_int_equal(rows[i].slow, i == 2);
    assert_near(rows[2].of_median, 0.55, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_is_cut_as_o2_cuts_it),
        cmocka_unit_test(the_host_reserves_little_unless_asked),
        cmocka_unit_test(chunks_may_touch_but_not_overlap_or_stick_out),
        cmocka_unit_test(a_stride_is_refused_exactly_when_it_would_miss_elements),
        cmocka_unit_test(the_chosen_prime_avoids_a_factor_of_the_chunk),
        cmocka_unit_test(a_chunk_is_slow_only_beside_chunks_like_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
