/* One instance of substitution; see vector_instances.h. */

/* 1 / entry, without squaring a part, which could overflow. */
INLINED void NAME(invert)(const REAL *entry, REAL inverse[2])
{
    const REAL re = entry[0];
    const REAL im = WIDTH == 2 ? entry[WIDTH - 1] : 0;
    if (im == 0) {
        inverse[0] = 1 / re;
        inverse[1] = 0;
    } else if (fabs((double)re) >= fabs((double)im)) {
        inverse[0] = 1 / (re + im * (im / re));
        inverse[1] = -inverse[0] * (im / re);
    } else {
        inverse[1] = -1 / (im + re * (re / im));
        inverse[0] = -inverse[1] * (re / im);
    }
}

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
            for (ptrdiff_t at = 0; at < reals; at += VECTOR_BYTES / sizeof(REAL))
                *(NAME(vector) *)(sum + at) += *(const NAME(vector) *)(term + at);
    }
}

static const struct substitution_loops NAME(loops) = {VECTOR_BYTES / sizeof(REAL), NAME(forward),
                                                      NAME(back), NAME(add_rows)};
