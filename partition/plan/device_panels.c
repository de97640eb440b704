/* The steps by which the accelerator works on a panel. */
#include "partition/plan/draft.h"

/* Each triangle's update is a SYRK and a GEMM, and may need a scatter. */
enum { PRODUCT_CALLS = 2, DIAGONAL_CALLS = 2 };

static double panel_bytes(const struct draft *draft, int rows, int columns)
{
    return draft->priced->prices.entry_bytes * rows * columns;
}

/* At worst each source's panel has a batch to itself. */
bool device_takes_panel(const struct draft *draft, const struct cut_panel *panel)
{
    size_t bytes = draft->schedule.index_bytes + missing_row_bytes(draft, panel->supernode);
    for (size_t i = 0; i < draft->pending_count; i++) {
        int source = draft->pending[i].piece.source;
        if (draft->pending[i].on_device)
            bytes += missing_row_bytes(draft, source) +
                     (source == panel->supernode ? 0 : 2 * (size_t)panel_count(draft, source)) *
                         PLAN_DESCRIPTOR_BYTES;
    }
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

/* The part of a piece that reads one panel, in a batch if that is the cheaper way. */
static struct device_piece piece_on_device(const struct draft *draft,
                                           const struct candidate_piece *candidate, int index)
{
    const struct piece *piece = &candidate->piece;
    const struct plan_prices *prices = &draft->priced->prices;
    struct cut_panel source = panel_at(draft, piece->source, index);
    struct device_piece part = {.piece = *piece, .index = index};
    part.piece.column = source.column;
    part.piece.k = source.width;
    struct work_shape shape = piece_shape(&part.piece, !prices->linked);
    if (plans_for_gpu(draft) && candidate->reach.down > 0) {
        part.load = load_of_update(prices, shape, candidate->reach);
        part.seconds = part.load.shared;
        if (part.seconds < prices->least_device_seconds)
            return part;
    }
    double alone = price_work(prices, ON_DEVICE, WORK_UPDATE, shape);
    if (part.seconds == 0 || alone < part.seconds) {
        part.seconds = alone;
        part.load = (struct update_load){0};
    }
    return part;
}

double device_piece_seconds(const struct draft *draft, const struct candidate_piece *candidate,
                            double *missing_bytes)
{
    const struct piece *piece = &candidate->piece;
    double seconds = 0;
    *missing_bytes = 0;
    struct panel_range range = piece_panels(draft, piece);
    for (int index = range.first; index < range.end; index++) {
        struct device_piece part = piece_on_device(draft, candidate, index);
        double bytes = panel_bytes(draft, piece->m, part.piece.k);
        /* Even one that is there now may have to be sent again. */
        if (!ring_fits(draft, bytes))
            return ACCSPLIT_NEVER;
        seconds += part.seconds;
        *missing_bytes += is_resident(draft, piece, index) ? 0 : bytes;
    }
    return seconds;
}

static void list_leaving(struct draft *draft)
{
    draft->leaving_count = 0;
    for (size_t i = 0; i < draft->pending_count; i++) {
        const struct piece *piece = &draft->pending[i].piece;
        struct panel_range range = piece_panels(draft, piece);
        for (int index = range.first; draft->pending[i].on_device && index < range.end; index++)
            if (draft_reserve(draft, &draft->leaving, &draft->leaving_capacity,
                              draft->leaving_count, sizeof *draft->leaving))
                draft->leaving[draft->leaving_count++] =
                    piece_on_device(draft, &draft->pending[i], index);
    }
}

/* ---- Steps ---- */

struct device_panel {
    const struct cut_panel *panel;
    int32_t block;
    int32_t sent, worked; /* the last send that it needs, and its own last step; or -1 */
    struct step *open;    /* the update that is being added to; NULL once another step follows */
};

static struct step *panel_step(struct draft *draft, struct device_panel *target,
                               accsplit_step_kind kind, enum step_queue queue)
{
    struct step *step = step_on_panel(draft, kind, ACCSPLIT_WORKER_DEVICE, target->panel);
    step->queue = queue;
    step->shown.thread = queue == QUEUE_DIAGONAL;
    step->device_at = draft->blocks[target->block].at;
    step->first = step->end = (int32_t)draft->schedule.piece_count;
    step_after(draft, target->sent);
    step_after(draft, target->worked);
    ring_note_use(draft, target->block);
    target->sent = -1;
    target->worked = last_step(draft);
    return step;
}

/* Adds a piece whose source is resident to the open update, and returns that. */
static struct step *add_piece(struct draft *draft, struct device_panel *target,
                              struct device_piece *part, enum step_queue queue)
{
    if (!target->open)
        target->open = panel_step(draft, target, ACCSPLIT_STEP_UPDATE, queue);
    const struct priced_tree *priced = draft->priced;
    struct piece piece = part->piece;
    const struct panel_location *where = location_of(draft, piece.source, part->index);
    piece.device_ld = tree_height(priced->tree, piece.source) - where->top;
    piece.device_at = where->device_at +
                      (piece.device_ld - piece.m) * (int64_t)priced->prices.model->element_bytes;
    piece_add(draft, &piece);
    keep_rows_there(draft, piece.source);
    step_after(draft, where->factored);
    ring_note_use(draft, where->block);
    part->is_added = true;
    target->open->end++;
    return target->open;
}

static bool is_there(const struct draft *draft, const struct device_piece *part)
{
    return is_resident(draft, &part->piece, part->index);
}

static bool awaits_batch(const struct device_piece *part)
{
    return part->load.shared > 0 && !part->is_added;
}

/* One launch for the pieces before `end` that are to be batched, and whose sources are there. */
static void apply_batch(struct draft *draft, struct device_panel *target, size_t end)
{
    const struct plan_prices *prices = &draft->priced->prices;
    struct step *step = target->open = NULL;
    struct update_load updates = {0};
    for (struct device_piece *part = draft->leaving; part < draft->leaving + end; part++)
        if (awaits_batch(part) && is_there(draft, part)) {
            step = add_piece(draft, target, part, QUEUE_WORK);
            update_load_add(&updates, part->load);
        }
    if (!step)
        return;
    struct batch_load load = load_of_target(prices, updates, target->panel->width);
    step->batch = true;
    step->calls = launches_of_batch(prices, false);
    step->seconds = price_batch(prices, &load, step->calls);
    draft->schedule.index_bytes += PLAN_DESCRIPTOR_BYTES * (size_t)(1 + step->end - step->first);
    target->open = NULL;
}

static double source_bytes(const struct draft *draft, const struct device_piece *part)
{
    return panel_bytes(draft, part->piece.m, part->piece.k);
}

/* Sends the rows of a source that this piece and all later ones read. */
static void send_source(struct draft *draft, struct device_panel *target,
                        const struct device_piece *part)
{
    struct cut_panel source = panel_at(draft, part->piece.source, part->index);
    struct panel_location *where = location_of(draft, part->piece.source, part->index);
    where->block = ring_take(draft, (int64_t)source_bytes(draft, part), target->block);
    where->top = source.column + source.height - part->piece.m;
    where->device_at = draft->blocks[where->block].at;
    struct payload payload = {.panel = &source, .top = where->top, .block = where->block};
    target->sent = transfer_in(draft, &payload, where->home, false);
    target->open = NULL;
}

/* Sends the other batched pieces' sources, in groups too small to evict each other. */
static void send_and_batch(struct draft *draft, struct device_panel *target)
{
    double bytes = 0;
    for (size_t i = 0; i < draft->leaving_count; i++) {
        struct device_piece *part = &draft->leaving[i];
        if (!awaits_batch(part))
            continue;
        bytes += source_bytes(draft, part) + PLAN_ALIGNMENT;
        if (!ring_fits(draft, 2 * bytes)) {
            apply_batch(draft, target, i);
            bytes = source_bytes(draft, part) + PLAN_ALIGNMENT;
        }
        send_source(draft, target, part);
    }
    apply_batch(draft, target, draft->leaving_count);
}

static void apply_alone(struct draft *draft, struct device_panel *target, struct device_piece *part,
                        enum step_queue queue)
{
    const struct piece *piece = &part->piece;
    if (!is_there(draft, part))
        send_source(draft, target, part);
    struct step *step = add_piece(draft, target, part, queue);
    step->seconds += part->seconds;
    step->calls += draft->priced->prices.linked ? draft->priced->prices.form->triangles *
                                                      (PRODUCT_CALLS + (piece->direct_row < 0))
                                                : 1;
    double product =
        smaller(panel_bytes(draft, piece->m, piece->n), (double)draft->workspace_limit);
    if (piece->direct_row < 0 && product > (double)draft->schedule.workspace_bytes)
        draft->schedule.workspace_bytes = plan_aligned((size_t)product);
}

static void crowd(const struct draft *draft, struct step *step, double flops)
{
    if (step->queue == QUEUE_DIAGONAL)
        step->crowding_seconds =
            (float)smaller(step->seconds, price_crowding(&draft->priced->prices, step->shown.rows,
                                                         step->width, flops));
}

/* What is there goes first, before other sources can evict it. The update by the panel just before
 * goes last, and into the queue that factors, so that the other queue can run ahead. */
static void apply_leaving(struct draft *draft, struct device_panel *target, enum step_queue last)
{
    struct device_piece *end = draft->leaving + draft->leaving_count;
    bool has_own = draft->leaving_count && end[-1].piece.source == target->panel->supernode;
    end -= has_own;
    apply_batch(draft, target, draft->leaving_count);
    for (int sends = 0; sends <= 1; sends++) {
        if (sends)
            send_and_batch(draft, target);
        for (struct device_piece *part = draft->leaving; part < end; part++)
            if (!part->is_added && !awaits_batch(part) && (sends || is_there(draft, part)))
                apply_alone(draft, target, part, QUEUE_WORK);
    }
    if (!has_own)
        return;
    target->open = NULL;
    apply_alone(draft, target, end, last);
    crowd(draft, target->open,
          form_flops(draft->priced->prices.form, WORK_UPDATE, piece_shape(&end->piece, false)));
}

static void factor_there(struct draft *draft, struct device_panel *target, enum step_queue queue)
{
    const struct plan_prices *prices = &draft->priced->prices;
    const struct cut_panel *panel = target->panel;
    struct step *step = panel_step(draft, target, ACCSPLIT_STEP_FACTOR, queue);
    step->seconds = price_factor(prices, ON_DEVICE, panel->height, panel->width);
    crowd(draft, step, factor_flops(prices->form, panel->height, panel->width));
    step->calls = DIAGONAL_CALLS + prices->form->triangles;
    draft->schedule.factors_there = true;
    *location_of(draft, panel->supernode, panel->index) =
        (struct panel_location){.factored = queue == QUEUE_DIAGONAL ? last_step(draft) : -1,
                                .block = target->block,
                                .top = panel->column,
                                .device_at = draft->blocks[target->block].at};
}

int32_t offload_panel(struct draft *draft, const struct cut_panel *panel, int32_t gathered,
                      bool factors)
{
    int64_t bytes = (int64_t)panel_bytes(draft, panel->height, panel->width);
    struct device_panel target = {
        .panel = panel, .block = ring_take(draft, bytes, -1), .worked = -1};
    struct payload payload = {.panel = panel, .top = panel->column, .block = target.block};
    enum step_queue last = plans_for_gpu(draft) ? QUEUE_DIAGONAL : QUEUE_WORK;
    target.sent = transfer_in(draft, &payload, gathered, gathered < 0);
    keep_rows_there(draft, panel->supernode);
    list_leaving(draft);
    apply_leaving(draft, &target, last);
    if (factors)
        factor_there(draft, &target, last);
    int32_t first = last_step(draft) + 1;
    int32_t home = transfer_out(draft, &payload, last_step(draft));
    for (int32_t i = first; !factors && i <= last_step(draft); i++)
        draft->schedule.steps[i].unfactored = true;
    return home;
}
