/* Assembling panels on the accelerator: only the matrix's entries cross the link. Where the caller
 * fills the factor's values instead of giving a matrix, those that are not zero are listed. */
#include <stdlib.h>
#include <string.h>

#include "exec/plan/runner.h"

/* Lists that are over this share of their panels save too little to be worth pinning. */
static const double most_listed_share = 0.25;

static bool assembles(const struct step *step)
{
    return step->assembles && step->shown.kind == ACCSPLIT_STEP_SEND;
}

/* Returns how many columns are in the order now. */
static int32_t add_step(accsplit_cholesky *run, const struct step *step,
                        struct assembled_part *part, int32_t count)
{
    const struct tree *tree = &run->plan->tree;
    struct assembly *assembly = &run->device.assembly;
    const int64_t first = step->device_at / (int64_t)type_bytes(run->exec->type);
    const int top = step->on_cluster ? 0 : step->top;
    for (int i = 0; i < step->shown.supernodes; i++) {
        int s = step->on_cluster ? run->schedule->sequence[step->first + i] : step->shown.supernode;
        int end = step->on_cluster ? tree_width(tree, s) : step->column + step->end_part;
        for (int c = step->on_cluster ? 0 : step->column + step->first_part; c < end; c++) {
            assembly->order[count++] = tree->first[s] + c;
            assembly->columns[tree->first[s] + c] = (struct assembled_column){
                .is_assembled = true, .top = top, .ring_at = first + part->ring_entries};
            part->ring_entries += (int64_t)tree->triangles * (tree_height(tree, s) - top);
        }
    }
    return count;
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
    assembly->columns = calloc((size_t)run->plan->tree.columns, sizeof *assembly->columns);
    assembly->order = calloc((size_t)run->plan->tree.columns, sizeof *assembly->order);
    assembly->parts = calloc(schedule->step_count, sizeof *assembly->parts);
    if (!assembly->columns || !assembly->order || !assembly->parts)
        return false;
    int32_t count = 0;
    for (size_t i = 0; i < schedule->step_count; i++) {
        if (assembles(&schedule->steps[i]))
            count = add_step(run, &schedule->steps[i], &assembly->parts[i], count);
        assembly->parts[i].order_end = count;
    }
    return true;
}

/* ---- One column. Without `places` and `list`, each only counts its entries. ---- */

/* In the order of entries_list. */
static int32_t place_entries(const accsplit_cholesky *run, int s, int column, int64_t *places)
{
    const struct entry_map *map = &run->entries;
    const int j = run->plan->tree.first[s] + column;
    const int height = tree_height(&run->plan->tree, s);
    const struct assembled_column *it = &run->device.assembly.columns[j];
    int32_t count = 1;
    if (places)
        places[0] = it->ring_at + column - it->top;
    for (int64_t at = map->start[j]; at < map->start[j + 1]; at++) {
        int64_t place = map->place[at];
        /* Each triangle lacks the rows above the top. */
        if (places && place != column)
            places[count] = it->ring_at + place - (place < height ? 1 : 2) * (int64_t)it->top;
        count += place != column;
    }
    return count;
}

SPECIALIZED int32_t list_values_as(const accsplit_cholesky *run, int s, int column, size_t bytes,
                                   int64_t *places, char *list)
{
    static const union scalar zero;
    const struct tree *tree = &run->plan->tree;
    const struct assembled_column *it = &run->device.assembly.columns[tree->first[s] + column];
    const char *values = view_entry(&run->host, s, it->top, column);
    int32_t count = 0;
    for (size_t i = 0, rows = (size_t)(tree_height(tree, s) - it->top); i < rows; i++) {
        if (memcmp(values + i * bytes, &zero, bytes) == 0)
            continue;
        if (places) {
            places[count] = it->ring_at + (int64_t)i;
            memcpy(list + (size_t)count * bytes, values + i * bytes, bytes);
        }
        count++;
    }
    return count;
}

static int32_t list_values(const accsplit_cholesky *run, int s, int column, int64_t *places,
                           char *list)
{
    size_t bytes = type_bytes(run->host.type);
    return bytes == 4   ? list_values_as(run, s, column, 4, places, list)
           : bytes == 8 ? list_values_as(run, s, column, 8, places, list)
                        : list_values_as(run, s, column, 16, places, list);
}

/* ---- All of them ---- */

static void count_columns(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    (void)thread;
    struct assembled_column *columns = run->device.assembly.columns + run->plan->tree.first[s];
    for (int c = column; c < column + width; c++)
        if (columns[c].is_assembled)
            columns[c].count = run->factor->matrix ? place_entries(run, s, c, NULL)
                                                   : list_values(run, s, c, NULL, NULL);
}

/* The graphs are kept if no list has moved. Where lists do not pay or fit, there are no places. */
static void lay_out_lists(accsplit_cholesky *run)
{
    struct assembly *assembly = &run->device.assembly;
    const size_t entry_bytes = type_bytes(run->host.type);
    int64_t count = 0;
    int64_t ring_entries = 0;
    bool has_moved = false;
    for (size_t i = 0, at = 0; i < run->schedule->step_count; i++) {
        struct assembled_part *part = &assembly->parts[i];
        for (part->first = count; at < (size_t)part->order_end; at++) {
            assembly->columns[assembly->order[at]].list_at = count;
            count += assembly->columns[assembly->order[at]].count;
        }
        has_moved |= part->end != count;
        part->end = count;
        ring_entries += part->ring_entries;
    }
    if (!has_moved && assembly->places)
        return;
    if (assembly->places)
        bursts_drop_graphs(run);
    heap_block_return(&assembly->lists);
    size_t places_at = heap_rounded((size_t)count * entry_bytes + 1);
    size_t bytes = places_at + (size_t)count * sizeof *assembly->places;
    bool pays = run->factor->matrix ||
                (double)bytes <= most_listed_share * (double)ring_entries * (double)entry_bytes;
    bool has_lists = pays && heap_block_take(&assembly->lists, &run->exec->pinned_heap, bytes);
    assembly->places = has_lists ? (int64_t *)(assembly->lists.memory + places_at) : NULL;
}

static void list_column(accsplit_cholesky *run, int s, int column)
{
    const struct assembly *assembly = &run->device.assembly;
    const int j = run->plan->tree.first[s] + column;
    const int64_t at = assembly->columns[j].list_at;
    char *list = assembly->lists.memory + (size_t)at * type_bytes(run->host.type);
    if (!run->factor->matrix) {
        list_values(run, s, column, assembly->places + at, list);
        return;
    }
    if (assembly->version != run->entries.version)
        place_entries(run, s, column, assembly->places + at);
    entries_list(&run->entries, run->factor->matrix, run->host.type, j, column, list);
}

static void list_columns(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    const struct assembly *assembly = &run->device.assembly;
    const struct assembled_column *columns = assembly->columns + run->plan->tree.first[s];
    for (int end = column + width, next = column; column < end; column = next) {
        while (next < end && columns[next].is_assembled == columns[column].is_assembled)
            next++;
        if (!columns[column].is_assembled)
            continue;
        if (!assembly->places || !run->factor->matrix)
            begin_columns(run, thread, s, column, next - column);
        for (int c = column; assembly->places && c < next; c++)
            list_column(run, s, c);
    }
}

void assembly_begin(accsplit_cholesky *run)
{
    struct assembly *assembly = &run->device.assembly;
    if (!assembly->columns)
        return;
    if (!run->factor->matrix || assembly->version != run->entries.version) {
        for_columns(run, run->plan->tree.columns, count_columns);
        lay_out_lists(run);
    }
    for_columns(run, run->plan->tree.columns, list_columns);
    assembly->version = run->factor->matrix ? run->entries.version : 0;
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
                               assembly->places + part->first, part->end - part->first});
}

/* Only a lone triangle promises zeros above its diagonal. */
void assembly_returned(const accsplit_cholesky *run, const struct step *step)
{
    const struct assembly *assembly = &run->device.assembly;
    if (!assembly->places || !run->factor->matrix || step->on_cluster || is_lu(run) ||
        !assembly->columns[step->shown.first_column].is_assembled)
        return;
    for (int part = step->first_part; part < step->end_part; part++)
        memset(view_entry(&run->host, step->shown.supernode, 0, step->column + part), 0,
               (size_t)step->top * type_bytes(run->host.type));
}
