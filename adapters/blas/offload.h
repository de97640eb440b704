/* Runs one GEMM on the caller's own memory, some of its columns on an accelerator. */
#ifndef ADAPTERS_BLAS_OFFLOAD_H
#define ADAPTERS_BLAS_OFFLOAD_H

#include "device/device.h"

enum { OFFLOAD_BUFFERS = 4 };

/* Buffers are kept from call to call. One thread at a time uses them. */
struct offloader {
    struct device *device;
    void *buffer[OFFLOAD_BUFFERS];
    size_t bytes[OFFLOAD_BUFFERS];
};

/* Always completes the call. After ACCSPLIT_NO_MEMORY or ACCSPLIT_DEVICE the host has done it all.
 * `host_seconds` is the time that the host spent on its own columns. */
accsplit_status offload_run(struct offloader *offloader, const struct blas *blas,
                            const struct gemm_call *call, int acc_cols, double *host_seconds,
                            accsplit_error *error);

void offload_release(struct offloader *offloader);

#endif
