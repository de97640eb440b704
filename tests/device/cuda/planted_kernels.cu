/* Kernels for the double's own test. */
#include "tests/device/cuda/planted_kernels.h"

namespace
{

__global__ void copy(planted_call call)
{
    const int64_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    call.to[thread * call.to_step] = call.from[thread * call.from_step];
}

__global__ void order(planted_call call)
{
    call.to[1 + atomicAdd(call.to, 1)] = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

} // namespace

const void *kernel_planted_copy(void)
{
    return reinterpret_cast<const void *>(copy);
}

const void *kernel_planted_order(void)
{
    return reinterpret_cast<const void *>(order);
}
