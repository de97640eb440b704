/* Reading a list of blocks. */
#ifndef PARTITION_UPDATE_BLOCKS_H
#define PARTITION_UPDATE_BLOCKS_H

#include <stdbool.h>
#include <string.h>

#include "accsplit.h"

static inline ptrdiff_t blocks_stride(const accsplit_blocks *blocks)
{
    return blocks->stride ? blocks->stride : 1;
}

/* The totals may be the low halves of a solver's 64-bit integers, so they are read as bytes. */
static inline int32_t read_total(const int32_t *at)
{
    int32_t total;
    memcpy(&total, at, sizeof total);
    return total;
}

/* The rows or columns in the first `count` blocks. */
static inline int blocks_before(const accsplit_blocks *blocks, int count)
{
    return count ? read_total(blocks->ends + (count - 1) * blocks_stride(blocks)) : 0;
}

static inline int blocks_total(const accsplit_blocks *blocks)
{
    return blocks_before(blocks, blocks->count);
}

/* The columns in a run of `count` blocks from one end. */
static inline int blocks_run(const accsplit_blocks *blocks, accsplit_end end, int count)
{
    if (end == ACCSPLIT_LEADING)
        return blocks_before(blocks, count);
    return blocks_total(blocks) - blocks_before(blocks, blocks->count - count);
}

/* Cuts `total` into `count` blocks that differ by at most one, with their totals in `ends`. */
static inline accsplit_blocks blocks_even(int32_t *ends, int count, int total)
{
    for (int i = 0; i < count; i++)
        ends[i] = (int32_t)((int64_t)total * (i + 1) / count);
    return (accsplit_blocks){.ends = ends, .count = count};
}

static inline bool blocks_begin_with(const accsplit_blocks *blocks, const accsplit_blocks *first)
{
    for (int i = 1; i <= first->count; i++)
        if (i > blocks->count || blocks_before(blocks, i) != blocks_before(first, i))
            return false;
    return true;
}

/* The size of the largest block, or -1 if any has a negative size. */
static inline int blocks_largest(const accsplit_blocks *blocks)
{
    const ptrdiff_t stride = blocks_stride(blocks);
    int32_t before = 0;
    int32_t largest = 0;
    for (ptrdiff_t i = 0; i < blocks->count; i++) {
        int32_t end = read_total(blocks->ends + i * stride);
        if (end < before)
            return -1;
        largest = end - before > largest ? end - before : largest;
        before = end;
    }
    return largest;
}

#endif
