/* The kernels for one large panel of a planned factorization, around the calls to cuSOLVER and
 * cuBLAS. They are addresses for cudaLaunchKernel, and each takes one struct by value. */
#ifndef DEVICE_CUDA_PANEL_KERNELS_H
#define DEVICE_CUDA_PANEL_KERNELS_H

#include "device/panel_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `info` is cuSOLVER's: the first bad pivot, or 0, and then LU's pivot rows. All count from 1. */
struct diagonal_launch {
    struct factor_panel panel;
    const int *info;
};

/* After POTRF, on one thread. */
const void *kernel_mark_pivot(char type);

/* Before and after GETRF: they move what lies above the diagonal from the twin, and back. x runs
 * over the rows, and y strides over the columns. */
const void *kernel_join_triangles(char type);
const void *kernel_part_triangles(char type);

/* Takes U's struct factor_panel. x runs over the rows below the diagonal block. */
const void *kernel_exchange_columns(char type);

/* Takes a struct entries_call. x runs over the entries. */
const void *kernel_put_entries(char type);

#ifdef __cplusplus
}
#endif

#endif
