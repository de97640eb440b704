/* The tables that splits are priced from. */
#ifndef MODEL_FIT_MODES_H
#define MODEL_FIT_MODES_H

#include "model/model.h"

/* Fills them with sums of the model's kernels. */
void modes_compose(accsplit_model *model);

/* Bends them to the whole updates among `samples`. */
accsplit_status modes_correct(accsplit_model *model, const struct samples *samples,
                              accsplit_error *error);

#endif
