/* The double's cuBLAS and cuSOLVER, which defer to the host's BLAS and LAPACK. */
#include <algorithm>
#include <cstring>
#include <cublas_v2.h>
#include <cusolverDn.h>

#include "tests/device/cuda/double_parts.h"

using namespace fake;

struct cublasContext {
    int device;
    cudaStream_t stream;
};

struct cusolverDnContext : cublasContext {
};

namespace
{

template <typename T>
using Gemm = void(const char *, const char *, const int *, const int *, const int *, const T *,
                  const T *, const int *, const T *, const int *, const T *, T *, const int *,
                  size_t, size_t);
template <typename Real, typename T>
using RankK = void(const char *, const char *, const int *, const int *, const Real *, const T *,
                   const int *, const Real *, T *, const int *, size_t, size_t);
template <typename T>
using Trsm = void(const char *, const char *, const char *, const char *, const int *, const int *,
                  const T *, const T *, const int *, T *, const int *, size_t, size_t, size_t,
                  size_t);

template <typename T>
using Potrf = void(const char *, const int *, T *, const int *, int *, size_t);

const char *letter(cublasOperation_t operation)
{
    return &"NTC"[operation];
}

const char *letter(cublasFillMode_t triangle)
{
    return triangle == CUBLAS_FILL_MODE_LOWER ? "L" : "U";
}

cublasStatus_t status_of(const Call &call, bool valid = true)
{
    if (call.fails)
        return CUBLAS_STATUS_EXECUTION_FAILED;
    return valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

/* These two are false if cuBLAS would refuse the sizes. */
template <typename T>
bool add_matrix(std::vector<Range> &ranges, const T *first, int rows, int cols, int ld,
                cublasOperation_t operation = CUBLAS_OP_N)
{
    if (operation != CUBLAS_OP_N)
        std::swap(rows, cols);
    if (rows < 0 || cols < 0 || ld < std::max(rows, 1))
        return false;
    add_runs(ranges, first, rows * sizeof(T), cols, ld * sizeof(T));
    return true;
}

template <typename T>
bool add_triangle(std::vector<Range> &ranges, const T *first, int n, int ld, cublasFillMode_t which)
{
    for (int64_t j = 0; j < n; j++)
        ranges.push_back(which == CUBLAS_FILL_MODE_LOWER
                             ? range_of(first + j * ld + j, (n - j) * sizeof(T))
                             : range_of(first + j * ld, (j + 1) * sizeof(T)));
    return n >= 0 && ld >= std::max(n, 1);
}

/* cuBLAS loads a complex number whole. The last `scratches` writes are no part of the result. */
template <typename T>
cublasStatus_t submit(const char *name, cublasHandle_t handle, bool valid, Footprint footprint,
                      std::function<void(Footprint &)> run, int scratches = 0)
{
    const Call call(name);
    if (call.fails || !valid)
        return status_of(call, valid);
    call.needs(handle->device, "a handle");
    for (const auto *ranges : {&footprint.reads, &footprint.writes}) {
        check_on_device(call, *ranges);
        if (std::any_of(ranges->begin(), ranges->end(),
                        [](Range range) { return range.first % sizeof(T); }))
            stop("%s has a misaligned address", name);
    }
    if (is_faulty(name))
        run = [=](Footprint &known) {
            run(known);
            plant_fault(name, {known.writes.begin(), known.writes.end() - scratches});
        };
    queue(call, handle->stream, std::move(footprint), std::move(run));
    return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t solver_status(bool good)
{
    return good ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

int potrf_entries(int n)
{
    return 4 * n + 1;
}

/* A bad pivot is left looking good, since cuSOLVER promises only to report it. */
template <typename T>
cusolverStatus_t potrf(const char *name, Potrf<T> *host, cusolverDnHandle_t handle,
                       cublasFillMode_t uplo, int n, T *a, int lda, T *workspace, int entries,
                       int *info)
{
    Footprint used;
    const bool valid = add_triangle(used.writes, a, n, lda, uplo) && entries >= potrf_entries(n);
    used.writes.push_back(range_of(workspace, entries * sizeof(T)));
    used.writes.push_back(range_of(info, sizeof *info));
    const auto run = [=](Footprint &) {
        host(letter(uplo), &n, a, &lda, info, 1);
        if (*info > 0)
            memset(a + (*info - 1) * (int64_t{lda} + 1), 0x3f, sizeof(T));
    };
    return solver_status(!submit<T>(name, handle, valid, used, run, 2));
}

} // namespace

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    const Call call(__func__);
    if (call.fails)
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    *handle = new cusolverDnContext{{current_device(), nullptr}};
    cuda_double.live_objects++;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle)
{
    const Call call(__func__);
    call.needs(handle->device, "a handle");
    delete handle;
    cuda_double.live_objects--;
    return solver_status(!call.fails);
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId)
{
    return solver_status(!cublasSetStream(handle, streamId));
}

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    const Call call(__func__);
    if (call.fails)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = new cublasContext{current_device(), nullptr};
    cuda_double.live_objects++;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    const Call call(__func__);
    call.needs(handle->device, "a handle");
    wait_for_device(call, handle->device);
    delete handle;
    cuda_double.live_objects--;
    return status_of(call);
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId)
{
    const Call call(__func__);
    call.needs(handle->device, "a handle");
    handle->stream = streamId;
    return status_of(call);
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_INVALID_VALUE ? "an invalid value" : "an injected failure";
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define GEMM(name, host, T)                                                                        \
    extern "C" Gemm<T> host;                                                                       \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        int m, int n, int k, const T *alpha, const T *A, int lda, const T *B,      \
                        int ldb, const T *beta, T *C, int ldc)                                     \
    {                                                                                              \
        Footprint used;                                                                            \
        const bool valid = add_matrix(used.reads, A, m, k, lda, transa) &&                         \
                           add_matrix(used.reads, B, k, n, ldb, transb) &&                         \
                           add_matrix(used.writes, C, m, n, ldc);                                  \
        return submit<T>(#name, handle, valid, used, [=, a = *alpha, b = *beta](Footprint &) {     \
            host(letter(transa), letter(transb), &m, &n, &k, &a, A, &lda, B, &ldb, &b, C, &ldc, 1, \
                 1);                                                                               \
        });                                                                                        \
    }

#define RANK_K(name, host, Real, T)                                                                \
    extern "C" RankK<Real, T> host;                                                                \
    cublasStatus_t name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,     \
                        int n, int k, const Real *alpha, const T *A, int lda, const Real *beta,    \
                        T *C, int ldc)                                                             \
    {                                                                                              \
        Footprint used;                                                                            \
        const bool valid = add_matrix(used.reads, A, n, k, lda, trans) &&                          \
                           add_triangle(used.writes, C, n, ldc, uplo);                             \
        return submit<T>(#name, handle, valid, used, [=, a = *alpha, b = *beta](Footprint &) {     \
            host(letter(uplo), letter(trans), &n, &k, &a, A, &lda, &b, C, &ldc, 1, 1);             \
        });                                                                                        \
    }

#define TRSM(name, host, T)                                                                        \
    extern "C" Trsm<T> host;                                                                       \
    cublasStatus_t name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,       \
                        cublasOperation_t trans, cublasDiagType_t diag, int m, int n,              \
                        const T *alpha, const T *A, int lda, T *B, int ldb)                        \
    {                                                                                              \
        Footprint used;                                                                            \
        const bool left = side == CUBLAS_SIDE_LEFT;                                                \
        const bool valid = add_triangle(used.reads, A, left ? m : n, lda, uplo) &&                 \
                           add_matrix(used.writes, B, m, n, ldb);                                  \
        return submit<T>(#name, handle, valid, used, [=, a = *alpha](Footprint &) {                \
            host(left ? "L" : "R", letter(uplo), letter(trans),                                    \
                 diag == CUBLAS_DIAG_UNIT ? "U" : "N", &m, &n, &a, A, &lda, B, &ldb, 1, 1, 1, 1);  \
        });                                                                                        \
    }

#define POTRF(name, host, T)                                                                       \
    extern "C" Potrf<T> host;                                                                      \
    cusolverStatus_t name##_bufferSize(cusolverDnHandle_t, cublasFillMode_t, int n, T *, int,      \
                                       int *Lwork)                                                 \
    {                                                                                              \
        *Lwork = potrf_entries(n);                                                                 \
        return solver_status(!Call(__func__).fails);                                               \
    }                                                                                              \
    cusolverStatus_t name(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, T *A, int lda,  \
                          T *Workspace, int Lwork, int *devInfo)                                   \
    {                                                                                              \
        return potrf<T>(#name, host, handle, uplo, n, A, lda, Workspace, Lwork, devInfo);          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

GEMM(cublasSgemm, sgemm_, float)
GEMM(cublasDgemm, dgemm_, double)
GEMM(cublasCgemm, cgemm_, cuComplex)
GEMM(cublasZgemm, zgemm_, cuDoubleComplex)

RANK_K(cublasSsyrk, ssyrk_, float, float)
RANK_K(cublasDsyrk, dsyrk_, double, double)
RANK_K(cublasCherk, cherk_, float, cuComplex)
RANK_K(cublasZherk, zherk_, double, cuDoubleComplex)

TRSM(cublasStrsm, strsm_, float)
TRSM(cublasDtrsm, dtrsm_, double)
TRSM(cublasCtrsm, ctrsm_, cuComplex)
TRSM(cublasZtrsm, ztrsm_, cuDoubleComplex)

POTRF(cusolverDnSpotrf, spotrf_, float)
POTRF(cusolverDnDpotrf, dpotrf_, double)
POTRF(cusolverDnCpotrf, cpotrf_, cuComplex)
POTRF(cusolverDnZpotrf, zpotrf_, cuDoubleComplex)

cublasStatus_t cublasDaxpy(cublasHandle_t handle, int n, const double *alpha, const double *x,
                           int incx, double *y, int incy)
{
    Footprint used;
    const bool valid =
        add_matrix(used.reads, x, 1, n, incx) && add_matrix(used.writes, y, 1, n, incy);
    return submit<double>(__func__, handle, valid, used, [=, a = *alpha](Footprint &) {
        for (int64_t i = 0; i < n; i++)
            y[i * incy] += a * x[i * incx];
    });
}
