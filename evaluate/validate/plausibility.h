/* Signs that imported timings are not what their columns say. */
#ifndef EVALUATE_VALIDATE_PLAUSIBILITY_H
#define EVALUATE_VALIDATE_PLAUSIBILITY_H

#include "model/sample.h"

/* Calls `warn` with one sentence for each likely mistake, which names its kernels and its cause. */
void samples_check_plausible(const struct samples *samples, void (*warn)(const char *sentence));

#endif
