/* The kernels of a planned Cholesky. Neighbouring threads take neighbouring rows, so that accesses
 * coalesce. Loops over a strip have a fixed length, so that its entries stay in registers. */
#include "device/cuda/panel_kernels.h"

#include "device/cuda/complex_number.h"

namespace
{

template <typename Real> __device__ Complex<Real> operator/(Complex<Real> a, Real b)
{
    return {a.re / b, a.im / b};
}

/* c - a conj(b) */
template <typename Real> __device__ Real minus_product(Real c, Real a, Real b)
{
    return c - a * b;
}

template <typename Real>
__device__ Complex<Real> minus_product(Complex<Real> c, Complex<Real> a, Complex<Real> b)
{
    return {c.re - a.re * b.re - a.im * b.im, c.im - a.im * b.re + a.re * b.im};
}

template <typename Real> __device__ Real conjugate(Real a)
{
    return a;
}

template <typename Real> __device__ Complex<Real> conjugate(Complex<Real> a)
{
    return {a.re, -a.im};
}

template <typename Real> __device__ Real real(Real a)
{
    return a;
}

template <typename Real> __device__ Real real(Complex<Real> a)
{
    return a.re;
}

template <typename Real> __device__ Real root(Real a)
{
    return sqrt(a);
}

template <typename Real> __device__ Complex<Real> root(Complex<Real> a)
{
    return {root(a.re), 0};
}

template <typename T> __device__ T &entry(const factor_panel &panel, int row, int column)
{
    return static_cast<T *>(panel.values)[row + static_cast<int64_t>(column) * panel.ld];
}

/* The first place from `low` on whose row is not less than `row`; `high` if there is none. */
__device__ int place_of(const int32_t *rows, int low, int high, int32_t row)
{
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Subtracts from each of `count` sums the product of `row` with the next of `top`'s rows. */
template <typename T>
__device__ void subtract_products(T (&sums)[STRIP], int count, const T *row, const T *top,
                                  int64_t ld, int k, bool is_hermitian = true)
{
    for (int p = 0; p < k; p++) {
        const T own = row[p * ld];
#pragma unroll
        for (int j = 0; j < STRIP; j++)
            if (j < count)
                sums[j] = minus_product(
                    sums[j], own, is_hermitian ? top[j + p * ld] : conjugate(top[j + p * ld]));
    }
}

template <typename T> __global__ void mark_pivot(pivot_mark mark)
{
    const int bad = *mark.info - 1;
    if (bad >= 0)
        entry<T>(mark.panel, bad, bad) = T{};
}

/* What one source adds to one row of a strip, whose first column is `first` in the target. */
template <typename T>
__device__ void apply_source(const factor_panel &target, int row, int first,
                             const factor_source &source)
{
    const int32_t first_column = target.rows[0];
    const int32_t low = first_column + first;
    const update_operands operands = operands_of(&target, &source);
    const int32_t high =
        first_column + min(first + STRIP, operands.is_hermitian ? row + 1 : target.width);
    if (source.rows[0] >= high || source.rows[source.n - 1] < low)
        return;
    const int from = place_of(source.rows, 0, source.n, low);
    const int count = place_of(source.rows, from, min(source.n, from + STRIP), high) - from;
    const int i =
        count ? place_of(source.rows, operands.first_row, source.m, target.rows[row]) : source.m;
    if (i == source.m || source.rows[i] != target.rows[row])
        return;
    T sums[STRIP] = {};
#pragma unroll
    for (int j = 0; j < STRIP; j++)
        if (j < count)
            sums[j] = entry<T>(target, row, source.rows[from + j] - first_column);
    subtract_products(sums, count, static_cast<const T *>(operands.a) + i,
                      static_cast<const T *>(operands.b) + from, source.ld, source.k,
                      operands.is_hermitian);
#pragma unroll
    for (int j = 0; j < STRIP; j++)
        if (j < count)
            entry<T>(target, row, source.rows[from + j] - first_column) = sums[j];
}

template <typename T> __global__ void batch_update(batch_step step)
{
    const batch_target target = step.call.targets[blockIdx.x];
    for (int first = blockIdx.z * STRIP; first < target.panel.width; first += gridDim.z * STRIP)
        for (int row = blockIdx.y * blockDim.x + threadIdx.x; row < target.panel.height;
             row += gridDim.y * blockDim.x)
            for (int source = target.first_source; source < target.end_source; source++)
                apply_source<T>(target.panel, row, first, step.call.sources[source]);
}

/* Does `action` for each (i, j) of the lower triangle of a block of `count`, column by column. */
template <typename Action> __device__ void for_triangle(int count, Action action)
{
#pragma unroll
    for (int j = 0; j < STRIP; j++)
#pragma unroll
        for (int i = j; i < STRIP; i++)
            if (i < count)
                action(i, j);
}

/* A pivot that is not positive has a root of 0 or NaN, which is the mark that is asked for. */
template <typename T> __global__ void batch_diagonal(batch_step step)
{
    const int target = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (target >= step.call.count)
        return;
    const factor_panel panel = step.call.targets[target].panel;
    const int first = step.column;
    const int count = panel.width - first;
    T block[STRIP][STRIP] = {};
    for_triangle(count, [&](int i, int j) { block[i][j] = entry<T>(panel, first + i, first + j); });
    for (int p = 0; p < first && count > 0; p++)
        for_triangle(count, [&](int i, int j) {
            block[i][j] = minus_product(block[i][j], entry<T>(panel, first + i, p),
                                        entry<T>(panel, first + j, p));
        });
    for_triangle(count, [&](int i, int j) {
#pragma unroll
        for (int p = 0; p < j; p++)
            block[i][j] = minus_product(block[i][j], block[i][p], block[j][p]);
        block[i][j] = i == j ? root(block[i][j]) : block[i][j] / real(block[j][j]);
        entry<T>(panel, first + i, first + j) = block[i][j];
    });
}

template <typename T> __global__ void batch_solve(batch_step step)
{
    const factor_panel panel = step.call.targets[blockIdx.x].panel;
    const int first = step.column;
    const int count = min(panel.width - first, static_cast<int>(STRIP));
    for (int row = first + count + blockIdx.y * blockDim.x + threadIdx.x;
         count > 0 && row < panel.height; row += gridDim.y * blockDim.x) {
        T sums[STRIP] = {};
#pragma unroll
        for (int j = 0; j < STRIP; j++)
            if (j < count)
                sums[j] = entry<T>(panel, row, first + j);
        subtract_products(sums, count, &entry<T>(panel, row, 0), &entry<T>(panel, first, 0),
                          panel.ld, first);
        for_triangle(count, [&](int i, int j) {
            const T factor = entry<T>(panel, first + i, first + j);
            sums[i] = i == j ? sums[j] / real(factor) : minus_product(sums[i], sums[j], factor);
        });
#pragma unroll
        for (int j = 0; j < STRIP; j++)
            if (j < count)
                entry<T>(panel, row, first + j) = sums[j];
    }
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a template
#define ADDRESS(name)                                                                              \
    const void *kernel_##name(char type)                                                           \
    {                                                                                              \
        return reinterpret_cast<const void *>(type == 's'   ? &name<float>                         \
                                              : type == 'd' ? &name<double>                        \
                                              : type == 'c' ? &name<Complex<float>>                \
                                                            : &name<Complex<double>>);             \
    }
// NOLINTEND(bugprone-macro-parentheses)

ADDRESS(mark_pivot)
ADDRESS(batch_update)
ADDRESS(batch_diagonal)
ADDRESS(batch_solve)
