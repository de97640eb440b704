/* Scatter on a CPU. */
#ifndef DEVICE_HOST_SCATTER_H
#define DEVICE_HOST_SCATTER_H

#include "device/work.h"

#define HOST_VARIANT_NAMES "reads", "writes", "tile4", "tile8", "runs", "fetch"

enum { HOST_VARIANTS = 6, STRIP = 4096 };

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

/* Some rows and columns of an update, and the product for just those. */
struct block {
    int first_row, rows, first_col, cols;
    const void *product;
    size_t ld;
};

/* Subtracts a block through the call's maps, with the call's variant for its height. */
void scatter_block(const struct scatter_call *call, const struct block *block);

/* The same for part of the call's own product: one L block, and columns `first` to `end`. */
void scatter_pair(const struct scatter_call *call, int l_block, int first, int end);

/* Whole columns of the call's product, down through the L blocks from `l_block` on. */
void scatter_columns(const struct scatter_call *call, int l_block, int first, int end);

#endif
