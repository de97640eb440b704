/* The tables that splits are priced from. */
#ifndef MODEL_FIT_MODES_H
#define MODEL_FIT_MODES_H

#include "model/price.h"

/* Fills them with sums of the model's kernels. */
void modes_compose(accsplit_model *model);

/* Bends them to the whole updates among `samples`. */
accsplit_status modes_correct(accsplit_model *model, const struct samples *samples,
                              accsplit_error *error);

/* An update that ran on both sides: its stages as each would run alone, and its measured time. */
struct shared_update {
    struct stages stages;
    double seconds;
};

void overlap_fit(struct overlap *overlap, const struct shared_update *updates, size_t count);

#endif
