/* The kernels of a planned Cholesky, as addresses for cudaLaunchKernel. Each takes one struct by
 * value. Every entry has one thread that writes it, in a fixed order, so the bits repeat. */
#ifndef DEVICE_CUDA_PANEL_KERNELS_H
#define DEVICE_CUDA_PANEL_KERNELS_H

#include "device/panel_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A thread works on one row of a strip of this many columns. */
enum { STRIP = 8 };

/* For one thread. `info` is cuSOLVER's: the first bad pivot counted from 1, or 0. */
struct pivot_mark {
    struct factor_panel panel;
    const int *info;
};

const void *kernel_mark_pivot(char type);

struct batch_step {
    struct panel_batch_call call;
    int column; /* where the strip that is being factored starts */
};

/* Applies all sources. The grid's x is the target; y strides over rows, and z over strips. */
const void *kernel_batch_update(char type);
/* Factors the strip's diagonal block, with a thread for each target. */
const void *kernel_batch_diagonal(char type);
/* Solves the strip below that block. The grid's x is the target, and y strides over rows. */
const void *kernel_batch_solve(char type);

#ifdef __cplusplus
}
#endif

#endif
