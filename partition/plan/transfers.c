/* The steps that move a panel or a cluster to the device and back, in slices that threads share. */
#include "partition/plan/draft.h"

/* Large enough for a link's full rate, and small enough to stay in a cache on its way. */
enum { SLICE_BYTES = 2 << 20, SPARE_SLOTS = 3 };

enum { INWARD, OUTWARD };

void slots_reset(struct draft *draft)
{
    for (int way = INWARD; way <= OUTWARD; way++)
        draft->slots[way].taken = 0;
    draft->slot_bytes = 0;
}

int slots_each_way(const struct priced_tree *priced)
{
    return priced->threads + SPARE_SLOTS;
}

/* Columns of a panel, or places of a cluster's supernodes. */
struct slice {
    int first, end;
    double bytes, bytes_before;
};

/* Moves on to the next slice; false after the last. Start with a zeroed one. */
static bool next_slice(const struct draft *draft, const struct payload *payload,
                       struct slice *slice)
{
    const struct tree *tree = draft->priced->tree;
    double entry = draft->priced->prices.entry_bytes;
    double most = draft->priced->prices.linked ? SLICE_BYTES : 8 * SLICE_BYTES;
    slice->bytes_before += slice->bytes;
    slice->first = slice->end;
    if (payload->panel) {
        double column = entry * (tree_height(tree, payload->panel->supernode) - payload->top);
        slice->end = (int)smaller(slice->first + larger(most / column, 1), payload->panel->width);
        slice->bytes = column * (slice->end - slice->first);
        return slice->first < slice->end;
    }
    const int32_t *members = draft->schedule.sequence + payload->cluster->first;
    for (slice->bytes = 0; slice->end < payload->cluster->end - payload->cluster->first;
         slice->end++) {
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

/* Gives the last step the next slot, once that has been read. The step after it reads it. */
static int64_t take_slot(struct draft *draft, int way, struct step *writer)
{
    struct slot_ring *ring = &draft->slots[way];
    int slots = slots_each_way(draft->priced);
    int place = ring->taken % slots;
    if (ring->taken++ >= slots)
        step_after(draft, ring->last_reader[place]);
    ring->last_reader[place] = last_step(draft) + 1;
    if (writer->shown.bytes > (double)draft->slot_bytes)
        draft->slot_bytes = plan_aligned((size_t)writer->shown.bytes);
    return writer->slot_at = 2 * place + way;
}

/* While a draft is made, a step has its slot's number. Their size is known only at the end. */
void slots_lay_out(struct draft *draft)
{
    struct schedule *schedule = &draft->schedule;
    schedule->pinned_bytes = 0;
    for (struct step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++)
        if (step->slot_at >= 0) {
            step->slot_at *= (int64_t)draft->slot_bytes;
            if ((size_t)step->slot_at >= schedule->pinned_bytes)
                schedule->pinned_bytes = (size_t)step->slot_at + draft->slot_bytes;
        }
}

int32_t transfer_in(struct draft *draft, const struct payload *payload, int32_t after, bool fills)
{
    for (struct slice slice = {0}; next_slice(draft, payload, &slice);) {
        int32_t ready = after;
        int64_t slot = -1;
        if (fills) {
            slice_step(draft, payload, &slice, ACCSPLIT_STEP_FILL);
            step_after(draft, ready);
            ready = last_step(draft);
        }
        if (draft->priced->prices.linked) {
            slot = take_slot(draft, INWARD, slice_step(draft, payload, &slice, ACCSPLIT_STEP_PACK));
            step_after(draft, ready);
            ready = last_step(draft);
        }
        slice_step(draft, payload, &slice, ACCSPLIT_STEP_SEND)->slot_at = slot;
        step_after(draft, ready);
        step_after(draft, draft->freed_use);
        step_after(draft, draft->freed_receive);
    }
    return last_step(draft);
}

int32_t transfer_out(struct draft *draft, const struct payload *payload, int32_t after)
{
    int32_t first = last_step(draft) + 1;
    for (struct slice slice = {0}; next_slice(draft, payload, &slice);) {
        struct step *receive = slice_step(draft, payload, &slice, ACCSPLIT_STEP_RECEIVE);
        int32_t received = draft->blocks[payload->block].receive = last_step(draft);
        step_after(draft, after);
        if (!draft->priced->prices.linked)
            continue;
        int64_t slot = take_slot(draft, OUTWARD, receive);
        slice_step(draft, payload, &slice, ACCSPLIT_STEP_UNPACK)->slot_at = slot;
        step_after(draft, received);
    }
    return step_join(draft, first, ACCSPLIT_STEP_UNPACK);
}
