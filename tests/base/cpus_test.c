/* Counting the CPUs of a process whose OpenMP runtime has bound its first thread to one of them. */
#include <omp.h>
#include <unistd.h>

#include "base/cpus.h"
#include "tests/support/support.h"

TEST(binding_does_not_narrow_what_the_process_was_given)
{
    cpu_set_t mask;
    cpu_set_t parents;
    assert_int_not_equal(omp_get_proc_bind(), omp_proc_bind_false);
    assert_int_equal(sched_getaffinity(0, sizeof mask, &mask), 0);
    assert_int_equal(sched_getaffinity(getppid(), sizeof parents, &parents), 0);
    assert_int_equal(CPU_COUNT(&mask), 1);
    unsetenv("OMP_NUM_THREADS");
    struct node node;
    node_identify(".", &node);
    assert_int_equal(node.threads, CPU_COUNT(&parents));
}

TEST(hardware_threads_of_one_core_count_once)
{
    const char *siblings[] = {"0,2\n", "1,3\n", "0,2\n", "1,3\n"};
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int cpu = 0; cpu < COUNT(siblings); cpu++) {
        char path[PATH_MAX];
        TEXT_SET(path, "sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        write_file(path, siblings[cpu]);
        CPU_SET(cpu, &cpus);
    }
    assert_int_equal(cpus_count_cores(".", &cpus), 2);
    CPU_CLR(0, &cpus);
    CPU_CLR(2, &cpus);
    assert_int_equal(cpus_count_cores(".", &cpus), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(binding_does_not_narrow_what_the_process_was_given),
        IN_SCRATCH(hardware_threads_of_one_core_count_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
