/* This node, set up to run kernels. */
#include "calibrate/node/placement.h"

#include <omp.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "formats/say.h"

accsplit_status placement_open(struct placement *bench, accsplit_error *error)
{
    *bench = (struct placement){0};
    node_identify(node_root(), &bench->node);
    system_blas_find(&bench->blas);
    omp_set_dynamic(0);
    return cores_open(&bench->cores, error);
}

static accsplit_status open_pool(struct placement *bench, int workers, accsplit_error *error)
{
    int cores = cores_count(&bench->cores);
    if (bench->threads + workers > cores)
        return FAIL(error, ACCSPLIT_DEVICE,
                    "pool:%d beside %d host threads needs %d cores, and this process may use %d; "
                    "ask for fewer of either",
                    workers, bench->threads, bench->threads + workers, cores);
    int *cpus = calloc((size_t)workers, sizeof *cpus);
    if (!cpus)
        return FAIL_NO_MEMORY(error);
    cores_take_for_pool(&bench->cores, workers, bench->threads, cpus);
    accsplit_status status = pool_open(workers, cpus, &bench->blas.blas, &bench->device, error);
    free(cpus);
    return status;
}

static accsplit_status open_gpu(struct placement *bench, struct device_name name,
                                accsplit_error *error)
{
    accsplit_error cause;
    if (cuda_load(name.number, &bench->device, &cause) == ACCSPLIT_OK)
        return ACCSPLIT_OK;
    if (bench->node.gpus)
        TEXT_SET(bench->no_device, "this node has an NVIDIA GPU, but %s", cause.message);
    else
        TEXT_SET(bench->no_device, "no NVIDIA GPU is on the PCI bus, and %s", cause.message);
    if (name.kind == DEVICE_AUTO)
        return ACCSPLIT_OK;
    return FAIL(error, ACCSPLIT_DEVICE,
                "cannot use cuda:%d: %s. For the host alone, give --device none", name.number,
                bench->no_device);
}

accsplit_status placement_apply(struct placement *bench, struct device_name device, int threads,
                                accsplit_error *error)
{
    int workers = device.kind == DEVICE_POOL ? device.number : 0;
    int free_cores = max_int(cores_count(&bench->cores) - workers, 1);
    bench->threads = threads;
    if (!threads)
        bench->threads = environment("OMP_NUM_THREADS") ? bench->node.threads : free_cores;
    if (!threads && workers)
        bench->threads = min_int(bench->threads, free_cores);
    if (bench->threads > omp_get_thread_limit())
        return FAIL(error, ACCSPLIT_INVALID,
                    "OMP_THREAD_LIMIT allows %d threads, not %d; unset it, or give --threads",
                    omp_get_thread_limit(), bench->threads);
    if (device.kind == DEVICE_NONE)
        TEXT_SET(bench->no_device, "it was calibrated with --device none");
    else
        TRY(workers ? open_pool(bench, workers, error) : open_gpu(bench, device, error));
    cores_bind(&bench->cores);
    return ACCSPLIT_OK;
}

accsplit_status placement_apply_profile(struct placement *bench, const struct profile *profile,
                                        bool has_device, struct device_name asked,
                                        accsplit_error *error)
{
    struct device_name device = asked;
    if (!has_device)
        device = (struct device_name){DEVICE_NONE, 0};
    else if (asked.kind == DEVICE_AUTO && device_name_parse(profile->device, &device, NULL))
        device = (struct device_name){DEVICE_CUDA, 0};
    if (!has_device && asked.kind >= DEVICE_CUDA)
        return FAIL(error, ACCSPLIT_NO_KERNEL,
                    "profile '%s' has no accelerator; calibrate with the same --device first",
                    profile->name);
    int free_cores = cores_count(&bench->cores) - (device.kind == DEVICE_POOL ? device.number : 0);
    int threads = min_int(profile->threads, max_int(free_cores, 1));
    if (threads < profile->threads)
        say("profile '%s' is for %d threads, but only %d can run here, so its times will not match",
            profile->name, profile->threads, threads);
    return placement_apply(bench, device, threads, error);
}

accsplit_status placement_open_workload(struct placement *bench, const struct room *room,
                                        accsplit_error *error)
{
    return workload_open(&bench->blas.blas, bench->threads, bench->device, room, &bench->machine,
                         error);
}

void placement_close(struct placement *bench)
{
    workload_close(bench->machine);
    if (bench->device)
        bench->device->ops->close(bench->device);
    cores_close(&bench->cores);
}
