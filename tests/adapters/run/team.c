/* Prints the size of its OpenMP team, and the CPUs that its threads may run on. */
#include <sched.h>
#include <stdio.h>

int main(void)
{
    cpu_set_t all;
    int threads = 0;
    CPU_ZERO(&all);
#pragma omp parallel
#pragma omp critical
    {
        cpu_set_t own;
        sched_getaffinity(0, sizeof own, &own);
        CPU_OR(&all, &all, &own);
        threads++;
    }
    printf("%d threads on", threads);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &all))
            printf(" %d", cpu);
    printf("\n");
    return 0;
}
