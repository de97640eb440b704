/* The oracle of a replay, and each policy's regret against it. */
#ifndef EVALUATE_REPLAY_REGRET_H
#define EVALUATE_REPLAY_REGRET_H

#include "evaluate/replay/comparison.h"

/* How far the logarithm of two splits' ratio strays from one choosing pass to another. `scratch`
 * has a number for each comparison. */
double regret_noise(const struct comparison *comparisons, size_t count, double *scratch);

/* Gives the oracle its split of each update. */
void regret_choose(const struct replay *replay, struct comparison *comparisons, size_t count,
                   double noise);

/* Sets each result's regret and its interval, and the noise floor, from the scored totals. */
void regret_settle(struct replay *replay, struct comparison *comparisons, size_t count);

#endif
