/* A panel's way through the executor: it is registered, and at last completed from its shadow. */
#include "base/error.h"
#include "base/util.h"
#include "exec/executor.h"
#include "model/price.h"

/* Some consecutive values of a shadow. All counts are of real numbers. */
struct addition {
    void *panel;
    const void *shadow; /* from `start` on */
    size_t start, height, ld;
    bool is_single;
};

static void add_floats(float *y, const float *x, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        y[i] += x[i];
}

static void add_doubles(double *y, const double *x, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        y[i] += x[i];
}

static void add_values(void *argument, size_t first, size_t end)
{
    const struct addition *add = argument;
    size_t real = add->is_single ? sizeof(float) : sizeof(double);
    for (size_t count = 0; first < end; first += count) {
        size_t row = (add->start + first) % add->height;
        size_t column = (add->start + first) / add->height;
        count = add->height - row < end - first ? add->height - row : end - first;
        void *y = (char *)add->panel + (column * add->ld + row) * real;
        const void *x = (const char *)add->shadow + first * real;
        if (add->is_single)
            add_floats(y, x, count);
        else
            add_doubles(y, x, count);
    }
}

/* Takes bytes `first` to `end` of a shadow, which lie at `from` on the host. */
static void take(accsplit_exec *exec, struct registered_panel *panel, const char *from,
                 size_t first, size_t end)
{
    if (first == 0)
        panel->view.missed |= ((const struct panel_view *)from)->missed;
    size_t header = shadow_header_bytes(panel);
    size_t start = first > header ? first : header;
    if (start >= end)
        return;
    size_t parts = type_is_complex(exec->type) ? 2 : 1;
    size_t real = type_bytes(exec->type) / parts;
    bool has_gaps = panel->columns > 1 && (size_t)panel->view.ld != panel->height;
    struct addition add = {.panel = panel->view.values,
                           .shadow = from + (start - first),
                           .start = (start - header) / real,
                           .height = panel->height * parts * (has_gaps ? 1 : panel->columns),
                           .ld = (size_t)panel->view.ld * parts,
                           .is_single = type_is_single(exec->type)};
    executor_for(exec, (end - start) / real, real, add_values, &add);
}

/* One half of the buffer is filled while the other is added. */
static accsplit_status receive(accsplit_exec *exec, struct registered_panel *panel, size_t bytes,
                               accsplit_error *error)
{
    struct device *device = exec->device;
    for (size_t step = 0, at = 0; at < bytes + FETCH_BYTES; step++, at += FETCH_BYTES) {
        if (at < bytes) {
            struct copy_call copy =
                copy_of(exec->fetch_buffer + step % 2 * FETCH_BYTES, panel->shadow + at,
                        bytes - at < FETCH_BYTES ? bytes - at : FETCH_BYTES);
            device->ops->receive(device, STREAM_FETCH, &copy);
            device->ops->record(device, STREAM_FETCH, exec->fetched[step % 2]);
        }
        if (step == 0)
            continue;
        size_t half = (step - 1) % 2;
        TRY(device->ops->await(device, exec->fetched[half], error));
        take(exec, panel, exec->fetch_buffer + half * FETCH_BYTES, at - FETCH_BYTES,
             at < bytes ? at : bytes);
    }
    return ACCSPLIT_OK;
}

static accsplit_status add_shadow(accsplit_exec *exec, struct registered_panel *panel,
                                  accsplit_error *error)
{
    size_t bytes = shadow_bytes(panel, exec->type);
    accsplit_error cause;
    if (exec->device->traits.shares_memory)
        take(exec, panel, panel->shadow, 0, bytes);
    else if (receive(exec, panel, bytes, &cause))
        return executor_fail(exec, &cause, error);
    heap_free(&exec->device_heap, panel->shadow, bytes);
    panel->shadow = NULL;
    exec->panels.shadows--;
    if (exec->model)
        timeline_spend(exec,
                       price_fetch(exec->model, (double)shadow_value_bytes(panel, exec->type)));
    return ACCSPLIT_OK;
}

static accsplit_status complete(accsplit_exec *exec, struct registered_panel *panel,
                                accsplit_error *error)
{
    if (panel->last_offload) {
        timeline_enter(exec);
        timeline_spend(exec, panel->predicted_ready - exec->timeline.host);
        TRY(queue_retire(exec, panel->last_offload, error));
        if (panel->shadow)
            TRY(add_shadow(exec, panel, error));
        panel->last_offload = 0;
        timeline_leave(exec);
    }
    if (!panel->view.missed)
        return ACCSPLIT_OK;
    accsplit_error cause;
    (void)panel_missed(panel, &cause);
    return executor_fail(exec, &cause, error);
}

accsplit_status accsplit_exec_register(accsplit_exec *exec, const accsplit_panel *panel,
                                       accsplit_error *error)
{
    TRY(executor_check(exec, error));
    if (!panel)
        return FAIL(error, ACCSPLIT_INVALID, "there is no panel to register");
    return panels_add(&exec->panels, panel, error);
}

accsplit_status accsplit_exec_fetch(accsplit_exec *exec, accsplit_panel_kind kind, int index,
                                    accsplit_error *error)
{
    TRY(executor_check(exec, error));
    if (kind != ACCSPLIT_PANEL_L && kind != ACCSPLIT_PANEL_U)
        return FAIL(error, ACCSPLIT_INVALID, "%d is no kind of panel", (int)kind);
    struct panel_view *view = panels_owner(&exec->panels, kind, index);
    return view ? complete(exec, panel_of(view), error) : ACCSPLIT_OK;
}

accsplit_status executor_wait(accsplit_exec *exec, accsplit_error *error)
{
    TRY(executor_check(exec, error));
    return queue_retire(exec, exec->offloads, error);
}

accsplit_status accsplit_exec_finish(accsplit_exec *exec, accsplit_error *error)
{
    TRY(executor_check(exec, error));
    for (struct registered_panel *panel = exec->panels.list; panel; panel = panel->next)
        TRY(complete(exec, panel, error));
    TRY(executor_wait(exec, error));
    exec->timeline = (struct timeline){0};
    executor_hold_blas(exec, false);
    return ACCSPLIT_OK;
}

accsplit_status accsplit_exec_clear(accsplit_exec *exec, accsplit_error *error)
{
    TRY(accsplit_exec_finish(exec, error));
    panels_clear(&exec->panels);
    return ACCSPLIT_OK;
}

accsplit_status executor_discard(accsplit_exec *exec, accsplit_error *error)
{
    TRY(executor_wait(exec, error));
    for (struct registered_panel *panel = exec->panels.list; panel; panel = panel->next)
        heap_free(&exec->device_heap, panel->shadow, shadow_bytes(panel, exec->type));
    exec->panels.shadows = 0;
    panels_clear(&exec->panels);
    return ACCSPLIT_OK;
}
