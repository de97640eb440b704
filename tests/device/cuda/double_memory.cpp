/* The double's memory and copies. Device memory is mapped only while queued work uses it. */
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/device/cuda/double_parts.h"

using namespace fake;

namespace
{

constexpr size_t ALIGNMENT = 256;
constexpr size_t MOST_PINNED_BYTES = size_t{4} << 30;

struct Memory {
    std::map<uintptr_t, Allocation> allocations; /* by their ends */
    std::map<int, size_t> used_bytes;
    std::vector<Allocation *> opened;
};

Memory &memory()
{
    static auto *const kept = new Memory;
    return *kept;
}

void *pointer(uintptr_t address)
{
    return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

size_t free_bytes(int device)
{
    const size_t total = device == PINNED ? MOST_PINNED_BYTES : gpu_bytes();
    return total - std::min(total, memory().used_bytes[device]);
}

/* It ends just before a guard page, and so is aligned no better than CUDA promises. */
cudaError_t allocate(const Call &call, void **first, size_t bytes, int device)
{
    check_not_capturing(call);
    if (call.fails || bytes > free_bytes(device))
        return call.result(cudaErrorMemoryAllocation);
    *first = nullptr;
    if (!bytes)
        return cudaSuccess;
    const size_t page = getpagesize();
    const size_t mapped = (bytes + page - 1) / page * page;
    void *mapping = mmap(nullptr, mapped + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        stop("the host is out of memory");
    const Range pages = range_of(mapping, mapped);
    *first = pointer((pages.end - bytes) / ALIGNMENT * ALIGNMENT);
    const Range range = range_of(*first, bytes);
    memory().allocations[range.end] = {range, pages, device, false};
    protect(pages, PROT_READ | PROT_WRITE);
    if (!cuda_double.sampling)
        memset(*first, 0xff, bytes); /* NaN as any real, and -1 as an index */
    const size_t used = memory().used_bytes[device] += bytes;
    if (device != PINNED) {
        protect(pages, PROT_NONE);
        cuda_double.peak_bytes = std::max(cuda_double.peak_bytes, used);
    }
    cuda_double.live_objects++;
    return cudaSuccess;
}

cudaError_t release(const Call &call, void *first, bool pinned)
{
    if (!first)
        return call.result();
    const Allocation *found = allocation_at(range_of(first, 0).first);
    if (!found || pointer(found->range.first) != first || (found->device == PINNED) != pinned)
        stop("%s frees memory that was not allocated so", call.name);
    const Allocation freed = *found;
    if (!pinned)
        call.needs(freed.device, "memory");
    wait_for_device(call, current_device());
    close_memory();
    guard_pinned();
    munmap(pointer(freed.pages.first), freed.pages.end - freed.pages.first + getpagesize());
    memory().used_bytes[freed.device] -= freed.range.end - freed.range.first;
    memory().allocations.erase(freed.range.end);
    cuda_double.live_objects--;
    return call.result();
}

bool is_pinned(const Call &call, const std::vector<Range> &runs)
{
    const Allocation *found = allocation_at(runs.front().first);
    if (found && (found->device != PINNED || runs.back().end > found->range.end))
        stop("%s has a host address that is on the device, or out of bounds", call.name);
    return found;
}

struct Copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, height;
    cudaMemcpyKind kind = cudaMemcpyHostToHost;

    void operator()(Footprint & /*known*/) const
    {
        if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToHost)
            cuda_double.counts.link_bytes += width * height;
        for (size_t row = 0; row < height; row++)
            if (kind == cudaMemcpyDeviceToHost && cuda_double.sampling)
                memset(to + row * to_pitch, 0x3f, width);
            else
                memcpy(to + row * to_pitch, from + row * from_pitch, width);
    }
};

/* As in CUDA, pageable memory is read at the call, and written before the call returns. */
cudaError_t queue_copy(const Call &call, Copy copy, cudaMemcpyKind kind, cudaStream_t stream)
{
    if (call.fails || copy.width > copy.to_pitch || copy.width > copy.from_pitch)
        return call.result(cudaErrorInvalidPitchValue);
    if (!copy.width || !copy.height)
        return cudaSuccess;
    copy.kind = kind;
    Footprint footprint;
    add_runs(footprint.reads, copy.from, copy.width, copy.height, copy.from_pitch);
    add_runs(footprint.writes, copy.to, copy.width, copy.height, copy.to_pitch);
    if (kind != cudaMemcpyDeviceToHost)
        check_on_device(call, footprint.writes);
    if (kind != cudaMemcpyHostToDevice)
        check_on_device(call, footprint.reads);
    if (kind == cudaMemcpyHostToDevice && !is_pinned(call, footprint.reads)) {
        may_wait(call, stream);
        std::vector<char> staged(copy.width * copy.height);
        Copy{staged.data(), copy.from, copy.width, copy.from_pitch, copy.width, copy.height}(
            footprint);
        footprint.reads.clear();
        queue(call, stream, footprint, [copy, bytes = std::move(staged)](Footprint &known) {
            Copy{copy.to,    bytes.data(), copy.to_pitch, copy.width,
                 copy.width, copy.height,  copy.kind}(known);
        });
    } else if (kind == cudaMemcpyDeviceToHost && !is_pinned(call, footprint.writes)) {
        footprint.writes.clear();
        queue(call, stream, footprint, copy);
        wait_for_stream(call, stream);
    } else {
        queue(call, stream, footprint, copy);
    }
    return cudaSuccess;
}

cudaError_t queue_fill(const Call &call, void *first, size_t pitch, int value, size_t width,
                       size_t height, cudaStream_t stream)
{
    if (call.fails || width > pitch)
        return call.result(cudaErrorInvalidValue);
    Footprint footprint;
    add_runs(footprint.writes, first, width, height, pitch);
    check_on_device(call, footprint.writes);
    queue(call, stream, footprint, [value](Footprint &known) {
        for (const Range run : known.writes)
            if (!cuda_double.sampling)
                memset(pointer(run.first), value, run.end - run.first);
    });
    return cudaSuccess;
}

} // namespace

namespace fake
{

size_t gpu_bytes()
{
    return cuda_double.memory_bytes ? cuda_double.memory_bytes : size_t{1} << 30;
}

Allocation *allocation_at(uintptr_t address)
{
    auto found = memory().allocations.upper_bound(address);
    const bool inside = found != memory().allocations.end() && found->second.range.first <= address;
    return inside ? &found->second : nullptr;
}

Range range_of(const void *first, size_t bytes)
{
    const auto address = reinterpret_cast<uintptr_t>(first);
    return {address, address + bytes};
}

void add_runs(std::vector<Range> &ranges, const void *first, size_t bytes, size_t count,
              size_t pitch)
{
    if (bytes && count && bytes == pitch)
        ranges.push_back(range_of(first, bytes * count));
    else if (bytes)
        for (size_t i = 0; i < count; i++)
            ranges.push_back(range_of(static_cast<const char *>(first) + i * pitch, bytes));
}

void check_on_device(const Call &call, const std::vector<Range> &ranges)
{
    for (const Range range : ranges) {
        const Allocation *found = allocation_at(range.first);
        if (!found || found->device == PINNED || range.end > found->range.end)
            stop("%s has a device address that is out of bounds", call.name);
        call.needs(found->device, "memory");
    }
}

void protect(Range pages, int protection)
{
    if (mprotect(pointer(pages.first), pages.end - pages.first, protection))
        stop("memory cannot be protected");
}

void open_memory(Range range)
{
    Allocation *found = allocation_at(range.first);
    if (!found)
        stop("queued work uses memory that has been freed");
    if (found->device == PINNED) {
        open_pinned(range);
    } else if (!found->open) {
        protect(found->pages, PROT_READ | PROT_WRITE);
        found->open = true;
        memory().opened.push_back(found);
    }
}

void close_memory()
{
    for (Allocation *allocation : memory().opened) {
        protect(allocation->pages, PROT_NONE);
        allocation->open = false;
    }
    memory().opened.clear();
}

} // namespace fake

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    const Call call(__func__);
    return allocate(call, devPtr, size, current_device());
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    const Call call(__func__);
    current_device();
    return allocate(call, ptr, size, PINNED);
}

cudaError_t cudaFree(void *devPtr)
{
    return release(Call(__func__), devPtr, false);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return release(Call(__func__), ptr, true);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    const Call call(__func__);
    *free = free_bytes(current_device());
    *total = gpu_bytes();
    return call.result();
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    const Copy copy = {
        static_cast<char *>(dst), static_cast<const char *>(src), dpitch, spitch, width, height};
    return queue_copy(Call(__func__), copy, kind, stream);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    const Copy copy = {
        static_cast<char *>(dst), static_cast<const char *>(src), count, count, count, 1};
    return queue_copy(Call(__func__), copy, kind, stream);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return queue_fill(Call(__func__), devPtr, count, value, count, 1, stream);
}

cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    return queue_fill(Call(__func__), devPtr, pitch, value, width, height, stream);
}
