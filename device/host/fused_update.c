/* An update with its scatter, for each set of vector instructions and each type. */
#include "device/host/fused_update.h"

#include <string.h>

#include "model/sample.h"
#include "model/tiling.h"

/* B is packed once for so many columns. A is packed a block of rows at a time, which stays in the
 * second-level cache. */
enum { BLOCK_COLUMNS = 512, BLOCK_A_BYTES = 384 << 10, MOST_BLOCK_ROWS = 768 };
enum { TILE_VECTORS = 3, PACK_AHEAD_COLUMNS = 4, CACHE_LINE = 64 };

struct fused_scratch {
    char a[BLOCK_A_BYTES], b[BLOCK_COLUMNS * FUSED_DEPTH * 2 * sizeof(double)];
    /* For each row of the block, its place in a column of the target, in reals. Then the same for
     * one row in each cache line, and where each tile's lines start. */
    int32_t places[MOST_BLOCK_ROWS], lines[MOST_BLOCK_ROWS + 1], first_line[MOST_BLOCK_ROWS + 1];
};

_Static_assert(sizeof(struct fused_scratch) <= FUSED_SCRATCH_BYTES, "a block fits in the scratch");

struct fused_block {
    int column, end_column, row, end_row;
};

#define LOOPS "device/host/fused_update_loops.h"
#include "device/host/vector_instances.h"

void fused_update_run(const struct fused_update *update, enum vector_set set)
{
    static void (*const table[VECTOR_SETS][4])(const struct fused_update *) = INSTANCES(fused);
    table[set][type_index(update->product->type)](update);
}
