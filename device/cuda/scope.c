/* Making our GPU current for one call, since the thread and its current GPU are the program's. */
#include "device/cuda/gpu.h"

struct gpu_scope gpu_enter(struct gpu *gpu)
{
    int ours = gpu->device.name.number;
    int before = ours;
    if (gpu->exists)
        gpu_note_runtime(gpu, cudaGetDevice(&before), "cudaGetDevice");
    if (before != ours)
        gpu_note_runtime(gpu, cudaSetDevice(ours), "cudaSetDevice");
    return (struct gpu_scope){gpu, before == ours ? -1 : before};
}

void gpu_leave(const struct gpu_scope *scope)
{
    if (scope->before >= 0)
        gpu_note_runtime(scope->gpu, cudaSetDevice(scope->before), "cudaSetDevice");
}
