/* The CPUs that this process may use, and binding to them. */
#ifndef CALIBRATE_NODE_CORES_H
#define CALIBRATE_NODE_CORES_H

#include <hwloc.h>
#include <sched.h>
#include <stdbool.h>

#include "accsplit.h"

struct cores {
    hwloc_topology_t topology;
    hwloc_bitmap_t allowed;
    hwloc_bitmap_t original; /* this thread's binding, which cores_close restores */
    bool is_crowded;         /* another rank was left with the same CPU */
};

/* Call cores_close whatever this returns. */
accsplit_status cores_open(struct cores *cores, accsplit_error *error);
void cores_close(struct cores *cores);

/* The allowed CPUs, and the physical cores that they are on. */
int cores_count(const struct cores *cores);
int cores_count_physical(const struct cores *cores);

/* What the caches of the allowed CPUs hold, at all levels together; 0 if the system does not say.
 */
double cores_cache_bytes(const struct cores *cores);

/* cpus_take_for_pool on the allowed CPUs, of which there must be more than `workers`. */
void cores_take_for_pool(struct cores *cores, int workers, int host_threads, int *cpus);

/* Keeps only share `part` of `parts`, for ranks that the launcher did not bind apart. */
void cores_keep_share(struct cores *cores, int part, int parts);

/* Binds this thread, and so the team that it starts, to the allowed CPUs. */
void cores_bind(const struct cores *cores);

#endif
