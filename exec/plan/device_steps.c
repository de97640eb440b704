/* What the accelerator is given for each kind of step. */
#include "exec/plan/runner.h"

static int stream_of(const struct step *step)
{
    return step->shown.worker == ACCSPLIT_WORKER_LINK_IN    ? STREAM_SEND
           : step->shown.worker == ACCSPLIT_WORKER_LINK_OUT ? STREAM_RETURN
                                                            : STREAM_WORK;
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
        it->device, stream_of(it->step), call);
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
    struct device *device = run->exec->device;
    for (int32_t i = there->first_batch[index]; i < there->first_batch[index + 1]; i++)
        device->panels->batch(device, STREAM_WORK, &there->batches.calls[i]);
    if (step->on_cluster || step->batch)
        return;
    const struct factor_panel panel = resident_panel(run, step);
    struct panel_update_call call = {.type = run->host.type,
                                     .workspace = there->workspace,
                                     .workspace_bytes = run->schedule->workspace_bytes};
    for (int i = step->first; i < step->end; i++) {
        call.source = resident_source(run, &run->schedule->pieces[i]);
        call.direct_row = run->schedule->pieces[i].direct_row;
        for (int t = 0; t < run->plan->form->triangles; t++) {
            call.target = t ? panel_twin(panel) : panel;
            device->panels->update(device, STREAM_WORK, &call);
        }
    }
    if (step->shown.kind != ACCSPLIT_STEP_FACTOR)
        return;
    device->panels->potrf(device, STREAM_WORK, call.type, &panel);
    for (int t = 0; t < run->plan->form->triangles && panel.height > panel.width; t++) {
        call.target = t ? panel_twin(panel) : panel;
        device->panels->trsm(device, STREAM_WORK, call.type, &call.target);
    }
}

void device_step(accsplit_cholesky *run, int32_t index)
{
    const struct step *steps = run->schedule->steps;
    const struct step *step = &steps[index];
    struct device *device = run->exec->device;
    struct event **events = run->exec->events;
    for (int i = 0; i < step->shown.after_count; i++) {
        int32_t earlier = step->shown.after[i];
        if (step_is_queued(&steps[earlier]) && steps[earlier].queue != step->queue)
            device->ops->follow(device, stream_of(step), events[run->device.event[earlier]]);
    }
    if (column_matters(run, step->shown.first_column)) {
        if (step->shown.kind == ACCSPLIT_STEP_SEND || step->shown.kind == ACCSPLIT_STEP_RECEIVE)
            transfer(run, step);
        else
            compute(run, index);
    }
    if (run->device.event[index] != NO_EVENT)
        device->ops->record(device, stream_of(step), events[run->device.event[index]]);
}
