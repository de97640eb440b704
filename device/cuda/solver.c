/* Loads cuSOLVER. It is large, and only a planned factorization needs it, so it is not linked. */
#include "device/cuda/solver.h"

#include <dlfcn.h>

#include "base/util.h"

const char *solver_load(struct solver_routines *routines)
{
    char name[32];
    TEXT_SET(name, "libcusolver.so.%d", CUSOLVER_VER_MAJOR);
    /* A program's own copy serves, as its own cuBLAS does. */
    void *library = dlopen(dlsym(RTLD_DEFAULT, "cusolverDnCreate") ? NULL : name, RTLD_NOW);
    if (!library)
        return dlerror();
#define FIND(name)                                                                                 \
    routines->name = (__typeof__(routines->name))dlsym(library, "cusolverDn" #name);               \
    if (!routines->name)                                                                           \
        return dlerror();
    SOLVER_ROUTINES(FIND)
    return NULL;
}
