/* Takes the CUDA module's place, and loads the double. A GPU's arithmetic never passes through the
 * GEMM adapter, so the double is bound to its own BLAS first. It is global because the back end
 * looks there for cuSOLVER. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/device.h"

accsplit_status accsplit_cuda_open(int index, struct device **device, accsplit_error *error)
{
    void *module = dlopen("libtest.cuda_double.so", RTLD_NOW | RTLD_GLOBAL | RTLD_DEEPBIND);
    if (!module) {
        fprintf(stderr, "%s\n", dlerror());
        abort();
    }
    return ((cuda_open_function *)dlsym(module, "accsplit_cuda_open"))(index, device, error);
}
