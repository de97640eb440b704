/* A matrix's plans under each policy, side by side. */
#ifndef EVALUATE_ADVICE_PLAN_SET_H
#define EVALUATE_ADVICE_PLAN_SET_H

#include "formats/analysis.h"

enum { PLAN_POLICIES = ACCSPLIT_PLAN_SSIDS + 1 };

/* In the order of accsplit_plan_policy, as a flag's choices. */
#define PLAN_POLICY_NAMES "planned|cpu|acc|cholmod|ssids"
const char *plan_policy_name(accsplit_plan_policy policy);

struct plan_set {
    accsplit_plan *plan[PLAN_POLICIES];
    double planning_seconds[PLAN_POLICIES];
    int factorizations; /* as in the options */
};

/* The structure points into the analysis. */
accsplit_structure analysis_structure(const struct analysis *matrix);

/* Free the set whatever this returns. */
accsplit_status plan_set_make(const accsplit_model *model, const accsplit_structure *structure,
                              accsplit_plan_options options, struct plan_set *set,
                              accsplit_error *error);
void plan_set_free(struct plan_set *set);

static inline const accsplit_plan_summary *plan_set_summary(const struct plan_set *set,
                                                            accsplit_plan_policy policy)
{
    return accsplit_plan_summarize(set->plan[policy]);
}

/* Who does a supernode's arithmetic, and when. One in whole subtrees has the times of them all. */
struct supernode_work {
    bool on_host, on_device;
    int thread; /* -1 unless one host thread does all of it */
    double start_seconds, end_seconds;
};

/* One for each supernode, which the caller frees; NULL when out of memory. */
struct supernode_work *plan_supernode_work(const accsplit_plan *plan);

/* The option for a capacity in bytes, which is NaN if it is not known. */
size_t plan_device_bytes(double capacity_bytes);

/* Whether the profile has timed what a plan is made of as wholes, not only its kernels. */
bool plan_is_timed_whole(const accsplit_model *model);

#endif
