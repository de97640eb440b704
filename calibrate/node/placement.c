/* This node, set up to run kernels. */
#include "calibrate/node/placement.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/local_device.h"
#include "base/util.h"

/* A BLAS's OpenMP runtime reads these as it is loaded. They could put its team on one CPU or on a
 * pool's, or leave it smaller than the BLAS believes, which then waits for ever. */
static void clear_openmp_settings(void)
{
    static const char *const names[] = {"OMP_PROC_BIND",   "OMP_PLACES",  "GOMP_CPU_AFFINITY",
                                        "KMP_AFFINITY",    "OMP_DYNAMIC", "OMP_MAX_ACTIVE_LEVELS",
                                        "OMP_THREAD_LIMIT"};
    for (int i = 0; i < COUNT(names); i++)
        unsetenv(names[i]);
}

accsplit_status placement_open(struct placement *place, accsplit_error *error)
{
    *place = (struct placement){0};
    local_device_claim_instance();
    node_identify(node_root(), &place->node);
    TRY(cores_open(&place->cores, error));
    clear_openmp_settings();
    TRY(system_blas_load(error));
    system_blas_find(&place->blas);
    return ACCSPLIT_OK;
}

static accsplit_status open_pool(struct placement *place, struct device_name name,
                                 accsplit_error *error)
{
    int workers = name.number;
    int cores = cores_count(&place->cores);
    if (place->threads + workers > cores)
        return FAIL(error, ACCSPLIT_DEVICE,
                    "pool:%d beside %d host threads needs %d cores, and this process may use %d; "
                    "ask for fewer of either",
                    workers, place->threads, place->threads + workers, cores);
    int *cpus = calloc((size_t)workers, sizeof *cpus);
    if (!cpus)
        return FAIL_NO_MEMORY(error);
    cores_take_for_pool(&place->cores, workers, place->threads, cpus);
    accsplit_status status = device_open(name, &place->blas.blas, cpus, &place->device, error);
    free(cpus);
    return status;
}

static accsplit_status open_gpu(struct placement *place, struct device_name name,
                                accsplit_error *error)
{
    accsplit_error cause;
    if (device_open(name, &place->blas.blas, NULL, &place->device, &cause) == ACCSPLIT_OK)
        return ACCSPLIT_OK;
    if (place->node.gpus)
        TEXT_SET(place->no_device, "this node has an NVIDIA GPU, but %s", cause.message);
    else
        TEXT_SET(place->no_device, "no NVIDIA GPU is on the PCI bus, and %s", cause.message);
    if (name.kind == DEVICE_AUTO)
        return ACCSPLIT_OK;
    return FAIL(error, ACCSPLIT_DEVICE, "cannot use %s: %s. For the host alone, give --device none",
                device_name_text(name).text, place->no_device);
}

/* Two threads on a core share its vector units, so a second gains a GEMM nothing. */
static int default_threads(const struct placement *place, int workers)
{
    if (!environment("OMP_NUM_THREADS"))
        return max_int(cores_count_physical(&place->cores) - workers, 1);
    int free_cpus = max_int(cores_count(&place->cores) - workers, 1);
    return workers ? min_int(place->node.threads, free_cpus) : place->node.threads;
}

/* OpenBLAS has buffers for the threads that it was built for, and can crash with more. */
static accsplit_status hold_to_blas(struct placement *place, int workers, accsplit_error *error)
{
    int limit = place->blas.blas.most_callers;
    if (!limit || place->threads + workers <= limit)
        return ACCSPLIT_OK;
    if (workers >= limit)
        return FAIL(error, ACCSPLIT_DEVICE,
                    "pool:%d and the host need %d threads in the BLAS, and %s takes at most %d; "
                    "ask for a smaller pool, or use another build of it",
                    workers, workers + 1, place->blas.name, limit);
    if (place->tell)
        place->tell("%s takes at most %d threads, so the host gets %d and not %d", place->blas.name,
                    limit, limit - workers, place->threads);
    place->threads = limit - workers;
    place->is_at_blas_limit = true;
    return ACCSPLIT_OK;
}

accsplit_status placement_apply(struct placement *place, struct device_name device, int threads,
                                accsplit_error *error)
{
    int workers = placement_workers(device);
    place->threads = threads ? threads : default_threads(place, workers);
    TRY(hold_to_blas(place, workers, error));
    if (device.kind == DEVICE_NONE)
        TEXT_SET(place->no_device, NO_DEVICE_ASKED);
    else
        TRY(workers ? open_pool(place, device, error) : open_gpu(place, device, error));
    cores_bind(&place->cores);
    return ACCSPLIT_OK;
}

accsplit_status placement_apply_profile(struct placement *place, const struct profile *profile,
                                        bool has_device, struct device_name asked,
                                        accsplit_error *error)
{
    bool names_device = asked.kind != DEVICE_AUTO && asked.kind != DEVICE_NONE;
    if (!has_device && names_device)
        return FAIL(error, ACCSPLIT_NO_KERNEL,
                    "profile '%s' has no accelerator; calibrate with the same --device first",
                    profile->name);
    struct local_device local;
    TRY(local_device_find(NULL, has_device ? profile->device : "none", &local, error));
    if (has_device && asked.kind != DEVICE_AUTO)
        local.name = asked;
    struct device_name device = local.name;
    int free_cores = cores_count(&place->cores) - placement_workers(device);
    int threads = min_int(profile->threads, max_int(free_cores, 1));
    if (place->tell && threads < profile->threads)
        place->tell(
            "profile '%s' is for %d threads, but only %d can run here, so its times will not match",
            profile->name, profile->threads, threads);
    TRY(placement_apply(place, device, threads, error));
    char how[MODEL_TEXT];
    if (place->tell && place->device &&
        local_device_differs(&local, place->device->model,
                             (struct gpu_use){profile->gpu, profile->ranks_per_device}, how,
                             sizeof how))
        place->tell("warning: profile '%s' does not fit this GPU: %s", profile->name, how);
    return ACCSPLIT_OK;
}

struct buffer_sizes placement_least_sizes(const struct placement *place)
{
    return buffer_sizes_least(place->threads, cores_cache_bytes(&place->cores));
}

accsplit_status placement_open_workload(struct placement *place, const struct buffer_sizes *sizes,
                                        accsplit_error *error)
{
    return workload_open(&place->blas.blas, place->threads, place->device, sizes, &place->machine,
                         error);
}

void placement_close(struct placement *place)
{
    workload_close(place->machine);
    if (place->device)
        place->device->ops->close(place->device);
    cores_close(&place->cores);
}
