/* The memory benchmark's kernels. Neighbouring threads make neighbouring visits, so that accesses
 * in order coalesce, and each thread has several loads in flight. */
#include "device/cuda/membench_kernels.h"

namespace
{

constexpr int IN_FLIGHT = 4;

/* Aligned as a whole, so that it moves in one load or store. */
struct alignas(16) Words {
    uint64_t low, high;
};

template <typename T> __device__ T pattern(uint64_t seed, uint64_t at)
{
    return static_cast<T>(seed + at);
}

template <> __device__ Words pattern<Words>(uint64_t seed, uint64_t at)
{
    return {seed + 2 * at, seed + 2 * at + 1};
}

__device__ uint64_t total(uint64_t value)
{
    return value;
}

__device__ uint64_t total(Words value)
{
    return value.low + value.high;
}

__device__ bool operator!=(Words a, Words b)
{
    return a.low != b.low || a.high != b.high;
}

/* The span that this block works on: the last that does not begin after it. */
__device__ gpu_span span_of_block(const sweep_call &call)
{
    int low = 0;
    for (int high = call.count; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (call.spans[middle].first_block <= blockIdx.x)
            low = middle;
        else
            high = middle;
    }
    return call.spans[low];
}

/* Makes `Visits` visits from `at` on. All loads come before the stores, since the compiler cannot
 * know that they do not overlap. */
template <typename T, memory_action Action, bool Strided, int Visits>
__device__ void visit(const gpu_span &span, uint64_t seed, uint64_t step, uint64_t &at,
                      uint64_t &sum)
{
    uint64_t place[Visits];
    T value[Visits];
    for (int i = 0; i < Visits; i++) {
        place[i] = at;
        value[i] =
            Action == ACTION_WRITE ? pattern<T>(seed, at) : static_cast<const T *>(span.from)[at];
        at += step;
        if (Strided && at >= span.elements)
            at -= span.elements;
    }
    for (int i = 0; i < Visits; i++) {
        if (Action == ACTION_READ)
            sum += total(value[i]);
        else if (Action == ACTION_CHECK)
            sum += value[i] != pattern<T>(seed, place[i]);
        else
            static_cast<T *>(span.to)[place[i]] = value[i];
    }
}

template <typename T, memory_action Action, bool Strided>
__global__ void __launch_bounds__(MOST_BLOCK_THREADS) sweep(sweep_call call)
{
    const gpu_span span = span_of_block(call);
    const uint64_t threads = static_cast<uint64_t>(span.blocks) * blockDim.x;
    const uint64_t step = Strided ? span.round_step : threads;
    uint64_t next = static_cast<uint64_t>(blockIdx.x - span.first_block) * blockDim.x + threadIdx.x;
    uint64_t at = Strided ? next * span.start_step % span.elements : next;
    uint64_t sum = 0;
    for (; next + (IN_FLIGHT - 1) * threads < span.elements; next += IN_FLIGHT * threads)
        visit<T, Action, Strided, IN_FLIGHT>(span, call.seed, step, at, sum);
    for (; next < span.elements; next += threads)
        visit<T, Action, Strided, 1>(span, call.seed, step, at, sum);
    if (sum)
        atomicAdd(span.sums + threadIdx.x, static_cast<unsigned long long>(sum));
}

using Sweep = void (*)(sweep_call);

template <typename T, bool Strided> Sweep sweep_for(memory_action action)
{
    const Sweep kernels[] = {sweep<T, ACTION_READ, Strided>, sweep<T, ACTION_WRITE, Strided>,
                             sweep<T, ACTION_COPY, Strided>, sweep<T, ACTION_CHECK, false>};
    return kernels[action];
}

template <typename T> const void *sweep_for(memory_action action, bool strided)
{
    return reinterpret_cast<const void *>(strided ? sweep_for<T, true>(action)
                                                  : sweep_for<T, false>(action));
}

} // namespace

const void *kernel_sweep(memory_action action, enum element element, bool strided)
{
    if (element == ELEMENT_INT8)
        return sweep_for<uint8_t>(action, strided);
    if (element == ELEMENT_INT32)
        return sweep_for<uint32_t>(action, strided);
    return element == ELEMENT_UINT64 ? sweep_for<uint64_t>(action, strided)
                                     : sweep_for<Words>(action, strided);
}
