/* What a batch truly takes on a simulated node. */
#ifndef TESTS_SUPPORT_PLAN_BATCHES_H
#define TESTS_SUPPORT_PLAN_BATCHES_H

#include "tests/support/plan_machines.h"

/* For a step of the accelerator whose calls are in batches. */
double true_batch_seconds(const struct plan_machine *machine, const accsplit_plan *plan, int step);

#endif
