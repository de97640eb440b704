/* Factoring by plans that an executor makes and keeps: when to use the accelerator, and what to do
 * when that fails. */
#ifndef EXEC_PLAN_KEPT_PLAN_H
#define EXEC_PLAN_KEPT_PLAN_H

#include <stdbool.h>

#include "accsplit_exec.h"

/* Why a factorization was on the host alone. */
enum host_cause {
    HOST_NO_CAUSE, /* it was not */
    HOST_NO_DEVICE,
    HOST_IS_FASTER,
    HOST_START_UP,
    HOST_DEVICE_FULL,
    HOST_DEVICE_FAILED
};

struct factor_request {
    const accsplit_structure *structure;
    const accsplit_factor *factor;

    /* The answer. The plan is valid until the next call on the executor. */
    const accsplit_plan *plan;
    accsplit_factored factored;
    double start_up_seconds; /* predicted, if this request started the accelerator */
    enum host_cause cause;
    char why[sizeof(((accsplit_error *)0)->message)];
};

/* What an adapter may ask for beyond the public settings. */
struct plan_wishes {
    double acc_share;   /* of the flops, whatever the prices; 0 lets the model decide */
    int factorizations; /* that are expected of each pattern; 0 is one */
    bool observes;      /* plans are chosen as if the model's accelerator were here, and not run */
};

/* As accsplit_exec_factor, on the threads that the executor has now. */
accsplit_status kept_plan_factor(accsplit_exec *exec, struct factor_request *request,
                                 accsplit_error *error);

/* Gives the plan that the next factorization would use, and changes no choice. */
accsplit_status kept_plan_for(accsplit_exec *exec, const accsplit_structure *structure,
                              const accsplit_plan **plan, accsplit_error *error);

/* A plan that is kept for the structure, for any number of threads; or NULL. */
const accsplit_plan *kept_plan_find(accsplit_exec *exec, const accsplit_structure *structure);

#endif
