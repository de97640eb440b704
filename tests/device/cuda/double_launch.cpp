/* The double's launches: the real kernels, one thread at a time from barrier to barrier, with every
 * access checked. */
#include <array>
#include <bitset>
#include <cstring>
#include <link.h>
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

/* The strongest use so far, and the thread or the block that made it. */
struct User {
    Use use : 3;
    uint32_t number : 29;
};

/* Blocks are never ordered. A block's threads are, from one phase between barriers to the next. */
struct Byte {
    User block, thread;
    uint32_t phase;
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
    uint32_t block, thread, phase;
    Range arguments, shared, stacks;
    std::map<uintptr_t, Chunk> chunks;
    std::array<Chunk *, 256> recent;
    std::vector<Byte> shared_bytes;
    std::bitset<MOST_BLOCK_THREADS> writers; /* of this block */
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

inline void note_user(User &last, uint32_t number, Use use, uintptr_t address)
{
    const bool own = last.number == number && last.use != READ_BY_MANY;
    if (last.use == UNUSED || (own && use > last.use && last.use != ATOMIC))
        last = {use, number};
    else if (!own && use == READ && last.use <= READ_BY_MANY)
        last.use = READ_BY_MANY;
    else if (!own && (use != ATOMIC || last.use != ATOMIC))
        stop("a race between two threads of a kernel, at %#zx", address);
}

inline void note_byte(Byte &byte, Use use, uintptr_t address)
{
    if (byte.phase != launch->phase)
        byte.thread = {};
    byte.phase = launch->phase;
    note_user(byte.block, launch->block, use, address);
    note_user(byte.thread, launch->thread, use, address);
}

/* Each block has shared memory of its own, which starts undefined. */
void note_shared(Range range, Use use)
{
    launch->shared_bytes.resize(launch->shared.end - launch->shared.first);
    for (uintptr_t at = range.first; at < range.end; at++) {
        Byte &byte = launch->shared_bytes.at(at - launch->shared.first);
        if (byte.block.number != launch->block)
            byte = {};
        if (byte.block.use == UNUSED && use != WRITTEN)
            stop("a kernel reads shared memory that its block has not written");
        note_byte(byte, use, at);
    }
}

void note(const void *first, size_t bytes, Use use, size_t alignment = 1)
{
    const Range range = {reinterpret_cast<uintptr_t>(first),
                         reinterpret_cast<uintptr_t>(first) + bytes};
    if (!launch || holds(launch->stacks, range.first) || holds(launch->arguments, range.first))
        return;
    const Range constants = {reinterpret_cast<uintptr_t>(&__executable_start),
                             reinterpret_cast<uintptr_t>(&__data_start)};
    if (range.first - reinterpret_cast<uintptr_t>(&running) < sizeof running ||
        holds(constants, range.first))
        return;
    if (range.first % alignment)
        stop("a kernel has a misaligned address");
    if (holds(launch->shared, range.first)) {
        note_shared(range, use);
        return;
    }
    if (use == WRITTEN)
        launch->writers[launch->thread] = true;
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
    for (const auto &[first, chunk] : done.chunks) {
        const bool is_pinned = allocation_at(chunk.allowed.first)->device == PINNED;
        for (uintptr_t i = 0; i < CHUNK; i++) {
            const Use use = chunk.bytes[i].block.use;
            if (use == UNUSED)
                continue;
            cuda_double.counts.link_bytes += is_pinned;
            auto &ranges = use >= ATOMIC ? footprint.writes : footprint.reads;
            if (!ranges.empty() && ranges.back().end == first + i)
                ranges.back().end++;
            else
                ranges.push_back({first + i, first + i + 1});
        }
    }
}

/* This host thread's own variables of the program or module that holds the double. */
Range thread_variables()
{
    Range found = range_of(static_cast<const void *>(&launch), 1);
    dl_iterate_phdr(
        [](dl_phdr_info *info, size_t, void *result) {
            Range &own = *static_cast<Range *>(result);
            for (int i = 0; i < info->dlpi_phnum; i++) {
                const Range block = range_of(info->dlpi_tls_data, info->dlpi_phdr[i].p_memsz);
                if (info->dlpi_phdr[i].p_type == PT_TLS && holds(block, own.first)) {
                    own = block;
                    return 1;
                }
            }
            return 0;
        },
        &found);
    return found;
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
constexpr size_t ALIGNMENT = 16;

struct Invocation {
    const void *address;
    Signature signature;
    void *arguments[MOST_ARGUMENTS];
    alignas(ALIGNMENT) char values[MOST_ARGUMENT_BYTES + MOST_ARGUMENTS * ALIGNMENT];

    static void run(void *self)
    {
        auto *it = static_cast<Invocation *>(self);
        it->signature.call(it->address, it->arguments);
    }
};

/* Takes the threads from one barrier to the next, each time in another order. Until the first has
 * stopped at one, they can all use the same fiber. */
void run_block(Invocation &invocation, dim3 size)
{
    std::array<unsigned, MOST_BLOCK_THREADS> fibers;
    unsigned taken = 0;
    for (int line = -1; line != 0;) {
        const bool is_first = line < 0;
        launch->phase++;
        Shuffle threads(volume(size));
        for (uint64_t t = 0; t < threads.count; t++) {
            launch->thread = static_cast<uint32_t>(threads.next());
            running.thread = position(launch->thread, size);
            if (is_first)
                fibers[launch->thread] = taken;
            const int reached = is_first ? start_fiber(taken, Invocation::run, &invocation)
                                         : resume_fiber(fibers[launch->thread]);
            taken += is_first && reached;
            if (t > 0 && reached != line)
                stop("a block's threads do not all meet at the barrier of line %d",
                     line ? line : reached);
            line = reached;
        }
    }
}

struct Kernel {
    const void *address;
    Signature signature;
    dim3 grid, block;
    int device;
    bool is_faulty;
    std::vector<std::vector<char>> arguments;

    void run_blocks(Invocation &invocation) const
    {
        const bool is_watched = cuda_double.watched && strstr(signature.name, cuda_double.watched);
        running.grid_size = grid;
        running.block_size = block;
        Shuffle blocks(volume(grid));
        for (uint64_t b = 0; b < blocks.count; b++, launch->block++) {
            running.block = position(blocks.next(), grid);
            if (cuda_double.sampling && (!is_watched || draw(cuda_double.sampling)))
                continue;
            launch->writers.reset();
            run_block(invocation, block);
            cuda_double.counts.threads += is_watched ? static_cast<long>(volume(block)) : 0;
            cuda_double.counts.writers +=
                is_watched ? static_cast<long>(launch->writers.count()) : 0;
        }
    }

    void operator()(Footprint &footprint) const
    {
        Invocation invocation = {address, signature, {}, {}};
        size_t used = 0;
        for (size_t i = 0; i < arguments.size(); i++) {
            invocation.arguments[i] =
                memcpy(invocation.values + used, arguments[i].data(), arguments[i].size());
            used += (arguments[i].size() + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        }
        Launch state = {};
        state.device = device;
        state.arguments = range_of(&invocation, sizeof invocation);
        state.shared = thread_variables();
        state.stacks = fiber_stacks();
        launch = &state;
        run_blocks(invocation);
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
        gridDim.z > 65535 || !volume(blockDim) || volume(blockDim) > MOST_BLOCK_THREADS ||
        blockDim.z > 64 || sharedMem)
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
