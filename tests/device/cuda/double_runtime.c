/* The double's devices, streams and events. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/device/cuda/double.h"

enum { MOST_STREAMS = 64 };

struct double_state cuda_double = {.driver_version = CUDART_VERSION, .gpus = 1};

struct work {
    struct work *next;
    void (*run)(void *);
    max_align_t arguments[];
};

struct CUstream_st {
    struct work *first, *last;
    long queued, done;
};

struct CUevent_st {
    cudaStream_t stream;
    long place; /* in the stream's work */
    double seconds;
    bool times;
};

static cudaStream_t streams[MOST_STREAMS];

#define CHECKED(result) (double_fails(__func__) ? cudaErrorUnknown : (result))

bool double_fails(const char *name)
{
    if (++cuda_double.calls != cuda_double.failing_call)
        return false;
    cuda_double.failed = name;
    return true;
}

void double_abort(const char *why)
{
    fprintf(stderr, "CUDA double: %s\n", why);
    abort();
}

static void *new_object(size_t bytes)
{
    void *object = calloc(1, bytes);
    if (!object)
        double_abort("the host is out of memory");
    return object;
}

void double_defer(cudaStream_t stream, void (*run)(void *), const void *arguments, size_t bytes)
{
    if (!stream)
        double_abort("work is queued on the default stream");
    struct work *work = new_object(sizeof *work + bytes);
    work->run = run;
    memcpy(work->arguments, arguments, bytes);
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->queued++;
}

static void run_until(cudaStream_t stream, long place)
{
    while (stream->first && stream->done < place) {
        struct work *work = stream->first;
        stream->first = work->next;
        work->run(work->arguments);
        stream->done++;
        free(work);
    }
}

/* The other streams go first, which shows a missing dependency. Each keeps its last piece of work
 * back, which shows a missing wait. */
void double_drain(cudaStream_t stream)
{
    if (!stream->first)
        return;
    double_open_device_memory(true);
    for (int i = MOST_STREAMS - 1; i >= 0; i--)
        if (streams[i] && streams[i] != stream)
            run_until(streams[i], streams[i]->queued - 1);
    run_until(stream, stream->queued);
    double_open_device_memory(false);
}

void double_drain_all(void)
{
    for (int i = 0; i < MOST_STREAMS; i++)
        if (streams[i])
            double_drain(streams[i]);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    (void)flags;
    int i = 0;
    while (i < MOST_STREAMS && streams[i])
        i++;
    if (double_fails(__func__) || i == MOST_STREAMS)
        return cudaErrorUnknown;
    *pStream = streams[i] = new_object(sizeof(struct CUstream_st));
    cuda_double.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    double_drain_all();
    for (int i = 0; i < MOST_STREAMS; i++)
        streams[i] = streams[i] == stream ? NULL : streams[i];
    free(stream);
    cuda_double.live_objects--;
    return CHECKED(cudaSuccess);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    if (stream)
        double_drain(stream);
    return CHECKED(cudaSuccess);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
    if (double_fails(__func__))
        return cudaErrorUnknown;
    *event = new_object(sizeof(struct CUevent_st));
    (*event)->times = !(flags & cudaEventDisableTiming);
    cuda_double.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    double_drain_all();
    free(event);
    cuda_double.live_objects--;
    return CHECKED(cudaSuccess);
}

static void stamp(void *arguments)
{
    (*(cudaEvent_t *)arguments)->seconds = clock_seconds();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    if (double_fails(__func__))
        return cudaErrorUnknown;
    double_defer(stream, stamp, &event, sizeof(cudaEvent_t));
    event->stream = stream;
    event->place = stream->queued;
    return cudaSuccess;
}

static void await_event(void *arguments)
{
    const struct CUevent_st *event = arguments;
    if (event->stream)
        run_until(event->stream, event->place);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
    (void)flags;
    if (double_fails(__func__))
        return cudaErrorUnknown;
    double_defer(stream, await_event, event, sizeof *event);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    if (!start->stream || !end->stream || !start->times || !end->times)
        return cudaErrorInvalidResourceHandle;
    if (start->stream->done < start->place || end->stream->done < end->place)
        return cudaErrorNotReady;
    *ms = (float)(1e3 * (end->seconds - start->seconds));
    return CHECKED(cudaSuccess);
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = cuda_double.driver_version;
    return CHECKED(cudaSuccess);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (cuda_double.driver_version / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    *count = cuda_double.gpus;
    return CHECKED(*count ? cudaSuccess : cudaErrorNoDevice);
}

cudaError_t cudaSetDevice(int device)
{
    return CHECKED(device < cuda_double.gpus ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    *prop = (struct cudaDeviceProp){
        .name = "test double", .multiProcessorCount = 2, .maxThreadsPerBlock = 1024};
    for (int i = 0; i < COUNT(prop->uuid.bytes); i++)
        prop->uuid.bytes[i] = (char)(0xf0 + i + device);
    return CHECKED(cudaSuccess);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    (void)attr, (void)device;
    *value = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    text_format(pciBusId, (size_t)len, "0000:%02X:00.0", 0x4a + device);
    return CHECKED(cudaSuccess);
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorUnknown ? "an injected failure" : "the double refuses this call";
}
