/* The double's cuBLAS, which defers to the host's BLAS. */
#include <cublas_v2.h>
#include <stdlib.h>
#include <string.h>

#include "device/system_blas.h"
#include "model/sample.h"
#include "tests/device/cuda/double.h"

struct cublasContext {
    cudaStream_t stream;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    if (double_fails(__func__))
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = calloc(1, sizeof(struct cublasContext));
    cuda_double.live_objects++;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    free(handle);
    cuda_double.live_objects--;
    return double_fails(__func__) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId)
{
    handle->stream = streamId;
    return double_fails(__func__) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_INVALID_VALUE ? "an invalid value" : "an injected failure";
}

static void run_gemm(void *call)
{
    static struct system_blas host;
    if (!*host.name)
        system_blas_find(&host);
    blas_gemm(&host.blas, call);
}

static bool check_matrix(char type, const void *matrix, bool transposed, int rows, int cols, int ld)
{
    int height = transposed ? cols : rows;
    int width = transposed ? rows : cols;
    if (height < 0 || width < 0 || ld < 1 || ld < height)
        return false;
    if (height && width)
        double_check_device(matrix,
                            type_bytes(type) * ((size_t)ld * (size_t)(width - 1) + (size_t)height));
    return true;
}

static void read_scalar(char type, const void *scalar, double value[2])
{
    union scalar given = {.full = {0, 0}};
    memcpy(&given, scalar, type_bytes(type));
    for (int i = 0; i < 2; i++)
        value[i] = type_is_single(type) ? given.single[i] : given.full[i];
}

static cublasStatus_t queue_gemm(cublasHandle_t handle, struct gemm_call call, const void *alpha,
                                 const void *beta)
{
    if (double_fails("cublasGemm"))
        return CUBLAS_STATUS_EXECUTION_FAILED;
    if (!check_matrix(call.type, call.a, call.trans_a != 'N', call.m, call.k, call.lda) ||
        !check_matrix(call.type, call.b, call.trans_b != 'N', call.k, call.n, call.ldb) ||
        !check_matrix(call.type, call.c, false, call.m, call.n, call.ldc))
        return CUBLAS_STATUS_INVALID_VALUE;
    read_scalar(call.type, alpha, call.alpha);
    read_scalar(call.type, beta, call.beta);
    double_defer(handle->stream, run_gemm, &call, sizeof call);
    return CUBLAS_STATUS_SUCCESS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): Element is a type */
#define GEMM(name, letter, Element)                                                                \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        int m, int n, int k, const Element *alpha, const Element *A, int lda,      \
                        const Element *B, int ldb, const Element *beta, Element *C, int ldc)       \
    {                                                                                              \
        struct gemm_call call = gemm_product(letter, m, n, k, A, lda, B, ldb, C, ldc);             \
        call.trans_a = "NTC"[transa];                                                              \
        call.trans_b = "NTC"[transb];                                                              \
        return queue_gemm(handle, call, alpha, beta);                                              \
    }

#define RANK_K_FUNCTION(name, letter, Real, Element)                                               \
    cublasStatus_t name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,     \
                        int n, int k, const Real *alpha, const Element *A, int lda,                \
                        const Real *beta, Element *C, int ldc)                                     \
    {                                                                                              \
        if (uplo != CUBLAS_FILL_MODE_LOWER || trans != CUBLAS_OP_N)                                \
            return CUBLAS_STATUS_INVALID_VALUE;                                                    \
        return queue_gemm(                                                                         \
            handle, gemm_transposed(gemm_product(letter, n, n, k, A, lda, A, lda, C, ldc), true),  \
            (Real[]){*alpha, 0}, (Real[]){*beta, 0});                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

GEMM(cublasSgemm, 's', float)
GEMM(cublasDgemm, 'd', double)
GEMM(cublasCgemm, 'c', cuComplex)
GEMM(cublasZgemm, 'z', cuDoubleComplex)

RANK_K_FUNCTION(cublasSsyrk, 's', float, float)
RANK_K_FUNCTION(cublasDsyrk, 'd', double, double)
RANK_K_FUNCTION(cublasCherk, 'c', float, cuComplex)
RANK_K_FUNCTION(cublasZherk, 'z', double, cuDoubleComplex)

struct axpy {
    int n;
    double alpha;
    const double *x;
    double *y;
};

static void run_axpy(void *arguments)
{
    const struct axpy *a = arguments;
    for (int i = 0; i < a->n; i++)
        a->y[i] += a->alpha * a->x[i];
}

cublasStatus_t cublasDaxpy(cublasHandle_t handle, int n, const double *alpha, const double *x,
                           int incx, double *y, int incy)
{
    if (double_fails(__func__) || incx != 1 || incy != 1)
        return CUBLAS_STATUS_EXECUTION_FAILED;
    double_check_device(x, (size_t)n * sizeof *x);
    double_check_device(y, (size_t)n * sizeof *y);
    double_defer(handle->stream, run_axpy, &(struct axpy){n, *alpha, x, y}, sizeof(struct axpy));
    return CUBLAS_STATUS_SUCCESS;
}
