/* A heap of steps, from which the planner's timing and the runner take the next in the same way. */
#ifndef PARTITION_PLAN_READY_H
#define PARTITION_PLAN_READY_H

#include "partition/plan/plan.h"

/* The least key is first. The owner gives it room for every step. */
struct step_heap {
    struct heap_entry {
        double key;
        int32_t step;
    } * entries;
    int count;
};

static inline void step_heap_push(struct step_heap *heap, double key, int32_t step)
{
    int at = heap->count++;
    for (; at && heap->entries[(at - 1) / 2].key > key; at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = (struct heap_entry){key, step};
}

static inline int32_t step_heap_pop(struct step_heap *heap)
{
    int32_t first = heap->entries[0].step;
    struct heap_entry last = heap->entries[--heap->count];
    int at = 0;
    for (int child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->entries[child + 1].key < heap->entries[child].key;
        if (heap->entries[child].key >= last.key)
            break;
        heap->entries[at] = heap->entries[child];
    }
    heap->entries[at] = last;
    return first;
}

/* Adds a host step that can start. */
static inline void ready_push(struct step_heap *heap, const struct schedule *schedule, int32_t step)
{
    step_heap_push(heap, schedule->steps[step].shown.urgent ? step - 0x1p32 : step, step);
}

#endif
