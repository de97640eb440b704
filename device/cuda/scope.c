/* Making our GPU current for one call, since the thread and its current GPU are the program's.
 *
 * This goes through the driver's contexts. Putting GPU 0 back with cudaSetDevice would start it, in
 * every process that had never used it. */
#include "device/cuda/gpu.h"

static bool find_in_driver(struct gpu *gpu, const char *name, void *function)
{
#if CUDART_VERSION >= 12050
    enum { INTERFACE_VERSION = 12000 };
    return CUDA(gpu, cudaGetDriverEntryPointByVersion(name, function, INTERFACE_VERSION,
                                                      cudaEnableDefault, NULL));
#else
    return CUDA(gpu, cudaGetDriverEntryPoint(name, function, cudaEnableDefault, NULL));
#endif
}

/* The driver numbers its errors as the runtime does. */
static bool note_driver(struct gpu *gpu, CUresult code, const char *call)
{
    return gpu_note_runtime(gpu, (cudaError_t)code, call);
}

/* It is the one that the runtime shares with the program, and is kept until the process ends. */
void gpu_start_context(struct gpu *gpu)
{
    __typeof__(cuDeviceGet) *find_device = NULL;
    __typeof__(cuDevicePrimaryCtxRetain) *retain = NULL;
    CUdevice device = 0;
    if (find_in_driver(gpu, "cuCtxGetCurrent", &gpu->get_context) &&
        find_in_driver(gpu, "cuCtxSetCurrent", &gpu->set_context) &&
        find_in_driver(gpu, "cuDeviceGet", &find_device) &&
        find_in_driver(gpu, "cuDevicePrimaryCtxRetain", &retain) &&
        note_driver(gpu, find_device(&device, gpu->device.name.number), "cuDeviceGet"))
        note_driver(gpu, retain(&gpu->context, device), "cuDevicePrimaryCtxRetain");
}

struct gpu_scope gpu_enter(struct gpu *gpu)
{
    struct gpu_scope scope = {gpu, gpu->context};
    if (gpu->context)
        note_driver(gpu, gpu->get_context(&scope.before), "cuCtxGetCurrent");
    if (scope.before != gpu->context)
        note_driver(gpu, gpu->set_context(gpu->context), "cuCtxSetCurrent");
    return scope;
}

void gpu_leave(const struct gpu_scope *scope)
{
    if (scope->before != scope->gpu->context)
        note_driver(scope->gpu, scope->gpu->set_context(scope->before), "cuCtxSetCurrent");
}
