/* Lays panels out in the device's memory as in a ring, where a new one evicts the oldest. */
#include "partition/plan/draft.h"

/* Under a limit, these shares of it are set aside for the indices and for a product. */
enum { INDEX_SHARE = 8, WORKSPACE_SHARE = 8 };

/* A larger product gains nothing over slices of this size. */
static const size_t most_workspace_bytes = (size_t)128 << 20;

void ring_reset(struct draft *draft)
{
    size_t limit = draft->priced->device_bytes;
    limit = limit < INT64_MAX / 4 ? limit : INT64_MAX / 4;
    size_t workspace = draft->priced->prices.linked ? limit / WORKSPACE_SHARE : 0;
    workspace = workspace < most_workspace_bytes ? workspace : most_workspace_bytes;
    draft->workspace_limit = workspace / PLAN_ALIGNMENT * PLAN_ALIGNMENT;
    draft->index_limit = limit / INDEX_SHARE / PLAN_ALIGNMENT * PLAN_ALIGNMENT;
    draft->ring_limit = (int64_t)(limit - draft->workspace_limit - draft->index_limit);
    draft->ring_head = 0;
    draft->block_count = draft->queue_first = draft->queue_end = 0;
    memset(draft->freed, -1, sizeof draft->freed);
}

static void enqueue(struct draft *draft, int32_t block)
{
    if (draft_reserve(draft, &draft->queue, &draft->queue_capacity, draft->queue_end, sizeof block))
        draft->queue[draft->queue_end++] = block;
}

/* Evicts the blocks that start from the head up to `end`. If `kept` is among them, the head moves
 * past that one instead, and the result is false. */
static bool clear_until(struct draft *draft, int64_t end, int32_t kept)
{
    while (draft->queue_first < draft->queue_end) {
        int32_t oldest = draft->queue[draft->queue_first];
        struct ring_block *block = &draft->blocks[oldest];
        if (block->at < draft->ring_head || block->at >= end)
            break;
        draft->queue_first++;
        if (oldest == kept) {
            enqueue(draft, kept);
            draft->ring_head = block->at + block->bytes;
            return false;
        }
        block->evicted = true;
        for (enum step_queue queue = 0; queue < QUEUES; queue++)
            draft->freed[queue] = max_int(draft->freed[queue], block->last_use[queue]);
    }
    return true;
}

int32_t ring_take(struct draft *draft, int64_t bytes, int32_t kept)
{
    bytes = (int64_t)plan_aligned((size_t)bytes);
    for (;;) {
        int64_t end = draft->ring_head + bytes;
        if (!clear_until(draft, end, kept))
            continue;
        if (end <= draft->ring_limit)
            break;
        draft->ring_head = 0;
    }
    /* The draft starts with room for one block, so the last is valid also without memory. */
    if (!draft_reserve(draft, &draft->blocks, &draft->block_capacity, draft->block_count,
                       sizeof *draft->blocks))
        return 0;
    draft->blocks[draft->block_count] =
        (struct ring_block){.at = draft->ring_head, .bytes = bytes, .last_use = {-1, -1, -1, -1}};
    enqueue(draft, (int32_t)draft->block_count);
    draft->ring_head += bytes;
    if ((size_t)draft->ring_head > draft->schedule.ring_bytes)
        draft->schedule.ring_bytes = (size_t)draft->ring_head;
    return (int32_t)draft->block_count++;
}

void ring_note_use(struct draft *draft, int32_t block)
{
    if (!draft->out_of_memory)
        draft->blocks[block].last_use[draft->schedule.steps[last_step(draft)].queue] =
            last_step(draft);
}
