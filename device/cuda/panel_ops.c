/* A GPU's work on the panels of a planned factorization. */
#include "base/util.h"
#include "device/cuda/gpu.h"
#include "device/cuda/panel_kernels.h"
#include "model/sample.h"

enum { WARP = 32, THREADS = 128, MOST_GRID_Y = 65535 };

/* A batch's grid is sized for its largest target, so most blocks would find nothing to do. Past
 * this many, which is several times what any GPU runs at once, threads take more rows each. */
enum { ENOUGH_BLOCKS = 1 << 14 };

static unsigned blocks_for(int items, int each, int64_t most)
{
    int64_t blocks = ceil_div(items, each);
    return (unsigned)(blocks < most ? blocks : most);
}

static void update_directly(struct device *device, int stream, const struct panel_update_call *call,
                            struct gemm_call product, int first)
{
    size_t corner = (size_t)call->direct_row * ((size_t)call->target.ld + 1);
    product.c = (char *)call->target.values + corner * type_bytes(call->type);
    product.ldc = call->target.ld;
    product.alpha[0] = -1;
    product.beta[0] = 1;
    product = gemm_rows(&product, first, product.m);
    if (product.m > 0)
        gpu_gemm(device, stream, &product);
}

static void update(struct device *device, int stream, const struct panel_update_call *call)
{
    const struct factor_source *source = &call->source;
    struct gemm_call whole = update_product(call->type, &call->target, source);
    int first = operands_of(&call->target, source).first_row;
    if (call->direct_row >= 0) {
        update_directly(device, stream, call, whole, first);
        return;
    }
    whole.c = call->workspace;
    size_t fitting = call->workspace_bytes / type_bytes(call->type) / (size_t)source->n;
    for (int rows = fitting < (size_t)source->m ? (int)fitting : source->m; first < source->m;
         first += rows) {
        struct gemm_call part = gemm_rows(&whole, first, min_int(first + rows, source->m));
        part.c = call->workspace;
        part.ldc = part.m;
        gpu_gemm(device, stream, &part);
        struct destination to = {.rows = source->rows + first,
                                 .cols = source->rows,
                                 .m = part.m,
                                 .n = part.n,
                                 .type = call->type,
                                 .lower = whole.lower,
                                 .variant = VARIANT_GRID128X2};
        gpu_scatter(gpu_of(device), stream,
                    &(struct scatter_launch){to, part.c, part.ldc, call->target});
    }
}

#define TRSM(function)                                                                             \
    (void)CUBLAS(gpu, function(gpu->blas[stream], CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER,       \
                               CUBLAS_OP_C, CUBLAS_DIAG_NON_UNIT, panel->height - panel->width,    \
                               panel->width, (const void *)&one, panel->values, panel->ld, below,  \
                               panel->ld))

static void trsm(struct device *device, int stream, char type, const struct factor_panel *panel)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    _Alignas(cuDoubleComplex) union scalar one = scalar_of(type, (double[]){1, 0});
    void *below = (char *)panel->values + (size_t)panel->width * type_bytes(type);
    gpu_stream(gpu, stream);
    if (type == 's')
        TRSM(cublasStrsm);
    else if (type == 'd')
        TRSM(cublasDtrsm);
    else if (type == 'c')
        TRSM(cublasCtrsm);
    else
        TRSM(cublasZtrsm);
}

static void batch(struct device *device, int stream, const struct panel_batch_call *call)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    if (!call->count)
        return;
    struct batch_step step = {.call = *call};
    int threads = (int)blocks_for(call->most_height, WARP, THREADS / WARP) * WARP;
    dim3 block = {(unsigned)threads, 1, 1};
    int64_t each = ceil_div(ENOUGH_BLOCKS, call->count);
    dim3 grid = {(unsigned)call->count, blocks_for(call->most_height, threads, each), 1};
    grid.z = blocks_for(call->most_width, STRIP, ceil_div(each, grid.y));
    gpu_launch(gpu, stream, kernel_batch_update(call->type), grid, block, &step);
    grid.z = 1;
    for (; call->factors && step.column < call->most_width; step.column += STRIP) {
        gpu_launch(gpu, stream, kernel_batch_diagonal(call->type),
                   (dim3){blocks_for(call->count, WARP, INT32_MAX), 1, 1}, (dim3){WARP, 1, 1},
                   &step);
        gpu_launch(gpu, stream, kernel_batch_solve(call->type), grid, block, &step);
    }
}

const struct panel_ops gpu_panel_ops = {
    .prepare = gpu_prepare, .update = update, .potrf = gpu_potrf, .trsm = trsm, .batch = batch};
