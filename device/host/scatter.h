/* Scatter on a CPU. */
#ifndef DEVICE_HOST_SCATTER_H
#define DEVICE_HOST_SCATTER_H

#include "device/work.h"

#define HOST_VARIANT_NAMES "reads", "writes", "tile4", "tile8", "runs", "fetch"

enum { VARIANT_TILE8 = 3, VARIANT_RUNS = 4, HOST_VARIANTS = 6, STRIP = 4096 };

/* At most STRIP rows of a product. Entry (i, j) goes to dest[row_map[i] + col_offset[j]]. */
struct strip {
    int rows, cols;
    const void *product;
    size_t ld;
    void *dest;
    const int32_t *row_map; /* in any order */
    const int64_t *col_offset;
};

/* Subtracts it. `variant` is a place in HOST_VARIANT_NAMES. */
void scatter_strip(char type, int variant, const struct strip *strip);

#endif
