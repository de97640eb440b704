/* The steps that move a panel or a cluster to the device and back. Over a link it goes in slices,
 * each through a slot of pinned memory, which threads pack and unpack in parts. */
#include "partition/plan/draft.h"

/* A slice takes far longer on the link than enqueueing it does, and a part stays in a cache. */
enum { SLICE_BYTES = 8 << 20, PART_BYTES = 1 << 20, SPARE_SLOTS = 3 };

/* While a draft is made, a step has its slot's number in the low bits, and its place in the slot
 * above them. The slots' size is known only at the end. */
enum { SLOT_NUMBERS = 1 << 16 };

void slots_reset(struct draft *draft)
{
    for (int way = INWARD; way <= OUTWARD; way++)
        draft->slots[way].taken = draft->slots[way].bytes = 0;
}

/* Enough parts for two rounds of all the threads. */
int slots_each_way(const struct priced_tree *priced)
{
    return SPARE_SLOTS + 2 * priced->threads / (SLICE_BYTES / PART_BYTES);
}

void slots_lay_out(struct draft *draft)
{
    struct schedule *schedule = &draft->schedule;
    int64_t start[2];
    schedule->pinned_bytes = 0;
    for (int way = INWARD; way <= OUTWARD; way++) {
        const struct slot_ring *ring = &draft->slots[way];
        start[way] = (int64_t)schedule->pinned_bytes;
        schedule->pinned_bytes +=
            (size_t)(min_int(ring->taken, slots_each_way(draft->priced)) * ring->bytes);
    }
    for (struct step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++)
        if (step->slot_at >= 0) {
            int64_t way = step->slot_at % 2;
            step->slot_at = start[way] + step->slot_at / SLOT_NUMBERS +
                            step->slot_at % SLOT_NUMBERS / 2 * draft->slots[way].bytes;
        }
}

/* Columns of a panel, or places of a cluster's supernodes. */
struct slice {
    int first, end;
    double bytes, bytes_before;
};

static int payload_end(const struct payload *payload)
{
    return payload->panel ? payload->panel->width : payload->cluster->end - payload->cluster->first;
}

/* Moves on to the next slice of about `most` bytes before `end`; false after the last. */
static bool next_slice(const struct draft *draft, const struct payload *payload, int end,
                       double most, struct slice *slice)
{
    const struct tree *tree = draft->priced->tree;
    double entry = draft->priced->prices.entry_bytes;
    slice->bytes_before += slice->bytes;
    slice->first = slice->end;
    if (payload->panel) {
        double column = entry * (tree_height(tree, payload->panel->supernode) - payload->top);
        slice->end = (int)smaller(slice->first + larger(most / column, 1), end);
        slice->bytes = column * (slice->end - slice->first);
        return slice->first < slice->end;
    }
    const int32_t *members = draft->schedule.sequence + payload->cluster->first;
    for (slice->bytes = 0; slice->end < end; slice->end++) {
        double bytes = entry * (double)tree_entries(tree, members[slice->end]);
        if (slice->bytes > 0 && slice->bytes + bytes > most)
            break;
        slice->bytes += bytes;
    }
    return slice->first < slice->end;
}

static struct step *slice_step(struct draft *draft, const struct payload *payload,
                               const struct slice *slice, accsplit_step_kind kind)
{
    const struct plan_prices *prices = &draft->priced->prices;
    bool inward = kind == ACCSPLIT_STEP_SEND;
    bool on_link = inward || kind == ACCSPLIT_STEP_RECEIVE;
    accsplit_worker worker = !on_link          ? ACCSPLIT_WORKER_HOST
                             : !prices->linked ? ACCSPLIT_WORKER_DEVICE
                             : inward          ? ACCSPLIT_WORKER_LINK_IN
                                               : ACCSPLIT_WORKER_LINK_OUT;
    struct step *step = payload->panel ? step_on_panel(draft, kind, worker, payload->panel)
                                       : step_on_cluster(draft, kind, worker,
                                                         payload->cluster->first + slice->first,
                                                         payload->cluster->first + slice->end);
    step->device_at = draft->blocks[payload->block].at + (int64_t)slice->bytes_before;
    step->shown.bytes = slice->bytes;
    step->shown.urgent = !on_link;
    step->calls = on_link;
    draft->schedule.moved_bytes += on_link ? slice->bytes : 0;
    if (on_link)
        step->seconds = price_transfer(prices, inward, slice->bytes);
    else
        host_charge(draft, step,
                    (kind == ACCSPLIT_STEP_FILL ? price_fill : price_copy)(prices, slice->bytes));
    if (payload->panel) {
        step->top = payload->top;
        step->first_part = slice->first;
        step->end_part = slice->end;
        step->shown.first_row = payload->top - payload->panel->column;
        step->shown.rows -= step->shown.first_row;
    }
    return step;
}

struct pinned_slot {
    int64_t number;
    int32_t freed;   /* the step after which it may be written */
    int32_t *reader; /* which is to be set */
};

static struct pinned_slot take_slot(struct draft *draft, int way, double bytes)
{
    struct slot_ring *ring = &draft->slots[way];
    int slots = slots_each_way(draft->priced);
    int place = ring->taken % slots;
    if (bytes > (double)ring->bytes)
        ring->bytes = (int64_t)plan_aligned((size_t)bytes);
    return (struct pinned_slot){2 * place + way,
                                ring->taken++ >= slots ? ring->last_reader[place] : -1,
                                &ring->last_reader[place]};
}

/* Packs or unpacks a slice, and returns the step that ends that. */
static int32_t copy_parts(struct draft *draft, const struct payload *payload,
                          const struct slice *slice, accsplit_step_kind kind, int64_t slot,
                          const int32_t after[2])
{
    int32_t first = last_step(draft) + 1;
    struct slice part = {.end = slice->first, .bytes_before = slice->bytes_before};
    while (next_slice(draft, payload, slice->end, PART_BYTES, &part)) {
        slice_step(draft, payload, &part, kind)->slot_at =
            slot + (int64_t)(part.bytes_before - slice->bytes_before) * SLOT_NUMBERS;
        step_after(draft, after[0]);
        step_after(draft, after[1]);
    }
    return step_join(draft, first, kind);
}

static struct step *send_step(struct draft *draft, const struct payload *payload,
                              const struct slice *slice, int32_t after)
{
    struct step *step = slice_step(draft, payload, slice, ACCSPLIT_STEP_SEND);
    step_after(draft, after);
    for (enum step_queue queue = 0; queue < QUEUES; queue++)
        step_after(draft, draft->freed[queue]);
    return step;
}

static double payload_rows(const struct draft *draft, const struct payload *payload)
{
    double rows = payload->panel ? payload->panel->height : 0;
    for (int i = 0; !payload->panel && i < payload_end(payload); i++)
        rows +=
            tree_height(draft->priced->tree, draft->schedule.sequence[payload->cluster->first + i]);
    return rows;
}

static int32_t assemble(struct draft *draft, const struct payload *payload, int32_t after)
{
    const struct plan_prices *prices = &draft->priced->prices;
    struct slice whole = {0};
    next_slice(draft, payload, payload_end(payload), INFINITY, &whole);
    struct step *step = send_step(draft, payload, &whole, after);
    step->assembles = true;
    step->calls = 2;
    draft->sendable_bytes += whole.bytes;
    step->shown.bytes = assembled_bytes(prices, payload_rows(draft, payload));
    draft->schedule.moved_bytes += step->shown.bytes - whole.bytes;
    step->seconds = price_assembly(prices, whole.bytes, step->shown.bytes);
    draft->schedule.gather_seconds += price_copy(prices, step->shown.bytes);
    return last_step(draft);
}

int32_t transfer_in(struct draft *draft, const struct payload *payload, int32_t after, bool fills)
{
    bool linked = draft->priced->prices.linked;
    if (linked && fills)
        return assemble(draft, payload, after);
    for (struct slice slice = {0};
         next_slice(draft, payload, payload_end(payload), SLICE_BYTES, &slice);) {
        int32_t ready = after;
        if (fills) {
            slice_step(draft, payload, &slice, ACCSPLIT_STEP_FILL);
            step_after(draft, after);
            ready = last_step(draft);
        }
        if (!linked) {
            send_step(draft, payload, &slice, ready);
            continue;
        }
        struct pinned_slot slot = take_slot(draft, INWARD, slice.bytes);
        ready = copy_parts(draft, payload, &slice, ACCSPLIT_STEP_PACK, slot.number,
                           (int32_t[]){after, slot.freed});
        send_step(draft, payload, &slice, ready)->slot_at = slot.number;
        *slot.reader = last_step(draft);
    }
    return last_step(draft);
}

int32_t transfer_out(struct draft *draft, const struct payload *payload, int32_t after)
{
    int32_t first = last_step(draft) + 1;
    int slices = 0;
    for (struct slice slice = {0};
         next_slice(draft, payload, payload_end(payload), SLICE_BYTES, &slice); slices++) {
        struct step *receive = slice_step(draft, payload, &slice, ACCSPLIT_STEP_RECEIVE);
        step_after(draft, after);
        ring_note_use(draft, payload->block);
        if (!draft->priced->prices.linked)
            continue;
        struct pinned_slot slot = take_slot(draft, OUTWARD, slice.bytes);
        receive->slot_at = slot.number;
        step_after(draft, slot.freed);
        *slot.reader = copy_parts(draft, payload, &slice, ACCSPLIT_STEP_UNPACK, slot.number,
                                  (int32_t[]){last_step(draft), -1});
    }
    return slices > 1 ? step_join(draft, first, ACCSPLIT_STEP_UNPACK) : last_step(draft);
}
