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
    Range workspace;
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

template <typename T> using Getrf = void(const int *, const int *, T *, const int *, int *, int *);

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

/* cuBLAS loads a complex number whole. The last `scratches` writes are no part of the result,
 * and the last `integers` of them hold no numbers. */
template <typename T>
cublasStatus_t submit(const char *name, cublasHandle_t handle, bool valid, Footprint footprint,
                      std::function<void(Footprint &)> run, int scratches = 0, int integers = 0)
{
    const Call call(name);
    if (call.fails || !valid)
        return status_of(call, valid);
    call.needs(handle->device, "a handle");
    for (const auto *ranges : {&footprint.reads, &footprint.writes}) {
        check_on_device(call, *ranges);
        if (std::any_of(ranges->begin(),
                        ranges->end() - (ranges == &footprint.writes ? integers : 0),
                        [](Range range) { return range.first % sizeof(T); }))
            stop("%s has a misaligned address", name);
    }
    if (handle->workspace.first) {
        footprint.writes.push_back(handle->workspace);
        scratches++;
    }
    if (cuda_double.sampling)
        run = [](Footprint &) {};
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
    return solver_status(!submit<T>(name, handle, valid, used, run, 2, 1));
}

/* It is not told the workspace's size, and takes what it has asked for. */
int getrf_entries(int m, int n)
{
    return m * n + 1;
}

template <typename T>
cusolverStatus_t getrf(const char *name, Getrf<T> *host, cusolverDnHandle_t handle, int m, int n,
                       T *a, int lda, T *workspace, int *pivots, int *info)
{
    Footprint used;
    const bool valid = add_matrix(used.writes, a, m, n, lda);
    used.writes.push_back(range_of(workspace, getrf_entries(m, n) * sizeof(T)));
    used.writes.push_back(range_of(pivots, std::min(m, n) * sizeof *pivots));
    used.writes.push_back(range_of(info, sizeof *info));
    const auto run = [=](Footprint &) { host(&m, &n, a, &lda, pivots, info); };
    return solver_status(!submit<T>(name, handle, valid, used, run, 3, 2));
}

#if CUBLAS_VERSION >= 120400
template <typename T> struct Product {
    cublasOperation_t trans_a, trans_b;
    int m, n, k, lda, ldb, ldc;
    T alpha, beta;
};

/* The sizes are read from the host at the call, and the matrices' addresses from the device when it
 * runs. The products run side by side, so none may touch another's result. */
template <typename T>
cublasStatus_t grouped_gemm(const char *name, Gemm<T> *host, cublasHandle_t handle,
                            const std::vector<Product<T>> &products, const T *const *a,
                            const T *const *b, T *const *c)
{
    const auto run = [=](Footprint &known) {
        for (const T *const *list : {a, b, const_cast<const T *const *>(c)}) {
            known.reads.push_back(range_of(list, products.size() * sizeof *list));
            open_memory(known.reads.back());
        }
        std::vector<Range> results;
        for (size_t i = 0; i < products.size(); i++) {
            const Product<T> &p = products[i];
            std::vector<Range> used;
            if (!add_matrix(used, a[i], p.m, p.k, p.lda, p.trans_a) ||
                !add_matrix(used, b[i], p.k, p.n, p.ldb, p.trans_b))
                stop("%s has an invalid size", name);
            known.reads.insert(known.reads.end(), used.begin(), used.end());
            add_matrix(results, c[i], p.m, p.n, p.ldc);
            add_matrix(used, c[i], p.m, p.n, p.ldc);
            for (const Range range : used) {
                const Allocation *found = allocation_at(range.first);
                if (!found || range.end > found->range.end)
                    stop("%s has a device address that is out of bounds", name);
                open_memory(range);
            }
            host(letter(p.trans_a), letter(p.trans_b), &p.m, &p.n, &p.k, &p.alpha, a[i], &p.lda,
                 b[i], &p.ldb, &p.beta, c[i], &p.ldc, 1, 1);
        }
        std::sort(results.begin(), results.end(),
                  [](Range x, Range y) { return x.first < y.first; });
        for (size_t i = 1; i < results.size(); i++)
            if (results[i].first < results[i - 1].end)
                stop("two products of %s overlap", name);
        known.writes.insert(known.writes.begin(), results.begin(), results.end());
    };
    return submit<T>(name, handle, true, {}, run);
}
#endif

} // namespace

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    const Call call(__func__);
    if (call.fails)
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    *handle = new cusolverDnContext{{current_device(), nullptr, {}}};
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
    *handle = new cublasContext{current_device(), nullptr, {}};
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
    handle->workspace = {}; /* as cuBLAS does */
    return status_of(call);
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace,
                                  size_t workspaceSizeInBytes)
{
    const Call call(__func__);
    call.needs(handle->device, "a handle");
    handle->workspace = range_of(workspace, workspaceSizeInBytes);
    check_on_device(call, {handle->workspace});
    return status_of(call, handle->workspace.first % 256 == 0);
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

#define GETRF(name, host, T)                                                                       \
    extern "C" Getrf<T> host;                                                                      \
    cusolverStatus_t name##_bufferSize(cusolverDnHandle_t, int m, int n, T *, int, int *Lwork)     \
    {                                                                                              \
        *Lwork = getrf_entries(m, n);                                                              \
        return solver_status(!Call(__func__).fails);                                               \
    }                                                                                              \
    cusolverStatus_t name(cusolverDnHandle_t handle, int m, int n, T *A, int lda, T *Workspace,    \
                          int *devIpiv, int *devInfo)                                              \
    {                                                                                              \
        return getrf<T>(#name, host, handle, m, n, A, lda, Workspace, devIpiv, devInfo);           \
    }

#define GROUPED_GEMM(name, host, T)                                                                \
    cublasStatus_t name(cublasHandle_t handle, const cublasOperation_t transa_array[],             \
                        const cublasOperation_t transb_array[], const int m_array[],               \
                        const int n_array[], const int k_array[], const T alpha_array[],           \
                        const T *const Aarray[], const int lda_array[], const T *const Barray[],   \
                        const int ldb_array[], const T beta_array[], T *const Carray[],            \
                        const int ldc_array[], int group_count, const int group_size[])            \
    {                                                                                              \
        std::vector<Product<T>> products;                                                          \
        for (int g = 0; g < group_count; g++)                                                      \
            products.insert(products.end(), group_size[g],                                         \
                            {transa_array[g], transb_array[g], m_array[g], n_array[g], k_array[g], \
                             lda_array[g], ldb_array[g], ldc_array[g], alpha_array[g],             \
                             beta_array[g]});                                                      \
        return grouped_gemm<T>(#name, host, handle, products, Aarray, Barray, Carray);             \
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

GETRF(cusolverDnSgetrf, sgetrf_, float)
GETRF(cusolverDnDgetrf, dgetrf_, double)
GETRF(cusolverDnCgetrf, cgetrf_, cuComplex)
GETRF(cusolverDnZgetrf, zgetrf_, cuDoubleComplex)

#if CUBLAS_VERSION >= 120400
GROUPED_GEMM(cublasSgemmGroupedBatched, sgemm_, float)
GROUPED_GEMM(cublasDgemmGroupedBatched, dgemm_, double)
#endif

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
