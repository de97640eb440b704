/* The tables that splits are priced from. */
#ifndef MODEL_SIDES_H
#define MODEL_SIDES_H

#include "model/model.h"

/* Fills them with sums of the model's kernels. */
void sides_compose(accsplit_model *model);

/* Bends them to the whole updates among `samples`. */
accsplit_status sides_correct(accsplit_model *model, const struct samples *samples,
                              accsplit_error *error);

#endif
