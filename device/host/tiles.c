/* Cutting a split update into tiles, and finding the rectangles among their rows. */
#include "device/host/tiles.h"

#include "base/util.h"
#include "model/sample.h"

/* Each GEMM packs B anew, which fewer rows than this do not repay. */
enum { LEAST_DIRECT_ROWS = 64 };

/* Rows of a tile, and where they lie if that is one rectangle of a panel. */
struct rectangle {
    int rows;
    struct panel_view *panel; /* NULL if it is not */
    int64_t offset, ld;
};

static bool has_adjacent_columns(const struct destination *to)
{
    for (int j = 1; j < to->n; j++)
        if (to->cols[j] != to->cols[0] + j || to->col_panels[j] != to->col_panels[0])
            return false;
    return true;
}

static struct rectangle rectangle_in_l(const struct destination *to, int row)
{
    struct panel_view *panel = to->col_panels[0];
    int32_t top = to->lower ? to->cols[to->n - 1] : panel->first;
    int32_t place = view_place(panel, to->rows[row]);
    if (place < 0)
        return (struct rectangle){.rows = 1};
    const struct index_chunk *chunk = panel->chunks;
    int end = row + 1;
    for (; end < to->m && (to->rows[end] >= top || to->rows[end] == to->rows[end - 1] + 1); end++) {
        if (chunk->key != to->rows[end] >> CHUNK_SHIFT)
            chunk = view_chunk(panel, to->rows[end] >> CHUNK_SHIFT);
        if (view_place_in(panel, chunk, to->rows[end]) != place + end - row)
            break;
    }
    return (struct rectangle){end - row, panel,
                              place + (int64_t)(to->cols[0] - panel->first) * panel->ld, panel->ld};
}

static struct rectangle rectangle_in_u(const struct destination *to, int row)
{
    struct panel_view *panel = to->row_panels[row];
    int end = row + 1;
    while (end < to->m && to->rows[end] == to->rows[end - 1] + 1 && to->row_panels[end] == panel)
        end++;
    struct rectangle found = {.rows = end - row, .ld = end - row};
    if (found.rows < min_int(to->m, LEAST_DIRECT_ROWS))
        return found;
    for (int j = 0; j < to->n; j++) {
        int32_t place = view_place(panel, to->cols[j]);
        if (!view_reaches(panel, place, to->rows[row]))
            return found;
        int64_t offset = view_column(panel, place) + to->rows[row] - panel->first;
        found.offset = j == 0 ? offset : found.offset;
        found.ld = j == 1 ? offset - found.offset : found.ld;
        if (offset != found.offset + j * found.ld)
            return found;
    }
    found.panel = found.ld >= found.rows && found.ld <= INT32_MAX ? panel : NULL;
    return found;
}

/* The columns must be adjacent. A SYRK can go straight to the rows that the diagonal crosses. */
static struct rectangle rectangle_at(const struct destination *to, int row, bool by_syrk)
{
    const struct panel_view *panel = to->col_panels[0];
    if (to->lower && to->rows[row] < to->cols[to->n - 1]) {
        struct rectangle found = {.rows = 1};
        if (by_syrk && row == 0)
            found = rectangle_in_l(to, row);
        return found.rows >= to->n ? found : (struct rectangle){.rows = found.rows};
    }
    return panel && to->rows[row] >= panel->first ? rectangle_in_l(to, row)
                                                  : rectangle_in_u(to, row);
}

static void through_scratch(const struct blas *blas, const struct gemm_call *call,
                            const struct destination *to, int first, int end, void *scratch)
{
    if (first == end)
        return;
    struct destination rows = destination_part(to, first, end, 0, to->n);
    product_subtract_scattered(blas, call, first, &rows, scratch);
}

void tile_update(const struct blas *blas, const struct gemm_call *call,
                 const struct destination *to, void *scratch)
{
    bool by_syrk = call->lower && blas->syrk[type_index(call->type)];
    int done = 0;
    for (int row = has_adjacent_columns(to) ? 0 : to->m; row < to->m;) {
        struct rectangle found = rectangle_at(to, row, by_syrk);
        if (found.panel && found.rows >= min_int(to->m, LEAST_DIRECT_ROWS)) {
            through_scratch(blas, call, to, done, row, scratch);
            done = row + found.rows;
            char *corner =
                (char *)found.panel->values + (size_t)found.offset * type_bytes(to->type);
            product_subtract(blas, call, row, done, corner, (int)found.ld);
        }
        row += found.rows;
    }
    through_scratch(blas, call, to, done, to->m, scratch);
}

int destination_top(const struct destination *to)
{
    if (!to->lower)
        return 0;
    int32_t least = INT32_MAX;
    for (int j = 0; j < to->n; j++)
        least = min_int(least, to->cols[j]);
    int top = 0;
    while (top < to->m && to->rows[top] < least)
        top++;
    return top;
}

/* Where the tile that starts at column `first` ends: between two panels, if there is such a place
 * in its second half. */
static int end_of_columns(const struct destination *to, int first, int width)
{
    if (to->n - first <= width)
        return to->n;
    for (int end = first + width; end > first + width / 2; end--)
        if (to->col_panels[end] != to->col_panels[end - 1])
            return end;
    return first + width;
}

static void run_tile(const struct blas *blas, const struct tiled_update *update, int row,
                     int end_row, int col, int end_col, void *scratch)
{
    struct destination to = destination_part(&update->to, row, end_row, col, end_col);
    struct gemm_call call = update->gemm;
    if (!call.a) {
        size_t corner = (size_t)row + (size_t)col * (size_t)call.ldc;
        tile_scatter(&to, (char *)call.c + corner * type_bytes(to.type), (size_t)call.ldc);
        return;
    }
    call.lower = false;
    call.c = scratch;
    call.ldc = 0;
    call = gemm_columns(&call, col, end_col);
    call = gemm_rows(&call, row, end_row);
    call.lower = update->gemm.lower && row == col;
    tile_update(blas, &call, &to, scratch);
}

void tiles_run(const struct blas *blas, struct tiled_update *update, void *scratch)
{
    const struct destination *to = &update->to;
    const struct tile_size size = tile_for(to->m, to->n, update->threads);
    bool is_shared = update->threads > 1;
    int tile = 0;
    int mine = is_shared ? atomic_fetch_add(&update->taken, 1) : 0;
    for (int col = 0, end_col = 0; col < to->n; col = end_col) {
        end_col = end_of_columns(to, col, size.width);
        struct destination columns = destination_part(to, 0, to->m, col, end_col);
        for (int row = destination_top(&columns); row < to->m; row += size.height) {
            if (tile++ != mine)
                continue;
            run_tile(blas, update, row, min_int(row + size.height, to->m), col, end_col, scratch);
            mine = is_shared ? atomic_fetch_add(&update->taken, 1) : tile;
        }
    }
}
