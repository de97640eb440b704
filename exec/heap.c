/* A first-fit allocator. Its records are on the host, which cannot read a device's memory. */
#include "exec/heap.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum { LEAST_SLAB = 4 << 20, MOST_GROWTH = 1 << 30 };

struct gap {
    size_t start, bytes;
};

struct slab {
    struct slab *next;
    char *memory;
    size_t bytes, blocks;
    /* In ascending order. There is always room for one more than `blocks`, so that freeing cannot
     * fail. */
    struct gap *gaps;
    size_t gap_count, gap_capacity;
};

static void remove_gap(struct slab *slab, size_t at)
{
    slab->gap_count--;
    memmove(slab->gaps + at, slab->gaps + at + 1, (slab->gap_count - at) * sizeof *slab->gaps);
}

static void *carve(struct slab *slab, size_t bytes)
{
    size_t at = 0;
    while (at < slab->gap_count && slab->gaps[at].bytes < bytes)
        at++;
    if (at == slab->gap_count)
        return NULL;
    struct gap *gaps =
        array_reserve(slab->gaps, &slab->gap_capacity, slab->blocks + 2, sizeof *gaps);
    if (!gaps)
        return NULL;
    slab->gaps = gaps;
    slab->blocks++;
    char *block = slab->memory + gaps[at].start;
    gaps[at] = (struct gap){gaps[at].start + bytes, gaps[at].bytes - bytes};
    if (gaps[at].bytes == 0)
        remove_gap(slab, at);
    return block;
}

/* Each slab adds half to what is held, within the limit and what the device still has. */
static struct slab *add_slab(struct heap *heap, size_t needed)
{
    size_t room = (heap->limit - heap->held) / HEAP_ALIGNMENT * HEAP_ALIGNMENT;
    if (needed > room)
        return NULL;
    double wanted =
        clamp(larger((double)heap->held / 2, 1.25 * (double)needed), LEAST_SLAB, MOST_GROWTH);
    size_t bytes = heap_rounded((size_t)clamp(wanted, (double)needed, (double)room));
    struct slab *slab = calloc(1, sizeof *slab);
    struct gap *gap = malloc(sizeof *gap);
    char *memory =
        slab && gap ? heap->device->ops->allocate(heap->device, heap->kind, bytes) : NULL;
    if (!memory && slab && gap && bytes > needed) {
        bytes = needed;
        memory = heap->device->ops->allocate(heap->device, heap->kind, bytes);
    }
    if (!memory) {
        free(slab);
        free(gap);
        return NULL;
    }
    *gap = (struct gap){0, bytes};
    *slab = (struct slab){
        .memory = memory, .bytes = bytes, .gaps = gap, .gap_count = 1, .gap_capacity = 1};
    heap->held += bytes;
    heap->peak = heap->held > heap->peak ? heap->held : heap->peak;
    return slab;
}

void *heap_allocate(struct heap *heap, size_t bytes)
{
    bytes = heap_rounded(bytes ? bytes : 1);
    struct slab **link = &heap->slabs;
    for (; *link; link = &(*link)->next) {
        void *block = carve(*link, bytes);
        if (block)
            return block;
    }
    *link = add_slab(heap, bytes);
    return *link ? carve(*link, bytes) : NULL;
}

void heap_free(struct heap *heap, void *block, size_t bytes)
{
    if (!block)
        return;
    struct slab *slab = heap->slabs;
    while ((uintptr_t)block - (uintptr_t)slab->memory >= slab->bytes)
        slab = slab->next;
    struct gap freed = {(size_t)((char *)block - slab->memory), heap_rounded(bytes ? bytes : 1)};
    struct gap *gaps = slab->gaps;
    size_t at = 0;
    while (at < slab->gap_count && gaps[at].start < freed.start)
        at++;
    if (at < slab->gap_count && gaps[at].start == freed.start + freed.bytes) {
        freed.bytes += gaps[at].bytes;
        remove_gap(slab, at);
    }
    slab->blocks--;
    if (at > 0 && gaps[at - 1].start + gaps[at - 1].bytes == freed.start) {
        gaps[at - 1].bytes += freed.bytes;
        return;
    }
    memmove(gaps + at + 1, gaps + at, (slab->gap_count++ - at) * sizeof *gaps);
    gaps[at] = freed;
}

void heap_trim(struct heap *heap, bool all)
{
    for (struct slab **link = &heap->slabs; *link;) {
        struct slab *slab = *link;
        if (slab->blocks && !all) {
            link = &slab->next;
            continue;
        }
        *link = slab->next;
        heap->held -= slab->bytes;
        if (heap->device)
            heap->device->ops->release(heap->device, heap->kind, slab->memory);
        free(slab->gaps);
        free(slab);
    }
}
