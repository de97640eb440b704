/* The double's devices, and what every call into it does. */
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>

#include "base/random.h"
#include "tests/device/cuda/double_parts.h"

double_state cuda_double = {CUDART_VERSION, 1,       0, 0, false, 0, 0, nullptr, 0, 0, 0, {},
                            nullptr,        nullptr, 0, {}};

namespace fake
{

std::recursive_mutex lock;
static thread_local int current;
static thread_local bool has_context;

// NOLINTNEXTLINE(cert-dcl50-cpp): the compiler checks the format
void stop(const char *format, ...)
{
    char why[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    fprintf(stderr, "CUDA double: %s\n", why);
    abort();
}

uint64_t draw(uint64_t count)
{
    return random_next(&cuda_double.seed) % count;
}

Call::Call(const char *function) : name(function)
{
    lock.lock();
    check_pinned();
    fails = ++cuda_double.calls == cuda_double.failing_call;
    if (fails)
        cuda_double.failed = name;
}

Call::~Call()
{
    close_memory();
    guard_pinned();
    lock.unlock();
}

void Call::needs(int device, const char *what) const
{
    if (device != current)
        stop("%s uses %s of GPU %d while GPU %d is current", name, what, device, current);
}

cudaError_t Call::result(cudaError_t code) const
{
    return fails ? cudaErrorUnknown : code;
}

int current_device()
{
    cuda_double.contexts |= 1U << current;
    has_context = true;
    return current;
}

static cudaError_t check_number(int device)
{
    if (cuda_double.driver_version / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    if (!cuda_double.gpus)
        return cudaErrorNoDevice;
    return device >= 0 && device < cuda_double.gpus ? cudaSuccess : cudaErrorInvalidDevice;
}

static char contexts[32];

static CUresult get_context(CUcontext *context)
{
    *context = has_context ? reinterpret_cast<CUcontext>(&contexts[current]) : nullptr;
    return CUDA_SUCCESS;
}

static CUresult find_device(CUdevice *device, int number)
{
    *device = number;
    return static_cast<CUresult>(Call("cuDeviceGet").result(check_number(number)));
}

static CUresult retain_context(CUcontext *context, CUdevice device)
{
    const Call call("cuDevicePrimaryCtxRetain");
    if (call.fails)
        return CUDA_ERROR_UNKNOWN;
    cuda_double.contexts |= 1U << device;
    *context = reinterpret_cast<CUcontext>(&contexts[device]);
    return CUDA_SUCCESS;
}

static CUresult set_context(CUcontext context)
{
    has_context = context;
    current = context ? static_cast<int>(reinterpret_cast<char *>(context) - contexts) : 0;
    return CUDA_SUCCESS;
}

} // namespace fake

using namespace fake;

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = cuda_double.driver_version;
    return Call(__func__).result();
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = cuda_double.gpus;
    return Call(__func__).result(check_number(0));
}

cudaError_t cudaGetDevice(int *device)
{
    *device = current;
    return Call(__func__).result(check_number(0));
}

/* Since CUDA 12 this starts the device. */
cudaError_t cudaSetDevice(int device)
{
    const Call call(__func__);
    const cudaError_t code = call.result(check_number(device));
    if (code == cudaSuccess) {
        current = device;
        current_device();
    }
    return code;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned int /*cudaVersion*/,
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr,
#endif
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult * /*driverStatus*/)
{
    if (strcmp(symbol, "cuCtxGetCurrent") == 0)
        *funcPtr = reinterpret_cast<void *>(get_context);
    else if (strcmp(symbol, "cuCtxSetCurrent") == 0)
        *funcPtr = reinterpret_cast<void *>(set_context);
    else if (strcmp(symbol, "cuDeviceGet") == 0)
        *funcPtr = reinterpret_cast<void *>(find_device);
    else if (strcmp(symbol, "cuDevicePrimaryCtxRetain") == 0)
        *funcPtr = reinterpret_cast<void *>(retain_context);
    else
        stop("the driver's %s is missing", symbol);
    return Call(__func__).result(check_number(0));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device)
{
    *prop = {};
    snprintf(prop->name, sizeof prop->name, "test double");
    prop->multiProcessorCount = 2;
    prop->maxThreadsPerBlock = 1024;
    prop->totalGlobalMem = gpu_bytes();
    for (size_t i = 0; i < sizeof prop->uuid.bytes; i++)
        prop->uuid.bytes[i] = static_cast<char>(0xf0 + i + device);
    return Call(__func__).result(check_number(device));
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attr, int device)
{
    *value = attr == cudaDevAttrMultiProcessorCount ? 2 : 0;
    return check_number(device);
}

cudaError_t cudaDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    snprintf(pciBusId, static_cast<size_t>(len), "0000:%02X:00.0", 0x4a + device);
    return Call(__func__).result(check_number(device));
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorUnknown ? "an injected failure" : "the double refuses this call";
}
