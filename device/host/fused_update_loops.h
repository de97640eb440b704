/* One instance of the fused update; see vector_instances.h. A complex A is taken for a real one of
 * twice the height, and a complex B for one of twice the width, until a tile is finished. */
#include "device/host/vector_parts.h"

#define TILE_REALS (TILE_VECTORS * LANES)
#define TILE_HEIGHT (TILE_REALS / WIDTH)
#define TILE_SUMS (VECTOR_REGISTERS / 4)
#define TILE_WIDTH (TILE_SUMS / WIDTH)
#define TILE NAME(fused_tile)

struct TILE {
    _Alignas(VECTOR_BYTES) REAL product[TILE_WIDTH][TILE_REALS];
    REAL *columns[TILE_WIDTH]; /* of the target */
    const REAL *a, *b;
    const int32_t *places, *lines;
    int height, width, depth, line_count;
    REAL sign; /* of B's imaginary parts */
};

/* Cuts some rows of an operand into strips, each with its columns one after another. The last
 * strip is filled up with zeros as far as a tile reads it. */
INLINED void NAME(pack)(REAL *to, const REAL *from, ptrdiff_t ld, int reals, int depth,
                        const int strip)
{
    const int step = strip < LANES ? strip : LANES;
    const int steps = strip / step;
    for (ptrdiff_t p = 0; p < depth; p++, from += ld, to += strip) {
        REAL *at = to;
        int i = 0;
        for (; i + strip <= reals; i += strip, at += (ptrdiff_t)depth * strip)
            UNROLLED (v, steps) {
                __builtin_prefetch(from + PACK_AHEAD_COLUMNS * ld + i + v * step, 0, 2);
                memcpy(at + v * step, from + i + v * step, step * sizeof *at);
            }
        for (; i < reals || (strip == TILE_SUMS && i % strip); i += step, at += step) {
            const int count = max_int(min_int(reals - i, step), 0);
            __builtin_prefetch(from + PACK_AHEAD_COLUMNS * ld + i, 0, 2);
            NAME(store_part)(at, NAME(load_part)(from + i, count), step);
        }
    }
}

INLINED void NAME(place_rows)(const struct fused_update *update, struct fused_block block)
{
    struct fused_scratch *scratch = update->scratch;
    int32_t *place = scratch->places;
    int32_t *first_line = scratch->first_line;
    int lines = 0;
    for (int top = block.row; top < block.end_row; top += TILE_HEIGHT) {
        *first_line++ = lines;
        for (int i = top, last = -1; i < min_int(top + TILE_HEIGHT, block.end_row); i++) {
            const int to = update->positions[update->rows[i]] * WIDTH;
            const int line = (int)((size_t)to * sizeof(REAL) / CACHE_LINE);
            *place++ = scratch->lines[lines] = to;
            lines += line != last;
            last = line;
        }
    }
    *first_line = lines;
}

/* The target's lines are asked for a few at a time, so as not to hold up the operands' loads. */
INLINED void NAME(multiply_tile)(struct TILE *tile, const int vectors)
{
    VECTOR sum[TILE_SUMS][TILE_VECTORS];
    UNROLLED (j, TILE_SUMS)
        UNROLLED (v, vectors)
            sum[j][v] = (VECTOR){0};
    const REAL *a = tile->a;
    const REAL *b = tile->b;
    const ptrdiff_t strip = (ptrdiff_t)tile->depth * TILE_SUMS;
    const REAL *const end = b + strip;
    const int gap = max_int(tile->depth * 3 / 4 / (tile->line_count + 1), 1) * TILE_SUMS;
    for (int line = 0; line <= tile->line_count; line++) {
        const bool is_last = line == tile->line_count;
        const int place = is_last ? tile->places[tile->height - 1] : tile->lines[line];
        UNROLLED (j, TILE_WIDTH)
            __builtin_prefetch(tile->columns[j] + place, 0, 2);
        for (const REAL *stop = is_last || end - b < gap ? end : b + gap; b < stop;
             a += TILE_REALS, b += TILE_SUMS) {
            __builtin_prefetch(b + strip, 0, 2);
            UNROLLED (j, TILE_SUMS)
                UNROLLED (v, vectors)
                    sum[j][v] += *(const VECTOR *)(a + v * LANES) * b[j];
        }
    }
    UNROLLED (j, TILE_WIDTH)
        UNROLLED (v, vectors) {
            VECTOR entries = sum[j * WIDTH][v];
            if (WIDTH == 2)
                entries += NAME(times_i)(sum[j * WIDTH + WIDTH - 1][v]) * tile->sign;
            *(VECTOR *)&tile->product[j][v * LANES] = entries;
        }
}

/* Out of line, the sums get all the registers. */
TARGET __attribute__((noinline)) static void NAME(multiply_any_tile)(struct TILE *tile)
{
    if (tile->height * WIDTH > 2 * LANES)
        NAME(multiply_tile)(tile, 3);
    else if (tile->height * WIDTH > LANES)
        NAME(multiply_tile)(tile, 2);
    else
        NAME(multiply_tile)(tile, 1);
}

/* The first `above` rows of column 0 lie above the diagonal, and one more of each next column. */
INLINED void NAME(scatter_edge_tile)(const struct TILE *tile, int above)
{
    for (int j = 0; j < tile->width; j++)
        for (int i = max_int(above + j, 0); i < tile->height; i++)
            UNROLLED (w, WIDTH)
                tile->columns[j][tile->places[i] + w] -= tile->product[j][i * WIDTH + w];
}

/* Rows mostly come in runs of two or three, which are quicker one by one than under a mask. */
INLINED void NAME(scatter_tile)(const struct TILE *tile)
{
    const int vector_rows = LANES / WIDTH;
    const int32_t *places = tile->places;
    const int height = tile->height;
    REAL *columns[TILE_WIDTH];
    UNROLLED (j, TILE_WIDTH)
        columns[j] = tile->columns[j];
    for (int i = 0; i < height;) {
        const ptrdiff_t to = places[i];
        if (i % vector_rows == 0 && i + vector_rows <= height &&
            places[i + vector_rows - 1] == to + LANES - WIDTH) {
            UNROLLED (j, TILE_WIDTH)
                *(VECTOR *)(columns[j] + to) -= *(const VECTOR *)&tile->product[j][i * WIDTH];
            i += vector_rows;
            continue;
        }
        UNROLLED (j, TILE_WIDTH)
            UNROLLED (w, WIDTH)
                columns[j][to + w] -= tile->product[j][i * WIDTH + w];
        i++;
    }
}

/* The tiles of a block that start at one column. */
TARGET static void NAME(tile_column)(const struct fused_update *update, struct fused_block block,
                                     int column)
{
    const struct gemm_call *call = update->product;
    const struct fused_scratch *scratch = update->scratch;
    struct TILE tile;
    tile.depth = call->k;
    tile.sign = call->trans_b == 'C' ? -1 : 1;
    tile.b = (const REAL *)scratch->b + (ptrdiff_t)(column - block.column) * WIDTH * call->k;
    tile.width = min_int(TILE_WIDTH, block.end_column - column);
    UNROLLED (j, TILE_WIDTH) {
        const ptrdiff_t at =
            update->rows[column + min_int(j, tile.width - 1)] - update->first_column;
        tile.columns[j] = (REAL *)update->target + at * update->ld * WIDTH;
    }
    int number = call->lower ? max_int(column - block.row, 0) / TILE_HEIGHT : 0;
    for (int top; (top = block.row + number * TILE_HEIGHT) < block.end_row; number++) {
        tile.a = (const REAL *)scratch->a + (ptrdiff_t)number * TILE_REALS * call->k;
        tile.places = scratch->places + (top - block.row);
        tile.height = min_int(TILE_HEIGHT, block.end_row - top);
        tile.lines = scratch->lines + scratch->first_line[number];
        tile.line_count = scratch->first_line[number + 1] - scratch->first_line[number];
        NAME(multiply_any_tile)(&tile);
        const int above = call->lower ? column - top : -TILE_WIDTH;
        if (tile.width == TILE_WIDTH && above + TILE_WIDTH <= 1)
            NAME(scatter_tile)(&tile);
        else
            NAME(scatter_edge_tile)(&tile, above);
    }
}

TARGET static void NAME(fused)(const struct fused_update *update)
{
    const struct gemm_call *call = update->product;
    struct fused_scratch *scratch = update->scratch;
    const int most_tiles = BLOCK_A_BYTES / (TILE_VECTORS * VECTOR_BYTES * call->k);
    const int height = min_int(most_tiles, MOST_BLOCK_ROWS / TILE_HEIGHT) * TILE_HEIGHT;
    for (struct fused_block block = {0}; block.column < call->n; block.column = block.end_column) {
        block.end_column = min_int(block.column + BLOCK_COLUMNS, call->n);
        const REAL *b = (const REAL *)call->b + (ptrdiff_t)block.column * WIDTH;
        int reals = (block.end_column - block.column) * WIDTH;
        NAME(pack)((REAL *)scratch->b, b, (ptrdiff_t)call->ldb * WIDTH, reals, call->k, TILE_SUMS);
        block.row = call->lower ? max_int(update->row, block.column) : update->row;
        for (; block.row < update->end_row; block.row = block.end_row) {
            block.end_row = min_int(block.row + height, update->end_row);
            const REAL *a = (const REAL *)call->a + (ptrdiff_t)block.row * WIDTH;
            const ptrdiff_t lda = (ptrdiff_t)call->lda * WIDTH;
            reals = (block.end_row - block.row) * WIDTH;
            NAME(pack)((REAL *)scratch->a, a, lda, reals, call->k, TILE_REALS);
            NAME(place_rows)(update, block);
            const int end =
                call->lower ? min_int(block.end_column, block.end_row) : block.end_column;
            for (int column = block.column; column < end; column += TILE_WIDTH)
                NAME(tile_column)(update, block, column);
        }
    }
}

#undef TILE_REALS
#undef TILE_HEIGHT
#undef TILE_SUMS
#undef TILE_WIDTH
#undef TILE
