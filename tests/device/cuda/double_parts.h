/* What the double's files share. */
#ifndef TESTS_DEVICE_CUDA_DOUBLE_PARTS_H
#define TESTS_DEVICE_CUDA_DOUBLE_PARTS_H

#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "tests/device/cuda/double.h"

namespace fake
{

/* ---- Calls and devices ---- */

[[noreturn]] void stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Uniform in [0, count), from the test's seed. */
uint64_t draw(uint64_t count);

extern std::recursive_mutex lock;

/* Lives for as long as one call into the double. */
struct Call {
    explicit Call(const char *function);
    ~Call();
    /* Aborts unless `device`, which owns `what`, is current. */
    void needs(int device, const char *what) const;
    cudaError_t result(cudaError_t code = cudaSuccess) const;

    const char *name;
    bool fails; /* this is the call that the test wants to fail */
};

/* This thread's device, which this starts. */
int current_device();

/* ---- Order ---- */

/* For each stream, how many of its pieces of work come before. */
struct Clock {
    std::vector<long> counts;

    long operator[](size_t stream) const
    {
        return stream < counts.size() ? counts[stream] : 0;
    }
    void raise(size_t stream, long count);
    void merge(const Clock &other);
};

/* One piece of work. */
struct Place {
    const char *name;
    size_t stream;
    long count;

    bool before(const Clock &clock) const
    {
        return clock[stream] >= count;
    }
};

/* What the host has waited for. */
const Clock &host_clock();

struct Range {
    uintptr_t first, end;
};

struct Footprint {
    std::vector<Range> reads, writes;
};

/* Queues work whose footprint is known now, or is filled in as it runs. */
void queue(const Call &call, cudaStream_t stream, Footprint footprint,
           std::function<void(Footprint &)> run);
void check_stream(const Call &call, cudaStream_t stream);
void wait_for_stream(const Call &call, cudaStream_t stream);
void wait_for_device(const Call &call, int device);
/* For a call that CUDA lets wait for the stream, with no promise that it does. */
void may_wait(const Call &call, cudaStream_t stream);

/* ---- Graphs ---- */

/* One call of a graph, which a launch makes again. */
using Node = std::function<void(const Call &, cudaStream_t)>;

/* Makes the call, or adds it to the graph that the stream is capturing. */
void enqueue(const Call &call, cudaStream_t stream, Node node);
bool is_captured(cudaStream_t stream);
/* For a call that CUDA forbids while its thread captures. */
void check_not_capturing(const Call &call);

/* ---- Races ---- */

/* Aborts if work that has just run conflicts with any that does not come before it. */
void check_races(const Place &place, const Clock &clock, Footprint footprint);
/* Forgets the work that comes before all that is still to run. */
void forget_work(const std::function<bool(const Place &)> &is_settled);

/* ---- A kernel's threads ---- */

constexpr unsigned MOST_BLOCK_THREADS = 1024;

/* Each has a stack of its own, so that it can stop at a barrier. These two run one until it does,
 * and give that barrier's line, or 0 when it has ended. */
int start_fiber(unsigned number, void (*body)(void *), void *argument);
int resume_fiber(unsigned number);
Range fiber_stacks();

/* ---- Faults ---- */

/* Counts a call that computes, and says whether it is the one to go wrong. */
bool is_faulty(const char *name);
void plant_fault(const char *name, const std::vector<Range> &result);

/* ---- Memory ---- */

constexpr int PINNED = -1;

struct Allocation {
    Range range, pages;
    int device; /* or PINNED */
    bool open;
};

size_t gpu_bytes();
Allocation *allocation_at(uintptr_t address);
Range range_of(const void *first, size_t bytes);
/* Adds `count` runs that are `pitch` bytes apart. */
void add_runs(std::vector<Range> &ranges, const void *first, size_t bytes, size_t count,
              size_t pitch);
/* Aborts unless all of it lies in the current device's allocations. */
void check_on_device(const Call &call, const std::vector<Range> &ranges);
/* Lets the double touch these bytes until the call ends. */
void open_memory(Range range);
void close_memory();
void protect(Range pages, int protection);

/* Keeps the host off the pinned part of a footprint until it has waited for the work. */
void claim_pinned(const Place &place, const Footprint &footprint);
void open_pinned(Range range);
/* The first checks what the host did since the last call, and the second guards the claims. */
void check_pinned();
void guard_pinned();

} // namespace fake

#endif
