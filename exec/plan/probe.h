/* A small dense factorization on the accelerator, to see how fast that is now. */
#ifndef EXEC_PLAN_PROBE_H
#define EXEC_PLAN_PROBE_H

#include "accsplit_exec.h"

struct probe {
    int order;
    double seconds; /* that it last took, in all */
};

/* The largest that the profile predicts to take no longer, or else the smallest. */
struct probe probe_within(const accsplit_exec *exec, double seconds);

/* The accelerator's measured time over the profile's; 0 if it could not be run. */
double probe_run(accsplit_exec *exec, struct probe *probe);

/* For how long a plan is predicted to keep some queue of the accelerator busy. */
double plan_occupied_seconds(const accsplit_plan *plan);

#endif
