/* The double's launches: the real kernels, one thread at a time, with every access checked. */
#include <array>
#include <cstring>
#include <map>
#include <numeric>

#include "tests/device/cuda/double_hooks.h"
#include "tests/device/cuda/double_parts.h"

/* From the linker: between these lie the program's code and constants. */
extern const char __executable_start, __data_start;

using namespace fake;

Thread fake::running;

namespace
{

enum Use : uint32_t { UNUSED, READ, READ_BY_MANY, ATOMIC, WRITTEN };

struct Byte {
    Use use : 3;
    uint32_t thread : 29;
};

constexpr uintptr_t CHUNK = 256;

/* What one launch has done to CHUNK bytes. */
struct Chunk {
    uintptr_t first;
    Range allowed;
    std::array<Byte, CHUNK> bytes;
};

struct Launch {
    int device;
    uint32_t thread;
    uintptr_t stack_top;
    std::map<uintptr_t, Chunk> chunks;
    std::array<Chunk *, 256> recent;
};

thread_local Launch *launch;

std::map<const void *, Signature> &signatures()
{
    static auto *const kept = new std::map<const void *, Signature>;
    return *kept;
}

bool holds(Range range, uintptr_t address)
{
    return range.first <= address && address < range.end;
}

Chunk &chunk_at(uintptr_t address)
{
    const uintptr_t first = address / CHUNK * CHUNK;
    Chunk *&recent = launch->recent[address / CHUNK % launch->recent.size()];
    if (!recent || recent->first != first)
        recent = &launch->chunks[first];
    if (!recent->first) {
        const Allocation *found = allocation_at(address);
        if (!found)
            stop("a kernel has an address that is out of bounds");
        if (found->device != PINNED && found->device != launch->device)
            stop("a kernel on GPU %d uses memory of GPU %d", launch->device, found->device);
        recent->first = first;
        recent->allowed = found->range;
        open_memory({address, address + 1});
    }
    return *recent;
}

void note_byte(Byte &byte, Use use, uintptr_t address)
{
    const bool own = byte.thread == launch->thread && byte.use != READ_BY_MANY;
    if (byte.use == UNUSED || (own && use > byte.use && byte.use != ATOMIC))
        byte = {use, launch->thread};
    else if (!own && use == READ && byte.use <= READ_BY_MANY)
        byte.use = READ_BY_MANY;
    else if (!own && (use != ATOMIC || byte.use != ATOMIC))
        stop("a race between two threads of a kernel, at %#zx", address);
}

void note(const void *first, size_t bytes, Use use, size_t alignment = 1)
{
    const Range range = range_of(first, bytes);
    if (!launch ||
        holds({range_of(__builtin_frame_address(0), 0).first, launch->stack_top}, range.first))
        return;
    const Range constants = {range_of(&__executable_start, 0).first,
                             range_of(&__data_start, 0).first};
    if (holds(range_of(&running, sizeof running), range.first) || holds(constants, range.first))
        return;
    if (range.first % alignment)
        stop("a kernel has a misaligned address");
    for (uintptr_t at = range.first; at < range.end;) {
        Chunk &chunk = chunk_at(at);
        if (range.end > chunk.allowed.end)
            stop("a kernel has an address that is out of bounds");
        for (; at < range.end && at < chunk.first + CHUNK; at++)
            note_byte(chunk.bytes[at - chunk.first], use, at);
    }
}

void collect(const Launch &done, Footprint &footprint)
{
    for (const auto &[first, chunk] : done.chunks)
        for (uintptr_t i = 0; i < CHUNK; i++) {
            if (chunk.bytes[i].use == UNUSED)
                continue;
            auto &ranges = chunk.bytes[i].use >= ATOMIC ? footprint.writes : footprint.reads;
            if (!ranges.empty() && ranges.back().end == first + i)
                ranges.back().end++;
            else
                ranges.push_back({first + i, first + i + 1});
        }
}

/* The numbers below `count`, from a random start with a random stride. */
struct Shuffle {
    uint64_t count, at, stride;

    explicit Shuffle(uint64_t numbers) : count(numbers), at(draw(count)), stride(1 + draw(count))
    {
        while (std::gcd(stride, count) != 1)
            stride++;
    }
    uint64_t next()
    {
        return at = (at + stride) % count;
    }
};

uint64_t volume(dim3 size)
{
    return uint64_t{size.x} * size.y * size.z;
}

uint3 position(uint64_t number, dim3 size)
{
    return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
            static_cast<unsigned>(number / size.x / size.y)};
}

constexpr size_t MOST_ARGUMENT_BYTES = 4096;
constexpr size_t MOST_ARGUMENTS = 32;

struct Kernel {
    const void *address;
    Signature signature;
    dim3 grid, block;
    int device;
    bool is_faulty;
    std::vector<std::vector<char>> arguments;

    /* The arguments go on the stack, whose bytes the kernel may touch freely. */
    __attribute__((noinline, no_sanitize("address"))) void run_threads() const
    {
        constexpr size_t ALIGNMENT = 16;
        alignas(ALIGNMENT) char values[MOST_ARGUMENT_BYTES + MOST_ARGUMENTS * ALIGNMENT];
        void *pointers[MOST_ARGUMENTS];
        size_t used = 0;
        for (size_t i = 0; i < arguments.size(); i++) {
            pointers[i] = memcpy(values + used, arguments[i].data(), arguments[i].size());
            used += (arguments[i].size() + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        }
        running.grid_size = grid;
        running.block_size = block;
        Shuffle blocks(volume(grid));
        for (uint64_t b = 0; b < blocks.count; b++) {
            running.block = position(blocks.next(), grid);
            Shuffle threads(volume(block));
            for (uint64_t t = 0; t < threads.count; t++, launch->thread++) {
                running.thread = position(threads.next(), block);
                signature.call(address, pointers);
            }
        }
    }

    void operator()(Footprint &footprint) const
    {
        Launch state = {device, 0, range_of(__builtin_frame_address(0), 0).first, {}, {}};
        launch = &state;
        run_threads();
        launch = nullptr;
        collect(state, footprint);
        if (is_faulty)
            plant_fault(signature.name, footprint.writes);
    }
};

} // namespace

void fake::declare_kernel(const void *kernel, Signature signature)
{
    const std::lock_guard<std::recursive_mutex> locked(lock);
    if (signature.count > MOST_ARGUMENTS ||
        std::accumulate(signature.bytes, signature.bytes + signature.count, size_t{0}) >
            MOST_ARGUMENT_BYTES)
        stop("a kernel's arguments are too large");
    signatures()[kernel] = signature;
}

void fake::note_atomic(const void *first, size_t bytes)
{
    note(first, bytes, ATOMIC, bytes);
}

#define ACCESSES(bytes, alignment)                                                                 \
    extern "C" void double_read##bytes(const void *first)                                          \
    {                                                                                              \
        note(first, bytes, READ, alignment);                                                       \
    }                                                                                              \
    extern "C" void double_write##bytes(const void *first)                                         \
    {                                                                                              \
        note(first, bytes, WRITTEN, alignment);                                                    \
    }
ACCESSES(1, 1)
ACCESSES(2, 2)
ACCESSES(4, 4)
ACCESSES(8, 8)
ACCESSES(16, 8)

extern "C" void double_read(const void *first, size_t bytes)
{
    note(first, bytes, READ);
}

extern "C" void double_write(const void *first, size_t bytes)
{
    note(first, bytes, WRITTEN);
}

extern "C" void *double_copy(void *to, const void *from, size_t bytes)
{
    double_read(from, bytes);
    double_write(to, bytes);
    return memmove(to, from, bytes);
}

extern "C" void *double_fill(void *to, int value, size_t bytes)
{
    double_write(to, bytes);
    return memset(to, value, bytes);
}

extern "C" void double_nothing()
{
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    const Call call(__func__);
    const auto found = signatures().find(func);
    if (found == signatures().end())
        stop("a kernel's address must come from reinterpret_cast<const void *> in its own file");
    if (call.fails || !volume(gridDim) || gridDim.x > INT32_MAX || gridDim.y > 65535 ||
        gridDim.z > 65535 || !volume(blockDim) || volume(blockDim) > 1024 || blockDim.z > 64 ||
        sharedMem)
        return call.result(cudaErrorInvalidConfiguration);
    Kernel kernel = {func,     found->second,    gridDim,
                     blockDim, current_device(), is_faulty(found->second.name),
                     {}};
    for (size_t i = 0; i < kernel.signature.count; i++) {
        const char *argument = static_cast<const char *>(args[i]);
        kernel.arguments.emplace_back(argument, argument + kernel.signature.bytes[i]);
    }
    queue(call, stream, {}, std::move(kernel));
    return cudaSuccess;
}
