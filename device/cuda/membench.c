/* A GPU's memory under test: launches on streams, timed by events. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "device/cuda/gpu.h"
#include "device/cuda/membench_kernels.h"

/* What a span is given for all of a run. */
struct slot {
    cudaEvent_t began, ended;
    cudaStream_t stream; /* only the first `streams` slots have one */
};

struct gpu_memory {
    struct memory memory;
    struct gpu *gpu;
    char *reservation;
    struct gpu_span *spans, *device_spans;
    unsigned long long *sums, *device_sums;
    struct slot *slots;
    int count, streams;
};

static size_t sums_bytes(int spans)
{
    return (size_t)spans * MOST_BLOCK_THREADS * sizeof(unsigned long long);
}

static accsplit_status reserve(struct memory *memory, uint64_t bytes, int spans, int streams,
                               accsplit_error *error)
{
    struct gpu_memory *m = (struct gpu_memory *)memory;
    struct gpu *gpu = m->gpu;
    ON_GPU(gpu);
    struct device *device = &gpu->device;
    m->slots = calloc((size_t)spans, sizeof *m->slots);
    if (!m->slots)
        return FAIL_NO_MEMORY(error);
    m->count = spans;
    m->streams = min_int(streams, spans);
    m->spans = gpu_ops.allocate(device, MEMORY_PINNED, (size_t)spans * sizeof *m->spans);
    m->sums = gpu_ops.allocate(device, MEMORY_PINNED, sums_bytes(spans));
    m->device_spans = gpu_ops.allocate(device, MEMORY_DEVICE, (size_t)spans * sizeof *m->spans);
    m->device_sums = gpu_ops.allocate(device, MEMORY_DEVICE, sums_bytes(spans));
    for (int i = 0; i < spans; i++) {
        (void)CUDA(gpu, cudaEventCreateWithFlags(&m->slots[i].began, cudaEventDefault));
        (void)CUDA(gpu, cudaEventCreateWithFlags(&m->slots[i].ended, cudaEventDefault));
        if (i < m->streams)
            (void)CUDA(gpu, cudaStreamCreateWithFlags(&m->slots[i].stream, cudaStreamNonBlocking));
    }
    m->reservation = gpu_ops.allocate(device, MEMORY_DEVICE, bytes);
    TRY(gpu_ops.wait(device, error));
    if (!m->spans || !m->sums || !m->device_spans || !m->device_sums || !m->reservation)
        return FAIL(error, ACCSPLIT_NO_MEMORY,
                    "cuda:%d has no room for %.4g GiB; lower --memory-fraction or --reserve",
                    device->name.number, (double)bytes * 0x1p-30);
    return ACCSPLIT_OK;
}

/* Sends the spans and clears their sums. Returns the blocks of a distributed launch. */
static unsigned send_spans(struct gpu_memory *m, const struct memory_pass *pass)
{
    unsigned blocks = 0;
    for (int i = 0; i < pass->count; i++) {
        const struct memory_span *span = &pass->spans[i];
        uint64_t threads = (uint64_t)span->blocks * (uint64_t)pass->block_threads;
        m->spans[i] =
            (struct gpu_span){.to = m->reservation + span->to,
                              .from = m->reservation + span->from,
                              .sums = m->device_sums + (size_t)i * MOST_BLOCK_THREADS,
                              .elements = span->elements,
                              .start_step = pass->stride % span->elements,
                              .round_step = threads * pass->stride % span->elements,
                              .first_block = pass->mode == MEMORY_DISTRIBUTED ? blocks : 0,
                              .blocks = (unsigned)span->blocks};
        blocks += (unsigned)span->blocks;
    }
    struct copy_call copy =
        copy_of(m->device_spans, m->spans, (size_t)pass->count * sizeof *m->spans);
    gpu_ops.send(&m->gpu->device, 0, &copy);
    (void)CUDA(m->gpu,
               cudaMemsetAsync(m->device_sums, 0, sums_bytes(pass->count), gpu_stream(m->gpu, 0)));
    return blocks;
}

static void launch(struct gpu_memory *m, const struct memory_pass *pass, int first, int count,
                   unsigned blocks, cudaStream_t stream)
{
    const struct gpu_span *span = &m->spans[first];
    struct sweep_call call = {m->device_spans + first, count, pass->seed};
    void *arguments[] = {&call};
    dim3 grid = {blocks, 1, 1};
    dim3 block = {(unsigned)pass->block_threads, 1, 1};
    for (int i = 0; i < pass->launches; i++) {
        if (pass->action == ACTION_REFERENCE)
            (void)CUDA(m->gpu, cudaMemcpyAsync(span->to, span->from,
                                               span->elements * element_bytes(pass->element),
                                               cudaMemcpyDeviceToDevice, stream));
        else
            (void)CUDA(m->gpu,
                       cudaLaunchKernel(kernel_sweep(pass->action, pass->element, pass->stride > 1),
                                        grid, block, arguments, 0, stream));
    }
}

/* The streams start after the device's clock, and its own stream waits for the last work of each,
 * so that the clock covers them all. */
static void launch_on_streams(struct gpu_memory *m, const struct memory_pass *pass)
{
    struct gpu *gpu = m->gpu;
    for (int i = 0; i < pass->count; i++) {
        cudaStream_t stream = m->slots[i % m->streams].stream;
        if (i < m->streams)
            (void)CUDA(gpu, cudaStreamWaitEvent(stream, gpu->started, 0));
        (void)CUDA(gpu, cudaEventRecord(m->slots[i].began, stream));
        launch(m, pass, i, 1, m->spans[i].blocks, stream);
        (void)CUDA(gpu, cudaEventRecord(m->slots[i].ended, stream));
    }
    for (int i = max_int(pass->count - m->streams, 0); i < pass->count; i++)
        (void)CUDA(gpu, cudaStreamWaitEvent(gpu_stream(gpu, 0), m->slots[i].ended, 0));
}

static accsplit_status collect(struct gpu_memory *m, const struct memory_pass *pass,
                               accsplit_error *error)
{
    struct copy_call copy = copy_of(m->sums, m->device_sums, sums_bytes(pass->count));
    gpu_ops.receive(&m->gpu->device, 0, &copy);
    TRY(gpu_ops.wait(&m->gpu->device, error));
    for (int i = 0; i < pass->count; i++) {
        float milliseconds = 0;
        if (pass->mode == MEMORY_CONCURRENT)
            (void)CUDA(m->gpu,
                       cudaEventElapsedTime(&milliseconds, m->slots[i].began, m->slots[i].ended));
        pass->spans[i].seconds = 1e-3 * milliseconds;
        pass->spans[i].sum = 0;
        for (int part = 0; part < MOST_BLOCK_THREADS; part++)
            pass->spans[i].sum += m->sums[(size_t)i * MOST_BLOCK_THREADS + part];
    }
    return gpu_ops.wait(&m->gpu->device, error);
}

static accsplit_status run_gpu_pass(struct memory *memory, const struct memory_pass *pass,
                                    double *seconds, accsplit_error *error)
{
    struct gpu_memory *m = (struct gpu_memory *)memory;
    unsigned blocks = send_spans(m, pass);
    ON_GPU(m->gpu);
    gpu_ops.clock_start(&m->gpu->device);
    if (pass->mode == MEMORY_CONCURRENT)
        launch_on_streams(m, pass);
    else
        launch(m, pass, 0, pass->count, blocks, gpu_stream(m->gpu, 0));
    TRY(gpu_ops.clock_stop(&m->gpu->device, seconds, error));
    return collect(m, pass, error);
}

static void close_memory(struct memory *memory)
{
    struct gpu_memory *m = (struct gpu_memory *)memory;
    struct gpu *gpu = m->gpu;
    ON_GPU(gpu);
    /* Freeing waits for the device, so it also ends what a failed pass left on the streams. */
    gpu_ops.release(&gpu->device, MEMORY_DEVICE, m->reservation);
    gpu_ops.release(&gpu->device, MEMORY_DEVICE, m->device_sums);
    gpu_ops.release(&gpu->device, MEMORY_DEVICE, m->device_spans);
    gpu_ops.release(&gpu->device, MEMORY_PINNED, m->sums);
    gpu_ops.release(&gpu->device, MEMORY_PINNED, m->spans);
    for (int i = 0; i < m->count; i++) {
        const struct slot *slot = &m->slots[i];
        if (slot->began)
            gpu_note_runtime(gpu, cudaEventDestroy(slot->began), "cudaEventDestroy");
        if (slot->ended)
            gpu_note_runtime(gpu, cudaEventDestroy(slot->ended), "cudaEventDestroy");
        if (slot->stream)
            gpu_note_runtime(gpu, cudaStreamDestroy(slot->stream), "cudaStreamDestroy");
    }
    free(m->slots);
    free(m);
}

accsplit_status gpu_open_memory(struct device *device, struct memory **memory,
                                accsplit_error *error)
{
    static const struct memory_ops ops = {
        .reserve = reserve, .run = run_gpu_pass, .close = close_memory};
    struct gpu *gpu = gpu_of(device);
    struct cudaDeviceProp facts;
    if (!CUDA(gpu, cudaGetDeviceProperties(&facts, device->name.number)))
        return gpu_ops.wait(device, error);
    struct gpu_memory *m = calloc(1, sizeof *m);
    if (!m)
        return FAIL_NO_MEMORY(error);
    int threads = min_int(facts.maxThreadsPerBlock, MOST_BLOCK_THREADS);
    int resident = max_int(facts.maxThreadsPerMultiProcessor / threads, 1);
    m->gpu = gpu;
    m->memory = (struct memory){.ops = &ops,
                                .is_gpu = true,
                                .free_bytes = device->free_bytes,
                                .full_blocks = facts.multiProcessorCount * resident,
                                .most_block_threads = threads};
    *memory = &m->memory;
    return ACCSPLIT_OK;
}
