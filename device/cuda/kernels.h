/* The CUDA kernels, as addresses for cudaLaunchKernel. Each takes one struct by value. */
#ifndef DEVICE_CUDA_KERNELS_H
#define DEVICE_CUDA_KERNELS_H

#include "device/panel_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The columns that one thread of the scatter has in flight. */
enum { COLUMNS_PER_THREAD = 4 };

struct scatter_launch {
    struct destination to;
    const void *product;
    int ld;
    struct factor_panel only; /* if it has values, it takes every entry in place of to's panels */
};

/* Takes a struct scatter_launch. x runs over the rows, and y over runs of columns. */
const void *kernel_scatter(char type);

/* Takes a struct scatter_launch too, so that launching it costs the same, and does nothing. */
const void *kernel_empty(void);

#ifdef __cplusplus
}
#endif

#endif
