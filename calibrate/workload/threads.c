/* The threads that a job runs on: the BLAS's own team, or the executor's, all equally busy. */
#include <stdatomic.h>

#include "base/clock.h"
#include "calibrate/workload/internal.h"

void workload_thread_blas(struct workload *workload, bool on_team)
{
    const struct blas *blas = workload->blas;
    int threads = on_team ? workload->machine.threads : 1;
    executor_hold_blas(workload->exec, false);
    blas_set_threads(blas, threads);
    /* An idle OpenMP team spins for milliseconds, on the cores that the next job needs. */
    if (workload->blas_has_team && threads == 1)
        openmp_end_team(blas);
    workload->blas_has_team = threads > 1;
}

struct busy_threads {
    struct workload *workload;
    const struct job *job;
    busy_call *each;
    int threads, calls;
    atomic_int arrived;
    atomic_llong nanoseconds;
};

static void on_busy_thread(void *argument, int thread)
{
    struct busy_threads *busy = argument;
    atomic_fetch_add(&busy->arrived, 1);
    for (unsigned turns = 0; atomic_load(&busy->arrived) < busy->threads;)
        spin_turn(&turns);
    double start = clock_seconds();
    for (int call = 0; call < busy->calls; call++)
        busy->each(busy->workload, busy->job, thread, call);
    atomic_fetch_add(&busy->nanoseconds, (long long)(1e9 * (clock_seconds() - start)));
}

double workload_on_busy_threads(struct workload *workload, const struct job *job, int calls,
                                busy_call *each)
{
    struct busy_threads busy = {workload, job, each, workload->machine.threads, calls, 0, 0};
    executor_run(workload->exec, busy.threads, on_busy_thread, &busy);
    workload->turns += (uint64_t)calls;
    return 1e-9 * (double)atomic_load(&busy.nanoseconds) / busy.threads;
}
