/* Fits the weights of a plan's price to the whole plans that were timed. */
#ifndef PARTITION_PLAN_CORRECTION_FIT_H
#define PARTITION_PLAN_CORRECTION_FIT_H

#include "model/model.h"

/* For a model that model_fit has just made of these samples. A side without such plans keeps its
 * tables' prices. */
accsplit_status plan_correction_fit(accsplit_model *model, const struct samples *samples,
                                    accsplit_error *error);

#endif
