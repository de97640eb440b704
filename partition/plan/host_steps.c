/* The steps by which host threads factor a cluster or a panel. */
#include "partition/plan/draft.h"

/* A thread's part of a panel is worth at least so many wake-ups, and has at least so many rows. */
enum { LEAST_WAKES = 8, LEAST_ROWS = 48 };

double least_part_seconds(const struct plan_prices *prices)
{
    return larger(
        LEAST_WAKES * prices->wake_seconds,
        price_work(prices, ON_HOST, WORK_UPDATE,
                   (struct work_shape){.m = 2 * LEAST_ROWS, .n = LEAST_ROWS, .k = LEAST_ROWS}));
}

int host_parts(const struct draft *draft, const struct cut_panel *panel, double seconds)
{
    if (draft->priced->threads == 1)
        return 1;
    /* The diagonal block is half as much work as its rows say, and stays in one part. */
    int by_rows = (panel->height - panel->width / 2) / max_int(panel->width / 2, LEAST_ROWS);
    return (int)clamp(seconds / draft->least_part_seconds, 1,
                      max_int(1, min_int(by_rows, draft->priced->threads)));
}

/* Where a part starts, if the rows above `from` are no work. */
static int part_start(const struct cut_panel *panel, int from, int parts, int part)
{
    if (part == parts)
        return panel->height;
    int64_t row = from + (int64_t)(panel->height - from) * part / parts;
    return max_int((int)(row - row % 8), panel->width);
}

static void after_sources(struct draft *draft, const struct piece *piece)
{
    struct panel_range range = piece_panels(draft, piece);
    for (int index = range.first; index < range.end; index++)
        step_after(draft, location_of(draft, piece->source, index)->home);
}

void host_charge(struct draft *draft, struct step *step, double seconds)
{
    step->seconds = seconds + price_host_step(&draft->priced->prices);
    draft->host_clock += step->seconds / draft->priced->threads;
}

int32_t host_cluster(struct draft *draft, const struct unit *unit)
{
    const struct tree *tree = draft->priced->tree;
    host_charge(draft,
                step_on_cluster(draft, ACCSPLIT_STEP_SUBTREES, ACCSPLIT_WORKER_HOST, unit->first,
                                unit->end),
                unit->seconds);
    step_after(draft, draft->previous);
    int32_t cluster = last_step(draft);
    for (int at = unit->first; unit->kind == UNIT_CHAIN && at < unit->end; at++) {
        int s = draft->schedule.sequence[at];
        for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
            int source = tree->updates[u].source;
            for (int index = 0; index < panel_count(draft, source); index++) {
                int32_t home = location_of(draft, source, index)->home;
                step_after(draft, home == cluster ? -1 : home);
            }
        }
        location_of(draft, s, 0)->home = cluster;
    }
    return cluster;
}

static int32_t fill(struct draft *draft, const struct cut_panel *panel, bool urgent)
{
    const struct plan_prices *prices = &draft->priced->prices;
    double column = prices->entry_bytes * (panel->column + panel->height);
    double seconds = price_fill(prices, column * panel->width);
    int parts = min_int(host_parts(draft, panel, seconds / LEAST_WAKES), panel->width);
    int32_t first = last_step(draft) + 1;
    for (int part = 0; part < parts; part++) {
        struct step *step = step_on_panel(draft, ACCSPLIT_STEP_FILL, ACCSPLIT_WORKER_HOST, panel);
        step->first_part = panel->width * part / parts;
        step->end_part = panel->width * (part + 1) / parts;
        step->shown.bytes = column * (step->end_part - step->first_part);
        step->shown.urgent = urgent;
        host_charge(draft, step, parts > 1 ? price_fill(prices, step->shown.bytes) : seconds);
        step_after(draft, draft->previous);
    }
    return step_join(draft, first, ACCSPLIT_STEP_FILL);
}

/* Pieces that one step applies, or several steps that share the panel's rows. */
struct group {
    int32_t first; /* among the schedule's pieces; it ends with the last */
    int32_t after; /* the panel's step before it */
    double seconds;
    bool urgent;
};

static double part_seconds(const struct draft *draft, const struct step *step)
{
    double seconds = 0;
    for (int32_t i = step->first; i < step->end; i++)
        seconds +=
            price_work(&draft->priced->prices, ON_HOST, WORK_UPDATE,
                       piece_part_shape(draft->priced->tree, step, &draft->schedule.pieces[i]));
    return seconds;
}

static void close_group(struct draft *draft, const struct cut_panel *panel, struct group *group,
                        bool is_awaited)
{
    int32_t end = (int32_t)draft->schedule.piece_count;
    if (group->first == end)
        return;
    int parts = host_parts(draft, panel, group->seconds / (end - group->first));
    /* Each part reads all of a source's top rows, so other panels are the cheaper work to share. */
    if (!is_awaited)
        parts = (int)clamp(group->seconds / draft->recipe.share_seconds, 1, parts);
    int32_t ready = -1;
    if (parts > 1) {
        step_on_panel(draft, ACCSPLIT_STEP_JOIN, ACCSPLIT_WORKER_NONE, panel);
        for (int32_t i = group->first; i < end; i++)
            after_sources(draft, &draft->schedule.pieces[i]);
        ready = last_step(draft);
    }
    int32_t first = last_step(draft) + 1;
    for (int part = 0; part < parts; part++) {
        struct step *step = step_on_panel(draft, ACCSPLIT_STEP_UPDATE, ACCSPLIT_WORKER_HOST, panel);
        step->first = group->first;
        step->end = end;
        step->shown.first_row = part ? part_start(panel, panel->width / 2, parts, part) : 0;
        step->shown.rows =
            part_start(panel, panel->width / 2, parts, part + 1) - step->shown.first_row;
        step->shown.urgent = group->urgent;
        host_charge(draft, step, parts > 1 ? part_seconds(draft, step) : group->seconds);
        step_after(draft, group->after);
        step_after(draft, ready);
        for (int32_t i = group->first; parts == 1 && i < end; i++)
            after_sources(draft, &draft->schedule.pieces[i]);
    }
    *group = (struct group){.first = end,
                            .after = step_join(draft, first, ACCSPLIT_STEP_UPDATE),
                            .urgent = group->urgent};
}

/* The small pieces go first, in one step, since sharing rows would repeat each one's overhead. The
 * last piece has its own step, so that the others need not wait for the panel just before. */
int32_t host_gather(struct draft *draft, const struct cut_panel *panel, bool urgent)
{
    struct group group = {.first = (int32_t)draft->schedule.piece_count, .urgent = urgent};
    group.after = fill(draft, panel, urgent);
    double least = 2 * draft->least_part_seconds;
    for (int large = 0; large <= 1; large++) {
        for (size_t i = 0; i < draft->pending_count; i++) {
            const struct candidate_piece *next = &draft->pending[i];
            bool is_last = i + 1 == draft->pending_count;
            if (next->on_device || (next->host_seconds >= least || is_last) != large)
                continue;
            if (group.seconds > draft->recipe.grain_seconds || (is_last && group.seconds > least))
                close_group(draft, panel, &group, false);
            piece_add(draft, &next->piece);
            group.seconds += next->host_seconds;
        }
        if (large || group.seconds > least)
            close_group(draft, panel, &group, large);
    }
    return group.after;
}

int32_t host_factor(struct draft *draft, const struct cut_panel *panel, int32_t gathered)
{
    const struct plan_prices *prices = &draft->priced->prices;
    double solving = price_below(prices, ON_HOST, panel->height - panel->width, panel->width);
    int parts = min_int(host_parts(draft, panel, solving),
                        max_int((panel->height - panel->width) / LEAST_ROWS, 1));
    struct step *step = step_on_panel(draft, ACCSPLIT_STEP_FACTOR, ACCSPLIT_WORKER_HOST, panel);
    step->shown.rows = parts > 1 ? panel->width : panel->height;
    host_charge(draft, step,
                price_diagonal(prices, ON_HOST, panel->width) + (parts > 1 ? 0 : solving));
    step_after(draft, gathered);
    int32_t factored = last_step(draft);
    for (int part = 0; parts > 1 && part < parts; part++) {
        step = step_on_panel(draft, ACCSPLIT_STEP_SOLVE, ACCSPLIT_WORKER_HOST, panel);
        step->shown.first_row = part_start(panel, panel->width, parts, part);
        step->shown.rows = part_start(panel, panel->width, parts, part + 1) - step->shown.first_row;
        host_charge(draft, step, price_below(prices, ON_HOST, step->shown.rows, panel->width));
        step_after(draft, factored);
    }
    return step_join(draft, factored, ACCSPLIT_STEP_SOLVE);
}
