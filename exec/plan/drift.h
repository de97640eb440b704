/* Notices when a kept plan's prices are wrong, and says at which prices to plan again. */
#ifndef EXEC_PLAN_DRIFT_H
#define EXEC_PLAN_DRIFT_H

#include "accsplit_exec.h"
#include "exec/plan/probe.h"
#include "partition/plan/plan.h"

struct drift {
    double scale[PLAN_SIDES];      /* of each side's prices, for the next plan */
    double last_ratio[PLAN_SIDES]; /* of measured to predicted time, in the run before */
    int runs;                      /* of the current plan */
    double busy_seconds;           /* for which the current plan is to occupy the accelerator */
    bool is_followed;              /* some plan of this pattern has used the accelerator */

    /* Trying the accelerator again is paid for by a small share of the host's factorizations. */
    struct probe probe;
    double probe_ratio; /* when the accelerator was last found slow, or tried in earnest */
    double credit_seconds;
    double lost_seconds;  /* by the current plan, against the host's */
    double trial_seconds; /* that the last plan with the accelerator lost */
    bool is_trial;        /* the current plan is a return to the accelerator */
};

static inline struct drift drift_none(void)
{
    return (struct drift){.scale = {1, 1}};
}

/* Takes note of a complete factorization, and may try the accelerator. True if the plan is to be
 * made again, at the new scales. */
bool drift_note(accsplit_exec *exec, struct drift *drift, const accsplit_plan *plan,
                const accsplit_factored *factored);

#endif
