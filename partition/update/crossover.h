/* Where the accelerator starts to pay. */
#ifndef PARTITION_UPDATE_CROSSOVER_H
#define PARTITION_UPDATE_CROSSOVER_H

#include "model/model.h"

enum { CROSSOVER_MOST_WIDTH = 16384, CROSSOVER_MOST_BLOCKS = CROSSOVER_MOST_WIDTH / DEFAULT_BLOCK };

/* A square update, cut into at least four blocks of at most DEFAULT_BLOCK. */
accsplit_update square_update(int32_t ends[CROSSOVER_MOST_BLOCKS], int width, int k);

/* Its tuned split, and the time of the host alone. `width` is at most CROSSOVER_MOST_WIDTH. */
accsplit_split square_split(const accsplit_model *model, accsplit_mode mode, int width, int k,
                            double *cpu_seconds);

/* The smallest width from which, up to four times that, offloading saves 5%; 0 if there is none. */
int crossover_width(const accsplit_model *model, accsplit_mode mode, int k);

#endif
