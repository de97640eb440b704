/* What a kernel that is compiled for the host calls in the double. */
#ifndef TESTS_DEVICE_CUDA_DOUBLE_HOOKS_H
#define TESTS_DEVICE_CUDA_DOUBLE_HOOKS_H

#include <cuda_runtime_api.h>

namespace fake
{

struct Thread {
    uint3 thread, block, block_size, grid_size;
};

extern Thread running;

struct Signature {
    void (*call)(const void *kernel, void **arguments);
    const char *name; /* which names its arguments' types */
    size_t count;
    const size_t *bytes; /* of each argument */
};

void declare_kernel(const void *kernel, Signature signature);
void note_atomic(const void *first, size_t bytes);
void barrier(int line);

} // namespace fake

#endif
