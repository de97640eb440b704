/* Multiplying one tile, and scattering it: derives the maps into each panel that it touches. */
#include "device/host/product.h"

#include "base/util.h"
#include "device/host/scatter.h"
#include "model/sample.h"

struct tile {
    const struct destination *to;
    const char *product;
    size_t ld;
    int variant;
    int32_t row_map[PANEL_TILE_ROWS];
    int64_t col_offset[PANEL_TILE_COLS];
};

_Static_assert(+PANEL_TILE_ROWS <= +STRIP, "a tile's rows are one strip");

/* Several threads may say so at once. */
static void note_miss(struct panel_view *view)
{
    __atomic_store_n(&view->missed, 1, __ATOMIC_RELAXED);
}

static inline void subtract(const struct tile *tile, struct panel_view *view, int row, int end_row,
                            int col, int end_col)
{
    size_t corner = (size_t)row + (size_t)col * tile->ld;
    scatter_strip(tile->to->type, tile->variant,
                  &(struct strip){.rows = end_row - row,
                                  .cols = end_col - col,
                                  .product = tile->product + corner * type_bytes(tile->to->type),
                                  .ld = tile->ld,
                                  .dest = view->values,
                                  .row_map = tile->row_map + row,
                                  .col_offset = tile->col_offset + col});
}

/* Neighbouring indices mostly share a chunk, or lie in the next. */
static inline int32_t place_near(const struct panel_view *view, const struct index_chunk **chunk,
                                 int32_t index)
{
    int32_t key = index >> CHUNK_SHIFT;
    if ((*chunk)->key != key) {
        bool is_next = *chunk + 1 < view->chunks + view->chunk_count && (*chunk)[1].key == key;
        *chunk = is_next ? *chunk + 1 : view_chunk(view, key);
    }
    return view_place_in(view, *chunk, index);
}

/* Rows that the diagonal crosses, column by column. */
static void subtract_triangle(const struct tile *tile, struct panel_view *view, int row,
                              int end_row, int col, int end_col)
{
    const int32_t *rows = tile->to->rows;
    for (int j = col; j < end_col; j++)
        for (int i = row; i < end_row; i++) {
            int first = i;
            while (i < end_row && rows[i] >= tile->to->cols[j])
                i++;
            if (i > first)
                subtract(tile, view, first, i, j, j + 1);
        }
}

static void into_l_panel(struct tile *tile, struct panel_view *panel, int col, int end_col)
{
    const struct destination *to = tile->to;
    int32_t least = INT32_MAX;
    int32_t most = 0;
    for (int j = col; j < end_col; j++) {
        tile->col_offset[j] = (int64_t)(to->cols[j] - panel->first) * panel->ld;
        least = min_int(least, to->cols[j]);
        most = max_int(most, to->cols[j]);
    }
    /* Rows from `top` on have an entry here, and those from `full` on have one in each column. */
    int32_t top = to->lower ? least : panel->first;
    int32_t full = to->lower ? most : panel->first;
    const struct panel_view view = *panel; /* which writing the map cannot change */
    const struct index_chunk *chunk = view.chunks;
    const int32_t *rows = to->rows;
    const int m = to->m;
    for (int i = 0; i < m;) {
        if (rows[i] < top) {
            i++;
            continue;
        }
        int first = i;
        bool is_full = rows[i] >= full;
        int32_t low = is_full ? full : top;
        int32_t high = is_full ? INT32_MAX : full;
        int32_t signs = 0;
        for (; i < m && rows[i] >= low && rows[i] < high; i++) {
            tile->row_map[i] = place_near(&view, &chunk, rows[i]);
            signs |= tile->row_map[i];
        }
        if (signs < 0)
            note_miss(panel);
        else if (is_full)
            subtract(tile, panel, first, i, col, end_col);
        else
            subtract_triangle(tile, panel, first, i, col, end_col);
    }
}

static void into_u_panel(struct tile *tile, struct panel_view *panel, int row, int end_row)
{
    const struct destination *to = tile->to;
    int32_t least = INT32_MAX;
    for (int i = row; i < end_row; i++) {
        tile->row_map[i] = to->rows[i] - panel->first;
        least = min_int(least, to->rows[i]);
    }
    int32_t left = panel->first + panel->width;
    const struct index_chunk *chunk = panel->chunks;
    for (int j = 0; j < to->n; j++) {
        int first = j;
        for (; j < to->n && to->cols[j] >= left; j++) {
            int32_t place = place_near(panel, &chunk, to->cols[j]);
            if (!view_reaches(panel, place, least)) {
                note_miss(panel);
                return;
            }
            tile->col_offset[j] = view_column(panel, place);
        }
        if (j > first)
            subtract(tile, panel, row, end_row, first, j);
    }
}

/* The rows ascend and all have a place, so nothing is searched for. */
static void into_only_panel(struct tile *tile, struct panel_view *panel)
{
    enum { LONG_RUN = 8, COLUMN_GROUP = 8 };
    const struct destination *to = tile->to;
    const int32_t *positions = panel->positions;
    const int32_t *rows = to->rows;
    const int m = to->m;
    int runs = 0;
    for (int i = 0, next = -1; i < m; next = tile->row_map[i++] + 1) {
        tile->row_map[i] = positions[rows[i]];
        runs += tile->row_map[i] != next;
    }
    for (int j = 0; j < to->n; j++)
        tile->col_offset[j] = (int64_t)(to->cols[j] - panel->first) * panel->ld;
    int diagonal = to->lower ? to->n : 0;
    tile->variant = m >= LONG_RUN * runs ? VARIANT_RUNS : VARIANT_TILE8;
    /* Several columns at once keep more of the target's lines on their way from memory. */
    for (int first = 0; first < diagonal; first += COLUMN_GROUP) {
        int end = min_int(first + COLUMN_GROUP, diagonal);
        for (int j = first; j < end; j++)
            subtract(tile, panel, j, end, j, j + 1);
        if (m > end)
            subtract(tile, panel, end, m, first, end);
    }
    if (!diagonal)
        subtract(tile, panel, 0, m, 0, to->n);
}

void tile_scatter(const struct destination *to, const void *product, size_t ld)
{
    struct tile tile; /* its maps are filled as they are needed */
    tile.to = to;
    tile.product = product;
    tile.ld = ld;
    tile.variant = to->variant;
    if (to->only) {
        into_only_panel(&tile, to->only);
        return;
    }
    for (int j = 0, end = 0; j < to->n; j = end) {
        while (end < to->n && to->col_panels[end] == to->col_panels[j])
            end++;
        if (to->col_panels[j])
            into_l_panel(&tile, to->col_panels[j], j, end);
    }
    for (int i = 0, end = 0; i < to->m && !to->lower; i = end) {
        while (end < to->m && to->row_panels[end] == to->row_panels[i])
            end++;
        if (to->row_panels[i])
            into_u_panel(&tile, to->row_panels[i], i, end);
    }
}

/* C = alpha A B + beta C, for some rows of A. The call is copied once and then changed in place,
 * since copying what was just written stalls a CPU for as long as a small product takes. */
static void multiply_rows(const struct blas *blas, const struct gemm_call *call, int first, int end,
                          double alpha, double beta, void *c, int ld)
{
    struct gemm_call part = *call;
    size_t step = type_bytes(call->type) * (size_t)(call->trans_a == 'N' ? 1 : call->lda);
    part.a = (const char *)call->a + step * (size_t)first;
    part.m = end - first;
    part.lower = call->lower && first == 0 && end >= call->n;
    part.c = c;
    part.ldc = ld;
    part.alpha[0] = alpha;
    part.beta[0] = beta;
    part.alpha[1] = part.beta[1] = 0;
    blas_gemm(blas, &part);
}

void product_subtract(const struct blas *blas, const struct gemm_call *call, int first, int end,
                      void *corner, int ld)
{
    multiply_rows(blas, call, first, end, -1, 1, corner, ld);
}

void product_subtract_scattered(const struct blas *blas, const struct gemm_call *call, int first,
                                const struct destination *to, void *scratch)
{
    multiply_rows(blas, call, first, first + to->m, 1, 0, scratch, to->m);
    tile_scatter(to, scratch, (size_t)to->m);
}
