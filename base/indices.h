/* Reading a solver's arrays of indices, which are 4 or 8 bytes wide. */
#ifndef BASE_INDICES_H
#define BASE_INDICES_H

#include <stdint.h>

static inline int64_t index_at(const void *indices, int index_bytes, int64_t at)
{
    return index_bytes == 8 ? ((const int64_t *)indices)[at] : ((const int32_t *)indices)[at];
}

#endif
