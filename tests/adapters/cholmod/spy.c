/* Stands between the adapter and accsplit's libraries. It counts the calls, prints the counts at
 * exit, and makes the accelerator fail in its SPY_FAILING_RUN'th factorization. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "accsplit_exec.h"

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { REMEMBERED = 64 };
static atomic_int plans, opens, starts, host_runs, acc_runs;
/* The adapter makes one call at a time. */
static struct opened {
    const accsplit_cholesky *cholesky;
    const accsplit_plan_summary *summary;
} opened[REMEMBERED];

accsplit_status accsplit_plan_make(const accsplit_model *model, const accsplit_structure *structure,
                                   const accsplit_plan_options *options, accsplit_plan **plan,
                                   accsplit_error *error)
{
    plans++;
    return NEXT(accsplit_plan_make)(model, structure, options, plan, error);
}

accsplit_status accsplit_cholesky_room(accsplit_exec *exec, size_t *device_bytes,
                                       accsplit_error *error)
{
    starts++;
    accsplit_status status = NEXT(accsplit_cholesky_room)(exec, device_bytes, error);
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

accsplit_status accsplit_cholesky_open(accsplit_exec *exec, const accsplit_plan *plan,
                                       accsplit_cholesky **cholesky, accsplit_error *error)
{
    const char *room = getenv("SPY_ROOM");
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    if (room && summary->device[0].peak_bytes > strtoull(room, NULL, 10))
        abort();
    opens++;
    accsplit_status status = NEXT(accsplit_cholesky_open)(exec, plan, cholesky, error);
    if (!status)
        *find(NULL) = (struct opened){*cholesky, summary};
    return status;
}

void accsplit_cholesky_close(accsplit_cholesky *cholesky)
{
    find(cholesky)->cholesky = NULL;
    NEXT(accsplit_cholesky_close)(cholesky);
}

accsplit_status accsplit_cholesky_factor(accsplit_cholesky *cholesky, const accsplit_factor *factor,
                                         accsplit_factored *factored, accsplit_error *error)
{
    const accsplit_plan_summary *summary = find(cholesky)->summary;
    const char *failing = getenv("SPY_FAILING_RUN");
    accsplit_status status = NEXT(accsplit_cholesky_factor)(cholesky, factor, factored, error);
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
    fprintf(stderr, "spy: plans %d opens %d starts %d host %d acc %d\n", plans, opens, starts,
            host_runs, acc_runs);
}
