/* Which of a plan's prices a profile has not timed. */
#ifndef PARTITION_PLAN_DERIVED_H
#define PARTITION_PLAN_DERIVED_H

#include "model/model.h"

/* A sentence that names those that are derived from other kernels, or an empty one. It leaves out
 * a form's own calls, which the plan's summary names. */
struct derived_text {
    char text[512];
};

struct derived_text derived_prices_of(const accsplit_model *model);

#endif
