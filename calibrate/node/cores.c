/* The CPUs that this process may use, and binding to them, with hwloc. */
#include "calibrate/node/cores.h"

#include <errno.h>
#include <hwloc/glibc-sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/node.h"
#include "base/util.h"

accsplit_status cores_open(struct cores *cores, accsplit_error *error)
{
    *cores = (struct cores){.allowed = hwloc_bitmap_alloc()};
    if (!cores->allowed || hwloc_topology_init(&cores->topology) != 0 ||
        hwloc_topology_load(cores->topology) != 0 ||
        hwloc_get_cpubind(cores->topology, cores->allowed, HWLOC_CPUBIND_THREAD) != 0)
        return FAIL(error, ACCSPLIT_IO, "hwloc cannot read this node's CPUs: %s", strerror(errno));
    cores->original = hwloc_bitmap_dup(cores->allowed);
    cpu_set_t given;
    cpus_given(&given);
    hwloc_cpuset_from_glibc_sched_affinity(cores->topology, cores->allowed, &given, sizeof given);
    return ACCSPLIT_OK;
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

static void cores_allowed(const struct cores *cores, cpu_set_t *cpus)
{
    hwloc_cpuset_to_glibc_sched_affinity(cores->topology, cores->allowed, cpus, sizeof *cpus);
}

int cores_count_physical(const struct cores *cores)
{
    cpu_set_t cpus;
    cores_allowed(cores, &cpus);
    return cpus_count_cores(node_root(), &cpus);
}

double cores_cache_bytes(const struct cores *cores)
{
    double bytes = 0;
    for (int depth = 0; depth < hwloc_topology_get_depth(cores->topology); depth++)
        for (hwloc_obj_t part = hwloc_get_obj_by_depth(cores->topology, depth, 0); part;
             part = part->next_cousin)
            if (hwloc_obj_type_is_dcache(part->type) &&
                hwloc_bitmap_intersects(part->cpuset, cores->allowed))
                bytes += (double)part->attr->cache.size;
    return bytes;
}

void cores_take_for_pool(struct cores *cores, int workers, int host_threads, int *cpus)
{
    cpu_set_t left;
    cores_allowed(cores, &left);
    (void)cpus_take_for_pool(node_root(), &left, workers, host_threads, cpus);
    hwloc_cpuset_from_glibc_sched_affinity(cores->topology, cores->allowed, &left, sizeof left);
}

void cores_keep_share(struct cores *cores, int part, int parts)
{
    int count = cores_count(cores);
    int first = count * part / parts;
    int end = max_int(count * (part + 1) / parts, first + 1);
    int index = 0;
    cores->is_crowded = parts > count;
    for (hwloc_obj_t cpu = hwloc_get_obj_by_type(cores->topology, HWLOC_OBJ_PU, 0); cpu;
         cpu = cpu->next_cousin) {
        if (!hwloc_bitmap_isset(cores->allowed, cpu->os_index))
            continue;
        if (index < first || index >= end)
            hwloc_bitmap_clr(cores->allowed, cpu->os_index);
        index++;
    }
}

/* Threads are not pinned one by one: the BLAS's are started from this one, and would all inherit
 * its one CPU. */
void cores_bind(const struct cores *cores)
{
    hwloc_set_cpubind(cores->topology, cores->allowed, HWLOC_CPUBIND_THREAD);
}
