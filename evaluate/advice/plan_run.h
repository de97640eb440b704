/* Really factors a matrix by each of its plans, and times that. */
#ifndef EVALUATE_ADVICE_PLAN_RUN_H
#define EVALUATE_ADVICE_PLAN_RUN_H

#include "accsplit_exec.h"
#include "evaluate/advice/plan_set.h"

struct plan_run {
    bool wanted[PLAN_POLICIES];
    int rounds; /* in each of which every plan runs, so that a drifting node slows all alike */

    /* NaN for a policy that was not wanted. */
    double seconds[PLAN_POLICIES]; /* the median, without start-up */
    double noise[PLAN_POLICIES];   /* half the gap between the quartiles, over the median */
    double residual[PLAN_POLICIES];
    bool is_made_up;    /* dominant values took the place of the matrix's */
    int64_t bad_column; /* of the permuted matrix, where its own values failed; else -1 */
};

accsplit_status plan_run(struct plan_run *run, accsplit_exec *exec, const struct plan_set *set,
                         const struct analysis *matrix, accsplit_error *error);

#endif
