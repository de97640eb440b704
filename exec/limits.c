/* How many threads an executor may use now: what the user allows, and what is safe. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "base/util.h"
#include "exec/executor.h"

/* OpenBLAS maps a buffer for each thread that is inside it, and tries for ever if there is no room.
 * A new thread also has its stack, and the allocator's arena. */
static const double buffer_bytes = 130 << 20, stack_and_arena_bytes = 72 << 20;

static void lower(struct thread_limit *limit, double threads, const char *cause)
{
    if (threads < limit->threads)
        *limit = (struct thread_limit){(int)larger(threads, 1), cause};
}

static void lower_by_variables(struct thread_limit *limit)
{
    static const char *const names[] = {"OMP_NUM_THREADS",      "OMP_THREAD_LIMIT",
                                        "OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                        "MKL_NUM_THREADS",      "BLIS_NUM_THREADS"};
    for (int i = 0; i < COUNT(names); i++) {
        const char *text = environment(names[i]);
        long threads = text ? strtol(text, NULL, 10) : 0;
        if (threads > 0)
            lower(limit, (double)threads, names[i]);
    }
}

static int pool_workers(const accsplit_exec *exec)
{
    return exec->may_start ? exec->pool_workers : 0;
}

static void lower_by_affinity(accsplit_exec *exec, struct thread_limit *limit)
{
    cpu_set_t cpus;
    cpus_given(&cpus);
    for (int cpu = 0; exec->pool_cpus && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &exec->pool_cores) && CPU_COUNT(&cpus) > 1)
            CPU_CLR(cpu, &cpus);
    thread_team_move(exec->team, &cpus);
    lower(limit, CPU_COUNT(&cpus), "the CPU affinity");
}

/* Threads beyond the caller take at most half of what is left, as the program may need more. */
static bool lower_by_address_space(const accsplit_exec *exec, struct thread_limit *limit)
{
    double left = quota_address_bytes() - (exec->has_blas_buffer ? 0 : buffer_bytes);
    double others = floor(left / 2 / (buffer_bytes + stack_and_arena_bytes));
    lower(limit, 1 + others - pool_workers(exec), "the limit on virtual memory");
    return left >= (buffer_bytes + stack_and_arena_bytes) * pool_workers(exec);
}

accsplit_status executor_guard(accsplit_exec *exec, accsplit_error *error)
{
    exec->limit = exec->allowed;
    bool has_room = lower_by_address_space(exec, &exec->limit);
    if (has_room && !exec->holds_blas)
        blas_survey(&exec->blas);
    int callers = exec->blas.most_callers;
    if (callers && pool_workers(exec) >= callers && !exec->borrows_device && !exec->oldest &&
        !exec->panels.shadows)
        executor_stop_device(exec, "the BLAS is not safe on as many threads as the pool needs");
    if (callers)
        lower(&exec->limit, callers - pool_workers(exec),
              "a BLAS that is not safe on more threads");
    exec->threads = exec->limit.threads;
    return has_room ? ACCSPLIT_OK
                    : FAIL(error, ACCSPLIT_NO_MEMORY,
                           "the limit on virtual memory (ulimit -v or -d) leaves no room for the "
                           "BLAS's buffers");
}

accsplit_status executor_follow_limits(accsplit_exec *exec, int solvers_threads,
                                       accsplit_error *error)
{
    TRY(executor_check(exec, error));
    accsplit_status status = executor_guard(exec, error);
    if (status || exec->has_fixed_threads)
        return status;
    struct thread_limit *allowed = &exec->allowed;
    *allowed = (struct thread_limit){exec->most_threads, NULL};
    /* Of equal limits the first is named. The later ones start out as the earlier ones say. */
    lower_by_variables(allowed);
    lower_by_affinity(exec, allowed);
    lower(allowed, ceil(quota_cpus(node_root())), "the control group's CPU quota");
    lower(allowed, openmp_allowed_threads(&exec->blas), "the program's OpenMP setting");
    lower(allowed, blas_allowed_threads(&exec->blas), "the program's BLAS setting");
    lower(allowed, solvers_threads > 0 ? solvers_threads : INT_MAX, "the solver's nthreads_max");
    return executor_guard(exec, error);
}

accsplit_status executor_refresh_limits(accsplit_exec *exec, int solvers_threads,
                                        accsplit_error *error)
{
    const double longest_gap_seconds = 0.01;
    const double start = clock_seconds();
    if (start < exec->limits_due && solvers_threads == exec->solvers_threads)
        return executor_check(exec, error);
    TRY(executor_follow_limits(exec, solvers_threads, error));
    exec->solvers_threads = solvers_threads;
    exec->limits_due = start + smaller(100 * (clock_seconds() - start), longest_gap_seconds);
    return ACCSPLIT_OK;
}
