/* What the model predicts for a whole trace under a policy. */
#ifndef PARTITION_TOTALS_H
#define PARTITION_TOTALS_H

#include "partition/policy.h"

struct totals {
    double seconds;
    double flops, acc_flops;
    size_t offloaded; /* updates that use the accelerator */
    /* In resident mode, if anything is offloaded: bringing every panel back once. A trace does not
     * say which panels the accelerator has updated, so this is an upper bound. */
    double return_seconds;
    double buffer_bytes; /* on the accelerator, for the largest L, U and product */
};

/* A threshold policy gets the threshold that is best for these updates. */
accsplit_status policy_totals(struct policy *policy, const accsplit_model *model,
                              const accsplit_update *updates, size_t count,
                              const accsplit_options *options, struct totals *totals,
                              accsplit_error *error);

#endif
