/* The numbers that other solvers hard-code, as this node's measurements would set them. */
#ifndef EVALUATE_RIVALS_THRESHOLDS_H
#define EVALUATE_RIVALS_THRESHOLDS_H

#include "formats/trace.h"
#include "model/model.h"

/* Regret is that of the solver's rule with all its settings, against the tuned splits, as the model
 * predicts both. What is not known is NaN. */
struct threshold {
    const char *solver;
    char setting[48];
    double value, regret, default_value, default_regret;
};

struct thresholds {
    struct threshold items[24];
    int count;
};

/* Without a trace, the workload is square updates of all sizes, each with the same total time. */
accsplit_status thresholds_find(const accsplit_model *model, const struct samples *samples,
                                const struct trace *trace, const accsplit_options *options,
                                struct thresholds *found, accsplit_error *error);

#endif
