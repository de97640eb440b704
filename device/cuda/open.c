/* Opening a GPU, or saying why it cannot be opened. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "device/cuda/gpu.h"

static void destroy(struct device *device)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    /* What fails here can no longer spoil a result, and no caller is left to tell. */
    gpu_ops.wait(device, NULL);
    while (!LIST_EMPTY(&gpu->graphs))
        gpu_graph_free(device, LIST_FIRST(&gpu->graphs));
    gpu_close_solver(gpu);
    cudaEvent_t events[] = {gpu->started, gpu->stopped};
    for (int i = 0; i < COUNT(events); i++)
        if (events[i])
            gpu_note_runtime(gpu, cudaEventDestroy(events[i]), "cudaEventDestroy");
    for (int i = 0; i < MOST_STREAMS; i++) {
        if (gpu->blas[i])
            gpu_note_blas(gpu, cublasDestroy(gpu->blas[i]), "cublasDestroy");
        gpu_ops.release(device, MEMORY_DEVICE, gpu->blas_workspace[i]);
        if (gpu->stream[i])
            gpu_note_runtime(gpu, cudaStreamDestroy(gpu->stream[i]), "cudaStreamDestroy");
    }
}

void gpu_close(struct device *device)
{
    destroy(device);
    free(device);
}

static void find_gpu(struct gpu *gpu)
{
    int driver = 0;
    int count = 0;
    if (!CUDA(gpu, cudaDriverGetVersion(&driver)))
        return;
    TEXT_SET(gpu->device.driver, "CUDA %d.%d", driver / 1000, driver % 1000 / 10);
    cudaError_t code = driver ? cudaGetDeviceCount(&count) : cudaSuccess;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    int index = gpu->device.name.number;
    if (!driver)
        error_set(&gpu->error, ACCSPLIT_DEVICE, "no NVIDIA driver is installed");
    else if (code == cudaErrorInsufficientDriver)
        error_set(&gpu->error, ACCSPLIT_DEVICE,
                  "the driver is for %s, too old for the CUDA %d that accsplit was built with; "
                  "update it, or build with an older toolkit",
                  gpu->device.driver, CUDART_VERSION / 1000);
    else if (code != cudaSuccess && code != cudaErrorNoDevice)
        gpu_note_runtime(gpu, code, "cudaGetDeviceCount");
    else if (index >= count && visible)
        error_set(&gpu->error, ACCSPLIT_DEVICE,
                  "there is no cuda:%d: CUDA_VISIBLE_DEVICES='%.100s' leaves %d GPUs visible",
                  index, visible, count);
    else if (index >= count)
        error_set(&gpu->error, ACCSPLIT_DEVICE, "there is no cuda:%d: the driver sees %d GPUs",
                  index, count);
}

static void describe(struct gpu *gpu)
{
    struct device *device = &gpu->device;
    struct cudaDeviceProp facts;
    int shared = 0;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!CUDA(gpu, cudaGetDeviceProperties(&facts, device->name.number)) ||
        !CUDA(gpu,
              cudaDeviceGetPCIBusId(device->bus_id, sizeof device->bus_id, device->name.number)) ||
        !CUDA(gpu, cudaMemGetInfo(&free_bytes, &total_bytes)))
        return;
#if CUDART_VERSION >= 12030
    /* A driver from before this attribute refuses it, which is no failure. */
    if (cudaDeviceGetAttribute(&shared, cudaDevAttrMpsEnabled, device->name.number) != cudaSuccess)
        cudaGetLastError();
#endif
    /* A MIG slice shows in the name and in the count of multiprocessors. */
    TEXT_SET(device->model, "%s (%d SMs, %zu GiB%s)", facts.name, facts.multiProcessorCount,
             total_bytes >> 30, shared ? ", MPS" : "");
    TEXT_SET(device->uuid, "GPU");
    for (int i = 0; i < COUNT(facts.uuid.bytes); i++)
        TEXT_ADD(device->uuid, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                 (unsigned char)facts.uuid.bytes[i]);
    device->traits.lanes = facts.multiProcessorCount; /* each works on one target of a batch */
    /* As cuBLAS's manual recommends: more from the Hopper generation on. */
    gpu->blas_workspace_bytes = (size_t)(facts.major >= 9 ? 32 : 4) << 20;
    device->cache_bytes = facts.l2CacheSize;
    device->free_bytes = (double)free_bytes;
}

static void start(struct gpu *gpu)
{
    double before = clock_seconds();
    find_gpu(gpu);
    gpu_start_context(gpu);
    ON_GPU(gpu);
    int least = 0;
    int greatest = 0;
    (void)CUDA(gpu, cudaDeviceGetStreamPriorityRange(&least, &greatest));
    for (int i = 0; i < MOST_STREAMS; i++)
        (void)CUDA(gpu, cudaStreamCreateWithPriority(&gpu->stream[i], cudaStreamNonBlocking,
                                                     i == STREAM_DIAGONAL ? greatest : least));
    (void)CUDA(gpu, cudaEventCreateWithFlags(&gpu->started, cudaEventDefault));
    (void)CUDA(gpu, cudaEventCreateWithFlags(&gpu->stopped, cudaEventDefault));
    /* This also finds a GPU that the kernels were not compiled for. */
    gpu_ops.launch_empty(&gpu->device);
    gpu_ops.wait(&gpu->device, NULL);
    gpu->device.context_seconds = clock_seconds() - before;

    for (int i = 0; i < MOST_STREAMS; i++) {
        before = clock_seconds();
        if (CUBLAS(gpu, cublasCreate(&gpu->blas[i])))
            (void)CUBLAS(gpu, cublasSetStream(gpu->blas[i], gpu->stream[i]));
        if (i == 0)
            gpu->device.handle_seconds = clock_seconds() - before;
    }
    describe(gpu);
}

accsplit_status accsplit_cuda_open(int index, struct device **device, accsplit_error *error)
{
    struct gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return FAIL_NO_MEMORY(error);
    gpu->device = (struct device){.ops = &gpu_ops,
                                  .panels = &gpu_panel_ops,
                                  .name = {DEVICE_CUDA, index},
                                  .traits.is_gpu = true,
                                  .scatter_variants = gpu_scatter_variants,
                                  .batch_variants = gpu_batch_variants()};
    start(gpu);
    accsplit_status status = gpu_ops.wait(&gpu->device, error);
    if (status)
        gpu_close(&gpu->device);
    else
        *device = &gpu->device;
    return status;
}
