/* The CUDA back end's state, and the checks on its calls. */
#ifndef DEVICE_CUDA_GPU_H
#define DEVICE_CUDA_GPU_H

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "device/device.h"

enum { VARIANT_GRID32X8, VARIANT_GRID128X2, VARIANT_GRID256X1, VARIANT_PAIRS };

extern const char *const gpu_scatter_variants[];

struct gpu {
    struct device device;
    accsplit_error error; /* the first failure */
    cudaStream_t stream[MOST_STREAMS];
    /* One for each stream, since a handle's workspace must not serve two streams at once. */
    cublasHandle_t blas[MOST_STREAMS];
    cudaEvent_t forked, started, stopped;
    unsigned busy; /* a bit for each stream that has had work since the last wait */
    void *ranges;  /* the NVTX domain */
};

static inline struct gpu *gpu_of(struct device *device)
{
    return (struct gpu *)device;
}

bool gpu_note_runtime(struct gpu *gpu, cudaError_t code, const char *call);
bool gpu_note_blas(struct gpu *gpu, cublasStatus_t code, const char *call);

/* Each makes the call unless an earlier one has failed, and is true if all is still well. */
#define CUDA(gpu, call) (!(gpu)->error.status && gpu_note_runtime(gpu, call, #call))
#define CUBLAS(gpu, call) (!(gpu)->error.status && gpu_note_blas(gpu, call, #call))

/* The stream, noted as having work. */
cudaStream_t gpu_stream(struct gpu *gpu, int stream);

void gpu_gemm(struct device *device, int stream, const struct gemm_call *call);
void gpu_close(struct device *device);
accsplit_status gpu_open_memory(struct device *device, struct memory **memory,
                                accsplit_error *error);

extern const struct device_ops gpu_ops;

#endif
