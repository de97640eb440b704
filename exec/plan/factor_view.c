/* Factoring whole supernodes on a CPU. */
#include "exec/plan/factor_view.h"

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
