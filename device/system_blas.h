/* The BLAS that the command is linked with. */
#ifndef DEVICE_SYSTEM_BLAS_H
#define DEVICE_SYSTEM_BLAS_H

#include "base/node.h"
#include "device/host/blas.h"

struct system_blas {
    struct blas blas;
    char name[NODE_TEXT]; /* with its version, its kernels and how it is threaded */
    char kernels[64];     /* the CPU that OpenBLAS or BLIS takes this one for */
    bool is_known;        /* as an optimised one */
    bool uses_pthreads;
};

void system_blas_find(struct system_blas *found);

#endif
