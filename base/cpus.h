/* The CPUs that this process was given. */
#ifndef BASE_CPUS_H
#define BASE_CPUS_H

#include <sched.h>

/* The calling thread's affinity mask. An OpenMP runtime that binds its threads narrows that to one
 * place, so its other places count too. */
void cpus_given(cpu_set_t *cpus);

/* How many physical cores those CPUs are on. `root` is as from node_root. */
int cpus_count_cores(const char *root, const cpu_set_t *cpus);

#endif
