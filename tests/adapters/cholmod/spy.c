/* Is linked into the private module, between the adapter and the executor. It counts the calls,
 * prints the counts at exit, and makes the accelerator fail in its SPY_FAILING_RUN'th
 * factorization. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "accsplit_exec.h"
#include "partition/plan/plan.h"

/* The linker sends the module's calls of `name` to spy_name, and real_name is the original. */
#define SPY_ON(name)                                                                               \
    __typeof__(name) spy_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name);

SPY_ON(plan_make_scaled)
SPY_ON(accsplit_plan_solve)
SPY_ON(accsplit_cholesky_room)
SPY_ON(accsplit_cholesky_open)
SPY_ON(accsplit_cholesky_close)
SPY_ON(accsplit_cholesky_factor)

enum { REMEMBERED = 2048 };
static atomic_int plans, opens, starts, host_runs, acc_runs, solves;
/* The adapter makes one call at a time. */
static struct opened {
    const accsplit_cholesky *cholesky;
    const accsplit_plan_summary *summary;
} opened[REMEMBERED];

accsplit_status spy_plan_make_scaled(const accsplit_model *model,
                                     const accsplit_structure *structure,
                                     const accsplit_plan_options *options,
                                     const double scale[PLAN_SIDES], accsplit_plan **plan,
                                     accsplit_error *error)
{
    plans++;
    return real_plan_make_scaled(model, structure, options, scale, plan, error);
}

accsplit_status spy_accsplit_plan_solve(accsplit_exec *exec, const accsplit_plan *plan,
                                        const accsplit_factor *factor,
                                        const accsplit_system *system, accsplit_error *error)
{
    accsplit_status status = real_accsplit_plan_solve(exec, plan, factor, system, error);
    solves += !status;
    return status;
}

accsplit_status spy_accsplit_cholesky_room(accsplit_exec *exec, size_t *device_bytes,
                                           accsplit_error *error)
{
    starts++;
    accsplit_status status = real_accsplit_cholesky_room(exec, device_bytes, error);
    const char *room = getenv("SPY_ROOM");
    if (room)
        *device_bytes = strtoull(room, NULL, 10);
    return status;
}

static struct opened *find(const accsplit_cholesky *cholesky)
{
    for (int i = 0; i < REMEMBERED; i++)
        if (opened[i].cholesky == cholesky)
            return &opened[i];
    abort();
}

accsplit_status spy_accsplit_cholesky_open(accsplit_exec *exec, const accsplit_plan *plan,
                                           accsplit_cholesky **cholesky, accsplit_error *error)
{
    const char *room = getenv("SPY_ROOM");
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    if (room && summary->device[0].peak_bytes > strtoull(room, NULL, 10))
        abort();
    opens++;
    accsplit_status status = real_accsplit_cholesky_open(exec, plan, cholesky, error);
    if (!status)
        *find(NULL) = (struct opened){*cholesky, summary};
    return status;
}

void spy_accsplit_cholesky_close(accsplit_cholesky *cholesky)
{
    find(cholesky)->cholesky = NULL;
    real_accsplit_cholesky_close(cholesky);
}

accsplit_status spy_accsplit_cholesky_factor(accsplit_cholesky *cholesky,
                                             const accsplit_factor *factor,
                                             accsplit_factored *factored, accsplit_error *error)
{
    const accsplit_plan_summary *summary = find(cholesky)->summary;
    const char *failing = getenv("SPY_FAILING_RUN");
    accsplit_status status = real_accsplit_cholesky_factor(cholesky, factor, factored, error);
    if (!summary->devices) {
        host_runs += !status;
    } else if (!status && ++acc_runs == (failing ? strtol(failing, NULL, 10) : 0)) {
        memset(factor->values, 0xff, (size_t)summary->factor_bytes / 2);
        *error = (accsplit_error){ACCSPLIT_DEVICE, "the spy broke the accelerator"};
        return ACCSPLIT_DEVICE;
    }
    return status;
}

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "solves taken: %d\n", solves);
    fprintf(stderr, "spy: plans %d opens %d starts %d host %d acc %d\n", plans, opens, starts,
            host_runs, acc_runs);
}
