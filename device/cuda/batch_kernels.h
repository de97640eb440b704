/* The kernels of a batch, as addresses for cudaLaunchKernel. Each takes one struct by value. The
 * order of every sum is fixed, so the bits repeat. */
#ifndef DEVICE_CUDA_BATCH_KERNELS_H
#define DEVICE_CUDA_BATCH_KERNELS_H

#include "device/panel_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A tile is shared by a square of threads of this side. */
enum { TILE_LANES = 8 };

enum { MOST_DIAGONAL_THREADS = 256 };

struct batch_tiles_launch {
    const struct batch_target *targets;
    const struct factor_source *sources;
    const struct batch_tile *tiles;
    const struct batch_part *parts;
};

/* Applies all sources. The grid's x is the tile, and its y is 1 for the twin. */
const void *kernel_batch_update(char type);

struct batch_factor_launch {
    const struct batch_target *targets;
};

/* Each factors the diagonal blocks. The grid's x is the target. */
const void *kernel_batch_cholesky(char type);
const void *kernel_batch_lu(char type);

/* Solves the rows below them. The grid's x is the target, y strides over rows, and z is 1 for the
 * twin. */
const void *kernel_batch_solve(char type);

#ifdef __cplusplus
}
#endif

#endif
