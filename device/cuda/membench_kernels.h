/* The memory benchmark's CUDA kernels, as addresses for cudaLaunchKernel. */
#ifndef DEVICE_CUDA_MEMBENCH_KERNELS_H
#define DEVICE_CUDA_MEMBENCH_KERNELS_H

#include "device/membench.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A span's sum has a part for each thread of a block: adding to one address would take about as
 * long as reading the chunk. */
enum { MOST_BLOCK_THREADS = 1024 };

struct gpu_span {
    void *to;
    const void *from;
    unsigned long long *sums; /* MOST_BLOCK_THREADS of them */
    uint64_t elements;
    uint64_t start_step; /* the stride, modulo the elements */
    uint64_t round_step; /* the stride times the span's threads, likewise */
    unsigned first_block, blocks;
};

/* The argument of every kernel. The grid's x runs over the blocks of all its spans. */
struct sweep_call {
    const struct gpu_span *spans; /* on the device */
    int count;
    uint64_t seed;
};

/* For any action but ACTION_REFERENCE. */
const void *kernel_sweep(enum memory_action action, enum element element, bool strided);

#ifdef __cplusplus
}
#endif

#endif
