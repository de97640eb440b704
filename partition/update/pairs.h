/* The curves of model/pairs.h, for the scan. */
#ifndef PARTITION_UPDATE_PAIRS_H
#define PARTITION_UPDATE_PAIRS_H

#include "model/pairs.h"
#include "partition/update/scan.h"

/* The interpolation weights of all the row blocks, summed by cell. */
struct row_cells {
    uint64_t count_and_rows[TABLE_SIZES]; /* the count in the high half */
    unsigned occupied;
    int tallest;
};

HOT bool gather_rows(const accsplit_blocks *l, struct row_cells *cells)
{
    *cells = (struct row_cells){0};
    const ptrdiff_t stride = blocks_stride(l);
    unsigned occupied = 0;
    int tallest = 0;
    int before = 0;
    for (ptrdiff_t i = 0; i < l->count; i++) {
        int end = read_total(l->ends + i * stride);
        if (end <= before) {
            if (end < before)
                return false;
            continue;
        }
        int rows = end - before;
        int cell = cell_of(rows);
        cells->count_and_rows[cell] += (UINT64_C(1) << 32) | (unsigned)rows;
        occupied |= 1U << cell;
        tallest = max_int(tallest, rows);
        before = end;
    }
    cells->occupied = occupied;
    cells->tallest = tallest;
    return true;
}

HOT struct span span_of_cell(const struct row_cells *cells, int cell)
{
    uint64_t sums = cells->count_and_rows[cell];
    float count = (float)(int32_t)(sums >> 32);
    float over = (float)(int32_t)(uint32_t)sums / (float)(1 << cell);
    if (cell == LAST_CELL)
        return (struct span){cell - 1, 0, over};
    return (struct span){cell, 2 * count - over, over - count};
}

HOT float pair_seconds(const float *table, int k, int rows, int cols)
{
    if (!table_covers(rows, cols, k))
        return (float)table_value(table, GRID_3D, (struct point){{k, rows, cols}});
    return table_at(table, table_spot(__builtin_convertvector((ints4){k, rows, cols, 1}, floats4)));
}

HOT bool price_pairs(const struct split_request *p, bool team, struct span k,
                     struct update_curves *prices)
{
    const accsplit_model *model = p->model;
    struct row_cells cells;
    if (!gather_rows(&p->update->l, &cells))
        return false;
    for (int threading = ALONE; threading <= (team ? TEAM : ALONE); threading++) {
        float knots[TABLE_SIZES + 1] = {0};
        for (unsigned left = cells.occupied; left; left &= left - 1)
            knots_add(knots, model->pair[threading], k, span_of_cell(&cells, __builtin_ctz(left)));
        curve_through(&prices->host[threading], knots, 1);
    }
    if (team) {
        int cols = max_int(p->n / p->update->u.count, 1);
        prices->tallest_share = pair_seconds(model->pair[TEAM], p->update->k, cells.tallest, cols) /
                                curve_at(&prices->host[TEAM], cols);
    }
    /* A factor does not grow past the last knots, as a time would. */
    ints4 sizes = {min_int(p->update->k, TABLE_TOP_PLANE - 1), min_int(p->m, TABLE_TOP_SIZE - 1),
                   min_int(p->n, TABLE_TOP_SIZE - 1), 1};
    prices->factor = p->cpu_scale * table_at(model->size_factor,
                                             table_spot(__builtin_convertvector(sizes, floats4)));
    return true;
}

/* The host's time to scatter one pair, over the knots of n: the pair is no wider than `cols`. */
HOT void pair_scatter(const accsplit_model *model, float rows, float cols, float pair[TABLE_SIZES])
{
    struct span down = span_of(larger_float(rows, 1), LAST_CELL);
    struct span across = span_of(larger_float(cols, 1), LAST_CELL);
    const float *near = model->kernel[CPU_SCATTER].table + (ptrdiff_t)down.cell * TABLE_SIZES;
    for (int i = 0; i < TABLE_SIZES; i++)
        pair[i] = down.near * near[i] + down.far * near[TABLE_SIZES + i];
    float whole = across.near * pair[across.cell] + across.far * pair[across.cell + 1];
    for (int i = 0; i < TABLE_SIZES; i++)
        pair[i] = smaller_float(pair[i], whole);
}

/* The host's scatter table is for equal blocks. Unequal ones make a team late, as in makespan.
 */
HOT bool allow_for_unequal_pairs(const struct split_request *p, float *knots)
{
    const accsplit_model *model = p->model;
    int tallest = blocks_largest(&p->update->l);
    if (tallest < 0 || model->threads == 1)
        return tallest >= 0;
    float longest[TABLE_SIZES];
    float mean[TABLE_SIZES];
    pair_scatter(model, (float)tallest, (float)blocks_largest(&p->update->u), longest);
    pair_scatter(model, (float)p->m / (float)p->update->l.count,
                 (float)p->n / (float)p->update->u.count, mean);
    float lateness = lateness_of(1 / (float)model->threads);
    float wake = model->start[TEAM];
    for (int i = 0; i < TABLE_SIZES; i++) {
        float late = lateness * larger_float(longest[i] - mean[i], 0);
        knots[i] = larger_float(knots[i] + (knots[i] > wake ? late : 0), longest[i]);
    }
    return true;
}

#endif
