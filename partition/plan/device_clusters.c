/* The steps by which the accelerator factors a cluster, in one batch for each level. */
#include "partition/plan/draft.h"

static size_t descriptor_bytes(const struct tree *tree, int s)
{
    return PLAN_DESCRIPTOR_BYTES * (size_t)(1 + tree->update_start[s + 1] - tree->update_start[s]);
}

double cluster_bytes(const struct draft *draft, const struct unit *unit)
{
    int64_t entries = 0;
    for (int at = unit->first; at < unit->end; at++)
        entries += tree_entries(draft->priced->tree, draft->schedule.sequence[at]);
    return (double)entries * draft->priced->prices.entry_bytes;
}

struct cluster_price device_cluster_price(const struct draft *draft, const struct unit *unit)
{
    const struct priced_tree *priced = draft->priced;
    int launches = launches_of_batch(&priced->prices, true);
    int levels = 0;
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        for (int i = 0; i < launches; i++)
            batch_load_add(&draft->level_loads[priced->tree->level[s]][i],
                           priced->costs[s].loads[i]);
        levels = max_int(levels, priced->tree->level[s] + 1);
    }
    struct cluster_price price = {0, levels * launches};
    for (int i = 0; i < levels; i++)
        price.seconds += price_batch(&priced->prices, draft->level_loads[i], launches);
    memset(draft->level_loads, 0, (size_t)levels * sizeof *draft->level_loads);
    return price;
}

bool device_takes_cluster(const struct draft *draft, const struct unit *unit)
{
    if (unit->kind != UNIT_SUBTREES || !unit->can_batch)
        return false;
    if (draft->priced->device_bytes == SIZE_MAX)
        return true;
    size_t bytes = draft->schedule.index_bytes;
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        bytes += missing_row_bytes(draft, s) + descriptor_bytes(draft->priced->tree, s);
    }
    return bytes <= draft->index_limit && ring_fits(draft, cluster_bytes(draft, unit));
}

int32_t device_cluster(struct draft *draft, const struct unit *unit, struct cluster_price price)
{
    const struct tree *tree = draft->priced->tree;
    struct payload payload = {.cluster = unit,
                              .block = ring_take(draft, (int64_t)cluster_bytes(draft, unit), -1)};
    int32_t sent = transfer_in(draft, &payload, draft->previous, true);
    struct step *step = step_on_cluster(draft, ACCSPLIT_STEP_SUBTREES, ACCSPLIT_WORKER_DEVICE,
                                        unit->first, unit->end);
    step->seconds = price.seconds;
    step->calls = price.launches;
    int64_t device_at = step->device_at = draft->blocks[payload.block].at;
    step_after(draft, sent);
    ring_note_use(draft, payload.block);
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        keep_rows_there(draft, s);
        draft->schedule.index_bytes += descriptor_bytes(tree, s);
        *location_of(draft, s, 0) =
            (struct panel_location){.factored = -1, .block = payload.block, .device_at = device_at};
        device_at += tree_entries(tree, s) * (int64_t)draft->priced->prices.entry_bytes;
    }
    return transfer_out(draft, &payload, last_step(draft));
}
