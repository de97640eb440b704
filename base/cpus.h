/* The CPUs that this process was given. */
#ifndef BASE_CPUS_H
#define BASE_CPUS_H

#include <sched.h>
#include <stdbool.h>

/* The calling thread's affinity mask. An OpenMP runtime that binds its threads narrows that to one
 * place, so its other places count too. */
void cpus_given(cpu_set_t *cpus);

/* How many physical cores those CPUs are on. `root` is as from node_root. */
int cpus_count_cores(const char *root, const cpu_set_t *cpus);

/* Moves a CPU for each of a pool's workers from `cpus` to `pool_cpus`, starting at the last core.
 * While enough are left for `host_threads`, a worker has its core to itself. False, with nothing
 * changed, if the host would be left without a CPU. */
bool cpus_take_for_pool(const char *root, cpu_set_t *cpus, int workers, int host_threads,
                        int *pool_cpus);

#endif
