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
int cpus_count_cores(const char *root, const cpu_set_t *cpus)
{
    char has_siblings[NODE_TEXT];
    node_read_line(has_siblings, "%s/sys/devices/system/cpu/smt/active", root);
    if (*has_siblings == '0')
        return CPU_COUNT(cpus);
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        char siblings[NODE_TEXT];
        if (!CPU_ISSET(cpu, cpus))
            continue;
        bool known = node_read_line(
            siblings, "%s/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", root, cpu);
        CPU_SET(known ? strtol(siblings, NULL, 10) : cpu, &cores);
    }
    return CPU_COUNT(&cores);
}
