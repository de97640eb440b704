/* One thread's work on the panels of a factor. */
#include "device/host/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sorted.h"
#include "base/util.h"
#include "device/host/fused_update.h"
#include "device/host/narrow_trsm.h"
#include "device/host/product.h"
#include "model/form.h"

#define REAL float
#define WIDTH 1
#define NAME(job) s_##job
#include "device/host/panel_loops.h"
#define REAL double
#define WIDTH 1
#define NAME(job) d_##job
#include "device/host/panel_loops.h"
#define REAL float
#define WIDTH 2
#define NAME(job) c_##job
#include "device/host/panel_loops.h"
#define REAL double
#define WIDTH 2
#define NAME(job) z_##job
#include "device/host/panel_loops.h"

static const struct {
    void (*update)(const struct panel_worker *, const struct factor_panel *,
                   const struct factor_source *, int, int);
    void (*factor)(const struct factor_panel *);
    int (*lu_strip)(const struct factor_panel *, int, int);
    void (*transpose)(void *, const void *, int, int, int, bool);
} loops[] = {{s_update, s_factor, s_lu_strip, s_transpose},
             {d_update, d_factor, d_lu_strip, d_transpose},
             {c_update, c_factor, c_lu_strip, c_transpose},
             {z_update, z_factor, z_lu_strip, z_transpose}};

bool panel_worker_open(struct panel_worker *worker, const struct blas *blas, int columns)
{
    size_t entries = (size_t)smaller((double)columns * columns, PANEL_TILE_ENTRIES);
    size_t bytes = (size_t)larger((double)(entries * type_bytes('z')), FUSED_SCRATCH_BYTES);
    *worker = (struct panel_worker){.blas = blas,
                                    .positions = calloc((size_t)columns + 1, sizeof(int32_t)),
                                    .product = malloc(bytes + WIDEST_VECTOR_BYTES),
                                    .vectors = widest_vector_set()};
    return worker->positions && worker->product;
}

void panel_worker_close(struct panel_worker *worker)
{
    free(worker->positions);
    free(worker->product);
    *worker = (struct panel_worker){0};
}

void panel_map(const struct panel_worker *worker, const struct factor_panel *target, int first,
               int end)
{
    for (int i = first; i < end; i++)
        worker->positions[target->rows[i]] = i;
}

static char *entry_at(char type, const struct factor_panel *panel, int row, int column)
{
    return (char *)panel->values +
           ((size_t)row + (size_t)column * (size_t)panel->ld) * type_bytes(type);
}

/* Whether rows `row` to `end_row` of a source are one rectangle in the target. */
static bool is_rectangle(const struct panel_worker *worker, const struct factor_source *source,
                         int row, int end_row)
{
    const int32_t *rows = source->rows;
    return rows[source->n - 1] - rows[0] == source->n - 1 &&
           worker->positions[rows[end_row - 1]] - worker->positions[rows[row]] == end_row - 1 - row;
}

static void update_fused(const struct panel_worker *worker, const struct factor_panel *target,
                         const struct gemm_call *call, const int32_t *rows, int row, int end_row)
{
    char *aligned = (char *)worker->product + -(uintptr_t)worker->product % WIDEST_VECTOR_BYTES;
    fused_update_run(&(struct fused_update){call, row, end_row, rows, worker->positions,
                                            target->values, target->rows[0], target->ld, aligned},
                     worker->vectors);
}

/* Changes the call as it goes. */
static void update_by_tiles(const struct panel_worker *worker, const struct factor_panel *target,
                            struct gemm_call *call, const int32_t *rows, int row, int end_row)
{
    const struct gemm_call whole = *call;
    const struct tile_size size = panel_tile(whole.n);
    const size_t entry = type_bytes(whole.type);
    struct panel_view view = {.values = target->values,
                              .positions = worker->positions,
                              .first = target->rows[0],
                              .ld = target->ld};
    struct destination to = {.only = &view, .type = whole.type};
    for (int col = 0; col < whole.n; col += size.width) {
        to.cols = rows + col;
        to.n = call->n = min_int(size.width, whole.n - col);
        call->b = (const char *)whole.b + (size_t)col * entry;
        for (int top = whole.lower ? max_int(row, col) : row; top < end_row; top += size.height) {
            to.rows = rows + top;
            to.m = min_int(size.height, end_row - top);
            to.lower = whole.lower && top == col;
            call->a = (const char *)whole.a + (size_t)top * entry;
            call->lower = to.lower && trapezoid_by_syrk(to.n);
            product_subtract_scattered(worker->blas, call, 0, &to, worker->product);
        }
    }
}

void panel_update(const struct panel_worker *worker, char type, const struct factor_panel *target,
                  const struct factor_source *source, int first, int end)
{
    int top = first ? count_below(source->rows, source->m, target->rows[first]) : 0;
    int end_row =
        end < target->height ? count_below(source->rows, source->m, target->rows[end]) : source->m;
    int row = max_int(top, operands_of(target, source).first_row);
    if (row >= end_row)
        return;
    if (update_is_plain(end_row - row, source->n, source->k)) {
        loops[type_index(type)].update(worker, target, source, row, end_row);
        return;
    }
    struct gemm_call call = update_product(type, target, source);
    /* From `top`, so that LU's two triangles go the same way, as they are priced. */
    if (trapezoid_by_syrk(source->n) && is_rectangle(worker, source, top, end_row) &&
        (!call.lower || row > 0 || worker->blas->syrk[type_index(type)]))
        product_subtract(worker->blas, &call, row, end_row,
                         entry_at(type, target, worker->positions[source->rows[row]],
                                  source->rows[0] - target->rows[0]),
                         target->ld);
    else if (update_is_fused(source->k))
        update_fused(worker, target, &call, source->rows, row, end_row);
    else
        update_by_tiles(worker, target, &call, source->rows, row, end_row);
}

/* Subtracts columns `from` to `end` of some rows from their columns up to `update_end`. The other
 * operand is the triangle that those rows are solved against. */
static void update_own_columns(const struct panel_worker *worker, char type,
                               const struct factor_panel *panel, int first, int end,
                               struct solve_strip strip)
{
    struct factor_panel triangle = panel->twin ? panel_twin(*panel) : *panel;
    struct gemm_call call =
        gemm_product(type, end - first, strip.update_end - strip.end, strip.end - strip.update_from,
                     entry_at(type, panel, first, strip.update_from), panel->ld,
                     entry_at(type, &triangle, strip.end, strip.update_from), panel->ld, NULL, 0);
    call.trans_b = type_is_complex(type) && !panel->twin ? 'C' : 'T';
    product_subtract(worker->blas, &call, 0, call.m, entry_at(type, panel, first, strip.end),
                     panel->ld);
}

static void solve_rows(const struct panel_worker *worker, char type,
                       const struct factor_panel *panel, int first, int end)
{
    struct factor_panel triangle = panel->twin ? panel_twin(*panel) : *panel;
    if (trsm_is_narrow(panel->width)) {
        narrow_trsm_run(&(struct narrow_trsm){type, !panel->twin, end - first, panel->width,
                                              panel->ld, triangle.values,
                                              entry_at(type, panel, first, 0)},
                        worker->vectors);
        return;
    }
    for (int col = 0; col < panel->width;) {
        struct solve_strip strip = solve_strip_at(panel->width, col, SOLVE_STRIP);
        blas_trsm(worker->blas, type, panel->twin ? 'T' : 'C', end - first, strip.end - col,
                  entry_at(type, &triangle, col, col), panel->ld, entry_at(type, panel, first, col),
                  panel->ld);
        col = strip.end;
        if (col < panel->width)
            update_own_columns(worker, type, panel, first, end, strip);
    }
}

/* LAPACK's GETRF would exchange rows that need not be, and the program may not have it. */
static int factor_lu_block(const struct panel_worker *worker, char type,
                           const struct factor_panel *panel)
{
    const struct factor_panel upper = panel_twin(*panel);
    const int width = panel->width;
    for (int j = 0; j + 1 < width; j++) {
        loops[type_index(type)].transpose(entry_at(type, panel, j, j + 1),
                                          entry_at(type, &upper, j + 1, j), panel->ld,
                                          width - j - 1, 1, true);
        memset(entry_at(type, &upper, j, j + 1), 0, type_bytes(type));
    }
    for (int col = 0;;) {
        struct solve_strip strip = solve_strip_at(width, col, PLAIN_WIDTH);
        col = loops[type_index(type)].lu_strip(panel, col, strip.end);
        if (col < strip.end || col == width)
            return col;
        int from = strip.update_from;
        struct factor_panel rows_of_u = {.values = entry_at(type, &upper, from, from),
                                         .twin = entry_at(type, panel, from, from),
                                         .ld = panel->ld,
                                         .width = col - from};
        loops[type_index(type)].transpose(entry_at(type, &upper, col, from),
                                          entry_at(type, panel, from, col), panel->ld, col - from,
                                          strip.update_end - col, false);
        solve_rows(worker, type, &rows_of_u, col - from, strip.update_end - from);
        update_own_columns(worker, type, panel, col, width, strip);
    }
}

int panel_potrf(const struct panel_worker *worker, char type, const struct factor_panel *panel)
{
    if (panel->twin)
        return factor_lu_block(worker, type, panel);
    if (factor_is_plain(panel->width)) {
        loops[type_index(type)].factor(panel);
    } else {
        int bad = blas_potrf(worker->blas, type, panel->width, panel->values, panel->ld);
        if (bad > 0)
            memset(entry_at(type, panel, bad - 1, bad - 1), 0, type_bytes(type));
    }
    /* Not every POTRF notices a NaN. */
    return positive_pivots(type, panel->values, panel->ld, panel->width);
}

int panel_exchange(char type, const struct factor_panel *upper, int row)
{
    int32_t distance = 0;
    if (row + 1 < upper->width)
        memcpy(&distance,
               (const char *)upper->values + exchange_entry(upper->ld, row) * type_bytes(type),
               sizeof distance);
    /* A faulty device must not make us write outside the block. */
    return distance > 0 && distance < upper->width - row ? row + distance : row;
}

static void swap_bytes(char *restrict a, char *restrict b, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        char kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

void panel_trsm(const struct panel_worker *worker, char type, const struct factor_panel *panel,
                int first, int end)
{
    if (first >= end)
        return;
    for (int j = 0; panel->is_upper && j < panel->width; j++) {
        int other = panel_exchange(type, panel, j);
        if (other != j)
            swap_bytes(entry_at(type, panel, first, j), entry_at(type, panel, first, other),
                       (size_t)(end - first) * type_bytes(type));
    }
    solve_rows(worker, type, panel, first, end);
}

void panel_update_both(const struct panel_worker *worker, char type,
                       const struct factor_panel *target, const struct factor_source *source,
                       int first, int end)
{
    panel_update(worker, type, target, source, first, end);
    if (!target->twin)
        return;
    struct factor_panel twin = panel_twin(*target);
    panel_update(worker, type, &twin, source, first, end);
}

void panel_trsm_both(const struct panel_worker *worker, char type, const struct factor_panel *panel,
                     int first, int end)
{
    panel_trsm(worker, type, panel, first, end);
    if (!panel->twin)
        return;
    struct factor_panel twin = panel_twin(*panel);
    panel_trsm(worker, type, &twin, first, end);
}

void panel_batch_target(const struct panel_worker *worker, const struct panel_batch_call *call,
                        int target)
{
    const struct batch_target *it = &call->targets[target];
    const struct factor_panel *panel = &it->panel;
    if (it->first_source < it->end_source)
        panel_map(worker, panel, 0, panel->height);
    for (int i = it->first_source; i < it->end_source; i++)
        panel_update_both(worker, call->type, panel, &call->sources[i], 0, panel->height);
    if (call->factors && panel_potrf(worker, call->type, panel) == panel->width)
        panel_trsm_both(worker, call->type, panel, panel->width, panel->height);
}
