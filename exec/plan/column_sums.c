/* A panel's conjugate transpose times a vector. A complex column is read as a real one of twice the
 * length, which meets x for the sum's real part, and x times -i for its imaginary part. */
#include "exec/plan/column_sums.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/util.h"
#include "exec/plan/entries.h"

enum { LANES = 4, STRIP_REALS = 1024 };

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

SPECIALIZED void load_lanes(lanes *to, char type, const void *values, int64_t at)
{
    if (type_is_single(type)) {
        const float *from = (const float *)values + at;
        *to = (lanes){from[0], from[1], from[2], from[3]};
    } else {
        memcpy(to, (const double *)values + at, sizeof *to);
    }
}

SPECIALIZED void add_products(lanes *sum, char type, const void *values, int64_t at, const lanes *x)
{
    lanes column;
    load_lanes(&column, type, values, at);
    *sum += column * *x;
}

/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it misses that add_as has
 * gathered x for just these rows */

/* The sums of `count` neighbouring columns, over reals `from` to `length` of each. */
SPECIALIZED void dots(char type, const void *values, int64_t top, int64_t ld, int count,
                      const double *x, int from, int length, double *sums)
{
    lanes partial[LANES] = {0};
    int i = from;
    for (; i + LANES <= length; i += LANES) {
        lanes some;
        memcpy(&some, x + i, sizeof some);
#pragma GCC unroll 4
        for (int c = 0; c < count; c++)
            add_products(&partial[c], type, values, top + c * ld + i, &some);
    }
#pragma GCC unroll 4
    for (int c = 0; c < count; c++)
        sums[c] += (partial[c][0] + partial[c][2]) + (partial[c][1] + partial[c][3]);
    for (; i < length; i++)
#pragma GCC unroll 4
        for (int c = 0; c < count; c++)
            sums[c] += real_at(type, values, top + c * ld + i) * x[i];
}

SPECIALIZED void add_sum(double *to, double sum, bool is_shared)
{
    if (!is_shared) {
        *to += sum;
        return;
    }
    _Atomic double *shared = (_Atomic double *)to;
    for (double old = *shared; !atomic_compare_exchange_weak(shared, &old, old + sum);)
        continue;
}

/* `x` has the gathered rows `first` to `end`, and `sums` is at the panel's first column. */
SPECIALIZED void add_strip(char type, const struct factor_panel *panel, int first, int end,
                           const double *x, double *sums, bool is_shared)
{
    const int parts = type_is_complex(type) ? 2 : 1;
    const int length = parts * (end - first);
    const int64_t ld = (int64_t)parts * panel->ld;
    const int width = min_int(panel->width, end);
    int j = 0;
    for (; j + LANES <= width; j += LANES) {
        double some[LANES] = {0};
        int64_t top = j * ld + (int64_t)parts * first;
        int whole = parts * max_int(j + LANES - first, 0); /* where all four have begun */
        for (int c = 0; whole && c < LANES; c++)
            for (int i = parts * max_int(j + c - first, 0); i < whole; i++)
                some[c] += real_at(type, panel->values, top + c * ld + i) * x[i];
        dots(type, panel->values, top, ld, LANES, x, whole, length, some);
        for (int c = 0; c < LANES; c++)
            add_sum(&sums[(int64_t)parts * (j + c)], some[c], is_shared);
    }
    for (; j < width; j++) {
        double sum = 0;
        dots(type, panel->values, j * ld + (int64_t)parts * first, ld, 1, x,
             parts * max_int(j - first, 0), length, &sum);
        add_sum(&sums[(int64_t)parts * j], sum, is_shared);
    }
}

SPECIALIZED void raise_to(double *to, double size)
{
    _Atomic double *shared = (_Atomic double *)to;
    for (double old = *shared; old < size && !atomic_compare_exchange_weak(shared, &old, size);)
        continue;
}

typedef int64_t lane_bits __attribute__((vector_size(sizeof(lanes))));

struct sized_sum {
    double sum, size, largest;
};

/* Of one column's reals from `top` on. */
SPECIALIZED struct sized_sum sized_dot(char type, const void *values, int64_t top, const double *x,
                                       int length)
{
    lanes sum = {0};
    lanes size = {0};
    lane_bits largest = {0}; /* as integers, which sort as the sizes do */
    int i = 0;
    for (; i + LANES <= length; i += LANES) {
        lanes column;
        lanes some;
        load_lanes(&column, type, values, top + i);
        memcpy(&some, x + i, sizeof some);
        lanes products = column * some;
        lane_bits bits = (lane_bits)column & INT64_MAX;
        sum += products;
        size += (lanes)((lane_bits)products & INT64_MAX);
        largest ^= (largest ^ bits) & (bits > largest);
    }
    lanes most = (lanes)largest;
    struct sized_sum all = {(sum[0] + sum[2]) + (sum[1] + sum[3]),
                            (size[0] + size[2]) + (size[1] + size[3]),
                            larger(larger(most[0], most[2]), larger(most[1], most[3]))};
    for (; i < length; i++) {
        double value = real_at(type, values, top + i);
        all.sum += value * x[i];
        all.size += fabs(value * x[i]);
        all.largest = larger(all.largest, fabs(value));
    }
    return all;
}

/* As add_strip, for the sums' reals from `at` on. */
SPECIALIZED double add_sized_strip(char type, const struct factor_panel *panel, int first, int end,
                                   const double *x, double *sums, const struct column_sizes *sizes,
                                   int64_t at, bool is_shared)
{
    const int parts = type_is_complex(type) ? 2 : 1;
    double largest = 0;
    for (int j = 0; j < min_int(panel->width, end); j++, at += parts) {
        int top = max_int(first, j);
        struct sized_sum some =
            sized_dot(type, panel->values, parts * (top + (int64_t)j * panel->ld),
                      x + (ptrdiff_t)parts * (top - first), parts * (end - top));
        add_sum(&sums[at], some.sum, is_shared);
        add_sum(&sizes->sums[at], some.size, is_shared);
        if (sizes->largest)
            raise_to(&sizes->largest[panel->rows[j]], some.largest);
        largest = larger(largest, some.largest);
    }
    return largest;
}

/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

SPECIALIZED double add_as(char type, const struct factor_panel *panel, int first, int end,
                          const double *x, double *sums, const struct column_sizes *sizes)
{
    double largest = 0;
    const int parts = type_is_complex(type) ? 2 : 1;
    bool is_shared = first > 0 || end < panel->height;
    double gathered[STRIP_REALS];
    for (int top = first; top < end; top += STRIP_REALS / parts) {
        int bottom = min_int(top + STRIP_REALS / parts, end);
        for (int part = 0; part < parts; part++) {
            for (int i = top; i < bottom; i++) {
                const double *from = x + (int64_t)parts * panel->rows[i];
                double *to = gathered + (ptrdiff_t)parts * (i - top);
                to[0] = from[part];
                if (parts == 2)
                    to[1] = part ? -from[0] : from[1];
            }
            int64_t at = (int64_t)parts * panel->rows[0] + part;
            if (sizes)
                largest = larger(largest, add_sized_strip(type, panel, top, bottom, gathered, sums,
                                                          sizes, at, is_shared));
            else
                add_strip(type, panel, top, bottom, gathered, sums + at, is_shared);
        }
    }
    return largest;
}

WITH_WIDE_VECTORS static double add_any(char type, const struct factor_panel *panel, int first,
                                        int end, const double *x, double *sums,
                                        const struct column_sizes *sizes)
{
    return type == 'd'   ? add_as('d', panel, first, end, x, sums, sizes)
           : type == 's' ? add_as('s', panel, first, end, x, sums, sizes)
           : type == 'z' ? add_as('z', panel, first, end, x, sums, sizes)
                         : add_as('c', panel, first, end, x, sums, sizes);
}

double column_sums_add(char type, const struct factor_panel *panel, int first, int end,
                       const double *x, double *sums, const struct column_sizes *sizes)
{
    return add_any(type, panel, first, end, x, sums, sizes);
}
