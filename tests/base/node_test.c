/* The hardware key and the memory limit, on recorded /proc and /sys trees. */
#include "base/quota.h"
#include "tests/support/support.h"

static void add_pci(const char *root, const char *slot, const char *vendor, const char *kind,
                    const char *device)
{
    const char *names[] = {"vendor", "class", "device"};
    const char *values[] = {vendor, kind, device};
    for (int i = 0; i < COUNT(names); i++) {
        char path[PATH_MAX];
        TEXT_SET(path, "%s/sys/bus/pci/devices/%s/%s", root, slot, names[i]);
        write_file(path, values[i]);
    }
}

TEST(the_key_ignores_slots_the_driver_and_other_devices)
{
    write_file("host/proc/cpuinfo", "processor\t: 0\nmodel\t\t: 143\nmodel name\t: Xeon 8480\n");
    write_file("host/sys/devices/system/cpu/online", "0-15,32-47\n");
    write_file("host/sys/module/nvidia/version", "580.65\n");
    add_pci("host", "0000:01:00.0", "0x10de\n", "0x030200\n", "0x2335\n");
    add_pci("host", "0000:41:00.0", "0x10de\n", "0x030200\n", "0x20b0\n");
    add_pci("host", "0000:41:00.1", "0x10de\n", "0x040300\n", "0x1aef\n");
    add_pci("host", "0000:02:00.0", "0x1a03\n", "0x030000\n", "0x2000\n");
    write_file("container/proc/cpuinfo", "model name\t: Xeon 8480\n");
    write_file("container/sys/devices/system/cpu/online", "0-31\n");
    add_pci("container", "0000:05:00.0", "0x10de\n", "0x030200\n", "0x20b0\n");
    add_pci("container", "0000:06:00.0", "0x10de\n", "0x030200\n", "0x2335\n");

    struct node host;
    struct node container;
    node_identify("host", &host);
    node_identify("container", &container);
    assert_string_equal(host.key, "Xeon 8480; 32 CPUs; 10de:20b0 10de:2335");
    assert_string_equal(container.key, host.key);
    assert_string_equal(host.driver, "580.65");
    assert_string_equal(container.driver, "");
}

TEST(an_arm_node_is_named_by_its_part)
{
    write_file("arm/proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n");
    write_file("arm/sys/devices/system/cpu/online", "0-71\n");
    struct node node;
    node_identify("arm", &node);
    assert_string_equal(node.key, "Arm implementer 0x41 part 0xd4f; 72 CPUs");
}

TEST(available_memory_respects_the_jobs_limit)
{
    write_file("job/proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:    8000000 kB\n");
    assert_near(quota_available_bytes("job"), 8192e6, 0);
    write_file("job/proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    write_file("job/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    write_file("job/sys/fs/cgroup/slurm/job_7/memory.max", "2000000000\n");
    assert_near(quota_available_bytes("job"), 2e9, 0);
    write_file("job/sys/fs/cgroup/slurm/job_7/memory.stat",
               "anon_thp 7\nanon 500000000\nfile 900000000\n");
    assert_near(quota_available_bytes("job"), 1.5e9, 0);
    write_file("job/proc/self/cgroup", "4:memory:/job_8\n");
    write_file("job/sys/fs/cgroup/memory/job_8/memory.limit_in_bytes", "1000000000\n");
    assert_near(quota_available_bytes("job"), 1e9, 0);
    write_file("job/sys/fs/cgroup/memory/job_8/memory.stat", "total_rss 400000000\n");
    assert_near(quota_available_bytes("job"), 6e8, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_key_ignores_slots_the_driver_and_other_devices),
        IN_SCRATCH(an_arm_node_is_named_by_its_part),
        IN_SCRATCH(available_memory_respects_the_jobs_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
