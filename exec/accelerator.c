/* The life of an executor's device: starting it once that pays, and losing it. */
#include <stdlib.h>

#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "exec/executor.h"
#include "model/model.h"

/* The rest is left for the libraries' workspaces, and for whoever else comes. */
static const double usable_share = 0.8;

static size_t default_limit(const accsplit_exec *exec)
{
    const struct device *device = exec->device;
    /* Memory that the solver also lives in is shared evenly with it. */
    double bytes = device->traits.shares_memory ? quota_available_bytes(node_root()) / 2
                                                : device->free_bytes * usable_share;
    return (size_t)(bytes / max_int(exec->local.ranks, 1));
}

accsplit_status executor_adopt_device(accsplit_exec *exec, struct device *device,
                                      accsplit_error *error)
{
    exec->device = device;
    exec->generation = process_generation();
    exec->starts++;
    exec->start_rule.has_started = true;
    exec->no_device[0] = '\0';
    size_t limit = exec->device_limit ? exec->device_limit : default_limit(exec);
    exec->device_heap = (struct heap){
        .device = device, .kind = MEMORY_DEVICE, .limit = limit, .peak = exec->device_heap.peak};
    /* What is pinned also has room on the device, so it needs no limit of its own. */
    exec->pinned_heap = (struct heap){.device = device, .kind = MEMORY_PINNED, .limit = SIZE_MAX};
    for (int i = 0; i < SHAPE_CLASSES; i++)
        exec->variants.acc[i] = (unsigned char)variant_index(
            device->scatter_variants, executor_variant(exec, ACC_SCATTER_TRIAL, i));
    exec->variants.batch = (unsigned char)variant_index(device->batch_variants,
                                                        executor_variant(exec, ACC_BATCH_TRIAL, 0));
    exec->link = device->ops->event_new(device, false);
    exec->fetched[0] = device->ops->event_new(device, false);
    exec->fetched[1] = device->ops->event_new(device, false);
    TRY(device->ops->wait(device, error));
    return exec->link && exec->fetched[0] && exec->fetched[1] ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

static accsplit_status start(accsplit_exec *exec, accsplit_error *error)
{
    struct device *device = NULL;
    TRY(device_open(exec->local.name, &exec->blas, exec->pool_cpus, &device, error));
    TRY(executor_adopt_device(exec, device, error));
    const accsplit_model *model = exec->model;
    char how[sizeof error->message];
    if (model && device->traits.is_gpu &&
        local_device_differs(&exec->local, device->model,
                             (struct gpu_use){model->gpu, model->ranks_per_device}, how,
                             sizeof how))
        return FAIL(error, ACCSPLIT_DEVICE, "%s", how);
    return ACCSPLIT_OK;
}

accsplit_status accsplit_exec_start(accsplit_exec *exec, accsplit_error *error)
{
    TRY(executor_check(exec, error));
    accsplit_error cause;
    if (!exec->device && exec->may_start && start(exec, &cause))
        executor_stop_device(exec, cause.message);
    return exec->device ? ACCSPLIT_OK : FAIL(error, ACCSPLIT_DEVICE, "%s", exec->no_device);
}

bool executor_can_afford(accsplit_exec *exec, double saving_seconds, double cost_seconds)
{
    if (!exec->may_start)
        return false;
    bool is_due = exec->model && !exec->device;
    return start_rule_pays(&exec->start_rule, saving_seconds,
                           is_due ? model_start_up_seconds(exec->model, 0) : 0, cost_seconds) &&
           !accsplit_exec_start(exec, NULL);
}

void executor_trim(accsplit_exec *exec)
{
    heap_free(&exec->device_heap, exec->product, exec->product_bytes);
    exec->product = NULL;
    exec->product_bytes = 0;
    heap_trim(&exec->device_heap, false);
}

bool executor_reserve_events(accsplit_exec *exec, size_t count)
{
    void *events =
        array_reserve((void *)exec->events, &exec->event_capacity, count + 1, sizeof(void *));
    if (!events)
        return false;
    exec->events = (struct event **)events;
    for (; exec->event_count < count; exec->event_count++) {
        exec->events[exec->event_count] = exec->device->ops->event_new(exec->device, true);
        if (!exec->events[exec->event_count])
            return false;
    }
    return true;
}

/* With no `device`, as after a fork, only the host's records are freed. */
static void drop_device(accsplit_exec *exec, struct device *device)
{
    exec->device = exec->device_heap.device = exec->pinned_heap.device = device;
    if (device)
        (void)device->ops->wait(device, NULL);
    queue_free(exec);
    for (struct registered_panel *panel = exec->panels.list; panel; panel = panel->next)
        panel->shadow = NULL;
    exec->panels.shadows = 0;
    heap_trim(&exec->device_heap, true);
    heap_trim(&exec->pinned_heap, true);
    exec->product = exec->fetch_buffer = NULL;
    exec->product_bytes = 0;
    struct event *events[] = {exec->link, exec->fetched[0], exec->fetched[1]};
    for (int i = 0; device && i < COUNT(events); i++)
        device->ops->event_free(device, events[i]);
    for (size_t i = 0; device && i < exec->event_count; i++)
        device->ops->event_free(device, exec->events[i]);
    exec->event_count = 0;
    if (device && !exec->borrows_device)
        device->ops->close(device);
    exec->device = NULL;
}

void executor_stop_device(accsplit_exec *exec, const char *why)
{
    if (exec->device)
        drop_device(exec, exec->generation == process_generation() ? exec->device : NULL);
    exec->may_start = exec->start_rule.has_started = false;
    TEXT_SET(exec->no_device, "%s", why);
}

accsplit_status executor_fail(accsplit_exec *exec, const accsplit_error *cause,
                              accsplit_error *error)
{
    if (!exec->failure.status)
        exec->failure = *cause;
    executor_stop_device(exec, exec->failure.message);
    executor_hold_blas(exec, false);
    if (error)
        *error = exec->failure;
    return exec->failure.status;
}

/* A pool can start again in the child of a fork. A GPU's driver cannot. */
static void leave_device_to_parent(accsplit_exec *exec)
{
    accsplit_error cause;
    error_set(&cause, ACCSPLIT_DEVICE, "%s stayed with the parent when this process was forked",
              exec->device_text);
    bool may_start = !exec->borrows_device && !device_traits_of(exec->local.name).is_gpu;
    if (exec->oldest || exec->panels.shadows) {
        (void)executor_fail(exec, &cause, NULL);
        return;
    }
    executor_stop_device(exec, cause.message);
    exec->may_start = may_start;
}

accsplit_status executor_check(accsplit_exec *exec, accsplit_error *error)
{
    if (!exec)
        return FAIL(error, ACCSPLIT_INVALID, "there is no executor");
    if (exec->device && exec->generation != process_generation())
        leave_device_to_parent(exec);
    if (exec->failure.status && error)
        *error = exec->failure;
    return exec->failure.status;
}
