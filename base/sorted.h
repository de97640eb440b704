/* Searching ascending indices. */
#ifndef BASE_SORTED_H
#define BASE_SORTED_H

#include <stdint.h>

/* How many of the indices are below `bound`. */
static inline int count_below(const int32_t *indices, int count, int bound)
{
    int below = 0;
    for (; count > 1; count -= count / 2)
        below += indices[below + count / 2 - 1] < bound ? count / 2 : 0;
    return below + (count == 1 && indices[below] < bound);
}

#endif
