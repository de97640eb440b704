/* The CUDA kernels, as addresses for cudaLaunchKernel. Each takes one struct by value. */
#ifndef DEVICE_CUDA_KERNELS_H
#define DEVICE_CUDA_KERNELS_H

#include "device/panel_view.h"
#include "device/work.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The columns that one thread of the grid kernel has in flight. */
enum { COLUMNS_PER_THREAD = 4 };

/* These take a struct scatter_call, and do all its block pairs in one launch. In the first, x runs
 * over the rows and y over the columns. In the second, a thread block takes a pair at a time. */
const void *kernel_scatter_grid(char type);
const void *kernel_scatter_pairs(char type);

struct scatter_launch {
    struct destination to;
    const void *product;
    int ld;
};

/* Takes a struct scatter_launch. x runs over the rows, and y over runs of columns. */
const void *kernel_scatter(char type);

/* Takes a struct scatter_launch too, so that launching it costs the same, and does nothing. */
const void *kernel_empty(void);

#ifdef __cplusplus
}
#endif

#endif
