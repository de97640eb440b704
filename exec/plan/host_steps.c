/* What a host thread does for each kind of step. */
#include <string.h>

#include "base/sorted.h"
#include "base/util.h"
#include "exec/plan/runner.h"

void note_bad_column(accsplit_cholesky *run, int column)
{
    int lowest = atomic_load(&run->bad_column);
    while (column < lowest && !atomic_compare_exchange_weak(&run->bad_column, &lowest, column))
        continue;
}

void fill_columns(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    const accsplit_factor *factor = run->factor;
    const struct panel_worker *worker = &run->workers[thread];
    struct factor_panel whole = view_panel(&run->host, s, 0, 0);
    panel_map(worker, &whole, 0, whole.height);
    if (!factor->matrix && !factor->fill)
        return;
    accsplit_fill fill = {.supernode = s,
                          .first_column = run->host.tree->first[s] + column,
                          .columns = width,
                          .values = view_entry(&run->host, s, 0, column),
                          .height = whole.height,
                          .rows = whole.rows,
                          .positions = worker->positions,
                          .thread = thread};
    memset(fill.values, 0, (size_t)width * (size_t)whole.ld * type_bytes(run->host.type));
    if (factor->matrix)
        entries_put(&run->entries, factor->matrix, run->host.type, &fill);
    else
        factor->fill(factor->context, &fill);
}

/* Without a matrix, the values were filled when the check began. */
void begin_columns(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    if (run->factor->matrix) {
        fill_columns(run, thread, s, column, width);
        return;
    }
    panel_map(&run->workers[thread], &(struct factor_panel){.rows = tree_rows(run->host.tree, s)},
              0, tree_height(run->host.tree, s));
    check_add_matrix(run, s, column, width);
}

/* A supernode of a cluster is one panel, and is done with while it is in the cache. */
static void finish_supernode(accsplit_cholesky *run, int s)
{
    const struct tree *tree = run->host.tree;
    check_add_factor(run, s, 0, tree_width(tree, s), 0, tree_height(tree, s));
    if (is_lu(run))
        exchanges_settle_supernode(run, s);
}

static void work_on_cluster(accsplit_cholesky *run, int thread, const struct step *step)
{
    const struct tree *tree = run->host.tree;
    for (int at = step->first; at < step->end; at++) {
        int s = run->schedule->sequence[at];
        int width = tree_width(tree, s);
        if (!column_matters(run, tree->first[s]))
            continue;
        begin_columns(run, thread, s, 0, width);
        if (step->shown.kind == ACCSPLIT_STEP_FILL)
            continue;
        int good = view_factor(&run->host, &run->workers[thread], s, 0, width);
        if (good < width)
            note_bad_column(run, tree->first[s] + good);
        else
            finish_supernode(run, s);
    }
}

static void work_on_panel(accsplit_cholesky *run, int thread, const struct step *step)
{
    const struct panel_worker *worker = &run->workers[thread];
    const char type = run->host.type;
    struct factor_panel panel =
        view_panel(&run->host, step->shown.supernode, step->column, step->width);
    int first = step->shown.first_row;
    int end = first + step->shown.rows;
    if (step->shown.kind == ACCSPLIT_STEP_UPDATE) {
        panel_map(worker, &panel, first, end);
        for (int i = step->first; i < step->end && first < end; i++) {
            const struct piece *piece = &run->schedule->pieces[i];
            struct factor_source source =
                view_source(&run->host, piece->source, piece->column, piece->m, piece->n, piece->k);
            panel_update_both(worker, type, &panel, &source, first, end);
        }
        return;
    }
    int good =
        step->shown.kind == ACCSPLIT_STEP_FACTOR ? panel_potrf(worker, type, &panel) : panel.width;
    if (good < panel.width)
        note_bad_column(run, panel.rows[good]);
    if (!column_matters(run, panel.rows[0] + panel.width))
        return;
    panel_trsm_both(worker, type, &panel, max_int(first, panel.width), end);
    check_add_factor(run, step->shown.supernode, step->column, step->width, first, end);
}

static void copy_stretch(struct copy_call call, bool inward, copy_function *copy, void *context)
{
    if (!inward)
        call = (struct copy_call){(void *)call.from, call.to,         call.bytes,
                                  call.columns,      call.from_pitch, call.to_pitch};
    copy(context, &call);
}

void transfer_each(const accsplit_cholesky *run, const struct step *step, char *packed, bool inward,
                   copy_function *copy, void *context)
{
    const struct factor_view *host = &run->host;
    size_t entry = type_bytes(host->type);
    size_t triangles = (size_t)host->tree->triangles;
    if (!step->on_cluster) {
        int s = step->shown.supernode;
        size_t height = (size_t)tree_height(host->tree, s);
        size_t bytes = (height - (size_t)step->top) * entry;
        copy_stretch(
            (struct copy_call){
                packed, view_entry(host, s, step->top, step->column + step->first_part), bytes,
                triangles * (size_t)(step->end_part - step->first_part), bytes, height * entry},
            inward, copy, context);
        return;
    }
    /* Supernodes that follow each other in memory go together. */
    const int32_t *sequence = run->schedule->sequence;
    for (int at = step->first; at < step->end;) {
        int64_t start = host->value_at[sequence[at]];
        size_t bytes = 0;
        for (; at < step->end && host->value_at[sequence[at]] == start + (int64_t)bytes; at++)
            bytes += (size_t)tree_entries(host->tree, sequence[at]) * triangles * entry;
        copy_stretch(copy_of(packed, host->values + start, bytes), inward, copy, context);
        packed += bytes;
    }
}

static void copy_here(void *context, const struct copy_call *call)
{
    (void)context;
    for (size_t j = 0; j < call->columns; j++)
        memcpy((char *)call->to + j * call->to_pitch,
               (const char *)call->from + j * call->from_pitch, call->bytes);
}

static bool has_good_pivots(accsplit_cholesky *run, int s, int column, int width)
{
    struct factor_panel panel = view_panel(&run->host, s, column, width);
    int good = run->plan->form->good_pivots(run->host.type, panel.twin ? panel.twin : panel.values,
                                            panel.ld, width);
    if (good < width)
        note_bad_column(run, panel.rows[good]);
    return good == width;
}

void check_returned(accsplit_cholesky *run, const struct step *step)
{
    const struct tree *tree = run->host.tree;
    int s = step->shown.supernode;
    int column = step->column + step->first_part;
    int width = step->end_part - step->first_part;
    assembly_returned(run, step);
    if (step->unfactored || !column_matters(run, step->shown.first_column))
        return;
    if (!step->on_cluster && has_good_pivots(run, s, column, width))
        check_add_factor(run, s, column, width, 0, tree_height(tree, s) - column);
    for (int at = step->first; step->on_cluster && at < step->end; at++) {
        s = run->schedule->sequence[at];
        if (has_good_pivots(run, s, 0, tree_width(tree, s)))
            finish_supernode(run, s);
    }
}

void host_step(accsplit_cholesky *run, int thread, const struct step *step)
{
    accsplit_step_kind kind = step->shown.kind;
    if (!column_matters(run, step->shown.first_column))
        return;
    if (kind == ACCSPLIT_STEP_PACK || kind == ACCSPLIT_STEP_UNPACK) {
        transfer_each(run, step, run->device.slots + step->slot_at, kind == ACCSPLIT_STEP_PACK,
                      copy_here, NULL);
        if (kind == ACCSPLIT_STEP_UNPACK)
            check_returned(run, step);
    } else if (step->on_cluster) {
        work_on_cluster(run, thread, step);
    } else if (kind == ACCSPLIT_STEP_FILL) {
        begin_columns(run, thread, step->shown.supernode, step->column + step->first_part,
                      step->end_part - step->first_part);
    } else {
        work_on_panel(run, thread, step);
    }
}

void redo_bad_panel(accsplit_cholesky *run)
{
    const struct tree *tree = run->host.tree;
    int s = count_below(tree->first, tree->count, atomic_load(&run->bad_column) + 1) - 1;
    int width = atomic_load(&run->bad_column) - tree->first[s];
    int panels = panels_of(tree_width(tree, s), run->schedule->width);
    int column = 0;
    for (int i = 1; i < panels && panel_start(tree_width(tree, s), panels, i) <= width; i++)
        column = panel_start(tree_width(tree, s), panels, i);
    /* In another order of summing, an earlier pivot may turn out bad. */
    for (int good = width - column; good > 0;) {
        width = good;
        fill_columns(run, 0, s, column, width);
        struct factor_panel panel = view_panel(&run->host, s, column, width);
        panel_map(run->workers, &panel, 0, panel.height);
        good = view_factor(&run->host, run->workers, s, column, width);
        if (good == width)
            return;
        note_bad_column(run, panel.rows[good]);
    }
}
