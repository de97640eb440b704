/* How the executor cuts its work into calls, and so how the model prices it. */
#ifndef MODEL_TILING_H
#define MODEL_TILING_H

#include "base/util.h"

enum { TILE_ROWS = 512, TILE_COLS = 256 };

struct tile_size {
    int height, width;
};

/* The largest tile of an m x n product that leaves each thread of a team a few. */
static inline struct tile_size tile_for(int m, int n, int threads)
{
    enum { LEAST_LENGTH = 32, TILES_PER_THREAD = 3 };
    struct tile_size tile = {min_int(m, TILE_ROWS), min_int(n, TILE_COLS)};
    while (threads > 1 && max_int(tile.height, tile.width) >= 2 * LEAST_LENGTH &&
           ceil_div(m, tile.height) * ceil_div(n, tile.width) <
               (int64_t)TILES_PER_THREAD * threads) {
        int *longer = tile.height > tile.width ? &tile.height : &tile.width;
        *longer = (*longer + 1) / 2;
    }
    return tile;
}

/* ---- One thread's work on the panels of a planned factorization ---- */

enum {
    PLAIN_MULTIPLIES = 600,
    FUSED_DEPTH = 256,
    PLAIN_WIDTH = 8,
    GEMM_WIDTH = 32,
    SOLVE_STRIP = 32,
    PANEL_TILE_ROWS = 4096,
    PANEL_TILE_COLS = 512,
    PANEL_TILE_ENTRIES = 1 << 19
};

/* Whether a plain loop is quicker than a call, for so many rows of an update. */
static inline bool update_is_plain(int rows, int n, int k)
{
    return (double)rows * n * k <= PLAIN_MULTIPLIES;
}

/* Whether any other update that scatters is made without the BLAS, by device/host/fused_update.h.
 * With a longer inner dimension, the scatter matters less than the BLAS's better rate. */
static inline bool update_is_fused(int k)
{
    return k <= FUSED_DEPTH;
}

/* Whether a plain loop is quicker than a call, for a panel's POTRF. */
static inline bool factor_is_plain(int width)
{
    return width <= PLAIN_WIDTH;
}

/* The same for its TRSM, and the loop of device/host/narrow_trsm.h. */
static inline bool trsm_is_narrow(int width)
{
    return width <= SOLVE_STRIP;
}

/* Whether a SYRK and a GEMM are quicker than one GEMM, for a tile of n columns that starts at the
 * diagonal. Only such an update goes straight into its target, whole, if it is contiguous there. */
static inline bool trapezoid_by_syrk(int n)
{
    return n > GEMM_WIDTH;
}

/* The tiles of an update that scatters and is not fused. They are large, since each GEMM packs its
 * operands anew. */
static inline struct tile_size panel_tile(int n)
{
    int width = (int)ceil_div(n, ceil_div(n, PANEL_TILE_COLS));
    return (struct tile_size){min_int(PANEL_TILE_ENTRIES / width, PANEL_TILE_ROWS), width};
}

/* The BLAS's TRSM is far slower than its GEMM, so it only gets a narrow strip, up to column `end`.
 * Then a GEMM by the columns from `update_from` to `end` updates those from `end` to `update_end`,
 * as a recursion by halves would. After the last strip there are none. */
struct solve_strip {
    int end, update_from, update_end;
};

static inline struct solve_strip solve_strip_at(int width, int column, int strip)
{
    int number = column / strip + 1;
    int block = (number & -number) * strip;
    int end = min_int(column + strip, width);
    return (struct solve_strip){end, number * strip - block, min_int(end + block, width)};
}

/* ---- Batches on an accelerator with a memory of its own ---- */

/* A batch's targets are cut into square tiles, from their corner on. A tile that has sources takes
 * BATCH_TILE_BYTES to describe, and as much again for each of them. */
enum { BATCH_TILE = 32, BATCH_TILE_BYTES = 32 };

/* One for the updates, one for the diagonal blocks, and one for the rows below them. */
static inline int batch_launches(bool factors)
{
    return factors ? 3 : 1;
}

/* How many tiles of a target have an entry of an update's lower trapezoid. Each does the arithmetic
 * of a whole tile. The rows are the target's and the source's, as in struct factor_source. */
static inline int64_t batch_tile_visits(const int32_t *target_rows, int height, const int32_t *rows,
                                        int m, int n)
{
    int64_t down = 0;
    int64_t across = 0;
    for (int i = 0, next = 0; i < m; i++) {
        if (next >= height || rows[i] < target_rows[next])
            continue;
        while (next < height && rows[i] >= target_rows[next])
            next += BATCH_TILE;
        down++;
        across += i < n;
    }
    return across * down - across * (across - 1) / 2;
}

/* At most what a target's tiles take, besides their sources. */
static inline size_t batch_target_bytes(int height, int width)
{
    return (size_t)(ceil_div(height, BATCH_TILE) * ceil_div(width, BATCH_TILE)) * BATCH_TILE_BYTES;
}

#endif
