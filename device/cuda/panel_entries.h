/* How the kernels reach a panel's entries, and the row exchanges that LU keeps among them. */
#ifndef DEVICE_CUDA_PANEL_ENTRIES_H
#define DEVICE_CUDA_PANEL_ENTRIES_H

#include "device/cuda/complex_number.h"
#include "device/panel_ops.h"

template <typename T> __device__ T &entry(const factor_panel &panel, int row, int column)
{
    return static_cast<T *>(panel.values)[row + static_cast<int64_t>(column) * panel.ld];
}

template <typename T> __device__ void swap_entries(T &a, T &b)
{
    const T kept = a;
    a = b;
    b = kept;
}

template <typename T> __device__ int32_t &exchange_of(const factor_panel &upper, int row)
{
    void *at = static_cast<T *>(upper.values) + exchange_entry(upper.ld, row);
    return *static_cast<int32_t *>(at);
}

/* Exchanges one row's entries in U's panel, as the rows of its diagonal block were. */
template <typename T> __device__ void exchange_columns_of(const factor_panel &upper, int row)
{
    for (int j = 0; j + 1 < upper.width; j++) {
        const int32_t distance = exchange_of<T>(upper, j);
        if (distance > 0 && distance < upper.width - j)
            swap_entries(entry<T>(upper, row, j), entry<T>(upper, row, j + distance));
    }
}

#endif
