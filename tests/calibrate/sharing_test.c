/* A rank's share of its node's GPUs and memory. */
#include "calibrate/node/sharing.h"
#include "tests/support/support.h"

TEST(ranks_on_one_gpu_are_counted_by_its_uuid_and_the_first_stores)
{
    const struct rank_setup setups[] = {
        {"GPU-a", {DEVICE_CUDA, 0}, 8}, {"GPU-b", {DEVICE_CUDA, 0}, 8},
        {"GPU-a", {DEVICE_CUDA, 1}, 8}, {"GPU-a", {DEVICE_CUDA, 0}, 7},
        {"", {DEVICE_POOL, 2}, 8},      {"", {DEVICE_POOL, 2}, 8},
        {"", {DEVICE_NONE, 0}, 8}};
    const int sharers[] = {3, 1, 3, 3, 1, 1, 0};
    const bool stores[] = {true, true, false, true, true, false, true};
    for (int rank = 0; rank < COUNT(setups); rank++) {
        struct device_sharing sharing = device_sharing_of(setups, COUNT(setups), rank);
        assert_int_equal(sharing.ranks_per_device, sharers[rank]);
        assert_int_equal(sharing.stores, stores[rank]);
        assert_false(sharing.one_kind);
    }
    assert_true(device_sharing_of(setups + 4, 2, 1).one_kind);
}

TEST(ranks_together_stay_within_the_memory)
{
    setenv("ACCSPLIT_NODE_ROOT", ".", 1);
    write_file("proc/meminfo", "MemAvailable: 16000000 kB\n");
    struct device gpu = {.free_bytes = 8e9};
    struct placement place = {.threads = 1, .device = &gpu};
    struct buffer_sizes sizes = buffer_sizes_least(1, 0);
    buffer_sizes_widen(&sizes, 600, place.device, 16, 4);
    double bytes[SIDES] = {0};
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            bytes[side] += sizes.bytes[side][buffer];
    assert_between(16 * bytes[HOST], 1e9, 8e9);
    assert_between(4 * bytes[DEVICE], 1e9, 6e9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(ranks_on_one_gpu_are_counted_by_its_uuid_and_the_first_stores),
        IN_SCRATCH(ranks_together_stay_within_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
