/* What the accelerator is given for each kind of step. */
#include "base/util.h"
#include "exec/plan/runner.h"

int stream_of_queue(enum step_queue queue)
{
    static const int streams[QUEUES] = {[QUEUE_WORK] = STREAM_WORK,
                                        [QUEUE_DIAGONAL] = STREAM_DIAGONAL,
                                        [QUEUE_IN] = STREAM_SEND,
                                        [QUEUE_OUT] = STREAM_RETURN};
    return streams[queue];
}

struct transfer {
    struct device *device;
    const struct step *step;
};

static void queue_copy(void *context, const struct copy_call *call)
{
    const struct transfer *it = context;
    const struct device_ops *ops = it->device->ops;
    (it->step->shown.kind == ACCSPLIT_STEP_SEND ? ops->send : ops->receive)(
        it->device, stream_of_queue(it->step->queue), call);
}

static void transfer(accsplit_cholesky *run, const struct step *step)
{
    struct transfer it = {run->exec->device, step};
    bool inward = step->shown.kind == ACCSPLIT_STEP_SEND;
    char *there = run->device.ring + step->device_at;
    if (step->slot_at < 0) {
        transfer_each(run, step, there, inward, queue_copy, &it);
        return;
    }
    char *slot = run->device.slots + step->slot_at;
    struct copy_call call =
        copy_of(inward ? there : slot, inward ? slot : there, (size_t)step->shown.bytes);
    queue_copy(&it, &call);
}

static void compute(accsplit_cholesky *run, int32_t index)
{
    const struct step *step = &run->schedule->steps[index];
    const struct residence *there = &run->device;
    const int stream = stream_of_queue(step->queue);
    const int triangles = run->plan->form->triangles;
    struct device *device = run->exec->device;
    for (int32_t i = there->first_batch[index]; i < there->first_batch[index + 1]; i++)
        device->panels->batch(device, stream, batch_at(&there->batches, i));
    if (step->on_cluster || step->batch)
        return;
    struct factor_panel panels[MOST_TRIANGLES] = {
        resident_panel(run, step->device_at, step->shown.supernode, step->column, step->width)};
    panels[1] = panel_twin(panels[0]);
    struct panel_update_call call = {.type = run->host.type,
                                     .workspace = there->workspace,
                                     .workspace_bytes = run->schedule->workspace_bytes};
    for (int i = step->first; i < step->end; i++)
        for (int triangle = 0; triangle < triangles; triangle++) {
            call.target = panels[triangle];
            call.source = resident_source(run, &run->schedule->pieces[i]);
            call.direct_row = run->schedule->pieces[i].direct_row;
            device->panels->update(device, stream, &call);
        }
    if (step->shown.kind != ACCSPLIT_STEP_FACTOR)
        return;
    device->panels->potrf(device, stream, call.type, panels);
    for (int triangle = 0; triangle < triangles && panels->height > panels->width; triangle++)
        device->panels->trsm(device, stream, call.type, &panels[triangle]);
}

void device_step(accsplit_cholesky *run, int32_t index, bool works)
{
    const struct step *steps = run->schedule->steps;
    const struct step *step = &steps[index];
    const int stream = stream_of_queue(step->queue);
    struct device *device = run->exec->device;
    struct event **events = run->exec->events;
    /* A queue's steps end in order, so its latest stands for the others. */
    int32_t latest[QUEUES + 1] = {-1, -1, -1, -1, -1};
    for (int i = 0; i < step->shown.after_count; i++) {
        int32_t earlier = step->shown.after[i];
        latest[steps[earlier].queue] = max_int(latest[steps[earlier].queue], earlier);
    }
    for (enum step_queue queue = 0; queue < QUEUES; queue++)
        if (queue != step->queue && latest[queue] >= 0)
            device->ops->follow(device, stream, events[run->device.event[latest[queue]]]);
    if (works && step_computes(step))
        compute(run, index);
    else if (works && step->assembles && run->device.assembly.places)
        assembly_queue(run, index, stream);
    else if (works)
        transfer(run, step);
    if (run->device.event[index] != NO_EVENT)
        device->ops->record(device, stream, events[run->device.event[index]]);
}
