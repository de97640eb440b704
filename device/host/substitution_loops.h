/* One instance of substitution; see vector_instances.h. */
#include "device/host/vector_parts.h"

#include "device/host/substitution_block_loops.h"
#include "device/host/substitution_column_loops.h"

TARGET static void NAME(forward)(const struct substitution *with, struct substitution_block block)
{
    (with->lanes == 1 ? NAME(column_forward) : NAME(block_forward))(with, block);
}

TARGET static void NAME(back)(const struct substitution *with, struct substitution_block block)
{
    (with->lanes == 1 ? NAME(column_back) : NAME(block_back))(with, block);
}

TARGET static void NAME(add_rows)(void *work, int lanes, const int32_t *slots, int from, int count)
{
    const ptrdiff_t reals = (ptrdiff_t)lanes * WIDTH;
    for (ptrdiff_t i = 0; i < count; i++) {
        REAL *sum = (REAL *)work + slots[i] * reals;
        const REAL *term = (const REAL *)work + (from + i) * reals;
        if (lanes == 1)
            for (int w = 0; w < WIDTH; w++)
                sum[w] += term[w];
        else
            for (ptrdiff_t at = 0; at < reals; at += LANES)
                *(VECTOR *)(sum + at) += *(const VECTOR *)(term + at);
    }
}

static const struct substitution_loops NAME(loops) = {LANES, NAME(forward), NAME(back),
                                                      NAME(add_rows)};
