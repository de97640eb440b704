/* The CUDA back end's table of functions. */
#include <nvtx3/nvToolsExt.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "device/cuda/gpu.h"

static bool note(struct gpu *gpu, const char *call, const char *cause)
{
    if (cause && !gpu->error.status)
        error_set(&gpu->error, ACCSPLIT_DEVICE, "%.*s failed on cuda:%d: %s",
                  (int)strcspn(call, "("), call, gpu->device.name.number, cause);
    return !gpu->error.status;
}

bool gpu_note_runtime(struct gpu *gpu, cudaError_t code, const char *call)
{
    return note(gpu, call, code == cudaSuccess ? NULL : cudaGetErrorString(code));
}

bool gpu_note_blas(struct gpu *gpu, cublasStatus_t code, const char *call)
{
    return note(gpu, call, code == CUBLAS_STATUS_SUCCESS ? NULL : cublasGetStatusString(code));
}

cudaStream_t gpu_stream(struct gpu *gpu, int stream)
{
    gpu->busy |= 1U << stream;
    return gpu->stream[stream];
}

static void *allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    void *memory = NULL;
    if (gpu->error.status)
        return NULL;
    cudaError_t code =
        kind == MEMORY_PINNED ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
    if (code != cudaErrorMemoryAllocation)
        gpu_note_runtime(gpu, code, kind == MEMORY_PINNED ? "cudaMallocHost" : "cudaMalloc");
    else /* cuBLAS would otherwise find it, and take it for a failed launch */
        cudaGetLastError();
    return code == cudaSuccess ? memory : NULL;
}

static void release(struct device *device, enum memory_kind kind, void *memory)
{
    ON_GPU(gpu_of(device));
    if (memory && kind == MEMORY_PINNED)
        gpu_note_runtime(gpu_of(device), cudaFreeHost(memory), "cudaFreeHost");
    else if (memory)
        gpu_note_runtime(gpu_of(device), cudaFree(memory), "cudaFree");
}

static void copy(struct gpu *gpu, int number, const struct copy_call *call,
                 enum cudaMemcpyKind kind)
{
    ON_GPU(gpu);
    cudaStream_t stream = gpu_stream(gpu, number);
    if (call->columns == 1 || (call->to_pitch == call->bytes && call->from_pitch == call->bytes))
        (void)CUDA(
            gpu, cudaMemcpyAsync(call->to, call->from, call->bytes * call->columns, kind, stream));
    else
        (void)CUDA(gpu, cudaMemcpy2DAsync(call->to, call->to_pitch, call->from, call->from_pitch,
                                          call->bytes, call->columns, kind, stream));
}

static void send(struct device *device, int stream, const struct copy_call *call)
{
    copy(gpu_of(device), stream, call, cudaMemcpyHostToDevice);
}

static void receive(struct device *device, int stream, const struct copy_call *call)
{
    copy(gpu_of(device), stream, call, cudaMemcpyDeviceToHost);
}

void gpu_launch(struct gpu *gpu, int stream, const void *kernel, dim3 grid, dim3 block,
                void *argument)
{
    ON_GPU(gpu);
    void *arguments[] = {argument};
    if (grid.x && grid.y) /* CUDA refuses an empty grid */
        (void)CUDA(gpu,
                   cudaLaunchKernel(kernel, grid, block, arguments, 0, gpu_stream(gpu, stream)));
}

const char *const gpu_scatter_variants[] = {"grid32x8", "grid128x2", "grid256x1", NULL};

void gpu_scatter(struct gpu *gpu, int stream, struct scatter_launch *call)
{
    /* A row is searched for in a planned panel, which more columns must repay. */
    enum { THREADS = 256, MOST_GRID_Y = 65535, ROUNDS_PER_SEARCH = 4 };
    const struct destination *to = &call->to;
    int rows = to->variant == VARIANT_GRID256X1   ? 256
               : to->variant == VARIANT_GRID128X2 ? 128
                                                  : WARP;
    dim3 block = {(unsigned)rows, (unsigned)(THREADS / rows), 1};
    int each = COLUMNS_PER_THREAD * (call->only.values ? ROUNDS_PER_SEARCH : 1);
    int across = (int)ceil_div(to->n, (int64_t)block.y * each);
    dim3 grid = {(unsigned)ceil_div(to->m, rows), (unsigned)min_int(across, MOST_GRID_Y), 1};
    gpu_launch(gpu, stream, kernel_scatter(to->type), grid, block, call);
}

static void scatter_into(struct device *device, int stream, const struct destination *to,
                         const void *product, int ld)
{
    gpu_scatter(gpu_of(device), stream,
                &(struct scatter_launch){.to = *to, .product = product, .ld = ld});
}

static void zero(struct device *device, int stream, void *memory, size_t bytes)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    (void)CUDA(gpu, cudaMemsetAsync(memory, 0, bytes, gpu_stream(gpu, stream)));
}

static void subtract(struct device *device, double *y, const double *x, int count)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    const double minus_one = -1;
    gpu_stream(gpu, 0);
    (void)CUBLAS(gpu, cublasDaxpy(gpu->blas[0], count, &minus_one, x, 1, y, 1));
}

static void launch_empty(struct device *device)
{
    dim3 one = {1, 1, 1};
    gpu_launch(gpu_of(device), 0, kernel_empty(), one, one, &(struct scatter_launch){0});
}

/* Even after a failure, so that nothing still writes to the caller's memory when this returns. */
static accsplit_status wait_for_all(struct device *device, accsplit_error *error)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    for (int i = 0; i < MOST_STREAMS; i++)
        if (gpu->busy >> i & 1)
            gpu_note_runtime(gpu, cudaStreamSynchronize(gpu->stream[i]), "cudaStreamSynchronize");
    gpu->busy = 0;
    if (gpu->error.status && error)
        *error = gpu->error;
    return gpu->error.status;
}

static void clock_start(struct device *device)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    (void)CUDA(gpu, cudaEventRecord(gpu->started, gpu_stream(gpu, 0)));
}

static accsplit_status clock_stop(struct device *device, double *seconds, accsplit_error *error)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    float milliseconds = 0;
    (void)CUDA(gpu, cudaEventRecord(gpu->stopped, gpu_stream(gpu, 0)));
    TRY(wait_for_all(device, error));
    (void)CUDA(gpu, cudaEventElapsedTime(&milliseconds, gpu->started, gpu->stopped));
    *seconds = 1e-3 * milliseconds;
    return wait_for_all(device, error);
}

static void range(struct device *device, const char *name)
{
    struct gpu *gpu = gpu_of(device);
    if (!gpu->ranges)
        gpu->ranges = nvtxDomainCreateA("accsplit");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = name};
    if (name)
        nvtxDomainRangePushEx(gpu->ranges, &event);
    else
        nvtxDomainRangePop(gpu->ranges);
}

const struct device_ops gpu_ops = {.allocate = allocate,
                                   .release = release,
                                   .send = send,
                                   .receive = receive,
                                   .gemm = gpu_gemm,
                                   .zero = zero,
                                   .scatter_into = scatter_into,
                                   .event_new = gpu_event_new,
                                   .event_free = gpu_event_free,
                                   .record = gpu_record,
                                   .follow = gpu_follow,
                                   .reached = gpu_reached,
                                   .await = gpu_await,
                                   .between = gpu_between,
                                   .subtract = subtract,
                                   .launch_empty = launch_empty,
                                   .wait = wait_for_all,
                                   .clock_start = clock_start,
                                   .clock_stop = clock_stop,
                                   .range = range,
                                   .close = gpu_close,
                                   .open_memory = gpu_open_memory};
