/* The kernels for one large panel. */
#include "device/cuda/panel_kernels.h"

#include "device/cuda/panel_entries.h"

namespace
{

__device__ int64_t thread_number()
{
    return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

template <typename T> __global__ void mark_pivot(diagonal_launch call)
{
    const int bad = *call.info - 1;
    if (bad >= 0)
        entry<T>(call.panel, bad, bad) = T{};
}

template <typename T> __global__ void join_triangles(diagonal_launch call)
{
    const factor_panel upper = panel_twin(call.panel);
    const int i = static_cast<int>(thread_number());
    for (int j = static_cast<int>(blockIdx.y); i < upper.width && j < i;
         j += static_cast<int>(gridDim.y))
        entry<T>(call.panel, j, i) = entry<T>(call.panel, j, i) + entry<T>(upper, i, j);
}

template <typename T> __global__ void part_triangles(diagonal_launch call)
{
    const factor_panel upper = panel_twin(call.panel);
    const int i = static_cast<int>(thread_number());
    for (int j = static_cast<int>(blockIdx.y); i < upper.width && j <= i;
         j += static_cast<int>(gridDim.y)) {
        entry<T>(upper, i, j) = entry<T>(call.panel, j, i);
        if (i > j)
            continue;
        set_to_one(entry<T>(call.panel, j, j));
        /* cuSOLVER does not say which row it takes among NaNs. */
        const int other = call.info[1 + j];
        if (j + 1 < upper.width)
            exchange_of<T>(upper, j) = other > j && other <= upper.width ? other - 1 - j : 0;
    }
}

template <typename T> __global__ void exchange_columns(factor_panel upper)
{
    const int64_t row = upper.width + thread_number();
    if (row < upper.height)
        exchange_columns_of<T>(upper, static_cast<int>(row));
}

template <typename T> __global__ void put_entries(entries_call call)
{
    const int64_t i = thread_number();
    if (i < call.count)
        static_cast<T *>(call.values)[call.places[i]] = static_cast<const T *>(call.entries)[i];
}

} // namespace

KERNEL_OF_TYPE(mark_pivot)
KERNEL_OF_TYPE(join_triangles)
KERNEL_OF_TYPE(part_triangles)
KERNEL_OF_TYPE(exchange_columns)
KERNEL_OF_TYPE(put_entries)
