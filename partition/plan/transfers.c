/* The steps that move a panel or a run to the device and back, in slices that threads share. */
#include "partition/plan/draft.h"

/* Large enough for a link's full rate, and small enough to stay in a cache on its way. */
enum { SLICE_BYTES = 2 << 20, SPARE_SLOTS = 3 };

enum { INWARD, OUTWARD };

void slots_reset(struct draft *draft)
{
    for (int way = INWARD; way <= OUTWARD; way++)
        draft->slots[way].taken = 0;
}

int slots_each_way(const struct problem *problem)
{
    return problem->threads + SPARE_SLOTS;
}

/* Columns of a panel, or places of a run's supernodes. */
struct slice {
    int first, end;
    double bytes, bytes_before;
};

/* Moves on to the next slice; false after the last. Start with a zeroed one. */
static bool next_slice(const struct draft *draft, const struct cargo *cargo, struct slice *slice)
{
    const struct tree *tree = draft->problem->tree;
    double entry = draft->problem->prices.entry_bytes;
    double most = draft->problem->prices.linked ? SLICE_BYTES : 8 * SLICE_BYTES;
    slice->bytes_before += slice->bytes;
    slice->first = slice->end;
    if (cargo->panel) {
        double column = entry * (tree_height(tree, cargo->panel->supernode) - cargo->top);
        slice->end = (int)smaller(slice->first + larger(most / column, 1), cargo->panel->width);
        slice->bytes = column * (slice->end - slice->first);
        return slice->first < slice->end;
    }
    const int32_t *members = draft->schedule.sequence + cargo->run->first;
    for (slice->bytes = 0; slice->end < cargo->run->end - cargo->run->first; slice->end++) {
        double bytes = entry * (double)tree_entries(tree, members[slice->end]);
        if (slice->bytes > 0 && slice->bytes + bytes > most)
            break;
        slice->bytes += bytes;
    }
    return slice->first < slice->end;
}

static struct step *slice_step(struct draft *draft, const struct cargo *cargo,
                               const struct slice *slice, accsplit_step_kind kind)
{
    const struct plan_prices *prices = &draft->problem->prices;
    bool inward = kind == ACCSPLIT_STEP_SEND;
    bool on_link = inward || kind == ACCSPLIT_STEP_RECEIVE;
    accsplit_worker worker = !on_link          ? ACCSPLIT_WORKER_HOST
                             : !prices->linked ? ACCSPLIT_WORKER_DEVICE
                             : inward          ? ACCSPLIT_WORKER_LINK_IN
                                               : ACCSPLIT_WORKER_LINK_OUT;
    struct step *step = cargo->panel
                            ? step_on_panel(draft, kind, worker, cargo->panel)
                            : step_on_run(draft, kind, worker, cargo->run->first + slice->first,
                                          cargo->run->first + slice->end);
    step->device_at = draft->blocks[cargo->block].at + (int64_t)slice->bytes_before;
    step->shown.bytes = slice->bytes;
    step->shown.urgent = !on_link;
    step->seconds = on_link                      ? price_transfer(prices, inward, slice->bytes)
                    : kind == ACCSPLIT_STEP_FILL ? price_fill(prices, slice->bytes)
                                                 : price_copy(prices, slice->bytes);
    if (!on_link)
        draft->host_clock += step->seconds / draft->problem->threads;
    if (cargo->panel) {
        step->top = cargo->top;
        step->first_part = slice->first;
        step->end_part = slice->end;
        step->shown.first_row = cargo->top - cargo->panel->column;
        step->shown.rows -= step->shown.first_row;
    }
    return step;
}

/* Gives the last step the next slot, once that has been read. The step after it reads it. */
static int take_slot(struct draft *draft, int way, struct step *writer)
{
    struct schedule *schedule = &draft->schedule;
    struct slot_ring *ring = &draft->slots[way];
    int slots = slots_each_way(draft->problem);
    int place = ring->taken % slots;
    if (ring->taken++ >= slots)
        step_after(draft, ring->last_reader[place]);
    ring->last_reader[place] = last_step(draft) + 1;
    writer->slot = 2 * place + way;
    schedule->slots = max_int(schedule->slots, writer->slot + 1);
    if (writer->shown.bytes > (double)schedule->slot_bytes)
        schedule->slot_bytes = plan_aligned((size_t)writer->shown.bytes);
    return writer->slot;
}

int32_t transfer_in(struct draft *draft, const struct cargo *cargo, int32_t after, bool fills)
{
    for (struct slice slice = {0}; next_slice(draft, cargo, &slice);) {
        int32_t ready = after;
        int slot = -1;
        if (fills) {
            slice_step(draft, cargo, &slice, ACCSPLIT_STEP_FILL);
            step_after(draft, ready);
            ready = last_step(draft);
        }
        if (draft->problem->prices.linked) {
            slot = take_slot(draft, INWARD, slice_step(draft, cargo, &slice, ACCSPLIT_STEP_PACK));
            step_after(draft, ready);
            ready = last_step(draft);
        }
        slice_step(draft, cargo, &slice, ACCSPLIT_STEP_SEND)->slot = slot;
        step_after(draft, ready);
        step_after(draft, draft->freed_use);
        step_after(draft, draft->freed_receive);
    }
    return last_step(draft);
}

int32_t transfer_out(struct draft *draft, const struct cargo *cargo, int32_t after)
{
    int32_t first = last_step(draft) + 1;
    for (struct slice slice = {0}; next_slice(draft, cargo, &slice);) {
        struct step *receive = slice_step(draft, cargo, &slice, ACCSPLIT_STEP_RECEIVE);
        int32_t received = draft->blocks[cargo->block].receive = last_step(draft);
        step_after(draft, after);
        if (!draft->problem->prices.linked)
            continue;
        int slot = take_slot(draft, OUTWARD, receive);
        slice_step(draft, cargo, &slice, ACCSPLIT_STEP_UNPACK)->slot = slot;
        step_after(draft, received);
    }
    return step_join(draft, first, ACCSPLIT_STEP_UNPACK);
}
