/* The steps by which the accelerator factors a cluster or works on a panel. */
#include "partition/plan/draft.h"

/* An update that would keep one lane for as long as so many calls take gets a call of its own. */
enum { MOST_BATCHED_CALLS = 16 };

/* ---- Indices ---- */

static size_t missing_row_bytes(const struct draft *draft, int s)
{
    return draft->has_rows[s] ? 0 : sizeof(int32_t) * (size_t)tree_height(draft->priced->tree, s);
}

static void hold_rows(struct draft *draft, int s)
{
    draft->schedule.index_bytes += missing_row_bytes(draft, s);
    draft->has_rows[s] = true;
}

static size_t descriptor_bytes(const struct tree *tree, int s)
{
    return PLAN_DESCRIPTOR_BYTES * (size_t)(1 + tree->update_start[s + 1] - tree->update_start[s]);
}

/* ---- Clusters ---- */

double cluster_bytes(const struct draft *draft, const struct unit *unit)
{
    int64_t entries = 0;
    for (int at = unit->first; at < unit->end; at++)
        entries += tree_entries(draft->priced->tree, draft->schedule.sequence[at]);
    return (double)entries * draft->priced->prices.entry_bytes;
}

double device_cluster_seconds(const struct draft *draft, const struct unit *unit)
{
    const struct priced_tree *priced = draft->priced;
    double(*level)[2] = (double(*)[2])draft->level_seconds;
    int levels = 0;
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        double *seconds = level[priced->tree->level[s]];
        seconds[0] += priced->costs[s].lane;
        seconds[1] = larger(seconds[1], priced->costs[s].lane);
        levels = max_int(levels, priced->tree->level[s] + 1);
    }
    double seconds = 0;
    for (int i = 0; i < levels; i++) {
        seconds += price_batch(&priced->prices, level[i][0], level[i][1]);
        level[i][0] = level[i][1] = 0;
    }
    return seconds;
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

int32_t device_cluster(struct draft *draft, const struct unit *unit, double seconds)
{
    const struct tree *tree = draft->priced->tree;
    struct payload payload = {.cluster = unit,
                              .block = ring_take(draft, (int64_t)cluster_bytes(draft, unit), -1)};
    int32_t sent = transfer_in(draft, &payload, draft->previous, true);
    struct step *step = step_on_cluster(draft, ACCSPLIT_STEP_SUBTREES, ACCSPLIT_WORKER_DEVICE,
                                        unit->first, unit->end);
    step->seconds = seconds;
    int64_t device_at = step->device_at = draft->blocks[payload.block].at;
    step_after(draft, sent);
    draft->blocks[payload.block].last_use = last_step(draft);
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        hold_rows(draft, s);
        draft->schedule.index_bytes += descriptor_bytes(tree, s);
        *location_of(draft, s, 0) =
            (struct panel_location){.block = payload.block, .device_at = device_at};
        device_at += tree_entries(tree, s) * (int64_t)draft->priced->prices.entry_bytes;
    }
    return transfer_out(draft, &payload, last_step(draft));
}

/* ---- Panels ---- */

static double panel_bytes(const struct draft *draft, int rows, int columns)
{
    return draft->priced->prices.entry_bytes * rows * columns;
}

bool device_takes_panel(const struct draft *draft, const struct cut_panel *panel)
{
    size_t bytes = draft->schedule.index_bytes + missing_row_bytes(draft, panel->supernode) +
                   PLAN_DESCRIPTOR_BYTES;
    for (size_t i = 0; i < draft->pending_count; i++)
        if (draft->pending[i].on_device)
            bytes +=
                missing_row_bytes(draft, draft->pending[i].piece.source) + PLAN_DESCRIPTOR_BYTES;
    return bytes <= draft->index_limit &&
           ring_fits(draft, panel_bytes(draft, panel->height, panel->width)) &&
           (!draft->priced->prices.linked ||
            panel_bytes(draft, panel->width, panel->width) <= (double)draft->workspace_limit);
}

static bool is_resident(const struct draft *draft, const struct piece *piece, int index)
{
    const struct panel_location *source = location_of(draft, piece->source, index);
    return ring_holds(draft, source) &&
           source->top <= tree_height(draft->priced->tree, piece->source) - piece->m &&
           (draft->recipe.panels != PLACE_BY_SIZE || piece->direct_row == 0);
}

/* Its time on one lane, if it is better off in a batch; else 0. */
static double batched_seconds(const struct draft *draft, const struct piece *piece)
{
    const struct plan_prices *prices = &draft->priced->prices;
    if (!prices->linked || piece->k > MOST_BATCH_WIDTH || panel_count(draft, piece->source) > 1 ||
        !is_resident(draft, piece, 0))
        return 0;
    double seconds = price_lane_update(prices, piece_shape(piece, false));
    return seconds < MOST_BATCHED_CALLS * prices->least_device_seconds ? seconds : 0;
}

/* For one source panel of k columns. */
static double call_by_call_seconds(const struct draft *draft, struct piece piece, int k)
{
    const struct plan_prices *prices = &draft->priced->prices;
    piece.k = k;
    return price_work(prices, ON_DEVICE, WORK_UPDATE, piece_shape(&piece, !prices->linked));
}

double device_piece_seconds(const struct draft *draft, const struct piece *piece,
                            double *missing_bytes)
{
    const struct plan_prices *prices = &draft->priced->prices;
    *missing_bytes = 0;
    double seconds = batched_seconds(draft, piece) / prices->lanes;
    if (seconds > 0)
        return seconds + price_batched_source(prices);
    struct panel_range range = piece_panels(draft, piece);
    for (int index = range.first; index < range.end; index++) {
        int k = panel_at(draft, piece->source, index).width;
        seconds += call_by_call_seconds(draft, *piece, k);
        /* Even one that is there now may have to be sent again. */
        if (!ring_fits(draft, panel_bytes(draft, piece->m, k)))
            return ACCSPLIT_NEVER;
        if (!is_resident(draft, piece, index))
            *missing_bytes += panel_bytes(draft, piece->m, k);
    }
    return seconds;
}

/* A panel on the device, and the update that is being added to. */
struct device_panel {
    const struct cut_panel *panel;
    int32_t block, sent;
    int32_t open; /* -1 once another step has come after it */
};

static struct step *device_step(struct draft *draft, const struct device_panel *target,
                                accsplit_step_kind kind)
{
    struct step *step = step_on_panel(draft, kind, ACCSPLIT_WORKER_DEVICE, target->panel);
    step->device_at = draft->blocks[target->block].at;
    step->first = step->end = (int32_t)draft->schedule.piece_count;
    step_after(draft, target->sent);
    draft->blocks[target->block].last_use = last_step(draft);
    return step;
}

/* Adds the part of a piece that reads one resident panel to the open update, and returns that. */
static struct step *add_piece(struct draft *draft, struct device_panel *target, struct piece piece,
                              int index)
{
    if (target->open < 0) {
        device_step(draft, target, ACCSPLIT_STEP_UPDATE);
        target->open = last_step(draft);
    }
    struct cut_panel source = panel_at(draft, piece.source, index);
    const struct panel_location *where = location_of(draft, piece.source, index);
    piece.column = source.column;
    piece.k = source.width;
    piece.device_ld = source.column + source.height - where->top;
    piece.device_at = where->device_at + (piece.device_ld - piece.m) *
                                             (int64_t)draft->priced->prices.model->element_bytes;
    piece_add(draft, &piece);
    hold_rows(draft, piece.source);
    draft->blocks[where->block].last_use = target->open;
    struct step *step =
        draft->out_of_memory ? &draft->spare_step : &draft->schedule.steps[target->open];
    step->end++;
    return step;
}

static void apply_batch(struct draft *draft, struct device_panel *target)
{
    struct step *step = NULL;
    double sum = 0;
    double longest = 0;
    for (size_t i = 0; i < draft->pending_count; i++) {
        struct candidate_piece *next = &draft->pending[i];
        double seconds = next->on_device ? batched_seconds(draft, &next->piece) : 0;
        if (seconds == 0)
            continue;
        step = add_piece(draft, target, next->piece, 0);
        next->on_device = false;
        sum += seconds;
        longest = larger(longest, seconds);
    }
    if (!step)
        return;
    step->batch = true;
    step->seconds = price_batch(&draft->priced->prices, sum, longest) +
                    (step->end - step->first) * price_batched_source(&draft->priced->prices);
    draft->schedule.index_bytes += PLAN_DESCRIPTOR_BYTES * (size_t)(1 + step->end - step->first);
    target->open = -1;
}

/* Sends the rows of a source that this piece and all later ones read. */
static void send_source(struct draft *draft, struct device_panel *target, const struct piece *piece,
                        int index)
{
    struct cut_panel source = panel_at(draft, piece->source, index);
    struct panel_location *where = location_of(draft, piece->source, index);
    where->block =
        ring_take(draft, (int64_t)panel_bytes(draft, piece->m, source.width), target->block);
    where->top = source.column + source.height - piece->m;
    where->device_at = draft->blocks[where->block].at;
    struct payload payload = {.panel = &source, .top = where->top, .block = where->block};
    target->sent = transfer_in(draft, &payload, where->home, false);
    target->open = -1;
}

static void apply_piece(struct draft *draft, struct device_panel *target, const struct piece *piece)
{
    struct panel_range range = piece_panels(draft, piece);
    for (int index = range.first; index < range.end; index++) {
        if (!is_resident(draft, piece, index))
            send_source(draft, target, piece, index);
        int k = panel_at(draft, piece->source, index).width;
        add_piece(draft, target, *piece, index)->seconds += call_by_call_seconds(draft, *piece, k);
    }
    double product =
        smaller(panel_bytes(draft, piece->m, piece->n), (double)draft->workspace_limit);
    if (piece->direct_row < 0 && product > (double)draft->schedule.workspace_bytes)
        draft->schedule.workspace_bytes = plan_aligned((size_t)product);
}

int32_t offload_panel(struct draft *draft, const struct cut_panel *panel, int32_t gathered,
                      bool factors)
{
    int64_t bytes = (int64_t)panel_bytes(draft, panel->height, panel->width);
    struct device_panel target = {.panel = panel, .block = ring_take(draft, bytes, -1), .open = -1};
    struct payload payload = {.panel = panel, .top = panel->column, .block = target.block};
    target.sent = transfer_in(draft, &payload, gathered, false);
    hold_rows(draft, panel->supernode);
    apply_batch(draft, &target);
    for (size_t i = 0; i < draft->pending_count; i++)
        if (draft->pending[i].on_device)
            apply_piece(draft, &target, &draft->pending[i].piece);
    if (factors) {
        device_step(draft, &target, ACCSPLIT_STEP_FACTOR)->seconds =
            price_factor(&draft->priced->prices, ON_DEVICE, panel->height, panel->width);
        *location_of(draft, panel->supernode, panel->index) =
            (struct panel_location){.block = target.block,
                                    .top = panel->column,
                                    .device_at = draft->blocks[target.block].at};
    }
    int32_t first = last_step(draft) + 1;
    int32_t home = transfer_out(draft, &payload, last_step(draft));
    for (int32_t i = first; !factors && i <= last_step(draft); i++)
        draft->schedule.steps[i].unfactored = true;
    return home;
}
