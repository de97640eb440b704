/* The BLAS that the command was built with. It is loaded only where something is computed, since
 * it takes much memory, and its OpenMP runtime may narrow the CPUs of the process. */
#ifndef DEVICE_SYSTEM_BLAS_H
#define DEVICE_SYSTEM_BLAS_H

#include "accsplit.h"
#include "base/node.h"
#include "device/host/blas.h"

struct system_blas {
    struct blas blas;
    char name[NODE_TEXT]; /* with its version, its kernels and how it is threaded */
    char kernels[64];     /* the CPU that OpenBLAS or BLIS takes this one for */
    bool is_known;        /* as an optimised one */
    bool uses_pthreads;
};

accsplit_status system_blas_load(accsplit_error *error);

/* Loads it too. If that fails, all of *found is zero. */
void system_blas_find(struct system_blas *found);

/* Describes in the same words the BLAS that `routine` belongs to, which may be a program's. It
 * loads nothing, and leaves `blas` empty. */
void system_blas_identify(const void *routine, struct system_blas *found);

/* The name alone, from a child process, so that this one loads nothing. False if that failed. */
bool system_blas_name(char name[NODE_TEXT]);

#endif
