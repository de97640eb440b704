/* The scatter kernel. Neighbouring threads take neighbouring rows of one column, so that reads of
 * the product coalesce, and so do writes to each run of destination rows. */
#include "device/cuda/kernels.h"

#include "device/cuda/complex_number.h"

namespace
{

/* One row's place in the L panel that it was last looked up in. */
struct RowPlace {
    const panel_view *panel;
    int32_t place;
};

/* The place of a matrix row that the panel has. */
__device__ int32_t place_in(const factor_panel &panel, int32_t row)
{
    int32_t place = 0;
    for (int count = panel.height; count > 1; count -= count / 2)
        place += panel.rows[place + count / 2] <= row ? count / 2 : 0;
    return place;
}

/* Null for an entry that is dropped, or that its panel has no place for. */
template <typename T>
__device__ T *entry_of(const scatter_launch &call, int64_t i, int64_t j, RowPlace &known)
{
    const destination &to = call.to;
    const int32_t row = to.rows[i];
    const int32_t col = to.cols[j];
    if (to.lower && row < col)
        return nullptr;
    if (call.only.values)
        return static_cast<T *>(call.only.values) + known.place +
               static_cast<int64_t>(col - call.only.rows[0]) * call.only.ld;
    panel_view *panel = to.col_panels[j];
    if (panel && row >= panel->first) {
        if (known.panel != panel)
            known = {panel, view_place(panel, row)};
        if (known.place >= 0)
            return static_cast<T *>(panel->values) + known.place +
                   static_cast<int64_t>(col - panel->first) * panel->ld;
    } else {
        panel = to.row_panels[i];
        const int32_t place = view_place(panel, col);
        if (view_reaches(panel, place, row))
            return static_cast<T *>(panel->values) + view_column(panel, place) +
                   (row - panel->first);
    }
    atomicOr(&panel->missed, 1);
    return nullptr;
}

/* All loads of a round come before its stores, since the compiler cannot know that they do not
 * overlap. */
template <typename T> __global__ void scatter(scatter_launch call)
{
    const int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    const int64_t step = static_cast<int64_t>(gridDim.y) * blockDim.y * COLUMNS_PER_THREAD;
    if (i >= call.to.m)
        return;
    const T *product = static_cast<const T *>(call.product) + i;
    RowPlace known = {nullptr, call.only.values ? place_in(call.only, call.to.rows[i]) : -1};
    for (int64_t j =
             (static_cast<int64_t>(blockIdx.y) * blockDim.y + threadIdx.y) * COLUMNS_PER_THREAD;
         j < call.to.n; j += step) {
        T *entry[COLUMNS_PER_THREAD];
        T value[COLUMNS_PER_THREAD] = {};
        for (int c = 0; c < COLUMNS_PER_THREAD; c++)
            entry[c] = j + c < call.to.n ? entry_of<T>(call, i, j + c, known) : nullptr;
        for (int c = 0; c < COLUMNS_PER_THREAD; c++)
            if (entry[c])
                value[c] = *entry[c] - product[(j + c) * call.ld];
        for (int c = 0; c < COLUMNS_PER_THREAD; c++)
            if (entry[c])
                *entry[c] = value[c];
    }
}

__global__ void empty(scatter_launch /*unused*/)
{
}

} // namespace

KERNEL_OF_TYPE(scatter)

const void *kernel_empty(void)
{
    return reinterpret_cast<const void *>(empty);
}
