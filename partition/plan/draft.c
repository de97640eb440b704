/* Drafts a schedule from a recipe: cuts the tree, places each unit, and times the result. */
#include "partition/plan/draft.h"

#include <stdlib.h>

bool draft_open(struct draft *draft, const struct priced_tree *priced)
{
    size_t count = (size_t)priced->tree->count + 1;
    size_t slots = (size_t)slots_each_way(priced);
    *draft = (struct draft){.priced = priced,
                            .least_part_seconds = least_part_seconds(&priced->prices),
                            .units = malloc(count * sizeof *draft->units),
                            .first_panel = malloc(count * sizeof *draft->first_panel),
                            .blocks = calloc(1, sizeof *draft->blocks),
                            .block_capacity = 1,
                            .has_rows = malloc(count * sizeof *draft->has_rows),
                            .slots = {{.last_reader = calloc(slots, sizeof(int32_t))},
                                      {.last_reader = calloc(slots, sizeof(int32_t))}},
                            .level_loads =
                                calloc((size_t)priced->levels + 1, sizeof *draft->level_loads)};
    return draft->units && draft->first_panel && draft->blocks && draft->has_rows &&
           draft->slots[0].last_reader && draft->slots[1].last_reader && draft->level_loads;
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->steps);
    free(schedule->pieces);
    free(schedule->after);
    free(schedule->sequence);
    free(schedule->follower_start);
}

void draft_close(struct draft *draft)
{
    schedule_free(&draft->schedule);
    free(draft->units);
    free(draft->first_panel);
    free(draft->panels);
    free(draft->pending);
    free(draft->leaving);
    free(draft->waited_by);
    free(draft->blocks);
    free(draft->queue);
    free(draft->has_rows);
    free(draft->slots[0].last_reader);
    free(draft->slots[1].last_reader);
    free(draft->level_loads);
}

static bool number_panels(struct draft *draft)
{
    const struct tree *tree = draft->priced->tree;
    int32_t count = 0;
    double above_panels = 0; /* entries of the supernodes that are in no panel */
    for (int s = 0; s < tree->count; s++) {
        int columns = tree_width(tree, s);
        draft->first_panel[s] = count;
        int panels = columns <= draft->recipe.width ? 1 : panels_of(columns, draft->recipe.width);
        count += panels;
        above_panels += (double)columns * columns * (panels - 1) / (2 * panels);
    }
    draft->first_panel[tree->count] = count;
    /* Every panel comes back, and the entries that are sent on their own take a little too. */
    const struct priced_tree *priced = draft->priced;
    double returned = priced->entries - above_panels;
    draft->sendable_bytes =
        priced->prices.entry_bytes * (link_allowance * priced->entries - 2 * returned) -
        assembled_bytes(&priced->prices, (double)tree->row_start[tree->count]);
    if (!draft_reserve(draft, &draft->panels, &draft->panel_capacity, (size_t)count,
                       sizeof *draft->panels))
        return false;
    for (int32_t i = 0; i < count; i++)
        draft->panels[i] = (struct panel_location){.home = -1, .factored = -1, .block = -1};
    return true;
}

bool draft_make(struct draft *draft, const struct recipe *recipe)
{
    size_t count = (size_t)draft->priced->tree->count;
    struct schedule *schedule = &draft->schedule;
    schedule->step_count = schedule->piece_count = schedule->after_count = 0;
    schedule->ring_bytes = schedule->workspace_bytes = schedule->index_bytes = 0;
    schedule->width = recipe->width;
    schedule->linked = draft->priced->prices.linked;
    if (!schedule->sequence)
        schedule->sequence = malloc((count + 1) * sizeof *schedule->sequence);
    draft->recipe = *recipe;
    draft->previous = -1;
    draft->host_clock = draft->device_clock = draft->diagonal_clock = draft->link_clock = 0;
    schedule->gather_seconds = schedule->moved_bytes = 0;
    schedule->factors_there = false;
    memset(draft->awaited, -1, sizeof draft->awaited);
    draft->work += count / SUPERNODES_PER_WORK;
    memset(draft->has_rows, 0, count * sizeof *draft->has_rows);
    ring_reset(draft);
    slots_reset(draft);
    if (!schedule->sequence || !number_panels(draft) || !cut_tree(draft))
        return false;
    for (size_t i = 0; i < draft->unit_count && !draft->out_of_memory; i++)
        place_unit(draft, &draft->units[i]);
    schedule->index_bytes = plan_aligned(schedule->index_bytes);
    slots_lay_out(draft);
    return !draft->out_of_memory && schedule_time(schedule, draft->priced);
}
