/* A panel's conjugate transpose times a vector. A complex column is read as a real one of twice the
 * length, which meets x for the sum's real part, and x times -i for its imaginary part. */
#include "exec/plan/column_sums.h"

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

SPECIALIZED void add_products(lanes *sum, char type, const void *values, int64_t at, const lanes *x)
{
    lanes column;
    if (type_is_single(type)) {
        const float *from = (const float *)values + at;
        column = (lanes){from[0], from[1], from[2], from[3]};
    } else {
        memcpy(&column, (const double *)values + at, sizeof column);
    }
    *sum += column * *x;
}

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

SPECIALIZED void add_as(char type, const struct factor_panel *panel, int first, int end,
                        const double *x, double *sums)
{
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
            add_strip(type, panel, top, bottom, gathered,
                      sums + (int64_t)parts * panel->rows[0] + part, is_shared);
        }
    }
}

WITH_WIDE_VECTORS static void add_any(char type, const struct factor_panel *panel, int first,
                                      int end, const double *x, double *sums)
{
    if (type == 'd')
        add_as('d', panel, first, end, x, sums);
    else if (type == 's')
        add_as('s', panel, first, end, x, sums);
    else if (type == 'z')
        add_as('z', panel, first, end, x, sums);
    else
        add_as('c', panel, first, end, x, sums);
}

void column_sums_add(char type, const struct factor_panel *panel, int first, int end,
                     const double *x, double *sums)
{
    add_any(type, panel, first, end, x, sums);
}
