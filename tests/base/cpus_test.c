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

/* Four cores, of which core c has CPUs c and c + 4. */
static cpu_set_t paired_cpus(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int cpu = 0; cpu < 8; cpu++) {
        char path[PATH_MAX];
        char siblings[16];
        TEXT_SET(path, "sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        TEXT_SET(siblings, "%d,%d\n", cpu % 4, cpu % 4 + 4);
        write_file(path, siblings);
        CPU_SET(cpu, &cpus);
    }
    return cpus;
}

TEST(hardware_threads_of_one_core_count_once)
{
    cpu_set_t cpus = paired_cpus();
    assert_int_equal(cpus_count_cores(".", &cpus), 4);
    CPU_CLR(0, &cpus);
    assert_int_equal(cpus_count_cores(".", &cpus), 4);
    CPU_CLR(4, &cpus);
    assert_int_equal(cpus_count_cores(".", &cpus), 3);
}

TEST(a_pool_takes_whole_cores_while_the_host_keeps_enough)
{
    int pool[8];
    cpu_set_t cpus = paired_cpus();
    assert_true(cpus_take_for_pool(".", &cpus, 2, 4, pool));
    assert_memory_equal(pool, ((int[]){7, 6}), sizeof(int[2]));
    assert_int_equal(CPU_COUNT(&cpus), 4);
    assert_int_equal(cpus_count_cores(".", &cpus), 2);

    cpus = paired_cpus();
    assert_true(cpus_take_for_pool(".", &cpus, 2, 6, pool));
    assert_memory_equal(pool, ((int[]){7, 3}), sizeof(int[2]));
    assert_int_equal(CPU_COUNT(&cpus), 6);

    assert_false(cpus_take_for_pool(".", &cpus, 6, 0, pool));
    assert_int_equal(CPU_COUNT(&cpus), 6);
    assert_true(cpus_take_for_pool(".", &cpus, 5, 0, pool));
    assert_int_equal(CPU_COUNT(&cpus), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(binding_does_not_narrow_what_the_process_was_given),
        IN_SCRATCH(hardware_threads_of_one_core_count_once),
        IN_SCRATCH(a_pool_takes_whole_cores_while_the_host_keeps_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
