/* The device that a rank takes, and how it is held against a profile's. */
#include "base/local_device.h"
#include "tests/support/support.h"

static struct local_device device;

static void be_rank(const char *rank, const char *ranks, const char *visible)
{
    clearenv();
    setenv("ACCSPLIT_NODE_ROOT", ".", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", rank, 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", ranks, 1);
    if (visible)
        setenv("CUDA_VISIBLE_DEVICES", visible, 1);
}

static void assert_takes(const char *asked, const char *profile, enum device_kind kind, int number,
                         int ranks)
{
    assert_ok(local_device_find(asked, profile, &device, &error));
    assert_int_equal(device.name.kind, kind);
    assert_int_equal(device.name.number, number);
    assert_int_equal(device.ranks, ranks);
}

TEST(the_kind_comes_from_the_profile_and_the_number_from_the_rank)
{
    be_rank("0", "1", "5");
    assert_takes(NULL, "cuda:3", DEVICE_CUDA, 0, 1);
    be_rank("5", "7", "3,GPU-8f6e,0,-1,2");
    assert_takes(NULL, "cuda:0", DEVICE_CUDA, 2, 2);
    assert_takes("auto", "imported", DEVICE_CUDA, 2, 2);
    assert_takes("cuda", "none", DEVICE_CUDA, 2, 2);
    assert_takes("cuda:1", "cuda:0", DEVICE_CUDA, 1, 7);
    assert_takes(NULL, "pool:3", DEVICE_POOL, 3, 1);
    assert_takes(NULL, "none", DEVICE_NONE, 0, 1);
    assert_takes("none", "cuda:0", DEVICE_NONE, 0, 1);
    be_rank("6", "7", "0,1,2");
    assert_takes(NULL, NULL, DEVICE_CUDA, 0, 3);
    be_rank("9", "7", "0,1");
    assert_takes(NULL, NULL, DEVICE_CUDA, 0, 1);
    assert_fails(local_device_find("gpu", NULL, &device, &error), ACCSPLIT_INVALID, "'gpu'");
}

TEST(without_a_list_the_device_files_count)
{
    be_rank("3", "4", NULL);
    write_file("dev/nvidiactl", "");
    write_file("dev/nvidia2", "");
    assert_takes(NULL, "cuda:2", DEVICE_CUDA, 0, 4);
    assert_false(device.is_bound_only);
    write_file("dev/nvidia5", "");
    assert_takes(NULL, "cuda:2", DEVICE_CUDA, 1, 2);
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    assert_takes(NULL, "cuda:2", DEVICE_CUDA, 0, 4);
    assert_true(device.is_bound_only);
    setenv("SLURM_GPUS_PER_TASK", "1", 1);
    assert_takes(NULL, "cuda:2", DEVICE_CUDA, 0, 1);
    setenv("CUDA_VISIBLE_DEVICES", "NoDevFiles", 1);
    assert_int_equal(visible_gpus(), 0);
}

TEST(each_rank_gets_a_mig_instance_of_its_own)
{
    be_rank("2", "4", "MIG-aa,MIG-bb,MIG-cc");
    assert_takes(NULL, "cuda:0", DEVICE_CUDA, 0, 4);
    local_device_claim_instance();
    assert_string_equal(getenv("CUDA_VISIBLE_DEVICES"), "MIG-cc");
    assert_takes(NULL, "cuda:0", DEVICE_CUDA, 0, 1);
    be_rank("3", "4", "MIG-aa,MIG-bb,MIG-cc");
    local_device_claim_instance();
    assert_string_equal(getenv("CUDA_VISIBLE_DEVICES"), "MIG-aa");
    assert_takes(NULL, "cuda:0", DEVICE_CUDA, 0, 2);
    be_rank("1", "2", "0,1");
    local_device_claim_instance();
    assert_string_equal(getenv("CUDA_VISIBLE_DEVICES"), "0,1");
}

static char how[512];

static bool differs(const char *opened, int ranks, const char *measured, int measured_ranks)
{
    device.name.kind = DEVICE_CUDA;
    device.ranks = ranks;
    return local_device_differs(&device, opened, (struct gpu_use){measured, measured_ranks}, how,
                                sizeof how);
}

TEST(a_whole_gpus_profile_does_not_fit_a_slice_or_a_shared_gpu)
{
    const char *whole = "NVIDIA A100 (108 SMs, 79 GiB)";
    device = (struct local_device){0};
    assert_false(differs(whole, 1, whole, 1));
    assert_false(differs(whole, 1, "NVIDIA A100 (108 SMs, 80 GiB)", 1));
    assert_false(differs(whole, 1, "NVIDIA A100 (108 SMs)", 1));
    assert_false(differs(whole, 4, "", 0));
    assert_true(differs("NVIDIA A100 (108 SMs, 39 GiB)", 1, whole, 1));
    assert_true(differs("NVIDIA A100 (108 SMs, 79 GiB, MPS)", 1, whole, 1));
    assert_true(differs("NVIDIA A100 MIG 1g.10gb (14 SMs, 9 GiB)", 1, whole, 1));
    assert_non_null(strstr(how, "this process has NVIDIA A100 MIG 1g.10gb"));
    assert_true(differs(whole, 4, whole, 1));
    assert_non_null(strstr(how, "1 rank on the GPU, and this job has 4"));
    device.is_bound_only = true;
    assert_false(differs(whole, 4, whole, 1));
    assert_true(differs(whole, 4, whole, 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_kind_comes_from_the_profile_and_the_number_from_the_rank),
        IN_SCRATCH(without_a_list_the_device_files_count),
        IN_SCRATCH(each_rank_gets_a_mig_instance_of_its_own),
        IN_SCRATCH(a_whole_gpus_profile_does_not_fit_a_slice_or_a_shared_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
