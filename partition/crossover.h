/* Where the accelerator starts to pay. */
#ifndef PARTITION_CROSSOVER_H
#define PARTITION_CROSSOVER_H

#include "model/model.h"

enum { CROSSOVER_MOST_SIDE = 16384 };

/* The tuned split of a square update, cut into at least four blocks of at most DEFAULT_BLOCK, and
 * the time of the host alone. `side` is at most CROSSOVER_MOST_SIDE. */
accsplit_split square_split(const accsplit_model *model, accsplit_mode mode, int side, int k,
                            double *cpu_seconds);

/* The smallest side from which, up to four times that, offloading saves 5%; 0 if there is none. */
int crossover_side(const accsplit_model *model, accsplit_mode mode, int k);

#endif
