/* The CPUs that this process may use, and binding to them, with hwloc. */
#include "calibrate/node/cores.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

/* Under OMP_PROC_BIND the runtime has already narrowed this thread to its first place. */
static accsplit_status add_places(hwloc_bitmap_t allowed, accsplit_error *error)
{
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        int *cpus = calloc((size_t)count + 1, sizeof *cpus);
        if (!cpus)
            return FAIL_NO_MEMORY(error);
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            hwloc_bitmap_set(allowed, (unsigned)cpus[i]);
        free(cpus);
    }
    return ACCSPLIT_OK;
}

accsplit_status cores_open(struct cores *cores, accsplit_error *error)
{
    *cores = (struct cores){.allowed = hwloc_bitmap_alloc()};
    if (!cores->allowed || hwloc_topology_init(&cores->topology) != 0 ||
        hwloc_topology_load(cores->topology) != 0 ||
        hwloc_get_cpubind(cores->topology, cores->allowed, HWLOC_CPUBIND_THREAD) != 0)
        return FAIL(error, ACCSPLIT_IO, "hwloc cannot read this node's CPUs: %s", strerror(errno));
    cores->original = hwloc_bitmap_dup(cores->allowed);
    return add_places(cores->allowed, error);
}

void cores_close(struct cores *cores)
{
    if (cores->original)
        hwloc_set_cpubind(cores->topology, cores->original, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(cores->original);
    if (cores->topology)
        hwloc_topology_destroy(cores->topology);
    hwloc_bitmap_free(cores->allowed);
    *cores = (struct cores){0};
}

int cores_count(const struct cores *cores)
{
    return hwloc_bitmap_weight(cores->allowed);
}

void cores_take_for_pool(struct cores *cores, int workers, int host_threads, int *cpus)
{
    hwloc_obj_t cpu = hwloc_get_obj_by_type(
        cores->topology, HWLOC_OBJ_PU,
        (unsigned)hwloc_get_nbobjs_by_type(cores->topology, HWLOC_OBJ_PU) - 1);
    for (int taken = 0; taken < workers && cpu; cpu = cpu->prev_cousin) {
        if (!hwloc_bitmap_isset(cores->allowed, cpu->os_index))
            continue;
        cpus[taken++] = (int)cpu->os_index;
        hwloc_bitmap_clr(cores->allowed, cpu->os_index);
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(cores->topology, HWLOC_OBJ_CORE, cpu);
        if (core && cores_count(cores) - (hwloc_bitmap_weight(core->cpuset) - 1) >=
                        host_threads + workers - taken)
            hwloc_bitmap_andnot(cores->allowed, cores->allowed, core->cpuset);
    }
}

void cores_keep_share(struct cores *cores, int part, int parts)
{
    int count = cores_count(cores);
    int first = count * part / parts;
    int end = max_int(count * (part + 1) / parts, first + 1);
    int index = 0;
    /* Under OMP_PROC_BIND the runtime has its places already, and ignores the share. */
    cores->is_crowded = parts > count || (parts > 1 && omp_get_proc_bind() != omp_proc_bind_false);
    for (hwloc_obj_t cpu = hwloc_get_obj_by_type(cores->topology, HWLOC_OBJ_PU, 0); cpu;
         cpu = cpu->next_cousin) {
        if (!hwloc_bitmap_isset(cores->allowed, cpu->os_index))
            continue;
        if (index < first || index >= end)
            hwloc_bitmap_clr(cores->allowed, cpu->os_index);
        index++;
    }
}

/* Threads are not pinned one by one: an OpenMP runtime replaces them as teams shrink and grow, and
 * the new ones would all inherit one CPU. OMP_PROC_BIND pins them where that is wanted. */
void cores_bind(const struct cores *cores)
{
    if (omp_get_proc_bind() == omp_proc_bind_false)
        hwloc_set_cpubind(cores->topology, cores->allowed, HWLOC_CPUBIND_THREAD);
}
