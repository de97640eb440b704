/* Time as a function of a number of columns: what is left of a table once k and the rows are known.
 *
 * The tables are linear in each size between knots, so a sum over row blocks can be taken before
 * the columns are known. That is what makes a split linear in the number of blocks. All arithmetic
 * here is element by element, so any vector width gives the same bits. */
#ifndef PARTITION_UPDATE_CURVE_H
#define PARTITION_UPDATE_CURVE_H

#include "model/table.h"

#define HOT __attribute__((always_inline)) static inline

enum { LAST_CELL = TABLE_SIZES - 1 };

/* The two knots around a size, and their weights. */
struct span {
    int cell;
    float near, far;
};

HOT struct span span_of(float size, int last_cell)
{
    int32_t bits;
    memcpy(&bits, &size, sizeof bits);
    int cell = (bits >> 23) - 127;
    if (cell >= last_cell)
        return (struct span){last_cell - 1, 0, size / (float)(1 << last_cell)};
    bits = (bits & 0x7fffff) | 0x3f800000;
    memcpy(&size, &bits, sizeof size);
    return (struct span){cell, 2 - size, size - 1};
}

HOT int cell_of(int size)
{
    int cell = 31 ^ __builtin_clz((unsigned)size);
    return cell < LAST_CELL ? cell : LAST_CELL;
}

/* Adds a table's times at one plane and row span to a value for each knot of n. */
HOT void knots_add(float *restrict knots, const float *restrict table, struct span plane,
                   struct span rows)
{
    const float *near =
        table + (ptrdiff_t)plane.cell * TABLE_PLANE + (ptrdiff_t)rows.cell * TABLE_SIZES;
    const float *far = near + TABLE_PLANE;
    float weights[] = {plane.near * rows.near, plane.near * rows.far, plane.far * rows.near,
                       plane.far * rows.far};
#pragma omp simd
    for (int i = 0; i < TABLE_SIZES; i++)
        knots[i] += (weights[0] * near[i] + weights[1] * near[TABLE_SIZES + i]) +
                    (weights[2] * far[i] + weights[3] * far[TABLE_SIZES + i]);
}

/* A straight line in each cell. */
struct curve {
    float base[TABLE_SIZES], slope[TABLE_SIZES];
};

/* Through `scale` times the knots. `knots` has room for one more value, which is overwritten. */
HOT void curve_through(struct curve *restrict curve, float *restrict knots, float scale)
{
    static const float per_column[TABLE_SIZES] = {
        0x1p-0F, 0x1p-1F, 0x1p-2F,  0x1p-3F,  0x1p-4F,  0x1p-5F,  0x1p-6F,  0x1p-7F,
        0x1p-8F, 0x1p-9F, 0x1p-10F, 0x1p-11F, 0x1p-12F, 0x1p-13F, 0x1p-14F, 0x1p-15F};
    knots[TABLE_SIZES] = 2 * knots[LAST_CELL];
#pragma omp simd
    for (int i = 0; i < TABLE_SIZES; i++) {
        float rise = knots[i + 1] - knots[i];
        curve->base[i] = scale * (knots[i] - rise);
        curve->slope[i] = scale * rise * per_column[i];
    }
}

/* For one column or more. */
HOT float curve_at(const struct curve *curve, int cols)
{
    int cell = cell_of(cols);
    return curve->base[cell] + curve->slope[cell] * (float)cols;
}

#endif
