/* How far a predicted total can be trusted, from the intervals of the kernels that make it up. */
#ifndef EVALUATE_ADVICE_CONFIDENCE_H
#define EVALUATE_ADVICE_CONFIDENCE_H

#include "formats/trace.h"
#include "partition/update/policy.h"

/* Sums over parts of the total, each weighted by its seconds. Start from zero. */
struct confidence {
    double seconds, extrapolated_seconds;
    double low_seconds, high_seconds;
    double unchecked_seconds; /* priced by kernels with too few samples to know their error */
};

/* Adds a part that takes `seconds`, as uncertain as this kernel is at this shape, or as the one
 * that stands in for it. */
void confidence_add(struct confidence *sum, const accsplit_model *model, enum kernel kernel,
                    accsplit_shape shape, double seconds);

/* Adds a trace's updates, as a policy splits them. */
accsplit_status confidence_add_updates(struct confidence *sum, const accsplit_model *model,
                                       const struct trace *trace, const struct policy *policy,
                                       const accsplit_options *options, accsplit_error *error);

struct confidence confidence_of_plan(const accsplit_model *model, const accsplit_plan *plan);

double confidence_extrapolated_share(const struct confidence *confidence);

/* Whether most of the total is extrapolated or unchecked. */
bool confidence_is_low(const struct confidence *confidence);

/* The range of a ratio of two totals whose errors are independent. */
void confidence_ratio_range(const struct confidence *above, const struct confidence *below,
                            double ratio, double *low, double *high);

#endif
