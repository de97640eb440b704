/* Opening a device by its name. The CUDA module is loaded on first use, so that one installation
 * runs with and without a driver. */
#include <dlfcn.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/installed.h"
#include "device/device.h"

accsplit_status cuda_load(int index, struct device **device, accsplit_error *error)
{
    /* A program may have the back end linked in. */
    void *entry = dlsym(RTLD_DEFAULT, "accsplit_cuda_open");
    if (entry)
        return ((cuda_open_function *)entry)(index, device, error);
    char path[PATH_MAX];
    if (!installed_file("libaccsplit_cuda.so", path))
        return FAIL(
            error, ACCSPLIT_DEVICE,
            "this accsplit was built without CUDA; to use a GPU, install CUDA Toolkit 12 or "
            "13 and build again");
    double before = clock_seconds();
    /* It stays loaded: the CUDA runtime does not survive being unloaded and loaded again. */
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    entry = module ? dlsym(module, "accsplit_cuda_open") : NULL;
    if (!entry)
        return FAIL(error, ACCSPLIT_DEVICE,
                    "the CUDA module does not load (%s); put the CUDA libraries in LD_LIBRARY_PATH",
                    dlerror());
    double loading_seconds = clock_seconds() - before;
    TRY(((cuda_open_function *)entry)(index, device, error));
    (*device)->handle_seconds += loading_seconds; /* nearly all of it is cuBLAS's */
    return ACCSPLIT_OK;
}

accsplit_status device_open(struct device_name name, const struct blas *blas, const int *cpus,
                            struct device **device, accsplit_error *error)
{
    if (name.kind == DEVICE_POOL)
        return pool_open(name.number, cpus, blas, device, error);
    if (name.kind == DEVICE_NONE)
        return FAIL(error, ACCSPLIT_DEVICE, "no accelerator was asked for");
    return cuda_load(name.number, device, error);
}
