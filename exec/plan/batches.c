/* The batches of a plan's steps: one for each level of a cluster, and one for a batched update. */
#include <stdlib.h>

#include "exec/plan/runner.h"

struct describer {
    accsplit_cholesky *run;
    int64_t *ring_at; /* for each supernode of the cluster in hand */
    int32_t *sorted;  /* those supernodes by level */
    int32_t *ends;    /* of each level among them */
};

static void begin(accsplit_cholesky *run, const struct step *step)
{
    const struct heap_block *products = &run->device.products;
    batch_begin(&run->device.batches, run->exec->type, step->on_cluster,
                step->queue == QUEUE_WORK ? products->memory : NULL, products->bytes);
}

static void add_target(accsplit_cholesky *run, int64_t at, int s, int column, int width)
{
    batch_add_target(&run->device.batches, resident_panel(run, at, s, column, width),
                     tree_rows(&run->plan->tree, s) + column);
}

static void add_piece(accsplit_cholesky *run, const struct piece *piece)
{
    batch_add_source(&run->device.batches, resident_source(run, piece),
                     piece_rows(&run->plan->tree, piece));
}

static void describe_update(accsplit_cholesky *run, const struct step *step)
{
    begin(run, step);
    add_target(run, step->device_at, step->shown.supernode, step->column, step->width);
    for (int i = step->first; i < step->end; i++)
        add_piece(run, &run->schedule->pieces[i]);
    batch_end(&run->device.batches);
}

static void add_supernode(const struct describer *it, int s)
{
    const struct tree *tree = &it->run->plan->tree;
    add_target(it->run, it->ring_at[s], s, 0, tree_width(tree, s));
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        struct tree_update update = tree->updates[u];
        int height = tree_height(tree, update.source);
        add_piece(it->run, &(struct piece){
                               .source = update.source,
                               .m = height - update.row,
                               .n = update.n,
                               .k = tree_width(tree, update.source),
                               .device_ld = height,
                               .device_at = it->ring_at[update.source] +
                                            update.row * (int64_t)type_bytes(it->run->exec->type)});
    }
}

/* Whole subtrees have every level up to their highest, which is under their count. */
static void describe_cluster(const struct describer *it, const struct step *step)
{
    const accsplit_plan *plan = it->run->plan;
    const int32_t *members = it->run->schedule->sequence + step->first;
    const int32_t *level = plan->tree.level;
    const int count = step->end - step->first;
    int64_t at = step->device_at;
    for (int i = 0; i <= count; i++)
        it->ends[i] = 0;
    for (int i = 0; i < count; i++) {
        it->ring_at[members[i]] = at;
        at += tree_entries(&plan->tree, members[i]) *
              (int64_t)form_entry_bytes(plan->form, it->run->exec->type);
        it->ends[level[members[i]] + 1]++;
    }
    for (int i = 0; i < count; i++)
        it->ends[i + 1] += it->ends[i];
    for (int i = 0; i < count; i++)
        it->sorted[it->ends[level[members[i]]]++] = members[i];
    for (int next = 0, height = 0; next < count; height++) {
        begin(it->run, step);
        while (next < it->ends[height])
            add_supernode(it, it->sorted[next++]);
        batch_end(&it->run->device.batches);
    }
}

bool batches_describe(accsplit_cholesky *run)
{
    const struct schedule *schedule = run->schedule;
    struct residence *there = &run->device;
    size_t count = (size_t)run->plan->tree.count + 1;
    struct describer it = {run, calloc(count, sizeof *it.ring_at), calloc(count, sizeof *it.sorted),
                           calloc(count, sizeof *it.ends)};
    there->batches.lists_tiles = run->exec->device->panels->lists_tiles;
    there->first_batch = calloc(schedule->step_count + 1, sizeof *there->first_batch);
    bool has_memory = it.ring_at && it.sorted && it.ends && there->first_batch;
    for (size_t i = 0; has_memory && i < schedule->step_count; i++) {
        const struct step *step = &schedule->steps[i];
        if (step_computes(step) && step->on_cluster)
            describe_cluster(&it, step);
        else if (step_computes(step) && step->batch)
            describe_update(run, step);
        there->first_batch[i + 1] = batch_count(&there->batches);
    }
    free(it.ring_at);
    free(it.sorted);
    free(it.ends);
    return has_memory && !there->batches.is_out_of_memory;
}
