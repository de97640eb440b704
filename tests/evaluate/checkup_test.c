/* The checks that need a GPU or another BLAS, on stand-ins for them. */
#include <sys/stat.h>

#include "db/edit.h"
#include "evaluate/checkup/capture.h"
#include "evaluate/checkup/checkup.h"
#include "tests/support/support.h"

static struct checkup checkup;
static struct device gpu = {
    .name = {DEVICE_CUDA, 0}, .traits.is_gpu = true, .model = "Test GPU", .bus_id = "0000:CA:00.0"};

static void assert_finds(const char *check, enum health health, const char *words)
{
    const struct finding *f = checkup.findings;
    while (f < checkup.findings + checkup.count && strcmp(f->check, check) != 0)
        f++;
    require(f < checkup.findings + checkup.count, "no finding on %s", check);
    require(f->health == health && strstr(f->text, words), "%s: %d, %s", check, f->health, f->text);
    require(health != HEALTH_PROBLEM || *f->cure, "%s has no cure", check);
}

/* A process on CPUs 4 to 7, whose nvidia-smi runs `answer` when it is asked about that GPU. */
static void examine_gpu(const char *answer, const char *near_cpus, int ranks)
{
    char script[256];
    struct placement place = {.device = &gpu, .cores.allowed = hwloc_bitmap_alloc()};
    hwloc_bitmap_set_range(place.cores.allowed, 4, 7);
    TEXT_SET(script, "#!/bin/sh\n[ \"$2\" = 0000:CA:00.0 ] && %s\n", answer);
    write_file("bin/nvidia-smi", script);
    write_file("sys/bus/pci/devices/0000:ca:00.0/local_cpulist", near_cpus);
    chmod("bin/nvidia-smi", 0755);
    setenv("PATH", "bin", 1);
    setenv("ACCSPLIT_NODE_ROOT", ".", 1);
    checkup.count = 0;
    checkup_gpu(&checkup, &place, ranks);
    hwloc_bitmap_free(place.cores.allowed);
}

TEST(a_busy_throttled_or_distant_gpu_is_found)
{
    examine_gpu("echo 0, 620, 0x0000000000000001", "0-15,32-47\n", 1);
    assert_finds("gpu_load", HEALTH_OK, "idle");
    assert_finds("gpu_clocks", HEALTH_OK, "not throttled");
    assert_finds("numa", HEALTH_OK, "");
    examine_gpu("echo 97, 620, 0x0000000000000024", "16-31\n", 1);
    assert_finds("gpu_load", HEALTH_PROBLEM, "97%");
    assert_finds("gpu_clocks", HEALTH_PROBLEM, "its power cap and its temperature");
    assert_finds("numa", HEALTH_PROBLEM, "4 of this process's 4 CPUs");
    examine_gpu("echo 0, 4000, 0x0", "0-5\n", 1);
    assert_finds("gpu_load", HEALTH_PROBLEM, "4000 MiB");
    assert_finds("numa", HEALTH_NOTE, "2 of");
    examine_gpu("echo '[N/A], 4000, [N/A]'", "", 8);
    assert_finds("gpu_load", HEALTH_NOTE, "does not report");
    assert_finds("gpu_clocks", HEALTH_NOTE, "does not report");
    examine_gpu("echo no such GPU >&2; exit 6", "", 1);
    assert_finds("gpu_load", HEALTH_NOTE, "no such GPU");
}

TEST(a_program_that_hangs_is_given_up)
{
    char *output;
    const char *const argv[] = {"/bin/sleep", "30", NULL};
    assert_fails(capture_output(argv, "", 0.05, &output, &error), ACCSPLIT_IO, "no answer");
    assert_null(output);
}

static void examine_blas(struct system_blas blas, const char *cpuinfo)
{
    struct placement place = {.blas = blas, .threads = 1, .cores.allowed = hwloc_bitmap_alloc()};
    hwloc_bitmap_set(place.cores.allowed, 0);
    write_file("proc/cpuinfo", cpuinfo);
    setenv("ACCSPLIT_NODE_ROOT", ".", 1);
    checkup.count = 0;
    checkup_host(&checkup, &place, 1);
    hwloc_bitmap_free(place.cores.allowed);
}

TEST(a_poor_blas_is_found)
{
    examine_blas((struct system_blas){.name = "libblas.so.3"}, "");
    assert_finds("blas", HEALTH_PROBLEM, "reference BLAS");
    struct system_blas old = {.kernels = "Prescott", .is_known = true, .uses_pthreads = true};
    examine_blas(old, "flags\t: sse2 avx2 avx512f\n");
    assert_finds("blas", HEALTH_PROBLEM, "avx512f");
    assert_finds("blas_threading", HEALTH_PROBLEM, "pthreads");
    examine_blas(old, "flags\t: sse2 sse3\n");
    assert_finds("blas", HEALTH_OK, "");
    examine_blas((struct system_blas){.kernels = "armv8", .is_known = true},
                 "Features\t: fp sve\n");
    assert_finds("blas", HEALTH_PROBLEM, "sve");
    examine_blas((struct system_blas){.kernels = "Zen", .is_known = true}, "flags\t: avx2\n");
    assert_finds("blas", HEALTH_OK, "");
    assert_int_equal(checkup.count, 2);
}

TEST(a_link_that_has_lost_lanes_makes_the_profile_stale)
{
    struct placement place = {.device = &gpu};
    struct edit edit;
    setenv("ACCSPLIT_NODE_ROOT", ".", 1);
    write_file("sys/bus/pci/devices/0000:ca:00.0/max_link_speed", "32.0 GT/s PCIe\n");
    write_file("sys/bus/pci/devices/0000:ca:00.0/current_link_width", "8\n");
    node_identify(".", &place.node);
    publish_for_this_node("a.db", "then", "cuda:0", 2);
    edit_begin(&edit, "a.db", NULL);
    db_script(&edit.db, "UPDATE profile SET link = '32.0 GT/s PCIe x16'");
    assert_ok(edit_commit(&edit, &error));
    checkup.count = 0;
    checkup_profile(&checkup, &place, &(accsplit_selection){.db = "a.db"});
    assert_finds("profile", HEALTH_PROBLEM,
                 "link was '32.0 GT/s PCIe x16' and is now '32.0 GT/s PCIe x8'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_busy_throttled_or_distant_gpu_is_found),
        IN_SCRATCH(a_program_that_hangs_is_given_up),
        IN_SCRATCH(a_poor_blas_is_found),
        IN_SCRATCH(a_link_that_has_lost_lanes_makes_the_profile_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
