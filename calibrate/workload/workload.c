/* The workload as a machine: its executor, and what fits in it. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "calibrate/workload/internal.h"
#include "calibrate/workload/made_up.h"

static void close_executor(struct workload *workload)
{
    (void)workload_forget_job(workload, NULL);
    accsplit_exec_close(workload->exec);
    workload->exec = NULL;
}

static accsplit_status open_executor(struct workload *workload, char type, accsplit_error *error)
{
    struct device *device = workload->machine.has_device ? workload->device : NULL;
    int threads = workload->machine.threads;
    accsplit_exec_settings settings = {.type = type,
                                       .threads = threads,
                                       .device_bytes =
                                           (size_t)workload->sizes.bytes[DEVICE][BUFFER_DEST]};
    cpu_set_t cpus;
    bool is_bound = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    TRY(executor_open(&settings, workload->blas, device, is_bound ? &cpus : NULL, &workload->exec,
                      error));
    if (thread_team_reserve(workload->exec->team, threads) < threads)
        return FAIL(error, ACCSPLIT_INVALID,
                    "cannot start %d threads; raise the limit on processes, or ask for fewer",
                    threads);
    if (!device || device->panels->prepare(device, MOST_PANEL_ROWS))
        return ACCSPLIT_OK;
    TRY(device->ops->wait(device, error));
    return FAIL(error, ACCSPLIT_DEVICE, "the accelerator has no room to factor panels");
}

static accsplit_status use_type(struct machine *machine, char type, accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    close_executor(workload);
    TRY(open_executor(workload, type, error));
    if (machine->has_device && machine->solver_seconds == 0)
        machine->solver_seconds = workload->device->solver_seconds;
    /* Results in one precision would read as NaNs and denormals in the other. */
    if (!workload->filled_for || type_is_single(workload->filled_for) != type_is_single(type))
        TRY(buffers_fill_all(workload, error));
    workload->filled_for = type;
    return workload_check_kernels(workload, type, error);
}

static bool can_factor(const struct workload *workload, const struct job *job)
{
    int type = type_index(job->type);
    return workload->blas->trsm[type] && workload->blas->potrf[type];
}

static bool fits(const struct machine *machine, const struct job *job)
{
    const struct workload *workload = (const struct workload *)machine;
    int widest = job->kind == JOB_PRODUCT   ? max_int(job->product.m, job->product.n)
                 : job->kind == JOB_SCATTER ? max_int(job->scatter.m, job->scatter.n)
                                            : 0;
    if ((kernel_is_per_block(job->kernel) && widest > SCRATCH_WIDTH) ||
        ((job->kind == JOB_PANEL || job->kind == JOB_PLAN) && !can_factor(workload, job)) ||
        (job->kind == JOB_PANEL && made_up_for(job).height > MOST_PANEL_ROWS))
        return false;
    struct buffer_sizes needs = buffer_sizes_needed(job, machine->threads);
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            if (needs.bytes[side][buffer] > workload->sizes.bytes[side][buffer])
                return false;
    return machine->has_device || !job_uses_device(job);
}

static double now(const struct machine *machine)
{
    (void)machine;
    return clock_seconds();
}

static void range(struct machine *machine, const char *name)
{
    struct device *device = workload_of(machine)->device;
    if (device)
        device->ops->range(device, name);
}

static const struct machine_ops ops = {
    use_type, fits, workload_prepare, workload_run, update_sides, workload_check, now, range};

accsplit_status workload_open(const struct blas *blas, int threads, struct device *device,
                              const struct buffer_sizes *sizes, struct machine **machine,
                              accsplit_error *error)
{
    struct workload *workload = calloc(1, sizeof *workload);
    if (!workload)
        return FAIL_NO_MEMORY(error);
    workload->machine = (struct machine){.ops = &ops, .threads = threads, .has_device = device};
    workload->machine.can_order = !ordering_trial_open(0, &workload->ordering, NULL);
    workload->blas = blas;
    workload->device = device;
    workload->sizes = *sizes;
    if (device) {
        workload->machine.traits = device->traits;
        workload->machine.scatter_variants = device->scatter_variants;
        workload->machine.batch_variants = device->batch_variants;
        workload->machine.solver_seconds = device->solver_seconds;
        workload->machine.context_seconds = device->context_seconds;
        workload->machine.handle_seconds = device->handle_seconds;
    }
    accsplit_status status = buffers_allocate(workload, error);
    if (status)
        workload_close(&workload->machine);
    else
        *machine = &workload->machine;
    return status;
}

void workload_close(struct machine *machine)
{
    struct workload *workload = workload_of(machine);
    if (!workload)
        return;
    close_executor(workload);
    buffers_free(workload);
    free(workload);
}
