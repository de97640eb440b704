/* The CPUs that this process was given. */
#include "base/cpus.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/node.h"
#include "base/util.h"

/* The runtime is looked up, so that none is brought into a program that has none. */
static void add_openmp_places(cpu_set_t *cpus)
{
    int (*places)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "omp_get_num_places");
    int (*size)(int) = (int (*)(int))dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    void (*list)(int, int *) = (void (*)(int, int *))dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    for (int place = 0; places && size && list && place < places(); place++) {
        int ids[CPU_SETSIZE];
        int count = size(place);
        if (count > CPU_SETSIZE)
            continue;
        list(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET(ids[i], cpus);
    }
}

void cpus_given(cpu_set_t *cpus)
{
    if (sched_getaffinity(0, sizeof *cpus, cpus) != 0) {
        CPU_ZERO(cpus);
        CPU_SET(0, cpus);
    }
    /* Asking starts some runtimes, so one that does not bind is left alone. */
    if (environment("OMP_PROC_BIND") || environment("OMP_PLACES") ||
        environment("GOMP_CPU_AFFINITY") || environment("KMP_AFFINITY"))
        add_openmp_places(cpus);
}

/* A core is known by the first of its hardware threads. */
static void find_cores(const char *root, const cpu_set_t *cpus, short core_of[CPU_SETSIZE])
{
    char line[NODE_TEXT];
    node_read_line(line, "%s/sys/devices/system/cpu/smt/active", root);
    bool has_siblings = *line != '0';
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        bool known =
            has_siblings && CPU_ISSET(cpu, cpus) &&
            node_read_line(line, "%s/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                           root, cpu);
        core_of[cpu] = (short)(known ? strtol(line, NULL, 10) : cpu);
    }
}

int cpus_count_cores(const char *root, const cpu_set_t *cpus)
{
    short core_of[CPU_SETSIZE];
    find_cores(root, cpus, core_of);
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus))
            CPU_SET(core_of[cpu], &cores);
    return CPU_COUNT(&cores);
}

bool cpus_take_for_pool(const char *root, cpu_set_t *cpus, int workers, int host_threads,
                        int *pool_cpus)
{
    if (CPU_COUNT(cpus) <= workers)
        return false;
    short core_of[CPU_SETSIZE];
    find_cores(root, cpus, core_of);
    for (int taken = 0; taken < workers;) {
        int last = -1;
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, cpus) && (last < 0 || core_of[cpu] >= core_of[last]))
                last = cpu;
        pool_cpus[taken++] = last;
        CPU_CLR(last, cpus);
        cpu_set_t other_cores = *cpus;
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (core_of[cpu] == core_of[last])
                CPU_CLR(cpu, &other_cores);
        if (CPU_COUNT(&other_cores) >= max_int(host_threads, 1) + workers - taken)
            *cpus = other_cores;
    }
    return true;
}
