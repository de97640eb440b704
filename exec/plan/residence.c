/* What a plan keeps on the accelerator: a ring of panels, a workspace, indices and batches. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "exec/plan/runner.h"

bool heap_block_take(struct heap_block *block, struct heap *heap, size_t bytes)
{
    char *memory = bytes ? heap_allocate(heap, bytes) : NULL;
    *block = (struct heap_block){heap, memory, memory ? bytes : 0};
    return memory || !bytes;
}

void heap_block_return(struct heap_block *block)
{
    heap_free(block->heap, block->memory, block->bytes);
    *block = (struct heap_block){0};
}

struct factor_panel resident_panel(const accsplit_cholesky *run, int64_t at, int s, int column,
                                   int width)
{
    const struct residence *there = &run->device;
    int height = tree_height(&run->plan->tree, s) - column;
    return (struct factor_panel){
        .values = there->ring + at,
        .rows = there->rows + there->row_at[s] + column,
        .ld = run->plan->form->triangles * height,
        .height = height,
        .width = width,
        .twin = twin_entry(&run->plan->tree, run->exec->type, there->ring + at, height)};
}

struct factor_source resident_source(const accsplit_cholesky *run, const struct piece *piece)
{
    const struct residence *there = &run->device;
    int skipped = tree_height(&run->plan->tree, piece->source) - piece->m;
    char *values = there->ring + piece->device_at;
    return (struct factor_source){
        .values = values,
        .rows = there->rows + there->row_at[piece->source] + skipped,
        .ld = run->plan->form->triangles * piece->device_ld,
        .m = piece->m,
        .n = piece->n,
        .k = piece->k,
        .upper = twin_entry(&run->plan->tree, run->exec->type, values, piece->device_ld)};
}

static void place_rows(accsplit_cholesky *run, int s, int64_t *count)
{
    if (run->device.row_at[s] >= 0)
        return;
    run->device.row_at[s] = *count;
    *count += tree_height(&run->plan->tree, s);
}

/* Of the supernodes that the accelerator works on or reads. Returns how many rows those have. */
static int64_t place_all_rows(accsplit_cholesky *run)
{
    const struct schedule *schedule = run->schedule;
    int64_t count = 0;
    memset(run->device.row_at, -1, (size_t)run->plan->tree.count * sizeof *run->device.row_at);
    for (size_t index = 0; index < schedule->step_count; index++) {
        const struct step *step = &schedule->steps[index];
        if (!step_computes(step))
            continue;
        place_rows(run, step->shown.supernode, &count);
        for (int i = step->first; i < step->end; i++)
            place_rows(run, step->on_cluster ? schedule->sequence[i] : schedule->pieces[i].source,
                       &count);
    }
    return count;
}

static accsplit_status send_rows(accsplit_cholesky *run, int64_t count, accsplit_error *error)
{
    const struct tree *tree = &run->plan->tree;
    struct device *device = run->exec->device;
    int32_t *rows = malloc(((size_t)count + 1) * sizeof *rows);
    if (!rows)
        return FAIL_NO_MEMORY(error);
    for (int s = 0; s < tree->count; s++)
        if (run->device.row_at[s] >= 0)
            memcpy(rows + run->device.row_at[s], tree_rows(tree, s),
                   (size_t)tree_height(tree, s) * sizeof *rows);
    struct copy_call copy = copy_of((void *)run->device.rows, rows, (size_t)count * sizeof *rows);
    device->ops->send(device, STREAM_WORK, &copy);
    accsplit_status status = device->ops->wait(device, error);
    free(rows);
    return status;
}

static accsplit_status fail_for_room(accsplit_cholesky *run, size_t bytes, accsplit_error *error)
{
    accsplit_exec *exec = run->exec;
    TRY(exec->device->ops->wait(exec->device, error));
    return FAIL(error, ACCSPLIT_NO_MEMORY,
                "%s has no room for the plan's %zu bytes; plan with less device memory",
                exec->device_text, bytes);
}

/* Where the tiles' lists do not fit, the accelerator reads them from pinned memory. Grouped
 * products get a share of the ring's size, but only out of what the plan leaves over. */
static accsplit_status send_batches(accsplit_cholesky *run, accsplit_error *error)
{
    struct residence *there = &run->device;
    accsplit_exec *exec = run->exec;
    enum { PRODUCTS_SHARE = 4 };
    size_t product_bytes = run->schedule->ring_bytes / PRODUCTS_SHARE;
    if (exec->variants.batch == BATCH_GROUPED && exec->device_heap.limit - exec->device_heap.held >=
                                                     product_bytes + run->schedule->index_bytes)
        (void)heap_block_take(&there->products, &exec->device_heap, product_bytes);
    if (!batches_describe(run))
        return FAIL_NO_MEMORY(error);
    size_t bytes = batch_list_bytes(&there->batches);
    if (!bytes)
        return ACCSPLIT_OK;
    bool is_pinned = !heap_block_take(&there->descriptors, &exec->device_heap, bytes);
    if (is_pinned && !heap_block_take(&there->descriptors, &exec->pinned_heap, bytes))
        return fail_for_room(run, there->memory.bytes + bytes, error);
    batch_list_send(&there->batches, exec->device, there->descriptors.memory, is_pinned);
    return exec->device->ops->wait(exec->device, error);
}

static accsplit_status set_up(accsplit_cholesky *run, accsplit_error *error)
{
    const struct schedule *schedule = run->schedule;
    struct residence *there = &run->device;
    accsplit_exec *exec = run->exec;
    there->start = exec->starts;
    there->row_at = malloc((size_t)run->plan->tree.count * sizeof *there->row_at);
    if (!there->row_at || !bursts_open(run) || !assembly_open(run))
        return FAIL_NO_MEMORY(error);
    int64_t rows = place_all_rows(run);
    size_t bytes =
        schedule->ring_bytes + schedule->workspace_bytes + (size_t)rows * sizeof *there->rows;
    heap_trim(&exec->device_heap, false);
    if (!heap_block_take(&there->memory, &exec->device_heap, bytes) ||
        !heap_block_take(&there->pinned, &exec->pinned_heap, schedule->pinned_bytes) ||
        !executor_reserve_events(exec, (size_t)there->origin + 1) ||
        !exec->device->panels->prepare(exec->device, run->plan->tree.columns))
        return fail_for_room(run, bytes, error);
    there->ring = there->memory.memory;
    there->workspace = there->ring + schedule->ring_bytes;
    there->rows = (const int32_t *)(there->workspace + schedule->workspace_bytes);
    there->slots = there->pinned.memory;
    TRY(send_rows(run, rows, error));
    return send_batches(run, error);
}

static bool is_current(const accsplit_cholesky *run)
{
    return run->exec->device && run->device.start == run->exec->starts;
}

accsplit_status residence_enter(accsplit_cholesky *run, accsplit_error *error)
{
    accsplit_exec *exec = run->exec;
    if (!run->schedule->ring_bytes || is_current(run))
        return ACCSPLIT_OK;
    residence_leave(run);
    TRY(accsplit_exec_start(exec, error));
    if (!run->schedule->linked && !exec->device->traits.shares_memory)
        return FAIL(error, ACCSPLIT_DEVICE, "the plan is for a pool, and cannot run on %s",
                    exec->device_text);
    accsplit_error cause;
    accsplit_status status = set_up(run, &cause);
    if (!status)
        return ACCSPLIT_OK;
    residence_leave(run);
    if (status == ACCSPLIT_DEVICE)
        executor_stop_device(exec, cause.message);
    return FAIL(error, status, "%s", cause.message);
}

void residence_leave(accsplit_cholesky *run)
{
    struct residence *there = &run->device;
    (void)executor_check(run->exec, NULL);
    if (is_current(run)) {
        bursts_drop_graphs(run);
        heap_block_return(&there->assembly.lists);
        heap_block_return(&there->descriptors);
        heap_block_return(&there->products);
        heap_block_return(&there->pinned);
        heap_block_return(&there->memory);
        heap_trim(&run->exec->device_heap, false);
    }
    batch_list_free(&there->batches);
    free(there->row_at);
    free(there->first_batch);
    free(there->assembly.columns);
    free(there->assembly.order);
    free(there->assembly.parts);
    free(there->event);
    free(there->burst_of);
    free(there->bursts);
    free(there->issued);
    *there = (struct residence){0};
}

size_t residence_bytes(const accsplit_cholesky *run)
{
    const struct residence *there = &run->device;
    size_t bytes = there->pinned.bytes + there->assembly.lists.bytes;
    if (there->descriptors.heap == &run->exec->pinned_heap)
        bytes += there->descriptors.bytes;
    if (there->assembly.columns)
        bytes += (size_t)run->plan->tree.columns *
                 (sizeof *there->assembly.columns + sizeof *there->assembly.order);
    return bytes;
}
