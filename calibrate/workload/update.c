/* Whole updates, scatters and shadows, as the executor runs them.
 *
 * A solver comes back to the same panels, but not at once. So a small destination is registered
 * several times, and the updates go round those copies until they overflow a core's own caches. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "calibrate/workload/internal.h"
#include "device/host/tiles.h"
#include "partition/update/blocks.h"

/* `ends` has room for the scatter's rows and columns, or is NULL for their count. */
static accsplit_update scatter_blocks(const struct job *job, int32_t *ends)
{
    int m = job->scatter.m;
    int n = job->scatter.n;
    int block = job->scatter.block ? job->scatter.block : max_int(m, n);
    accsplit_update blocks = {
        .l.count = (int)ceil_div(m, block), .u.count = (int)ceil_div(n, block), .k = 1};
    if (ends) {
        blocks.l = blocks_even(ends, blocks.l.count, m);
        blocks.u = blocks_even(ends + blocks.l.count, blocks.u.count, n);
    }
    return blocks;
}

static bool is_triangular(const struct job *job)
{
    return job->kind == JOB_UPDATE && job->update.triangular;
}

static accsplit_task task_of(const struct workload *workload, const struct job *job, int copy)
{
    const struct targets *targets = &workload->targets;
    int m = targets->layout.rows.count;
    const int32_t *rows = targets->indices + (ptrdiff_t)copy * (m + targets->layout.cols.count);
    return (accsplit_task){.update = targets->blocks,
                           .rows = rows,
                           .cols = rows + m,
                           .l = workload->buffer[HOST][BUFFER_L],
                           .u = workload->buffer[HOST][BUFFER_U],
                           .ldl = m,
                           .ldu = targets->blocks.k,
                           .form = is_triangular(job) ? ACCSPLIT_FORM_CHOLESKY : ACCSPLIT_FORM_LU,
                           .mode = job->kind == JOB_UPDATE ? job->update.mode : ACCSPLIT_RESIDENT,
                           .from_leading =
                               job->kind == JOB_UPDATE && job->update.end == ACCSPLIT_LEADING};
}

static accsplit_status submit(struct workload *workload, accsplit_task task, int acc_blocks,
                              int threads, accsplit_error *error)
{
    accsplit_split asked = {.acc_blocks = acc_blocks, .host_threads = max_int(threads, 1)};
    accsplit_split made;
    task.split = &asked;
    TRY(accsplit_exec_submit(workload->exec, &task, &made, error));
    if (made.reason == ACCSPLIT_REASON_BUFFER)
        return FAIL(error, ACCSPLIT_DEVICE,
                    "the accelerator has no room for an update; free some of its memory, or use a "
                    "smaller budget or trace");
    if (acc_blocks && !workload->exec->device)
        return FAIL(error, ACCSPLIT_DEVICE, "%s", workload->exec->no_device);
    return acc_blocks ? executor_wait(workload->exec, error) : ACCSPLIT_OK;
}

/* Registers the next copy, and moves the layout's matrix indices on past it. */
static accsplit_status register_copy(struct workload *workload, int copy, accsplit_error *error)
{
    struct targets *targets = &workload->targets;
    struct layout *layout = &targets->layout;
    int m = layout->rows.count;
    int32_t *indices = targets->indices + (ptrdiff_t)copy * (m + layout->cols.count);
    if (copy > 0)
        layout_shift(layout);
    memcpy(indices, layout->rows.updated, (size_t)m * sizeof *indices);
    memcpy(indices + m, layout->cols.updated, (size_t)layout->cols.count * sizeof *indices);
    for (int i = 0; i < layout->panel_count; i++) {
        accsplit_panel panel = layout->panels[i];
        panel.values = targets->values + ((size_t)copy * layout->elements + layout->offsets[i]) *
                                             type_bytes(workload->exec->type);
        TRY(accsplit_exec_register(workload->exec, &panel, error));
    }
    return ACCSPLIT_OK;
}

static int copies_for(const struct workload *workload, const struct job *job, size_t bytes)
{
    enum { SHARE_OF_CACHES = 16 };
    if (job->kind == JOB_SCATTER)
        return 1;
    double most = smaller(workload->sizes.bytes[HOST][BUFFER_DEST],
                          workload->sizes.bytes[DEVICE][BUFFER_DEST] / 8);
    double wanted = smaller(workload->sizes.cache_bytes / SHARE_OF_CACHES, most);
    return (int)clamp(wanted / (double)bytes, 1, MOST_COPIES);
}

/* Sends a scatter's indices, and points its destination at them and at the shadows. */
static accsplit_status send_maps(struct workload *workload, accsplit_error *error)
{
    struct targets *targets = &workload->targets;
    struct destination *to = &targets->share.to;
    size_t count = (size_t)to->m + (size_t)to->n;
    targets->map_bytes = count * (sizeof(void *) + sizeof(int32_t));
    targets->maps = heap_allocate(&workload->exec->device_heap, targets->map_bytes);
    void **image = (void **)malloc(targets->map_bytes);
    if (!targets->maps || !image) {
        free((void *)image);
        TRY(workload->device->ops->wait(workload->device, error));
        return FAIL_NO_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) /* the rows' owners follow the columns' */
        image[i] = to->col_panels[i] ? panel_of(to->col_panels[i])->shadow : NULL;
    memcpy((void *)(image + count), targets->indices, count * sizeof(int32_t));
    struct copy_call copy = copy_of(targets->maps, (void *)image, targets->map_bytes);
    workload->device->ops->send(workload->device, STREAM_WORK, &copy);
    accsplit_status status = workload->device->ops->wait(workload->device, error);
    free((void *)image);
    to->col_panels = (struct panel_view *const *)targets->maps;
    to->row_panels = to->col_panels + to->n;
    to->rows = (const int32_t *)(to->col_panels + count);
    to->cols = to->rows + to->m;
    to->variant = workload->exec->variants.acc[scatter_class(to->m / targets->blocks.l.count)];
    return status;
}

/* Making a shadow is priced with its fetching, so a short update makes them beforehand. */
static accsplit_status make_shadows(struct workload *workload, const struct job *job,
                                    accsplit_error *error)
{
    int blocks =
        job->kind == JOB_UPDATE ? job->update.acc_blocks : workload->targets.blocks.u.count;
    for (int copy = 0; copy < workload->targets.copies; copy++) {
        accsplit_task task = task_of(workload, job, copy);
        task.update.k = 1;
        TRY(submit(workload, task, blocks, workload->machine.threads, error));
    }
    return ACCSPLIT_OK;
}

static accsplit_status lay_out(struct targets *targets, const struct job *job,
                               accsplit_error *error)
{
    if (job->kind == JOB_SCATTER) {
        accsplit_update counts = scatter_blocks(job, NULL);
        targets->ends = malloc((size_t)(counts.l.count + counts.u.count) * sizeof *targets->ends);
        if (!targets->ends)
            return FAIL_NO_MEMORY(error);
    }
    targets->blocks =
        job->kind == JOB_SCATTER ? scatter_blocks(job, targets->ends) : job->update.blocks;
    TRY(layout_make(&targets->layout, &targets->blocks, is_triangular(job), error));
    size_t count = (size_t)targets->layout.rows.count + (size_t)targets->layout.cols.count;
    targets->indices = malloc((MOST_COPIES * count + 1) * sizeof *targets->indices);
    return targets->indices ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

accsplit_status targets_prepare(struct workload *workload, const struct job *job, bool for_check,
                                accsplit_error *error)
{
    struct targets *targets = &workload->targets;
    TRY(lay_out(targets, job, error));
    size_t bytes = targets->layout.elements * type_bytes(job->type);
    targets->copies = for_check ? 1 : copies_for(workload, job, bytes);
    targets->values =
        cold_place(workload, for_check ? SIZE_MAX / 2 : bytes * (size_t)targets->copies,
                   ++workload->turns, 0, 1);
    for (int copy = 0; copy < targets->copies; copy++)
        TRY(register_copy(workload, copy, error));
    if (job_uses_device(job) && !for_check)
        TRY(make_shadows(workload, job, error));
    if (job->kind != JOB_SCATTER)
        return ACCSPLIT_OK;
    accsplit_task task = task_of(workload, job, 0);
    TRY(task_read(workload->exec, &task, &targets->share, error));
    return job_uses_device(job) ? send_maps(workload, error) : ACCSPLIT_OK;
}

accsplit_status targets_clear(struct workload *workload, accsplit_error *error)
{
    struct targets *targets = &workload->targets;
    accsplit_exec *exec = workload->exec;
    accsplit_status status = exec ? executor_discard(exec, error) : ACCSPLIT_OK;
    if (exec && exec->device) {
        heap_free(&exec->device_heap, targets->maps, targets->map_bytes);
        if (exec->device_heap.held > exec->device_heap.limit / 3)
            executor_trim(exec);
    }
    layout_free(&targets->layout);
    free(targets->indices);
    free(targets->ends);
    *targets = (struct targets){0};
    return status;
}

accsplit_status time_update(struct workload *workload, const struct job *job, int calls,
                            double *seconds, accsplit_error *error)
{
    accsplit_task tasks[MOST_COPIES] = {0};
    int copies = workload->targets.copies;
    for (int copy = 0; copy < copies; copy++)
        tasks[copy] = task_of(workload, job, copy);
    double start = clock_seconds();
    for (int call = 0; call < calls; call++)
        TRY(submit(workload, tasks[workload->turns++ % (unsigned)copies], job->update.acc_blocks,
                   job->update.host_threads, error));
    *seconds = clock_seconds() - start;
    workload->update_seconds = *seconds / calls;
    return ACCSPLIT_OK;
}

void update_sides(struct machine *machine, const struct job *job, double seconds[SIDES])
{
    const struct workload *workload = workload_of(machine);
    const struct offload *last = job_uses_device(job) ? workload->exec->retired : NULL;
    struct device *device = workload->device;
    seconds[HOST] = last ? last->host_seconds : workload->update_seconds;
    seconds[DEVICE] =
        last ? larger(device->ops->between(device, last->began, last->done[last->pieces - 1]), 0)
             : 0;
}

/* One block goes to one panel, which each thread moves through its own part of the buffer. */
static void scatter_on_host(struct workload *workload, const struct job *job, int thread, int call)
{
    struct tiled_update update = {
        .gemm = {.c = workload->scratch + (size_t)thread * SCRATCH_BYTES, .ldc = job->scatter.m},
        .to = workload->targets.share.to,
        .threads = 1};
    bool is_in_l = update.to.col_panels[0];
    struct panel_view view = *(is_in_l ? update.to.col_panels : update.to.row_panels)[0];
    view.values = cold_place(workload, workload->targets.layout.elements * type_bytes(job->type),
                             workload->turns + (uint64_t)call, thread, workload->machine.threads);
    struct panel_view *owners[SCRATCH_WIDTH];
    for (int i = 0; i < (is_in_l ? update.to.n : update.to.m); i++)
        owners[i] = &view;
    *(is_in_l ? &update.to.col_panels : &update.to.row_panels) = owners;
    tiles_run(workload->blas, &update, NULL);
}

accsplit_status time_scatter(struct workload *workload, const struct job *job, int calls,
                             double *seconds, accsplit_error *error)
{
    struct device *device = workload->device;
    if (!job_uses_device(job)) {
        *seconds = workload_on_busy_threads(workload, job, calls, scatter_on_host);
        return ACCSPLIT_OK;
    }
    device->ops->clock_start(device);
    for (int call = 0; call < calls; call++)
        device->ops->scatter_into(device, STREAM_WORK, &workload->targets.share.to,
                                  workload->buffer[DEVICE][BUFFER_PRODUCT], job->scatter.m);
    return device->ops->clock_stop(device, seconds, error);
}

/* An update of one entry makes the shadow. */
accsplit_status time_fetch(struct workload *workload, const struct job *job, int calls,
                           double *seconds, accsplit_error *error)
{
    enum { MOST_HEIGHT = 8 * SCRATCH_WIDTH };
    int32_t rows[MOST_HEIGHT];
    int64_t elements = ceil_div(job->bytes, (int64_t)type_bytes(job->type));
    accsplit_panel panel = {.width = (int)ceil_div(elements, MOST_HEIGHT), .indices = rows};
    panel.count = (int)ceil_div(elements, panel.width);
    for (int i = 0; i < panel.count; i++)
        rows[i] = i;
    const int32_t one = 1;
    const char *operand = workload->buffer[HOST][BUFFER_L];
    accsplit_task task = {
        {{&one, 1, 0}, {&one, 1, 0}, 1}, rows, rows, operand, operand, .ldl = 1, .ldu = 1};
    *seconds = 0;
    for (int call = 0; call < calls; call++) {
        panel.values =
            cold_place(workload, (size_t)panel.count * (size_t)panel.width * type_bytes(job->type),
                       ++workload->turns, 0, 1);
        TRY(accsplit_exec_register(workload->exec, &panel, error));
        TRY(submit(workload, task, 1, 1, error));
        double start = clock_seconds();
        TRY(accsplit_exec_fetch(workload->exec, ACCSPLIT_PANEL_L, 0, error));
        *seconds += clock_seconds() - start;
        TRY(executor_discard(workload->exec, error));
    }
    return ACCSPLIT_OK;
}
