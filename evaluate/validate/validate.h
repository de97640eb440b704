/* Validation: holds a model against fresh shapes, each timed twice. */
#ifndef EVALUATE_VALIDATE_VALIDATE_H
#define EVALUATE_VALIDATE_VALIDATE_H

#include "calibrate/machine.h"
#include "evaluate/rivals/peers.h"

/* A shape that the fit never saw. Errors are against `seconds`. */
struct twice_timed {
    struct point point;
    double seconds, seconds_again;
};

/* The median and the 95th percentile of relative errors. */
struct errors {
    double median, p95;
};

struct verdict {
    size_t shapes; /* 0 for a kernel that was not validated */
    struct errors model, noise, peer[PEERS];
    double bias; /* the median of measured over predicted time, less 1 */
    /* The same for stored shapes against their stored times, which no fit comes into; NaN if none
     * was timed. And how far single ones of those strayed. */
    double drift;
    struct errors repeated;
    double coverage; /* the share of times inside the 90% interval */
    bool holds;      /* whether the model still describes the node */
};

/* Scores one kernel's model, and the peers' forms fitted to the model's own `samples`. */
accsplit_status validate_kernel(const accsplit_model *model, const struct samples *samples,
                                enum kernel kernel, const struct twice_timed *shapes, size_t count,
                                struct verdict *verdict, accsplit_error *error);

struct validation {
    const accsplit_model *model;
    const struct samples *samples;
    double budget_seconds;
    uint64_t seed;
    struct progress progress;
    struct verdict verdicts[TABLE_KERNELS];
};

/* Validates every kernel that has sizes, in two separate passes. */
accsplit_status validate(struct machine *machine, struct validation *validation,
                         accsplit_error *error);

#endif
