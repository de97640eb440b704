/* One thread's work on the panels of a Cholesky factor. */
#include "device/host/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sorted.h"
#include "base/util.h"
#include "device/host/scatter.h"
#include "model/sample.h"

enum {
    /* A product is worked in tiles. With a short inner dimension they must stay in the cache for
     * their scatter; with a long one they must be large, since each GEMM packs its operands anew.
     */
    SHORT_K = 32,
    SMALL_TILE_COLS = 128,
    SMALL_TILE = 1 << 15,
    LARGE_TILE_COLS = 512,
    LARGE_TILE = 1 << 19,
    /* Up to these sizes a plain loop is quicker than a call, and a GEMM than a SYRK and a GEMM. */
    LOOP_MULTIPLIES = 600,
    LOOP_WIDTH = 8,
    GEMM_WIDTH = 32,
    /* The BLAS's TRSM is far slower than its GEMM, so it only gets strips this wide. */
    SOLVE_STRIP = 32,
    LONG_RUN = 8
};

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
    void (*factor)(const struct factor_panel *, int, int);
} loops[] = {
    {s_update, s_factor}, {d_update, d_factor}, {c_update, c_factor}, {z_update, z_factor}};

bool panel_worker_open(struct panel_worker *worker, const struct blas *blas, int columns)
{
    size_t entries = (size_t)clamp((double)columns * columns, LOOP_MULTIPLIES, LARGE_TILE);
    *worker = (struct panel_worker){.blas = blas,
                                    .positions = calloc((size_t)columns + 1, sizeof(int32_t)),
                                    .product = malloc(entries * type_bytes('z')),
                                    .row_map = malloc(STRIP * sizeof(int32_t))};
    return worker->positions && worker->product && worker->row_map;
}

void panel_worker_close(struct panel_worker *worker)
{
    free(worker->positions);
    free(worker->product);
    free(worker->row_map);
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

/* Some rows and columns of an update, counted in its source. */
struct part {
    char type;
    const struct factor_panel *target;
    const struct factor_source *source;
    int row, end_row, col, end_col;
};

static struct gemm_call product_of(const struct part *part, void *to, int ld)
{
    const struct factor_source *source = part->source;
    const char *values = source->values;
    size_t entry = type_bytes(part->type);
    struct gemm_call call =
        gemm_product(part->type, part->end_row - part->row, part->end_col - part->col, source->k,
                     values + (size_t)part->row * entry, source->ld,
                     values + (size_t)part->col * entry, source->ld, to, ld);
    call.trans_b = type_is_complex(part->type) ? 'C' : 'T';
    return call;
}

/* Straight into the target, if the part is one rectangle there. */
static bool update_directly(const struct panel_worker *worker, const struct part *part)
{
    const int32_t *rows = part->source->rows;
    int top = worker->positions[rows[part->row]];
    bool has_diagonal = part->row == 0;
    if (rows[part->end_col - 1] - rows[0] != part->end_col - 1 ||
        worker->positions[rows[part->end_row - 1]] - top != part->end_row - 1 - part->row ||
        (has_diagonal && !worker->blas->syrk[type_index(part->type)]))
        return false;
    struct gemm_call call =
        product_of(part, entry_at(part->type, part->target, top, rows[0] - part->target->rows[0]),
                   part->target->ld);
    call.lower = has_diagonal;
    call.alpha[0] = -1;
    call.beta[0] = 1;
    blas_gemm(worker->blas, &call);
    return true;
}

static void update_tile(const struct panel_worker *worker, const struct part *tile)
{
    const int32_t *rows = tile->source->rows;
    struct gemm_call call = product_of(tile, worker->product, tile->end_row - tile->row);
    int diagonal = tile->row == tile->col ? call.n : 0;
    call.lower = diagonal > GEMM_WIDTH;
    blas_gemm(worker->blas, &call);

    int32_t *row_map = worker->row_map;
    int64_t col_offset[LARGE_TILE_COLS];
    int runs = 0;
    for (int i = 0; i < call.m; i++) {
        row_map[i] = worker->positions[rows[tile->row + i]];
        runs += i == 0 || row_map[i] != row_map[i - 1] + 1;
    }
    for (int j = 0; j < call.n; j++)
        col_offset[j] = (int64_t)(rows[tile->col + j] - tile->target->rows[0]) * tile->target->ld;
    size_t entry = type_bytes(tile->type);
    size_t ld = (size_t)call.m;
    const char *product = worker->product;
    for (int j = 0; j < diagonal; j++)
        scatter_strip(tile->type, 0,
                      &(struct strip){diagonal - j, 1, product + (size_t)j * (ld + 1) * entry, ld,
                                      tile->target->values, row_map + j, col_offset + j});
    if (call.m > diagonal)
        scatter_strip(tile->type, call.m >= LONG_RUN * runs ? VARIANT_RUNS : VARIANT_TILE4,
                      &(struct strip){call.m - diagonal, call.n, product + (size_t)diagonal * entry,
                                      ld, tile->target->values, row_map + diagonal, col_offset});
}

void panel_update(const struct panel_worker *worker, char type, const struct factor_panel *target,
                  const struct factor_source *source, int first, int end)
{
    int row = first ? count_below(source->rows, source->m, target->rows[first]) : 0;
    int end_row =
        end < target->height ? count_below(source->rows, source->m, target->rows[end]) : source->m;
    if (row >= end_row)
        return;
    if ((double)(end_row - row) * source->n * source->k <= LOOP_MULTIPLIES) {
        loops[type_index(type)].update(worker, target, source, row, end_row);
        return;
    }
    if (source->n > GEMM_WIDTH &&
        update_directly(worker, &(struct part){type, target, source, row, end_row, 0, source->n}))
        return;
    bool is_short = source->k <= SHORT_K;
    int strips = (int)ceil_div(source->n, is_short ? SMALL_TILE_COLS : LARGE_TILE_COLS);
    int width = (int)ceil_div(source->n, strips);
    int height = min_int((is_short ? SMALL_TILE : LARGE_TILE) / width, STRIP);
    for (int col = 0; col < source->n; col += width)
        for (int top = max_int(row, col); top < end_row; top += height)
            update_tile(worker,
                        &(struct part){type, target, source, top, min_int(top + height, end_row),
                                       col, min_int(col + width, source->n)});
}

int panel_good_pivots(char type, const struct factor_panel *panel)
{
    for (int j = 0; j < panel->width; j++) {
        const void *pivot = entry_at(type, panel, j, j);
        if (!(type_is_single(type) ? *(const float *)pivot > 0 : *(const double *)pivot > 0))
            return j;
    }
    return panel->width;
}

int panel_potrf(const struct panel_worker *worker, char type, const struct factor_panel *panel)
{
    if (panel->width <= LOOP_WIDTH) {
        loops[type_index(type)].factor(panel, 0, panel->width);
    } else {
        int bad = blas_potrf(worker->blas, type, panel->width, panel->values, panel->ld);
        if (bad > 0)
            memset(entry_at(type, panel, bad - 1, bad - 1), 0, type_bytes(type));
    }
    /* Not every POTRF notices a NaN. */
    return panel_good_pivots(type, panel);
}

/* After each strip, the largest aligned block of strips that it ends updates as many after it, as a
 * recursion by halves would. */
void panel_trsm(const struct panel_worker *worker, char type, const struct factor_panel *panel,
                int first, int end)
{
    if (first >= end)
        return;
    if (panel->width <= LOOP_WIDTH) {
        loops[type_index(type)].factor(panel, first, end);
        return;
    }
    for (int strip = 1, col = 0; col < panel->width; strip++) {
        int next = min_int(col + SOLVE_STRIP, panel->width);
        blas_trsm(worker->blas, type, end - first, next - col, entry_at(type, panel, col, col),
                  panel->ld, entry_at(type, panel, first, col), panel->ld);
        int block = (strip & -strip) * SOLVE_STRIP;
        col = next;
        if (col == panel->width)
            break;
        struct gemm_call call =
            gemm_product(type, end - first, min_int(block, panel->width - col), block,
                         entry_at(type, panel, first, col - block), panel->ld,
                         entry_at(type, panel, col, col - block), panel->ld,
                         entry_at(type, panel, first, col), panel->ld);
        call.trans_b = type_is_complex(type) ? 'C' : 'T';
        call.alpha[0] = -1;
        call.beta[0] = 1;
        blas_gemm(worker->blas, &call);
    }
}

void panel_batch_target(const struct panel_worker *worker, const struct panel_batch_call *call,
                        int target)
{
    const struct batch_target *it = &call->targets[target];
    const struct factor_panel *panel = &it->panel;
    if (it->first_source < it->end_source)
        panel_map(worker, panel, 0, panel->height);
    for (int i = it->first_source; i < it->end_source; i++)
        panel_update(worker, call->type, panel, &call->sources[i], 0, panel->height);
    if (call->factors && panel_potrf(worker, call->type, panel) == panel->width)
        panel_trsm(worker, call->type, panel, panel->width, panel->height);
}
