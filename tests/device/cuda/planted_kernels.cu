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

__global__ void reverse(planted_call call)
{
    __shared__ int staged[32];
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (call.fault == LEAVES_EARLY && threadIdx.x == 1)
        return;
    if (call.fault != SKIPS_WRITE || thread != 1)
        staged[threadIdx.x] = call.from[thread];
    if (call.fault == TAKES_OTHER_BARRIER && threadIdx.x == 1)
        __syncthreads();
    else if (call.fault != LACKS_BARRIER)
        __syncthreads();
    call.to[thread] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void handover(planted_call call)
{
    const int64_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    call.to[thread] = 1;
    __syncthreads();
    call.to[gridDim.x * blockDim.x + thread] = call.to[thread ^ call.from_step];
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

const void *kernel_planted_reverse(void)
{
    return reinterpret_cast<const void *>(reverse);
}

const void *kernel_planted_handover(void)
{
    return reinterpret_cast<const void *>(handover);
}
