/* Compiles one file of real kernels, KERNEL_FILE, for the host.
 *
 * It is built with -fsanitize=thread only for the call that this puts before each load and store.
 * Those calls are sent to the double, and the sanitizer's library is never linked. */
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "tests/device/cuda/double_hooks.h"

#define SEND(from, to) asm(".set " #from ", double_" #to);
#define SEND_ACCESSES(bytes)                                                                       \
    SEND(__tsan_read##bytes, read##bytes)                                                          \
    SEND(__tsan_write##bytes, write##bytes)                                                        \
    SEND(__tsan_unaligned_read##bytes, read##bytes)                                                \
    SEND(__tsan_unaligned_write##bytes, write##bytes)
SEND_ACCESSES(1)
SEND_ACCESSES(2)
SEND_ACCESSES(4)
SEND_ACCESSES(8)
SEND_ACCESSES(16)
SEND(__tsan_read_range, read)
SEND(__tsan_write_range, write)
SEND(__tsan_init, nothing)
SEND(__tsan_func_entry, nothing)
SEND(__tsan_func_exit, nothing)
SEND(__tsan_memcpy, copy)
SEND(__tsan_memmove, copy)
SEND(__tsan_memset, fill)
SEND(memcpy, copy)
SEND(memset, fill)

namespace
{

[[maybe_unused]] const uint3 &threadIdx = fake::running.thread;
[[maybe_unused]] const uint3 &blockIdx = fake::running.block;
[[maybe_unused]] const uint3 &blockDim = fake::running.block_size;
[[maybe_unused]] const uint3 &gridDim = fake::running.grid_size;

template <typename T> T min(T a, T b)
{
    return a < b ? a : b;
}

template <typename T> T max(T a, T b)
{
    return a > b ? a : b;
}

#define ATOMIC(name, result)                                                                       \
    template <typename T> __attribute__((no_sanitize("thread"), noinline)) T name(T *at, T value)  \
    {                                                                                              \
        fake::note_atomic(at, sizeof *at);                                                         \
        const T old = *at;                                                                         \
        *at = (result);                                                                            \
        return old;                                                                                \
    }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicMin, min(old, value))
ATOMIC(atomicMax, max(old, value))
ATOMIC(atomicOr, old | value)
ATOMIC(atomicExch, value)

template <typename... Argument, size_t... Index>
void call_with(void (*kernel)(Argument...), [[maybe_unused]] void **arguments,
               std::index_sequence<Index...> /*indices*/)
{
    kernel(*static_cast<Argument *>(arguments[Index])...);
}

template <typename... Argument> void call_kernel(const void *kernel, void **arguments)
{
    call_with(reinterpret_cast<void (*)(Argument...)>(const_cast<void *>(kernel)), arguments,
              std::index_sequence_for<Argument...>());
}

template <typename To, typename... Argument> To noting_cast(void (*kernel)(Argument...))
{
    static const size_t bytes[] = {sizeof(Argument)..., 0};
    To address = reinterpret_cast<To>(kernel);
    fake::declare_kernel(
        address, {call_kernel<Argument...>, __PRETTY_FUNCTION__, sizeof...(Argument), bytes});
    return address;
}

template <typename To, typename From> To noting_cast(From value)
{
    return reinterpret_cast<To>(value);
}

} // namespace

/* The double knows shared memory by its lying among the host thread's own variables. */
#undef __shared__
#define __shared__ static thread_local
#define __syncthreads() fake::barrier(__LINE__)
#undef __launch_bounds__
#define __launch_bounds__(...)
/* The cast of a kernel to an address is the last place where its arguments' types are known. */
#define reinterpret_cast noting_cast

#include KERNEL_FILE // NOLINT(bugprone-suspicious-include)
