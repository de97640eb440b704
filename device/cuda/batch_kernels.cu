/* The kernels of a batch. Neighbouring threads take neighbouring rows, so that accesses coalesce.
 * Loops over a thread's own entries have a fixed length, so that those stay in registers. */
#include "device/cuda/batch_kernels.h"

#include "device/cuda/panel_entries.h"

namespace
{

/* ---- Updates ---- */

/* A thread owns every TILE_LANES-th row and column of a tile, so a small part meets many. */
constexpr int OWNED = TILE_MASK_BITS / TILE_LANES;

/* Which of a thread's rows a source has, as bits, and where. */
struct Held {
    unsigned bits;
    int at[OWNED];
};

__device__ Held held_by(unsigned lane, uint32_t mask, int first)
{
    Held held = {};
#pragma unroll
    for (int i = 0; i < OWNED; i++) {
        const uint32_t bit = 1U << (lane + i * TILE_LANES);
        held.bits |= mask & bit ? 1U << i : 0;
        held.at[i] = first + COUNT_BITS(mask & (bit - 1));
    }
    return held;
}

/* Calls action(i, j) for each of a thread's entries. */
template <typename Action> __device__ void for_owned(Action action)
{
#pragma unroll
    for (int j = 0; j < OWNED; j++)
#pragma unroll
        for (int i = 0; i < OWNED; i++)
            action(i, j);
}

/* What the source lacks counts as zero, so that the threads do not branch apart. */
template <typename T>
__device__ void subtract_part(T (&sums)[OWNED][OWNED], const update_operands &operands, int64_t ld,
                              int k, const Held &rows, const Held &columns)
{
    const T *a = static_cast<const T *>(operands.a);
    const T *b = static_cast<const T *>(operands.b);
    if (k == 0)
        for_owned([&](int i, int j) {
            if (rows.bits >> i & columns.bits >> j & 1)
                sums[i][j] = sums[i][j] - a[rows.at[i] + columns.at[j] * ld];
        });
#pragma unroll 2
    for (int p = 0; p < k; p++, a += ld, b += ld) {
        T left[OWNED];
        T right[OWNED];
#pragma unroll
        for (int i = 0; i < OWNED; i++) {
            left[i] = rows.bits >> i & 1 ? a[rows.at[i]] : T{};
            right[i] =
                columns.bits >> i & 1 ? conjugate_if(operands.is_hermitian, b[columns.at[i]]) : T{};
        }
        for_owned([&](int i, int j) { sums[i][j] = minus_product(sums[i][j], left[i], right[j]); });
    }
}

/* All loads come before the stores, since the compiler cannot know that they do not overlap. */
template <typename T>
__device__ void add_sums(T (&sums)[OWNED][OWNED], unsigned touched, const factor_panel &panel,
                         int row, int column, bool is_hermitian)
{
    for_owned([&](int i, int j) {
        const int r = row + i * TILE_LANES;
        const int c = column + j * TILE_LANES;
        if (r < (panel.is_upper ? panel.width : is_hermitian ? c : 0))
            touched &= ~(1U << (i + j * OWNED));
        if (touched >> (i + j * OWNED) & 1)
            sums[i][j] = sums[i][j] + entry<T>(panel, r, c);
    });
    for_owned([&](int i, int j) {
        if (touched >> (i + j * OWNED) & 1)
            entry<T>(panel, row + i * TILE_LANES, column + j * TILE_LANES) = sums[i][j];
    });
}

template <typename T> __global__ void batch_update(batch_tiles_launch call)
{
    const batch_tile tile = call.tiles[blockIdx.x];
    const factor_panel first = call.targets[tile.target].panel;
    const factor_panel panel = blockIdx.y ? panel_twin(first) : first;
    if (panel.is_upper && tile.row + TILE_MASK_BITS <= panel.width)
        return;
    T sums[OWNED][OWNED] = {};
    unsigned touched = 0; /* a bit for each sum */
    bool is_hermitian = false;
    for (int at = tile.first_part; at < tile.end_part; at++) {
        const batch_part part = call.parts[at];
        const Held rows = held_by(threadIdx.x, part.row_mask, part.row);
        const Held columns = held_by(threadIdx.y, part.column_mask, part.column);
        if (!rows.bits || !columns.bits)
            continue;
        const factor_source source = call.sources[part.source];
        const update_operands operands = operands_of(&panel, &source);
        is_hermitian = operands.is_hermitian;
        subtract_part(sums, operands, source.ld, source.k, rows, columns);
#pragma unroll
        for (int j = 0; j < OWNED; j++)
            touched |= columns.bits >> j & 1 ? rows.bits << j * OWNED : 0;
    }
    add_sums(sums, touched, panel, tile.row + static_cast<int>(threadIdx.x),
             tile.column + static_cast<int>(threadIdx.y), is_hermitian);
}

/* ---- Diagonal blocks: a block of threads goes column by column, with a thread for a row ---- */

/* Every thread works out the pivot for itself, which saves a barrier. One that is not positive has
 * a root of 0 or NaN, which is the mark that is asked for. */
template <typename T>
__global__ void __launch_bounds__(MOST_DIAGONAL_THREADS) batch_cholesky(batch_factor_launch call)
{
    const factor_panel panel = call.targets[blockIdx.x].panel;
    const int own = static_cast<int>(threadIdx.x);
    for (int j = 0; j < panel.width; j++) {
        T pivot = {};
        for (int i = j + own; i < panel.width; i += static_cast<int>(blockDim.x)) {
            T sum = entry<T>(panel, i, j);
            pivot = entry<T>(panel, j, j);
#pragma unroll 8
            for (int p = 0; p < j; p++) {
                const T top = entry<T>(panel, j, p);
                sum = minus_product(sum, entry<T>(panel, i, p), conjugate_if(true, top));
                pivot = minus_product(pivot, top, conjugate_if(true, top));
            }
            pivot = root(pivot);
            if (i > j)
                entry<T>(panel, i, j) = sum / pivot;
        }
        __syncthreads();
        if (own == 0)
            entry<T>(panel, j, j) = pivot;
    }
}

/* Entry (i, j) of the block, less the product of the first `done` columns of L and rows of U. */
template <typename T> __device__ T reduced(const factor_panel &panel, int i, int j, int done)
{
    const factor_panel upper = panel_twin(panel);
    T sum = entry<T>(panel, i, j);
#pragma unroll 8
    for (int p = 0; p < done; p++)
        sum = minus_product(sum, entry<T>(panel, i, p), entry<T>(upper, j, p));
    return sum;
}

/* Reduces column j from its diagonal down, and gives every thread the pivot's row. */
template <typename T> __device__ int choose_pivot(const factor_panel &panel, int j)
{
    __shared__ double sizes[MOST_DIAGONAL_THREADS];
    __shared__ int rows[MOST_DIAGONAL_THREADS];
    const int own = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    for (int i = j + own; i < panel.width; i += threads) {
        const T value = entry<T>(panel, i, j) = reduced<T>(panel, i, j, j);
        const double size =
            static_cast<double>(size_of(value)) * (i == j ? DIAGONAL_PREFERENCE : 1);
        if (i == j + own || size > sizes[own]) {
            sizes[own] = size;
            rows[own] = i;
        }
    }
    __syncthreads();
    int best = 0;
    double largest = sizes[0];
    for (int t = 1; t < min(threads, panel.width - j); t++)
        if (sizes[t] > largest) {
            largest = sizes[t];
            best = t;
        }
    return rows[best];
}

/* Crout's order: a column of L, its exchange, and then a row of U. */
template <typename T>
__global__ void __launch_bounds__(MOST_DIAGONAL_THREADS) batch_lu(batch_factor_launch call)
{
    const factor_panel panel = call.targets[blockIdx.x].panel;
    const factor_panel upper = panel_twin(panel);
    const int own = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    for (int i = own; i < panel.width; i += threads)
        for (int j = 0; j < i; j++)
            entry<T>(panel, j, i) = entry<T>(panel, j, i) + entry<T>(upper, i, j);
    __syncthreads();
    for (int j = 0; j < panel.width; j++) {
        const int other = choose_pivot<T>(panel, j);
        for (int c = own; other != j && c < panel.width; c += threads)
            swap_entries(entry<T>(panel, j, c), entry<T>(panel, other, c));
        __syncthreads();
        const T pivot = entry<T>(panel, j, j);
        for (int i = j + 1 + own; i < panel.width; i += threads) {
            entry<T>(upper, i, j) = reduced<T>(panel, j, i, j);
            entry<T>(panel, i, j) = entry<T>(panel, i, j) / pivot;
        }
        __syncthreads();
        if (own > 0)
            continue;
        entry<T>(upper, j, j) = pivot;
        set_to_one(entry<T>(panel, j, j));
        if (j + 1 < panel.width)
            exchange_of<T>(upper, j) = other - j;
    }
}

/* ---- The rows below them: a thread solves a row, in strips of columns ---- */

constexpr int STRIP = 8;

template <typename T> __device__ void solve_strip(const factor_panel &panel, int row, int first)
{
    const factor_panel triangle = panel.twin ? panel_twin(panel) : panel;
    const int count = min(panel.width - first, STRIP);
    const auto factor = [&](int j, int p) {
        return conjugate_if(!panel.twin, entry<T>(triangle, first + j, p));
    };
    T sums[STRIP];
#pragma unroll
    for (int j = 0; j < STRIP; j++)
        sums[j] = j < count ? entry<T>(panel, row, first + j) : T{};
    for (int p = 0; p < first; p++) {
        const T solved = entry<T>(panel, row, p);
#pragma unroll
        for (int j = 0; j < STRIP; j++)
            if (j < count)
                sums[j] = minus_product(sums[j], solved, factor(j, p));
    }
#pragma unroll
    for (int p = 0; p < STRIP; p++)
#pragma unroll
        for (int j = p; j < STRIP; j++)
            if (j < count)
                sums[j] = j == p ? sums[p] / factor(p, first + p)
                                 : minus_product(sums[j], sums[p], factor(j, first + p));
#pragma unroll
    for (int j = 0; j < STRIP; j++)
        if (j < count)
            entry<T>(panel, row, first + j) = sums[j];
}

template <typename T> __global__ void batch_solve(batch_factor_launch call)
{
    const factor_panel first = call.targets[blockIdx.x].panel;
    const factor_panel panel = blockIdx.z ? panel_twin(first) : first;
    for (int row = panel.width + static_cast<int>(blockIdx.y * blockDim.x + threadIdx.x);
         row < panel.height; row += static_cast<int>(gridDim.y * blockDim.x)) {
        if (panel.is_upper)
            exchange_columns_of<T>(panel, row);
        for (int column = 0; column < panel.width; column += STRIP)
            solve_strip<T>(panel, row, column);
    }
}

} // namespace

KERNEL_OF_TYPE(batch_update)
KERNEL_OF_TYPE(batch_cholesky)
KERNEL_OF_TYPE(batch_lu)
KERNEL_OF_TYPE(batch_solve)
