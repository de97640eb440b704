/* Keeps more work from being much faster, unless the samples insist. */
#ifndef MODEL_FIT_MONOTONE_H
#define MODEL_FIT_MONOTONE_H

#include "model/table.h"

/* `support` has, for each knot, the sum of its weights in the samples. */
void table_make_monotone(float *table, struct grid grid, const float *support);

#endif
