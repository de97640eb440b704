/* The steps by which the accelerator factors a run or works on a panel. */
#include "partition/plan/draft.h"

/* An update that would keep one lane for as long as so many calls take gets a call of its own. */
enum { MOST_BATCHED_CALLS = 16 };

/* ---- Indices ---- */

static size_t missing_row_bytes(const struct draft *draft, int s)
{
    return draft->has_rows[s] ? 0 : sizeof(int32_t) * (size_t)tree_height(draft->problem->tree, s);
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

/* ---- Runs ---- */

double run_bytes(const struct draft *draft, const struct unit *unit)
{
    int64_t entries = 0;
    for (int at = unit->first; at < unit->end; at++)
        entries += tree_entries(draft->problem->tree, draft->schedule.sequence[at]);
    return (double)entries * draft->problem->prices.entry_bytes;
}

double device_run_seconds(const struct draft *draft, const struct unit *unit)
{
    const struct problem *problem = draft->problem;
    double(*level)[2] = (double(*)[2])draft->level_seconds;
    int levels = 0;
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        double *seconds = level[problem->tree->level[s]];
        seconds[0] += problem->costs[s].lane;
        seconds[1] = larger(seconds[1], problem->costs[s].lane);
        levels = max_int(levels, problem->tree->level[s] + 1);
    }
    double seconds = 0;
    for (int i = 0; i < levels; i++) {
        seconds += price_batch(&problem->prices, level[i][0], level[i][1]);
        level[i][0] = level[i][1] = 0;
    }
    return seconds;
}

bool device_takes_run(const struct draft *draft, const struct unit *unit)
{
    if (unit->kind != UNIT_SUBTREES || !unit->can_batch)
        return false;
    if (draft->problem->device_bytes == SIZE_MAX)
        return true;
    size_t bytes = draft->schedule.index_bytes;
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        bytes += missing_row_bytes(draft, s) + descriptor_bytes(draft->problem->tree, s);
    }
    return bytes <= draft->index_limit && ring_fits(draft, run_bytes(draft, unit));
}

int32_t device_run(struct draft *draft, const struct unit *unit, double seconds)
{
    const struct tree *tree = draft->problem->tree;
    struct cargo cargo = {.run = unit,
                          .block = ring_take(draft, (int64_t)run_bytes(draft, unit), -1)};
    int32_t sent = transfer_in(draft, &cargo, draft->previous, true);
    struct step *step =
        step_on_run(draft, ACCSPLIT_STEP_SUBTREES, ACCSPLIT_WORKER_DEVICE, unit->first, unit->end);
    step->seconds = seconds;
    int64_t device_at = step->device_at = draft->blocks[cargo.block].at;
    step_after(draft, sent);
    draft->blocks[cargo.block].last_use = last_step(draft);
    for (int at = unit->first; at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        hold_rows(draft, s);
        draft->schedule.index_bytes += descriptor_bytes(tree, s);
        *whereabouts_of(draft, s, 0) =
            (struct whereabouts){.block = cargo.block, .device_at = device_at};
        device_at += tree_entries(tree, s) * (int64_t)draft->problem->prices.entry_bytes;
    }
    return transfer_out(draft, &cargo, last_step(draft));
}

/* ---- Panels ---- */

static double panel_bytes(const struct draft *draft, int rows, int columns)
{
    return draft->problem->prices.entry_bytes * rows * columns;
}

bool device_takes_panel(const struct draft *draft, const struct panel *panel)
{
    size_t bytes = draft->schedule.index_bytes + missing_row_bytes(draft, panel->supernode) +
                   PLAN_DESCRIPTOR_BYTES;
    for (size_t i = 0; i < draft->pending_count; i++)
        if (draft->pending[i].on_device)
            bytes +=
                missing_row_bytes(draft, draft->pending[i].piece.source) + PLAN_DESCRIPTOR_BYTES;
    return bytes <= draft->index_limit &&
           ring_fits(draft, panel_bytes(draft, panel->height, panel->width)) &&
           (!draft->problem->prices.linked ||
            panel_bytes(draft, panel->width, panel->width) <= (double)draft->workspace_limit);
}

/* CHOLMOD keeps nothing on the device. */
static bool is_resident(const struct draft *draft, const struct piece *piece, int index)
{
    const struct whereabouts *source = whereabouts_of(draft, piece->source, index);
    return ring_holds(draft, source) &&
           source->top <= tree_height(draft->problem->tree, piece->source) - piece->m &&
           (draft->recipe.panels != PLACE_CHOLMOD || piece->direct_row == 0);
}

/* Its time on one lane, if it is better off in a batch; else 0. */
static double batched_seconds(const struct draft *draft, const struct piece *piece)
{
    const struct plan_prices *prices = &draft->problem->prices;
    if (!prices->linked || piece->k > MOST_BATCH_WIDTH || panel_count(draft, piece->source) > 1 ||
        !is_resident(draft, piece, 0))
        return 0;
    double seconds = price_lane_update(prices, piece->m, piece->n, piece->k);
    return seconds < MOST_BATCHED_CALLS * prices->side[ON_DEVICE].least_seconds ? seconds : 0;
}

double device_piece_seconds(const struct draft *draft, const struct piece *piece,
                            double *missing_bytes)
{
    const struct plan_prices *prices = &draft->problem->prices;
    *missing_bytes = 0;
    double seconds = batched_seconds(draft, piece) / prices->lanes;
    if (seconds > 0)
        return seconds + price_batched_source(prices);
    struct panel_range range = piece_panels(draft, piece);
    for (int index = range.first; index < range.end; index++) {
        int k = panel_at(draft, piece->source, index).width;
        seconds += price_update(prices, ON_DEVICE, piece->m, piece->n, k, piece->direct_row >= 0);
        /* Even one that is there now may have to be sent again. */
        if (!ring_fits(draft, panel_bytes(draft, piece->m, k)))
            return ACCSPLIT_NEVER;
        if (!is_resident(draft, piece, index))
            *missing_bytes += panel_bytes(draft, piece->m, k);
    }
    return seconds;
}

/* A panel on the device, and the update that is being added to. */
struct stay {
    const struct panel *panel;
    int32_t block, sent;
    int32_t open; /* -1 once another step has come after it */
};

static struct step *device_step(struct draft *draft, const struct stay *stay,
                                accsplit_step_kind kind)
{
    struct step *step = step_on_panel(draft, kind, ACCSPLIT_WORKER_DEVICE, stay->panel);
    step->device_at = draft->blocks[stay->block].at;
    step->first = step->end = (int32_t)draft->schedule.piece_count;
    step_after(draft, stay->sent);
    draft->blocks[stay->block].last_use = last_step(draft);
    return step;
}

/* Adds the part of a piece that reads one resident panel to the open update, and returns that. */
static struct step *add_piece(struct draft *draft, struct stay *stay, struct piece piece, int index)
{
    if (stay->open < 0) {
        device_step(draft, stay, ACCSPLIT_STEP_UPDATE);
        stay->open = last_step(draft);
    }
    struct panel source = panel_at(draft, piece.source, index);
    const struct whereabouts *where = whereabouts_of(draft, piece.source, index);
    piece.column = source.column;
    piece.k = source.width;
    piece.device_ld = source.column + source.height - where->top;
    piece.device_at = where->device_at + (int64_t)panel_bytes(draft, piece.device_ld - piece.m, 1);
    piece_add(draft, &piece);
    hold_rows(draft, piece.source);
    draft->blocks[where->block].last_use = stay->open;
    struct step *step =
        draft->out_of_memory ? &draft->spare_step : &draft->schedule.steps[stay->open];
    step->end++;
    return step;
}

static void apply_batch(struct draft *draft, struct stay *stay)
{
    struct step *step = NULL;
    double sum = 0;
    double longest = 0;
    for (size_t i = 0; i < draft->pending_count; i++) {
        struct candidate_piece *next = &draft->pending[i];
        double seconds = next->on_device ? batched_seconds(draft, &next->piece) : 0;
        if (seconds == 0)
            continue;
        step = add_piece(draft, stay, next->piece, 0);
        next->on_device = false;
        sum += seconds;
        longest = larger(longest, seconds);
    }
    if (!step)
        return;
    step->batch = true;
    step->seconds = price_batch(&draft->problem->prices, sum, longest) +
                    (step->end - step->first) * price_batched_source(&draft->problem->prices);
    draft->schedule.index_bytes += PLAN_DESCRIPTOR_BYTES * (size_t)(1 + step->end - step->first);
    stay->open = -1;
}

/* Sends the rows of a source that this piece and all later ones read. */
static void send_source(struct draft *draft, struct stay *stay, const struct piece *piece,
                        int index)
{
    struct panel source = panel_at(draft, piece->source, index);
    struct whereabouts *where = whereabouts_of(draft, piece->source, index);
    where->block =
        ring_take(draft, (int64_t)panel_bytes(draft, piece->m, source.width), stay->block);
    where->top = source.column + source.height - piece->m;
    where->device_at = draft->blocks[where->block].at;
    struct cargo cargo = {.panel = &source, .top = where->top, .block = where->block};
    stay->sent = transfer_in(draft, &cargo, where->home, false);
    stay->open = -1;
}

static void apply_piece(struct draft *draft, struct stay *stay, const struct piece *piece)
{
    const struct plan_prices *prices = &draft->problem->prices;
    struct panel_range range = piece_panels(draft, piece);
    for (int index = range.first; index < range.end; index++) {
        if (!is_resident(draft, piece, index))
            send_source(draft, stay, piece, index);
        int k = panel_at(draft, piece->source, index).width;
        add_piece(draft, stay, *piece, index)->seconds +=
            price_update(prices, ON_DEVICE, piece->m, piece->n, k, piece->direct_row >= 0);
    }
    double product =
        smaller(panel_bytes(draft, piece->m, piece->n), (double)draft->workspace_limit);
    if (piece->direct_row < 0 && product > (double)draft->schedule.workspace_bytes)
        draft->schedule.workspace_bytes = plan_aligned((size_t)product);
}

int32_t device_visit(struct draft *draft, const struct panel *panel, int32_t gathered, bool factors)
{
    int64_t bytes = (int64_t)panel_bytes(draft, panel->height, panel->width);
    struct stay stay = {.panel = panel, .block = ring_take(draft, bytes, -1), .open = -1};
    struct cargo cargo = {.panel = panel, .top = panel->column, .block = stay.block};
    stay.sent = transfer_in(draft, &cargo, gathered, false);
    hold_rows(draft, panel->supernode);
    apply_batch(draft, &stay);
    for (size_t i = 0; i < draft->pending_count; i++)
        if (draft->pending[i].on_device)
            apply_piece(draft, &stay, &draft->pending[i].piece);
    if (factors) {
        device_step(draft, &stay, ACCSPLIT_STEP_FACTOR)->seconds =
            price_factor(&draft->problem->prices, ON_DEVICE, panel->height, panel->width);
        *whereabouts_of(draft, panel->supernode, panel->index) = (struct whereabouts){
            .block = stay.block, .top = panel->column, .device_at = draft->blocks[stay.block].at};
    }
    int32_t first = last_step(draft) + 1;
    int32_t home = transfer_out(draft, &cargo, last_step(draft));
    for (int32_t i = first; !factors && i <= last_step(draft); i++)
        draft->schedule.steps[i].unfactored = true;
    return home;
}
