/* The parts of a planned factorization, on made-up panels. Those are so near the identity that they
 * can be factored over and over. */
#include "calibrate/workload/internal.h"
#include "calibrate/workload/made_up.h"

accsplit_status panels_prepare(struct workload *workload, const struct job *job,
                               accsplit_error *error)
{
    struct device *device = workload->device;
    int copies = job_uses_device(job) ? 1 : workload->machine.threads;
    char *image = workload->buffer[HOST][BUFFER_PANELS];
    struct made_up panels = made_up_for(job);
    made_up_write_source(&panels, image);
    for (int copy = 0; copy < copies; copy++)
        made_up_write_panel(job->type, made_up_target(&panels, image, copy));
    if (!job_uses_device(job))
        return ACCSPLIT_OK;
    struct copy_call copy =
        copy_of(workload->buffer[DEVICE][BUFFER_PANELS], image, made_up_bytes(&panels, 1));
    device->ops->send(device, STREAM_WORK, &copy);
    return device->ops->wait(device, error);
}

static void part_on_host(struct workload *workload, const struct job *job, int thread, int call)
{
    const struct panel_worker *worker = &workload->workers[thread];
    char *image = workload->buffer[HOST][BUFFER_PANELS];
    struct made_up panels = made_up_for(job);
    struct factor_panel target = made_up_target(&panels, image, thread);
    struct factor_source source = made_up_source(&panels, image);
    if (job->kernel == CPU_PANEL_UPDATE && call == 0)
        panel_map(worker, &target, 0, target.height);
    if (job->kernel == CPU_PANEL_UPDATE)
        panel_update(worker, job->type, &target, &source, 0, target.height);
    else if (kernel_has(job->kernel, SQUARE))
        (void)panel_potrf(worker, job->type, &target);
    else
        panel_trsm(worker, job->type, &target, target.width, target.height);
}

static void update_on_device(struct workload *workload, struct factor_panel target,
                             struct factor_source source)
{
    workload->device->panels->update(
        workload->device, STREAM_WORK,
        &(struct panel_update_call){workload->exec->type, target, source, -1,
                                    workload->buffer[DEVICE][BUFFER_PRODUCT],
                                    (size_t)workload->sizes.bytes[DEVICE][BUFFER_PRODUCT]});
}

static void part_on_device(struct workload *workload, const struct job *job)
{
    struct device *device = workload->device;
    char *image = workload->buffer[DEVICE][BUFFER_PANELS];
    struct made_up panels = made_up_for(job);
    struct factor_panel target = made_up_target(&panels, image, 0);
    if (job->kernel == ACC_PANEL_UPDATE)
        update_on_device(workload, target, made_up_source(&panels, image));
    else
        (kernel_has(job->kernel, SQUARE) ? device->panels->potrf : device->panels->trsm)(
            device, STREAM_WORK, job->type, &target);
}

accsplit_status time_panels(struct workload *workload, const struct job *job, int calls,
                            double *seconds, accsplit_error *error)
{
    struct device *device = workload->device;
    if (!job_uses_device(job)) {
        *seconds = workload_on_busy_threads(workload, job, calls, part_on_host);
        return ACCSPLIT_OK;
    }
    device->ops->clock_start(device);
    for (int call = 0; call < calls; call++)
        part_on_device(workload, job);
    return device->ops->clock_stop(device, seconds, error);
}
