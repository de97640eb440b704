/* An update on CPUs, for the host's share and for a pool. Small blocks are merged into tiles, whose
 * product stays in a core's cache between GEMM and scatter. */
#ifndef DEVICE_HOST_TILES_H
#define DEVICE_HOST_TILES_H

#include <stdatomic.h>

#include "device/host/product.h"

enum { TILE_BYTES = TILE_ROWS * TILE_COLS * 16 };

/* Subtracts A B for a tile of at most TILE_ROWS by TILE_COLS, straight into the destination where
 * that is contiguous, and else through `scratch`. The call's alpha, beta and C are not read. */
void tile_update(const struct blas *blas, const struct gemm_call *call,
                 const struct destination *to, void *scratch);

/* The first row of a lower destination that any entry is kept of. */
int destination_top(const struct destination *to);

/* A whole update, which `threads` share tile by tile. */
struct tiled_update {
    /* Without an A, its C is the finished product. `lower` says that B is A's first rows. */
    struct gemm_call gemm;
    struct destination to;
    int threads;
    atomic_int taken; /* tiles; starts from 0 */
};

/* Each of the threads calls this, with TILE_BYTES of scratch of its own. */
void tiles_run(const struct blas *blas, struct tiled_update *update, void *scratch);

#endif
