/* Factoring whole supernodes: one at a time on a CPU, or a level at a time on a device. */
#include "exec/plan/factor_view.h"

#include <stdlib.h>
#include <string.h>

#include "base/sorted.h"
#include "base/util.h"

int view_factor(const struct factor_view *view, const struct panel_worker *worker, int s,
                int column, int width)
{
    const struct tree *tree = view->tree;
    struct factor_panel panel = view_panel(view, s, column, width);
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        struct factor_source source = view_update(view, &tree->updates[u]);
        if (width < tree_width(tree, s)) {
            int skipped = count_below(source.rows, source.n, panel.rows[0]);
            int end = count_below(source.rows, source.n, panel.rows[0] + width);
            source = view_source(view, tree->updates[u].source, 0, source.m - skipped,
                                 end - skipped, source.k);
        }
        if (source.n > 0)
            panel_update_both(worker, view->type, &panel, &source, 0, panel.height);
    }
    if (column > 0) {
        struct factor_source own = view_source(view, s, 0, panel.height, width, column);
        panel_update_both(worker, view->type, &panel, &own, 0, panel.height);
    }
    int good = panel_potrf(worker, view->type, &panel);
    if (good == width)
        panel_trsm_both(worker, view->type, &panel, width, panel.height);
    return good;
}

struct panel_batch_call *batch_add(struct batch_list *list, int targets, size_t sources,
                                   struct batch_target **target, struct factor_source **source)
{
    struct panel_batch_call *calls =
        array_reserve(list->calls, &list->capacity, list->count + 1, sizeof *calls);
    if (!calls)
        return NULL;
    list->calls = calls;
    size_t sources_at = list->used + (size_t)targets * sizeof **target;
    *target = (struct batch_target *)(list->image + list->used);
    *source = (struct factor_source *)(list->image + sources_at);
    calls[list->count] =
        (struct panel_batch_call){.targets = (struct batch_target *)(list->remote + list->used),
                                  .sources = (struct factor_source *)(list->remote + sources_at),
                                  .count = targets};
    list->used = sources_at + sources * sizeof **source;
    return &calls[list->count++];
}

static bool add_level(struct batch_list *list, const struct factor_view *view,
                      const int32_t *members, int count)
{
    const struct tree *tree = view->tree;
    size_t updates = 0;
    for (int i = 0; i < count; i++)
        updates += (size_t)(tree->update_start[members[i] + 1] - tree->update_start[members[i]]);
    struct batch_target *targets;
    struct factor_source *sources;
    struct panel_batch_call *call = batch_add(list, count, updates, &targets, &sources);
    if (!call)
        return false;
    call->type = view->type;
    call->factors = true;
    for (int i = 0, next = 0; i < count; i++) {
        int s = members[i];
        targets[i].panel = view_panel(view, s, 0, tree_width(tree, s));
        targets[i].first_source = next;
        for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++)
            sources[next++] = view_update(view, &tree->updates[u]);
        targets[i].end_source = next;
        call->most_height = max_int(call->most_height, targets[i].panel.height);
        call->most_width = max_int(call->most_width, targets[i].panel.width);
    }
    return true;
}

bool batches_add_subtrees(struct batch_list *list, const struct factor_view *view,
                          const int32_t *members, int count)
{
    /* Whole subtrees have every level up to their highest, which is under their count. */
    const int32_t *level = view->tree->level;
    int32_t *sorted = calloc(2 * (size_t)count + 1, sizeof *sorted);
    if (!sorted)
        return false;
    int32_t *end = sorted + count;
    for (int i = 0; i < count; i++)
        end[level[members[i]] + 1]++;
    for (int i = 0; i < count; i++)
        end[i + 1] += end[i];
    for (int i = 0; i < count; i++)
        sorted[end[level[members[i]]]++] = members[i];
    bool added = true;
    for (int i = 0, first = 0; added && first < count; first = end[i++])
        added = add_level(list, view, sorted + first, end[i] - first);
    free(sorted);
    return added;
}
