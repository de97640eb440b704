/* The CUDA back end's calls to cuBLAS. */
#include "calibrate/backends/cuda/gpu.h"

static cublasOperation_t operation(char trans)
{
    if (trans == 'N')
        return CUBLAS_OP_N;
    return trans == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

#define GEMM(function)                                                                             \
    (void)CUBLAS(gpu,                                                                              \
                 function(gpu->blas[stream], operation(call->trans_a), operation(call->trans_b),   \
                          call->m, call->n, call->k, (const void *)&alpha, call->a, call->lda,     \
                          call->b, call->ldb, (const void *)&beta, call->c, call->ldc))

void gpu_gemm(struct device *device, int stream, const struct gemm_call *call)
{
    struct gpu *gpu = gpu_of(device);
    _Alignas(cuDoubleComplex) union scalar alpha = scalar_of(call->type, call->alpha);
    _Alignas(cuDoubleComplex) union scalar beta = scalar_of(call->type, call->beta);
    gpu_stream(gpu, stream);
    if (call->type == 's')
        GEMM(cublasSgemm);
    else if (call->type == 'd')
        GEMM(cublasDgemm);
    else if (call->type == 'c')
        GEMM(cublasCgemm);
    else
        GEMM(cublasZgemm);
}
