/* What the model predicts for a whole trace under a policy. */
#ifndef PARTITION_UPDATE_TOTALS_H
#define PARTITION_UPDATE_TOTALS_H

#include "partition/update/policy.h"

struct totals {
    double seconds;
    double flops, acc_flops;
    size_t offloaded; /* updates that use the accelerator */
    /* In resident mode: fetching the shadows of the panels that the accelerator has touched. */
    double return_seconds;
    double buffer_bytes; /* on the accelerator, for the largest L, U and product */
};

/* A trace does not say where an update goes. A supernode's panels are taken to have shadows if its
 * own update is offloaded, since its children's are much alike; or if the one before it had them
 * and could be its child. Start from a zeroed chain, and give it every update in order. */
struct shadow_chain {
    int touched_width; /* of the last update, if its panels had shadows */
};

bool shadow_chain_next(struct shadow_chain *chain, const accsplit_update *update, bool offloads);

/* A threshold policy gets the threshold that is best for these updates. */
accsplit_status policy_totals(struct policy *policy, const accsplit_model *model,
                              const accsplit_update *updates, size_t count,
                              const accsplit_options *options, struct totals *totals,
                              accsplit_error *error);

/* The flops of a run of columns from one end. In a triangle, each is shorter than the last. */
double flops_of_run(char type, const accsplit_update *update, bool triangular, accsplit_end end,
                    double cols);

#endif
