/* A GPU's batches: at most one grouped GEMM and three launches, however many targets there are. */
#include <stdlib.h>

#include "base/util.h"
#include "device/cuda/batch_kernels.h"
#include "device/cuda/gpu.h"

/* A grid is sized for the tallest target, so most of its blocks find nothing to do. Past this many,
 * which is several times what any GPU runs at once, threads take more rows each. */
enum { ENOUGH_BLOCKS = 1 << 14 };

#if CUBLAS_VERSION >= 120400
/* The cuBLAS that is loaded may be older than the one that this was built with. */
#pragma weak cublasSgemmGroupedBatched
#pragma weak cublasDgemmGroupedBatched

static bool has_grouped_gemm(void)
{
    return cublasSgemmGroupedBatched && cublasDgemmGroupedBatched;
}

#define GROUPED_GEMM(function)                                                                     \
    (void)CUBLAS(gpu,                                                                              \
                 function(gpu->blas[stream], (const void *)of[TRANS_A], (const void *)of[TRANS_B], \
                          of[M], of[N], of[K], (void *)ones, (const void *)call->operands, of[LD], \
                          (const void *)(call->operands + count), of[LD], (void *)(ones + count),  \
                          (const void *)(call->operands + 2 * count), of[M], call->product_count,  \
                          of[GROUP_SIZE]))

/* Each product is a group of its own. cuBLAS takes an array on the host for each argument, and the
 * three arrays of matrices on the device. */
static void multiply_grouped(struct gpu *gpu, int stream, const struct panel_batch_call *call)
{
    enum { TRANS_A, TRANS_B, M, N, K, LD, GROUP_SIZE, LISTS };
    _Static_assert(sizeof(cublasOperation_t) == sizeof(int), "they share a list's type");
    const size_t count = (size_t)call->product_count;
    /* Nothing says that a graph would keep those arrays, so it is not asked to. */
    double *ones = gpu->is_capturing ? NULL : calloc(count, 2 * sizeof *ones + LISTS * sizeof(int));
    if (!ones) {
        gpu_note_blas(gpu, CUBLAS_STATUS_ALLOC_FAILED, "cublasGemmGroupedBatched");
        return;
    }
    int *of[LISTS];
    for (size_t list = 0; list < LISTS; list++)
        of[list] = (int *)(ones + 2 * count) + list * count;
    for (size_t i = 0; i < count; i++) {
        struct grouped_product it = call->products[i];
        const int values[LISTS] = {CUBLAS_OP_N, CUBLAS_OP_T, it.m, it.n, it.k, it.ld, 1};
        for (int list = 0; list < LISTS; list++)
            of[list][i] = values[list];
        if (call->type == 's')
            ((float *)ones)[i] = 1;
        else
            ones[i] = 1;
    }
    gpu_stream(gpu, stream);
    if (call->type == 's')
        GROUPED_GEMM(cublasSgemmGroupedBatched);
    else
        GROUPED_GEMM(cublasDgemmGroupedBatched);
    free(ones);
}
#else
static bool has_grouped_gemm(void)
{
    return false;
}

static void multiply_grouped(struct gpu *gpu, int stream, const struct panel_batch_call *call)
{
    (void)stream, (void)call;
    gpu_note_blas(gpu, CUBLAS_STATUS_NOT_SUPPORTED, "cublasGemmGroupedBatched");
}
#endif

const char *const *gpu_batch_variants(void)
{
    static const char *const both[] = {"tiles", "grouped", NULL};
    static const char *const one[] = {"tiles", NULL};
    return has_grouped_gemm() ? both : one;
}

static dim3 threads_for(int rows, int most)
{
    return (dim3){(unsigned)min_int((int)ceil_div(rows, WARP) * WARP, most), 1, 1};
}

void gpu_batch(struct device *device, int stream, const struct panel_batch_call *call)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    const unsigned triangles = call->has_twins ? 2 : 1;
    if (call->product_count)
        multiply_grouped(gpu, stream, call);
    gpu_launch(
        gpu, stream, kernel_batch_update(call->type),
        (dim3){(unsigned)call->tile_count, triangles, 1}, (dim3){TILE_LANES, TILE_LANES, 1},
        &(struct batch_tiles_launch){call->targets, call->sources, call->tiles, call->parts});
    if (!call->factors || !call->count)
        return;
    struct batch_factor_launch launch = {call->targets};
    dim3 grid = {(unsigned)call->count, 1, 1};
    gpu_launch(gpu, stream, (call->has_twins ? kernel_batch_lu : kernel_batch_cholesky)(call->type),
               grid, threads_for(call->most_width, MOST_DIAGONAL_THREADS), &launch);
    if (!call->most_below)
        return;
    dim3 block = threads_for(call->most_below, BLOCK_THREADS);
    grid.y = (unsigned)min_int((int)ceil_div(call->most_below, block.x),
                               (int)ceil_div(ENOUGH_BLOCKS, call->count));
    grid.z = triangles;
    gpu_launch(gpu, stream, kernel_batch_solve(call->type), grid, block, &launch);
}
