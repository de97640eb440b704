/* Chooses the side of each cluster, panel and piece, by rough clocks for the host and the device.
 */
#include "base/sorted.h"
#include "partition/plan/draft.h"

/* ---- Clusters ---- */

/* What a transfer of so many bytes keeps busy, with the host's share spread over its threads. */
struct traffic {
    double link, host;
};

static struct traffic traffic_of(const struct draft *draft, bool inward, double bytes)
{
    const struct plan_prices *prices = &draft->priced->prices;
    if (bytes == 0)
        return (struct traffic){0};
    return (struct traffic){price_transfer(prices, inward, bytes),
                            prices->linked ? price_copy(prices, bytes) / draft->priced->threads
                                           : 0};
}

/* The clocks after some work on the device, and when its result is back on the host. */
struct outcome {
    double device, diagonal, link, home;
    double host; /* time that it adds there */
};

static void await_send(const struct draft *draft, struct outcome *outcome, double ready,
                       double bytes)
{
    struct traffic in = traffic_of(draft, true, bytes);
    double *carrier = draft->priced->prices.linked ? &outcome->link : &outcome->device;
    *carrier = larger(*carrier, ready) + in.link;
    outcome->device = larger(outcome->device, *carrier);
    outcome->host += in.host;
}

static void await_fill_and_send(const struct draft *draft, struct outcome *outcome, double ready,
                                double bytes)
{
    outcome->host += price_fill(&draft->priced->prices, bytes) / draft->priced->threads;
    await_send(draft, outcome, ready, bytes);
}

static void await_return(const struct draft *draft, struct outcome *outcome, double bytes)
{
    struct traffic out = traffic_of(draft, false, bytes);
    outcome->home =
        larger(outcome->device, outcome->diagonal) + out.link + draft->priced->prices.wait_seconds;
    outcome->device += draft->priced->prices.linked ? 0 : out.link;
    outcome->host += out.host;
}

static bool device_wins(const struct draft *draft, const struct outcome *outcome,
                        double host_finish, double host_seconds)
{
    return outcome->home < host_finish && outcome->host < host_seconds / draft->priced->threads;
}

static bool wants_device(const struct draft *draft, enum placing placing, int supernode)
{
    return placing == PLACE_AS_GIVEN ? draft->recipe.sides[supernode] : placing != PLACE_HOST;
}

static void place_cluster(struct draft *draft, const struct unit *unit)
{
    const struct priced_tree *priced = draft->priced;
    const int32_t *sequence = draft->schedule.sequence;
    double finish = draft->host_clock + unit->seconds / priced->threads;
    bool on_device = wants_device(draft, draft->recipe.clusters, sequence[unit->first]) &&
                     device_takes_cluster(draft, unit);
    struct cluster_price price =
        on_device ? device_cluster_price(draft, unit) : (struct cluster_price){0};
    struct outcome outcome = {.device = draft->device_clock, .link = draft->link_clock};
    if (on_device) {
        double bytes = cluster_bytes(draft, unit);
        if (!priced->prices.linked)
            await_fill_and_send(draft, &outcome, 0, bytes);
        outcome.device += draft->recipe.device_bias * price.seconds;
        await_return(draft, &outcome, bytes);
        on_device = draft->recipe.clusters != PLACE_EARLIEST ||
                    device_wins(draft, &outcome, finish, unit->seconds);
    }
    int32_t home = on_device ? device_cluster(draft, unit, price) : host_cluster(draft, unit);
    if (on_device) {
        draft->device_clock = outcome.device;
        draft->link_clock = outcome.link;
    }
    for (int at = unit->first; at < unit->end; at++) {
        struct panel_location *where = location_of(draft, sequence[at], 0);
        where->home = home;
        where->home_seconds = (float)(on_device ? outcome.home : finish);
    }
    if (draft->recipe.panels == PLACE_BY_SIZE)
        draft->previous = home;
}

/* ---- A panel's pieces ---- */

static void add_pending(struct draft *draft, const struct piece *piece, struct tile_reach reach)
{
    if (!draft_reserve(draft, &draft->pending, &draft->pending_capacity, draft->pending_count,
                       sizeof *draft->pending))
        return;
    draft->work++;
    draft->pending[draft->pending_count++] = (struct candidate_piece){
        .piece = *piece,
        .reach = reach,
        .host_seconds =
            price_work(&draft->priced->prices, ON_HOST, WORK_UPDATE, piece_shape(piece, true)),
        .ready_seconds =
            location_of(draft, piece->source, piece_panels(draft, piece).end - 1)->home_seconds};
}

static void list_pieces(struct draft *draft, const struct cut_panel *panel)
{
    const struct tree *tree = draft->priced->tree;
    int s = panel->supernode;
    int first = tree->first[s] + panel->column;
    bool is_cut = panel_count(draft, s) > 1;
    draft->pending_count = 0;
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        const struct tree_update *update = &tree->updates[u];
        const int32_t *rows = tree_rows(tree, update->source) + update->row;
        if (rows[0] >= first + panel->width || rows[update->n - 1] < first)
            continue;
        int skipped = is_cut ? count_below(rows, update->n, first) : 0;
        int end = is_cut ? count_below(rows, update->n, first + panel->width) : update->n;
        if (skipped == end)
            continue;
        int m = tree_height(tree, update->source) - update->row - skipped;
        int direct = tree_direct_row(tree, s, rows + skipped, m);
        add_pending(
            draft,
            &(struct piece){.source = update->source,
                            .m = m,
                            .n = end - skipped,
                            .k = tree_width(tree, update->source),
                            .direct_row = direct < 0 ? -1 : direct - panel->column},
            tile_reach_part(update_reach(draft->priced, u), update->n, skipped, end - skipped));
    }
    for (int index = 0; index < panel->index; index++) {
        struct cut_panel source = panel_at(draft, s, index);
        add_pending(draft,
                    &(struct piece){.source = s,
                                    .column = source.column,
                                    .m = panel->height,
                                    .n = panel->width,
                                    .k = source.width},
                    (struct tile_reach){0});
    }
}

/* By how much a piece is dearer on the accelerator than on the host, if its target is there. */
static double leaving_loss(const struct draft *draft, const struct candidate_piece *next)
{
    struct traffic in = traffic_of(draft, true, next->missing_bytes);
    return larger(next->device_seconds, in.link) + in.host -
           next->host_seconds * draft->recipe.piece_bias / draft->priced->threads;
}

/* Of a panel that visits the device, the host applies what would cost it about as much to send, and
 * what is too small for a call there. */
static bool piece_leaves(const struct draft *draft, const struct cut_panel *panel,
                         const struct candidate_piece *next)
{
    const struct piece *piece = &next->piece;
    if (next->device_seconds >= ACCSPLIT_NEVER ||
        (draft->recipe.panels == PLACE_DEVICE && !draft->recipe.spares_link))
        return next->device_seconds < ACCSPLIT_NEVER;
    if (draft->recipe.panels == PLACE_BY_SIZE)
        return piece->source == panel->supernode ? supernode_is_wide(draft, piece->source)
                                                 : update_is_large(draft, piece->m, piece->k);
    if (!draft->priced->prices.linked)
        return traffic_of(draft, true, next->missing_bytes).link < next->host_seconds / 4;
    return piece->source == panel->supernode || leaving_loss(draft, next) < 0;
}

/* Gives each pending piece its side, for a panel that visits the device. Returns whether the panel
 * is assembled there, which spares filling and sending it, but leaves the host no piece. */
static bool choose_pieces(struct draft *draft, const struct cut_panel *panel, double bytes)
{
    double loss = 0;
    for (size_t i = 0; i < draft->pending_count; i++) {
        struct candidate_piece *next = &draft->pending[i];
        next->device_seconds = device_piece_seconds(draft, next, &next->missing_bytes);
        next->on_device = piece_leaves(draft, panel, next);
        loss += next->on_device ? 0 : leaving_loss(draft, next);
    }
    struct outcome sending = {0};
    await_fill_and_send(draft, &sending, 0, bytes);
    bool may_send =
        !draft->recipe.spares_link || draft->sendable_bytes >= 0 || loss >= ACCSPLIT_NEVER / 2;
    if (!plans_for_gpu(draft) || (may_send && loss > larger(sending.link, sending.host)))
        return false;
    for (size_t i = 0; i < draft->pending_count; i++)
        draft->pending[i].on_device = true;
    return true;
}

static struct outcome estimate_offload(struct draft *draft, const struct cut_panel *panel,
                                       bool *assembles)
{
    const struct priced_tree *priced = draft->priced;
    double bytes = priced->prices.entry_bytes * panel->height * panel->width;
    struct outcome outcome = {.device = draft->device_clock, .link = draft->link_clock};
    double gathered = 0;
    *assembles = choose_pieces(draft, panel, bytes);
    for (size_t i = 0; i < draft->pending_count; i++) {
        const struct candidate_piece *next = &draft->pending[i];
        if (next->on_device)
            continue;
        gathered = larger(gathered, next->ready_seconds) + next->host_seconds / priced->threads;
        outcome.host += next->host_seconds / priced->threads;
    }
    if (!*assembles)
        await_fill_and_send(draft, &outcome, gathered, bytes);
    for (size_t i = 0; i < draft->pending_count; i++) {
        const struct candidate_piece *next = &draft->pending[i];
        if (next->on_device && next->missing_bytes > 0)
            await_send(draft, &outcome, next->ready_seconds, next->missing_bytes);
        outcome.device += next->on_device ? draft->recipe.device_bias * next->device_seconds : 0;
    }
    outcome.diagonal = larger(outcome.device, draft->diagonal_clock) +
                       draft->recipe.device_bias *
                           price_factor(&priced->prices, ON_DEVICE, panel->height, panel->width);
    if (!plans_for_gpu(draft))
        outcome.device = outcome.diagonal;
    await_return(draft, &outcome, bytes);
    return outcome;
}

/* When the host alone would have the panel factored; `seconds` gets the work in that. */
static double estimate_host(const struct draft *draft, const struct cut_panel *panel,
                            double *seconds)
{
    const struct priced_tree *priced = draft->priced;
    double potrf = price_diagonal(&priced->prices, ON_HOST, panel->width);
    double trsm = price_below(&priced->prices, ON_HOST, panel->height - panel->width, panel->width);
    *seconds =
        potrf + trsm +
        price_fill(&priced->prices, priced->prices.entry_bytes * panel->height * panel->width);
    for (size_t i = 0; i < draft->pending_count; i++)
        *seconds += draft->pending[i].host_seconds;
    int parts = host_parts(draft, panel, *seconds);
    double finish = 0;
    for (size_t i = 0; i < draft->pending_count; i++)
        finish = larger(finish, draft->pending[i].ready_seconds) +
                 draft->pending[i].host_seconds / parts;
    return larger(finish + potrf + trsm / parts, draft->host_clock + *seconds / priced->threads);
}

static bool any_piece_leaves(const struct draft *draft)
{
    for (size_t i = 0; i < draft->pending_count; i++)
        if (draft->pending[i].on_device)
            return true;
    return false;
}

static int32_t place_panel(struct draft *draft, const struct cut_panel *panel)
{
    enum placing placing = draft->recipe.panels;
    list_pieces(draft, panel);
    double seconds = 0;
    double finish = placing == PLACE_HOST ? 0 : estimate_host(draft, panel, &seconds);
    bool factors = placing != PLACE_BY_SIZE || supernode_is_wide(draft, panel->supernode);
    bool offloads =
        draft->priced->prices.has_device && wants_device(draft, placing, panel->supernode);
    bool assembles = false;
    struct outcome outcome =
        offloads ? estimate_offload(draft, panel, &assembles) : (struct outcome){0};
    offloads = offloads && device_takes_panel(draft, panel) &&
               (factors || any_piece_leaves(draft)) &&
               (placing != PLACE_EARLIEST || device_wins(draft, &outcome, finish, seconds));
    for (size_t i = 0; !offloads && i < draft->pending_count; i++)
        draft->pending[i].on_device = false;
    int32_t home = offloads && assembles ? -1 : host_gather(draft, panel, offloads);
    if (offloads) {
        home = offload_panel(draft, panel, home, factors);
        draft->diagonal_clock = outcome.diagonal;
        draft->device_clock = outcome.device;
        draft->link_clock = outcome.link;
    }
    if (!offloads || !factors)
        home = host_factor(draft, panel, home);
    struct panel_location *where = location_of(draft, panel->supernode, panel->index);
    where->home_seconds = (float)(offloads ? outcome.home : finish);
    return where->home = home;
}

void place_unit(struct draft *draft, const struct unit *unit)
{
    if (unit->kind != UNIT_PANELS) {
        place_cluster(draft, unit);
        return;
    }
    int s = draft->schedule.sequence[unit->first];
    int32_t home = -1;
    for (int index = 0; index < panel_count(draft, s); index++) {
        struct cut_panel panel = panel_at(draft, s, index);
        home = place_panel(draft, &panel);
    }
    if (draft->recipe.panels == PLACE_BY_SIZE)
        draft->previous = home;
}
