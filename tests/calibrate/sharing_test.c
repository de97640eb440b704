/* A rank's place on its node, and its share of the GPUs. */
#include "calibrate/node/sharing.h"
#include "tests/support/support.h"

static struct launch launch;

static void assert_place(bool is_parallel, int rank, int ranks)
{
    assert_ok(launch_find(&launch, &error));
    assert_int_equal(launch.is_parallel, is_parallel);
    assert_int_equal(launch.rank, rank);
    assert_int_equal(launch.ranks, ranks);
}

TEST(the_launchers_variables_give_a_rank_its_place)
{
    clearenv();
    setenv("SLURM_JOB_ID", "12", 1);
    setenv("SLURM_LOCALID", "0", 1);
    setenv("SLURM_NODEID", "0", 1);
    assert_place(false, 0, 1); /* a batch script */
    setenv("SLURM_STEP_TASKS_PER_NODE", "4(x3),2,3(x2)", 1);
    setenv("SLURM_STEP_ID", "4294967290", 1);
    assert_place(false, 0, 1); /* salloc's shell */
    setenv("SLURM_STEP_ID", "0", 1);
    setenv("SLURM_LOCALID", "1", 1);
    const int tasks[] = {4, 4, 4, 2, 3, 3};
    for (int node = 0; node < COUNT(tasks); node++) {
        setenv("SLURM_NODEID", (char[]){(char)('0' + node), '\0'}, 1);
        assert_place(true, 1, tasks[node]);
    }
    setenv("SLURM_NODEID", "6", 1);
    assert_fails(launch_find(&launch, &error), ACCSPLIT_INVALID, "SLURM_STEP_TASKS_PER_NODE");

    setenv("MPI_LOCALRANKID", "5", 1);
    setenv("MPI_LOCALNRANKS", "8", 1);
    assert_place(true, 5, 8);
    setenv("MPI_LOCALNRANKS", "5", 1);
    assert_fails(launch_find(&launch, &error), ACCSPLIT_INVALID, "MPI_LOCALRANKID");
}

static int gpu_of_rank(int rank)
{
    return rank_device(&(struct launch){.rank = rank}, (struct device_name){DEVICE_AUTO, 0}).number;
}

TEST(the_visible_gpus_are_dealt_in_turn)
{
    unsetenv("CUDA_VISIBLE_DEVICES");
    setenv("ACCSPLIT_NODE_ROOT", ".", 1);
    assert_int_equal(gpu_of_rank(3), 0);
    write_file("dev/nvidia2", "");
    write_file("dev/nvidia5", "");
    write_file("dev/nvidiactl", "");
    assert_int_equal(gpu_of_rank(2), 0);
    assert_int_equal(gpu_of_rank(3), 1);
    setenv("CUDA_VISIBLE_DEVICES", "3,GPU-8f6e,0,-1,2", 1);
    assert_int_equal(visible_gpus(), 3);
    assert_int_equal(gpu_of_rank(5), 2);
    setenv("CUDA_VISIBLE_DEVICES", "NoDevFiles", 1);
    assert_int_equal(visible_gpus(), 0);
}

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
    struct placement bench = {.threads = 1, .device = &gpu};
    struct room room = shared_room(&bench, 600, 16, 4);
    double bytes[SIDES] = {0};
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            bytes[side] += room.bytes[side][buffer];
    assert_between(16 * bytes[HOST], 1e9, 8e9);
    assert_between(4 * bytes[DEVICE], 1e9, 6e9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_launchers_variables_give_a_rank_its_place),
        IN_SCRATCH(the_visible_gpus_are_dealt_in_turn),
        IN_SCRATCH(ranks_on_one_gpu_are_counted_by_its_uuid_and_the_first_stores),
        IN_SCRATCH(ranks_together_stay_within_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
