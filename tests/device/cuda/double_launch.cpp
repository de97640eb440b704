/* The double's launches: the real kernels, compiled for the host and run one thread at a time. */
#include "tests/device/cuda/double.h"

namespace
{
uint3 threadIdx, blockIdx, blockDim, gridDim;

void atomicAdd(unsigned long long *sum, unsigned long long value)
{
    *sum += value;
}
} // namespace

// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "device/cuda/kernels.cu"
#undef __launch_bounds__
#define __launch_bounds__(threads)
// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "device/cuda/membench_kernels.cu"

namespace
{

template <typename Call> struct Launch {
    void (*kernel)(Call);
    dim3 grid, block;
    Call call;
};

/* Backwards, since nothing may depend on the order. */
template <typename Call> void run_launch(void *arguments)
{
    const auto *launch = static_cast<const Launch<Call> *>(arguments);
    gridDim = launch->grid;
    blockDim = launch->block;
    for (unsigned block = gridDim.x * gridDim.y; block-- > 0;) {
        blockIdx = {block % gridDim.x, block / gridDim.x, 0};
        for (unsigned thread = blockDim.x * blockDim.y; thread-- > 0;) {
            threadIdx = {thread % blockDim.x, thread / blockDim.x, 0};
            launch->kernel(launch->call);
        }
    }
}

template <typename Call>
const Call &defer(const void *func, dim3 grid, dim3 block, void **args, cudaStream_t stream)
{
    const Call &call = *static_cast<const Call *>(args[0]);
    const Launch<Call> launch = {reinterpret_cast<void (*)(Call)>(const_cast<void *>(func)), grid,
                                 block, call};
    double_defer(stream, run_launch<Call>, &launch, sizeof launch);
    return call;
}

void check_pointers(const scatter_call &call)
{
    const index_maps &maps = call.maps;
    double_check_device(call.product, 1);
    double_check_device(call.dest, 1);
    double_check_device(maps.row_map, sizeof(int32_t) * call.m);
    double_check_device(maps.col_offset, sizeof(int64_t) * call.end_col);
    double_check_device(maps.row_start, sizeof(int32_t) * (call.l_blocks + 1));
    double_check_device(maps.col_start, sizeof(int32_t) * (call.end_block + 1));
}

bool is_sweep(const void *func)
{
    for (int element = 0; element < ELEMENTS; element++)
        for (int action = 0; action < ACTION_REFERENCE; action++)
            for (int strided = 0; strided < 2; strided++)
                if (func == kernel_sweep(static_cast<memory_action>(action),
                                         static_cast<enum element>(element), strided))
                    return true;
    return false;
}

} // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): its names are taken here
cudaError_t cudaLaunchKernel(const void *func, dim3 grid, dim3 block, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    if (double_fails("cudaLaunchKernel"))
        return cudaErrorUnknown;
    if (grid.x == 0 || grid.y == 0 || grid.y > 65535 || grid.z != 1 || block.z != 1 ||
        block.x * block.y == 0 || block.x * block.y > 1024 || sharedMem != 0)
        return cudaErrorInvalidConfiguration;
    if (is_sweep(func)) {
        const auto &sweep = defer<sweep_call>(func, grid, block, args, stream);
        double_check_device(sweep.spans, sizeof(gpu_span) * sweep.count);
        return cudaSuccess;
    }
    const auto &call = defer<scatter_call>(func, grid, block, args, stream);
    if (func != kernel_empty())
        check_pointers(call);
    return cudaSuccess;
}
