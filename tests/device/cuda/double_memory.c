/* The double's memory and copies. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/device/cuda/double.h"

enum { PAGE = 4096, ALIGNMENT = 256, MOST_ALLOCATIONS = 64, CAPACITY = 1 << 30 };

static struct allocation {
    char *first, *mapping; /* no mapping for pinned memory */
    size_t bytes, mapped_bytes;
} allocations[MOST_ALLOCATIONS];

static struct allocation *holding(const void *first)
{
    for (struct allocation *a = allocations; a < allocations + MOST_ALLOCATIONS; a++)
        if (a->first && (const char *)first >= a->first &&
            (const char *)first < a->first + a->bytes)
            return a;
    return NULL;
}

static bool holds_all(const struct allocation *a, const void *first, size_t bytes)
{
    return bytes <= a->bytes - (size_t)((const char *)first - a->first);
}

bool double_is_device(const void *first)
{
    const struct allocation *a = holding(first);
    return a && a->mapping;
}

void double_check_device(const void *first, size_t bytes)
{
    const struct allocation *a = holding(first);
    if (!a || !a->mapping || !holds_all(a, first, bytes))
        double_abort("a device address is out of bounds");
}

bool double_is_pinned(const void *first, size_t bytes)
{
    const struct allocation *a = holding(first);
    if (a && (a->mapping || !holds_all(a, first, bytes)))
        double_abort("a host address is on the device, or out of bounds");
    return a;
}

void double_open_device_memory(bool open)
{
    for (struct allocation *a = allocations; a < allocations + MOST_ALLOCATIONS; a++)
        if (a->mapping)
            mprotect(a->mapping + PAGE, a->mapped_bytes - (size_t)2 * PAGE,
                     open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

static cudaError_t allocate(void **memory, size_t bytes, bool on_device)
{
    struct allocation *a = allocations;
    while (a < allocations + MOST_ALLOCATIONS && a->first)
        a++;
    if (bytes > CAPACITY || a == allocations + MOST_ALLOCATIONS)
        return cudaErrorMemoryAllocation;
    size_t aligned = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    *a =
        (struct allocation){.bytes = bytes, .mapped_bytes = ((bytes + PAGE - 1) / PAGE + 2) * PAGE};
    if (on_device) {
        a->mapping = mmap(NULL, a->mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        a->first = a->mapping + a->mapped_bytes - PAGE - aligned;
    } else {
        a->first = aligned_alloc(ALIGNMENT, aligned);
    }
    if (!a->first || a->mapping == MAP_FAILED)
        double_abort("the host is out of memory");
    double_open_device_memory(true);
    memset(a->first, 0xff, bytes); /* NaN as any real, and -1 as an index */
    double_open_device_memory(false);
    cuda_double.live_objects++;
    *memory = a->first;
    return cudaSuccess;
}

static cudaError_t release(void *memory, bool on_device, const char *name)
{
    struct allocation *a = holding(memory);
    if (!a || a->first != memory || (a->mapping != NULL) != on_device)
        double_abort("memory is freed that was not allocated so");
    double_drain_all();
    if (on_device)
        munmap(a->mapping, a->mapped_bytes);
    else
        free(a->first);
    *a = (struct allocation){0};
    cuda_double.live_objects--;
    return double_fails(name) ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return double_fails(__func__) ? cudaErrorUnknown : allocate(devPtr, size, true);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return double_fails(__func__) ? cudaErrorUnknown : allocate(ptr, size, false);
}

cudaError_t cudaFree(void *devPtr)
{
    return release(devPtr, true, __func__);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return release(ptr, false, __func__);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    *free = *total = CAPACITY;
    return double_fails(__func__) ? cudaErrorUnknown : cudaSuccess;
}

struct copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, height;
    char *staged;
};

static void run_copy(void *arguments)
{
    const struct copy *c = arguments;
    for (size_t row = 0; row < c->height; row++)
        memcpy(c->to + row * c->to_pitch, c->from + row * c->from_pitch, c->width);
    free(c->staged);
}

/* As in CUDA, pageable memory is read at the call, and written before the call returns. */
cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    if (double_fails(__func__))
        return cudaErrorUnknown;
    if (width > dpitch || width > spitch)
        return cudaErrorInvalidPitchValue;
    if (!width || !height)
        return cudaSuccess;
    struct copy copy = {dst, src, dpitch, spitch, width, height, NULL};
    size_t to_bytes = (height - 1) * dpitch + width;
    size_t from_bytes = (height - 1) * spitch + width;
    if (kind != cudaMemcpyDeviceToHost)
        double_check_device(dst, to_bytes);
    if (kind != cudaMemcpyHostToDevice)
        double_check_device(src, from_bytes);
    if (kind == cudaMemcpyHostToDevice && !double_is_pinned(src, from_bytes)) {
        copy.from = copy.staged = malloc(from_bytes);
        if (!copy.staged)
            double_abort("the host is out of memory");
        memcpy(copy.staged, src, from_bytes);
    }
    double_defer(stream, run_copy, &copy, sizeof copy);
    if (kind == cudaMemcpyDeviceToHost && !double_is_pinned(dst, to_bytes))
        double_drain(stream);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}

struct fill {
    void *first;
    int value;
    size_t bytes;
};

static void run_fill(void *arguments)
{
    const struct fill *fill = arguments;
    memset(fill->first, fill->value, fill->bytes);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    if (double_fails(__func__))
        return cudaErrorUnknown;
    double_check_device(devPtr, count);
    double_defer(stream, run_fill, &(struct fill){devPtr, value, count}, sizeof(struct fill));
    return cudaSuccess;
}
