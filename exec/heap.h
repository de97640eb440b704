/* Blocks of a device's memory, carved from a few large slabs. Asking the driver for each block
 * would be slow, and giving one back would wait for the device. */
#ifndef EXEC_HEAP_H
#define EXEC_HEAP_H

#include "device/device.h"

enum { HEAP_ALIGNMENT = 256 };

/* It is ready once `device`, `kind` and `limit` are set and the rest is zero. */
struct heap {
    struct device *device;
    enum memory_kind kind;
    size_t limit, held, peak; /* bytes of slabs */
    struct slab *slabs;
};

static inline size_t heap_rounded(size_t bytes)
{
    return (bytes + HEAP_ALIGNMENT - 1) / HEAP_ALIGNMENT * HEAP_ALIGNMENT;
}

/* NULL when there is no room. */
void *heap_allocate(struct heap *heap, size_t bytes);

/* No queued work may still use the block. NULL is ignored. */
void heap_free(struct heap *heap, void *block, size_t bytes);

/* Gives back the slabs that hold no block, or all. That may wait for the device. */
void heap_trim(struct heap *heap, bool all);

#endif
