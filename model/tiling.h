/* How the executor cuts an update into tiles on CPUs, and so how the model prices it. */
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

#endif
