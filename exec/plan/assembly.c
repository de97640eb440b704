/* Assembling panels on the accelerator: only the matrix's entries cross the link. */
#include <stdlib.h>
#include <string.h>

#include "exec/plan/runner.h"

/* A column that a send assembles, with the entry of the ring where its row `top` goes. */
struct sent_column {
    int supernode, column, top;
    int64_t ring_entry;
};

typedef void column_visitor(accsplit_cholesky *run, const struct sent_column *sent, int64_t *count);

/* Returns the entries of the ring that a step assembles. */
static int64_t visit_step(accsplit_cholesky *run, const struct step *step, column_visitor *visit,
                          int64_t *count)
{
    const struct tree *tree = &run->plan->tree;
    const int64_t first = step->device_at / (int64_t)type_bytes(run->exec->type);
    struct sent_column sent = {.top = step->on_cluster ? 0 : step->top, .ring_entry = first};
    for (int i = 0; i < step->shown.supernodes; i++) {
        int s = sent.supernode =
            step->on_cluster ? run->schedule->sequence[step->first + i] : step->shown.supernode;
        int end = step->on_cluster ? tree_width(tree, s) : step->column + step->end_part;
        for (sent.column = step->on_cluster ? 0 : step->column + step->first_part;
             sent.column < end; sent.column++) {
            visit(run, &sent, count);
            sent.ring_entry +=
                (int64_t)run->plan->form->triangles * (tree_height(tree, s) - sent.top);
        }
    }
    return sent.ring_entry - first;
}

static bool assembles(const struct step *step)
{
    return step->assembles && step->shown.kind == ACCSPLIT_STEP_SEND;
}

/* Returns what the visits have counted. */
static int64_t visit_all(accsplit_cholesky *run, column_visitor *visit)
{
    struct assembled_part *parts = run->device.assembly.parts;
    int64_t count = 0;
    for (size_t i = 0; i < run->schedule->step_count; i++) {
        if (!assembles(&run->schedule->steps[i]))
            continue;
        parts[i].first = count;
        parts[i].ring_entries = visit_step(run, &run->schedule->steps[i], visit, &count);
        parts[i].count = count - parts[i].first;
    }
    return count;
}

static void mark_column(accsplit_cholesky *run, const struct sent_column *sent, int64_t *count)
{
    run->device.assembly.column_at[run->plan->tree.first[sent->supernode] + sent->column] =
        (*count)++;
}

/* In the order of entries_list. The places are written once there is room for them. */
static void list_column(accsplit_cholesky *run, const struct sent_column *sent, int64_t *count)
{
    const struct entry_map *map = &run->entries;
    const int j = run->plan->tree.first[sent->supernode] + sent->column;
    const int height = tree_height(&run->plan->tree, sent->supernode);
    int64_t *places = run->device.assembly.places;
    mark_column(run, sent, count);
    if (places)
        places[*count - 1] = sent->ring_entry + sent->column - sent->top;
    for (int64_t at = map->start[j]; at < map->start[j + 1]; at++) {
        int64_t place = map->place[at];
        if (place == sent->column)
            continue;
        /* Each triangle lacks the rows above the top. */
        if (places)
            places[*count] =
                sent->ring_entry + place - (place < height ? 1 : 2) * (int64_t)sent->top;
        ++*count;
    }
}

bool assembly_open(accsplit_cholesky *run)
{
    const struct schedule *schedule = run->schedule;
    struct assembly *assembly = &run->device.assembly;
    size_t first = 0;
    while (first < schedule->step_count && !assembles(&schedule->steps[first]))
        first++;
    if (first == schedule->step_count)
        return true;
    assembly->column_at = malloc((size_t)run->plan->tree.columns * sizeof *assembly->column_at);
    assembly->parts = calloc(schedule->step_count, sizeof *assembly->parts);
    if (!assembly->column_at || !assembly->parts)
        return false;
    for (int j = 0; j < run->plan->tree.columns; j++)
        assembly->column_at[j] = NOT_ASSEMBLED;
    visit_all(run, mark_column);
    return true;
}

/* Without room for the lists, there are no places. */
static void list_places(accsplit_cholesky *run)
{
    struct assembly *assembly = &run->device.assembly;
    bursts_drop_graphs(run);
    heap_block_return(&assembly->lists);
    assembly->version = run->entries.version;
    assembly->places = NULL;
    size_t count = (size_t)visit_all(run, list_column);
    size_t entry_bytes = heap_rounded(count * type_bytes(run->exec->type));
    if (!heap_block_take(&assembly->lists, &run->exec->pinned_heap,
                         entry_bytes + count * sizeof *assembly->places))
        return;
    assembly->places = (int64_t *)(assembly->lists.memory + entry_bytes);
    visit_all(run, list_column);
}

static void gather_columns(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    const struct assembly *assembly = &run->device.assembly;
    const int first = run->plan->tree.first[s];
    const int64_t *list_at = assembly->column_at + first;
    for (int end = column + width, next = column; column < end; column = next) {
        bool is_assembled = list_at[column] != NOT_ASSEMBLED;
        while (next < end && (list_at[next] != NOT_ASSEMBLED) == is_assembled)
            next++;
        if (is_assembled && !assembly->is_listed)
            begin_columns(run, thread, s, column, next - column);
        for (int c = column; is_assembled && assembly->is_listed && c < next; c++)
            entries_list(&run->entries, run->factor->matrix, run->host.type, first + c, c,
                         assembly->lists.memory + (size_t)list_at[c] * type_bytes(run->host.type));
    }
}

void assembly_begin(accsplit_cholesky *run)
{
    struct assembly *assembly = &run->device.assembly;
    if (!assembly->column_at)
        return;
    if (run->factor->matrix && assembly->version != run->entries.version)
        list_places(run);
    assembly->is_listed = run->factor->matrix && assembly->places;
    for_columns(run, run->plan->tree.columns, gather_columns);
}

void assembly_queue(const accsplit_cholesky *run, int32_t index, int stream)
{
    const struct assembly *assembly = &run->device.assembly;
    const struct assembled_part *part = &assembly->parts[index];
    struct device *device = run->exec->device;
    const size_t bytes = type_bytes(run->host.type);
    device->ops->zero(device, stream, run->device.ring + run->schedule->steps[index].device_at,
                      (size_t)part->ring_entries * bytes);
    device->panels->put_entries(
        device, stream,
        &(struct entries_call){run->host.type, run->device.ring,
                               assembly->lists.memory + (size_t)part->first * bytes,
                               assembly->places + part->first, part->count});
}

/* Only a lone triangle promises zeros above its diagonal. */
void assembly_returned(const accsplit_cholesky *run, const struct step *step)
{
    const struct assembly *assembly = &run->device.assembly;
    if (!assembly->is_listed || step->on_cluster || run->plan->form->triangles > 1 ||
        assembly->column_at[step->shown.first_column] == NOT_ASSEMBLED)
        return;
    for (int part = step->first_part; part < step->end_part; part++)
        memset(view_entry(&run->host, step->shown.supernode, 0, step->column + part), 0,
               (size_t)step->top * type_bytes(run->host.type));
}
