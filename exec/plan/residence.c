/* What a plan keeps on the accelerator: a ring of panels, a workspace, and indices. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "exec/plan/runner.h"

_Static_assert(sizeof(struct batch_target) <= PLAN_DESCRIPTOR_BYTES &&
                   sizeof(struct factor_source) <= PLAN_DESCRIPTOR_BYTES,
               "the plan counts the room for them");

struct factor_panel resident_panel(const accsplit_cholesky *run, const struct step *step)
{
    const struct residence *there = &run->device;
    int s = step->shown.supernode;
    int height = tree_height(&run->plan->tree, s) - step->column;
    char *corner = there->ring + step->device_at;
    return (struct factor_panel){.values = corner,
                                 .rows = there->rows + there->row_at[s] + step->column,
                                 .ld = run->plan->tree.triangles * height,
                                 .height = height,
                                 .width = step->width,
                                 .twin =
                                     twin_entry(&run->plan->tree, run->exec->type, corner, height)};
}

struct factor_source resident_source(const accsplit_cholesky *run, const struct piece *piece)
{
    const struct residence *there = &run->device;
    int skipped = tree_height(&run->plan->tree, piece->source) - piece->m;
    char *corner = there->ring + piece->device_at;
    return (struct factor_source){
        .values = corner,
        .rows = there->rows + there->row_at[piece->source] + skipped,
        .ld = run->plan->tree.triangles * piece->device_ld,
        .m = piece->m,
        .n = piece->n,
        .k = piece->k,
        .upper = twin_entry(&run->plan->tree, run->exec->type, corner, piece->device_ld)};
}

static bool computes(const struct step *step)
{
    return step->shown.worker == ACCSPLIT_WORKER_DEVICE && step->shown.kind != ACCSPLIT_STEP_SEND &&
           step->shown.kind != ACCSPLIT_STEP_RECEIVE;
}

/* Rows fill the image from its end down, and descriptors from its start up. */
static void hold_rows(accsplit_cholesky *run, int s, int64_t *top)
{
    struct residence *there = &run->device;
    if (there->row_at[s] >= 0)
        return;
    int height = tree_height(&run->plan->tree, s);
    there->row_at[s] = *top -= height;
    memcpy((int32_t *)there->batches.image + *top, tree_rows(&run->plan->tree, s),
           (size_t)height * sizeof(int32_t));
}

static bool describe_batch(accsplit_cholesky *run, const struct step *step)
{
    struct batch_target *target;
    struct factor_source *sources;
    int count = step->end - step->first;
    struct panel_batch_call *call =
        batch_add(&run->device.batches, 1, (size_t)count, &target, &sources);
    if (!call)
        return false;
    *target = (struct batch_target){resident_panel(run, step), 0, count};
    for (int i = 0; i < count; i++)
        sources[i] = resident_source(run, &run->schedule->pieces[step->first + i]);
    call->type = run->exec->type;
    call->most_height = target->panel.height;
    call->most_width = target->panel.width;
    return true;
}

/* `value_at` is scratch, for each supernode. */
static bool describe_step(accsplit_cholesky *run, const struct step *step, int64_t *value_at,
                          int64_t *top)
{
    const struct schedule *schedule = run->schedule;
    struct residence *there = &run->device;
    if (!step->on_cluster) {
        hold_rows(run, step->shown.supernode, top);
        for (int i = step->first; i < step->end; i++)
            hold_rows(run, schedule->pieces[i].source, top);
        return !step->batch || describe_batch(run, step);
    }
    struct factor_view view = {&run->plan->tree, run->exec->type, there->ring,
                               value_at,         there->rows,     there->row_at};
    int64_t at = step->device_at;
    for (int i = step->first; i < step->end; i++) {
        int s = schedule->sequence[i];
        hold_rows(run, s, top);
        value_at[s] = at;
        at += tree_entries(view.tree, s) * (int64_t)form_entry_bytes(run->plan->form, view.type);
    }
    return batches_add_subtrees(&there->batches, &view, schedule->sequence + step->first,
                                step->end - step->first);
}

static accsplit_status send_indices(accsplit_cholesky *run, accsplit_error *error)
{
    const struct schedule *schedule = run->schedule;
    struct residence *there = &run->device;
    struct device *device = run->exec->device;
    int64_t top = (int64_t)(schedule->index_bytes / sizeof(int32_t));
    there->batches.image = calloc(schedule->index_bytes + 1, 1);
    bool is_whole = there->batches.image;
    memset(there->row_at, -1, (size_t)run->plan->tree.count * sizeof *there->row_at);
    for (size_t i = 0; is_whole && i < schedule->step_count; i++) {
        if (computes(&schedule->steps[i]))
            is_whole = describe_step(run, &schedule->steps[i], run->value_at, &top);
        there->first_batch[i + 1] = (int32_t)there->batches.count;
    }
    struct copy_call copy =
        copy_of(there->batches.remote, there->batches.image, schedule->index_bytes);
    if (is_whole)
        device->ops->send(device, STREAM_WORK, &copy);
    accsplit_status status = device->ops->wait(device, error);
    free(there->batches.image);
    there->batches.image = NULL;
    return is_whole || status ? status : FAIL_NO_MEMORY(error);
}

/* A step needs an event if anything but its own queue waits for it, or has to check its result. */
static size_t number_events(accsplit_cholesky *run)
{
    const struct schedule *schedule = run->schedule;
    int32_t events = 0;
    for (size_t i = 0; i < schedule->step_count; i++) {
        const accsplit_step *step = &schedule->steps[i].shown;
        bool is_awaited = step->kind == ACCSPLIT_STEP_RECEIVE;
        for (int32_t f = schedule->follower_start[i]; f < schedule->follower_start[i + 1]; f++)
            is_awaited |= schedule->steps[schedule->followers[f]].queue != schedule->steps[i].queue;
        run->device.event[i] =
            is_awaited && step_is_queued(&schedule->steps[i]) ? events++ : NO_EVENT;
    }
    return (size_t)events;
}

static accsplit_status allocate(accsplit_cholesky *run, accsplit_error *error)
{
    const struct schedule *schedule = run->schedule;
    struct residence *there = &run->device;
    accsplit_exec *exec = run->exec;
    there->start = exec->starts;
    there->row_at = malloc((size_t)run->plan->tree.count * sizeof *there->row_at);
    there->first_batch = calloc(schedule->step_count + 1, sizeof *there->first_batch);
    there->event = malloc(schedule->step_count * sizeof *there->event);
    if (!there->row_at || !there->first_batch || !there->event)
        return FAIL_NO_MEMORY(error);
    there->bytes = schedule->ring_bytes + schedule->workspace_bytes + schedule->index_bytes;
    there->slot_bytes = schedule->pinned_bytes;
    heap_trim(&exec->device_heap, false);
    there->memory = heap_allocate(&exec->device_heap, there->bytes);
    if (there->memory && there->slot_bytes)
        there->slots = heap_allocate(&exec->pinned_heap, there->slot_bytes);
    bool has_room = there->memory && (there->slots || !there->slot_bytes) &&
                    executor_reserve_events(exec, number_events(run)) &&
                    exec->device->panels->prepare(exec->device, run->plan->tree.columns);
    TRY(exec->device->ops->wait(exec->device, error));
    if (!has_room)
        return FAIL(error, ACCSPLIT_NO_MEMORY,
                    "%s has no room for the plan's %zu bytes; plan with less device memory",
                    exec->device_text, there->bytes);
    there->ring = there->memory;
    there->workspace = there->ring + schedule->ring_bytes;
    there->batches.remote = there->workspace + schedule->workspace_bytes;
    there->rows = (const int32_t *)there->batches.remote;
    return ACCSPLIT_OK;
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
    accsplit_status status = allocate(run, &cause);
    if (!status)
        status = send_indices(run, &cause);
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
    accsplit_exec *exec = run->exec;
    (void)executor_check(exec, NULL);
    if (is_current(run)) {
        heap_free(&exec->device_heap, there->memory, there->bytes);
        heap_free(&exec->pinned_heap, there->slots, there->slot_bytes);
        heap_trim(&exec->device_heap, false);
    }
    free(there->row_at);
    free(there->batches.calls);
    free(there->first_batch);
    free(there->event);
    *there = (struct residence){0};
}
