/* The executors that a process keeps for its solvers' calls, one for each number type. */
#ifndef ADAPTERS_RUN_SESSION_H
#define ADAPTERS_RUN_SESSION_H

#include "adapters/run/client.h"
#include "exec/plan/kept_plan.h"

/* Takes the process's CPUs for one call, with an executor on that BLAS whose threads are within the
 * limits that hold now. `most_threads` is the solver's own limit, or 0. NULL, with the reason
 * noted, if the original is to do the work, as it is while another thread's call runs. */
accsplit_exec *session_enter(enum adapter adapter, char type, const accsplit_blas *blas,
                             int most_threads);
/* The same for a short call that only uses what earlier ones have left in the executor. It opens
 * none, and gives a constant `reason` with NULL. */
accsplit_exec *session_resume(char type, int most_threads, const char **reason);
void session_leave(void);

/* Factors by the pattern's kept plan, or only chooses it when observing. If it returns false, the
 * reason has been noted, the values are undefined, and the original is to do the work. After a
 * wrong factor no session is entered again. */
bool session_factor(enum adapter adapter, accsplit_exec *exec, struct factor_request *request);

/* The accounts of a request that was done, but for its time. */
struct run_work session_work(const struct factor_request *request);

#endif
