/* LU's row exchanges. Each panel has made its own, in its own columns. Here they become one order
 * for each supernode, so that the finished factor does not show how it was cut into panels. */
#include <string.h>

#include "exec/plan/runner.h"

static void read_exchanges(accsplit_cholesky *run, int s, int panels)
{
    const struct tree *tree = run->host.tree;
    const int width = tree_width(tree, s);
    int32_t *rows = run->factor->pivot_rows + tree->first[s];
    for (int j = 0; j < width; j++)
        rows[j] = tree->first[s] + j;
    for (int index = 0; index < panels; index++) {
        int column = panel_start(width, panels, index);
        struct factor_panel upper = panel_twin(
            view_panel(&run->host, s, column, panel_start(width, panels, index + 1) - column));
        for (int j = 0; j < upper.width; j++) {
            int other = column + panel_exchange(run->host.type, &upper, j);
            int32_t kept = rows[other];
            rows[other] = rows[column + j];
            rows[column + j] = kept;
        }
    }
    check_note_exchanges(run, s);
}

void exchanges_settle_supernode(accsplit_cholesky *run, int s)
{
    read_exchanges(run, s, 1);
    check_add_exchanged(run, s, 0, tree_width(run->host.tree, s));
}

static int panels_in(const accsplit_cholesky *run, int s)
{
    return panels_of(tree_width(run->host.tree, s), run->schedule->width);
}

static void read_at_first_column(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    (void)thread, (void)width;
    if (column == 0 && run->plan->cluster_step[s] < 0)
        read_exchanges(run, s, panels_in(run, s));
}

/* Moves rows `first` to `end` of some columns of L, which lie to the left of those rows' panel. */
static void move_rows(accsplit_cholesky *run, char *scratch, int s, int first, int end, int column,
                      int end_column)
{
    const int offset = run->host.tree->first[s];
    const int32_t *rows = run->factor->pivot_rows + offset;
    const size_t entry = type_bytes(run->host.type);
    while (first < end && rows[first] == offset + first)
        first++;
    for (; first < end && column < end_column; column++) {
        char *values = view_entry(&run->host, s, 0, column);
        memcpy(scratch, values + (size_t)first * entry, (size_t)(end - first) * entry);
        for (int i = first; i < end; i++)
            if (rows[i] != offset + i)
                memcpy(values + (size_t)i * entry,
                       scratch + (size_t)(rows[i] - offset - first) * entry, entry);
    }
}

static void settle_columns(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    if (run->plan->cluster_step[s] >= 0)
        return;
    const int columns = tree_width(run->host.tree, s);
    const int panels = panels_in(run, s);
    for (int index = 1; index < panels; index++) {
        int first = panel_start(columns, panels, index);
        move_rows(run, run->workers[thread].product, s, first,
                  panel_start(columns, panels, index + 1), column, min_int(column + width, first));
    }
    check_add_exchanged(run, s, column, width);
}

void exchanges_settle(accsplit_cholesky *run)
{
    if (!column_matters(run, 0))
        return;
    for_columns(run, run->host.tree->columns, read_at_first_column);
    for_columns(run, run->host.tree->columns, settle_columns);
}
