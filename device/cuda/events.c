/* The CUDA back end's events. */
#include "device/cuda/gpu.h"

struct event *gpu_event_new(struct device *device, bool timed)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    cudaEvent_t event = NULL;
    unsigned flags = timed ? cudaEventDefault : cudaEventDisableTiming;
    return CUDA(gpu, cudaEventCreateWithFlags(&event, flags)) ? (struct event *)event : NULL;
}

void gpu_event_free(struct device *device, struct event *event)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    if (event)
        gpu_note_runtime(gpu, cudaEventDestroy((cudaEvent_t)event), "cudaEventDestroy");
}

void gpu_record(struct device *device, int stream, struct event *event)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    /* Only an external event of a graph is seen by the host, and by other streams. */
    unsigned flags = gpu->is_capturing ? cudaEventRecordExternal : cudaEventRecordDefault;
    (void)CUDA(gpu, cudaEventRecordWithFlags((cudaEvent_t)event, gpu_stream(gpu, stream), flags));
}

void gpu_follow(struct device *device, int stream, struct event *event)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    unsigned flags = gpu->is_capturing ? cudaEventWaitExternal : cudaEventWaitDefault;
    (void)CUDA(gpu, cudaStreamWaitEvent(gpu_stream(gpu, stream), (cudaEvent_t)event, flags));
}

bool gpu_reached(struct device *device, struct event *event)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    cudaError_t code = gpu->error.status ? cudaSuccess : cudaEventQuery((cudaEvent_t)event);
    if (code != cudaErrorNotReady)
        gpu_note_runtime(gpu, code, "cudaEventQuery");
    return code != cudaErrorNotReady;
}

/* After a failure the event may never have been recorded, so all streams are waited for. */
accsplit_status gpu_await(struct device *device, struct event *event, accsplit_error *error)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    return CUDA(gpu, cudaEventSynchronize((cudaEvent_t)event)) ? ACCSPLIT_OK
                                                               : gpu_ops.wait(device, error);
}

double gpu_between(struct device *device, struct event *first, struct event *second)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    float milliseconds = 0;
    (void)CUDA(gpu, cudaEventElapsedTime(&milliseconds, (cudaEvent_t)first, (cudaEvent_t)second));
    return 1e-3 * milliseconds;
}
