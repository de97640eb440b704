/* Adds steps, their dependencies and their pieces to a draft. */
#include <stdlib.h>

#include "partition/plan/draft.h"

bool draft_reserve(struct draft *draft, void *items, size_t *capacity, size_t count, size_t bytes)
{
    if (count < *capacity)
        return !draft->out_of_memory;
    void *old;
    memcpy(&old, items, sizeof old);
    void *grown = count < INT32_MAX ? array_reserve(old, capacity, count + 1, bytes) : NULL;
    if (grown)
        memcpy(items, &grown, sizeof grown);
    draft->out_of_memory |= !grown;
    return !draft->out_of_memory;
}

static struct step *step_add(struct draft *draft, accsplit_step_kind kind, accsplit_worker worker)
{
    static const enum step_queue queues[] = {[ACCSPLIT_WORKER_HOST] = NOT_QUEUED,
                                             [ACCSPLIT_WORKER_DEVICE] = QUEUE_WORK,
                                             [ACCSPLIT_WORKER_LINK_IN] = QUEUE_IN,
                                             [ACCSPLIT_WORKER_LINK_OUT] = QUEUE_OUT,
                                             [ACCSPLIT_WORKER_NONE] = NOT_QUEUED};
    struct schedule *schedule = &draft->schedule;
    size_t count = schedule->step_count;
    if (!draft_reserve(draft, &schedule->steps, &schedule->step_capacity, count,
                       sizeof(struct step)) ||
        !draft_reserve(draft, &draft->waited_by, &draft->waited_capacity, count, sizeof(int32_t)))
        return &draft->spare_step;
    draft->waited_by[count] = -1;
    draft->work++;
    schedule->steps[count] = (struct step){.shown = {.kind = kind, .worker = worker},
                                           .first_after = (int32_t)schedule->after_count,
                                           .queue = queues[worker],
                                           .slot_at = -1};
    return &schedule->steps[schedule->step_count++];
}

struct step *step_on_panel(struct draft *draft, accsplit_step_kind kind, accsplit_worker worker,
                           const struct cut_panel *panel)
{
    struct step *step = step_add(draft, kind, worker);
    step->shown.supernode = panel->supernode;
    step->shown.supernodes = 1;
    step->shown.first_column = draft->priced->tree->first[panel->supernode] + panel->column;
    step->shown.columns = step->width = step->end_part = panel->width;
    step->shown.rows = panel->height;
    step->column = step->top = panel->column;
    return step;
}

struct step *step_on_cluster(struct draft *draft, accsplit_step_kind kind, accsplit_worker worker,
                             int first, int end)
{
    const struct tree *tree = draft->priced->tree;
    struct step *step = step_add(draft, kind, worker);
    step->on_cluster = true;
    step->first = first;
    step->end = end;
    step->shown.supernode = draft->schedule.sequence[end - 1];
    step->shown.supernodes = end - first;
    step->shown.first_column = tree->columns;
    return step;
}

/* Queues keep their order, so each needs to wait only for the latest step of another. Returns
 * whether the last step's `after` now covers the earlier one. */
static bool follow_queue(struct draft *draft, int32_t earlier)
{
    struct schedule *schedule = &draft->schedule;
    const struct step *step = &schedule->steps[last_step(draft)];
    if (!step_is_queued(step) || !step_is_queued(&schedule->steps[earlier]))
        return false;
    int32_t *awaited = &draft->awaited[step->queue][schedule->steps[earlier].queue];
    int32_t before = *awaited;
    if (earlier <= before)
        return true;
    *awaited = earlier;
    for (size_t i = (size_t)step->first_after; i < schedule->after_count; i++)
        if (schedule->after[i] == before) {
            schedule->after[i] = earlier;
            return true;
        }
    return false;
}

void step_after(struct draft *draft, int32_t earlier)
{
    struct schedule *schedule = &draft->schedule;
    if (earlier < 0 || draft->out_of_memory || draft->waited_by[earlier] == last_step(draft) ||
        follow_queue(draft, earlier) ||
        !draft_reserve(draft, &schedule->after, &schedule->after_capacity, schedule->after_count,
                       sizeof *schedule->after))
        return;
    draft->waited_by[earlier] = last_step(draft);
    schedule->after[schedule->after_count++] = earlier;
    schedule->steps[last_step(draft)].shown.after_count++;
}

int32_t step_join(struct draft *draft, int32_t first, accsplit_step_kind kind)
{
    int32_t last = last_step(draft);
    int count = 0;
    for (int32_t i = first; i <= last; i++)
        count += draft->schedule.steps[i].shown.kind == kind;
    if (count <= 1)
        return last;
    struct step *join = step_add(draft, ACCSPLIT_STEP_JOIN, ACCSPLIT_WORKER_NONE);
    join->shown.supernode = draft->schedule.steps[last].shown.supernode;
    for (int32_t i = first; i <= last; i++)
        if (draft->schedule.steps[i].shown.kind == kind)
            step_after(draft, i);
    return last_step(draft);
}

void piece_add(struct draft *draft, const struct piece *piece)
{
    struct schedule *schedule = &draft->schedule;
    if (draft_reserve(draft, &schedule->pieces, &schedule->piece_capacity, schedule->piece_count,
                      sizeof *piece))
        schedule->pieces[schedule->piece_count++] = *piece;
}

struct cut_panel panel_at(const struct draft *draft, int supernode, int index)
{
    const struct tree *tree = draft->priced->tree;
    int columns = tree_width(tree, supernode);
    int panels = panel_count(draft, supernode);
    int column = index ? panel_start(columns, panels, index) : 0;
    return (struct cut_panel){.supernode = supernode,
                              .index = index,
                              .column = column,
                              .width = panel_start(columns, panels, index + 1) - column,
                              .height = tree_height(tree, supernode) - column};
}

struct panel_range piece_panels(const struct draft *draft, const struct piece *piece)
{
    int columns = tree_width(draft->priced->tree, piece->source);
    int panels = panel_count(draft, piece->source);
    if (piece->k == columns)
        return (struct panel_range){0, panels};
    /* The middle column is in the same panel before and after the starts are rounded. */
    int index = (int)((int64_t)(piece->column + piece->k / 2) * panels / columns);
    return (struct panel_range){index, index + 1};
}
