/* The CUDA back end's calls to cuBLAS. */
#include "device/cuda/gpu.h"

void gpu_give_workspace(struct gpu *gpu, int stream)
{
    void **workspace = &gpu->blas_workspace[stream];
    if (*workspace)
        return;
    *workspace = gpu_ops.allocate(&gpu->device, MEMORY_DEVICE, gpu->blas_workspace_bytes);
    if (*workspace)
        (void)CUBLAS(gpu,
                     cublasSetWorkspace(gpu->blas[stream], *workspace, gpu->blas_workspace_bytes));
}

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

#define RANK_K_CALL(function)                                                                      \
    (void)CUBLAS(gpu, function(gpu->blas[stream], CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, call->n,    \
                               call->k, alpha, call->a, call->lda, beta, call->c, call->ldc))

static void rank_k(struct gpu *gpu, int stream, const struct gemm_call *call, const void *alpha,
                   const void *beta)
{
    if (call->type == 's')
        RANK_K_CALL(cublasSsyrk);
    else if (call->type == 'd')
        RANK_K_CALL(cublasDsyrk);
    else if (call->type == 'c')
        RANK_K_CALL(cublasCherk);
    else
        RANK_K_CALL(cublasZherk);
}

void gpu_gemm(struct device *device, int stream, const struct gemm_call *call)
{
    struct gpu *gpu = gpu_of(device);
    _Alignas(cuDoubleComplex) union scalar alpha = scalar_of(call->type, call->alpha);
    _Alignas(cuDoubleComplex) union scalar beta = scalar_of(call->type, call->beta);
    struct gemm_call below;
    ON_GPU(gpu);
    gpu_stream(gpu, stream);
    if (call->lower) {
        rank_k(gpu, stream, call, &alpha, &beta);
        if (call->m == call->n)
            return;
        below = gemm_rows(call, call->n, call->m);
        call = &below;
    }
    if (call->type == 's')
        GEMM(cublasSgemm);
    else if (call->type == 'd')
        GEMM(cublasDgemm);
    else if (call->type == 'c')
        GEMM(cublasCgemm);
    else
        GEMM(cublasZgemm);
}
