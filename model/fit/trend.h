/* The broad trend of a kernel's time: a sum of products of its sizes, none with a negative
 * coefficient. Tables start from it, and follow it where nothing was measured. */
#ifndef MODEL_FIT_TREND_H
#define MODEL_FIT_TREND_H

#include "model/kernel_model.h"

/* Fills the kernel's grid in `table`. `scratch` has room for `count` values. */
void trend_fill(float *table, struct grid grid, enum kernel kernel, const struct datum *data,
                size_t count, double *scratch);

#endif
