/* A GPU's work on the panels of a planned factorization. */
#include "base/util.h"
#include "device/cuda/gpu.h"
#include "device/cuda/panel_kernels.h"
#include "model/sample.h"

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
                               panel->twin ? CUBLAS_OP_T : CUBLAS_OP_C, CUBLAS_DIAG_NON_UNIT,      \
                               rows, panel->width, (const void *)&one, triangle, panel->ld, below, \
                               panel->ld))

/* With a thread for each item. */
static void launch_over(struct gpu *gpu, int stream, const void *kernel, int64_t items,
                        const void *argument)
{
    gpu_launch(gpu, stream, kernel, (dim3){(unsigned)ceil_div(items, BLOCK_THREADS), 1, 1},
               (dim3){BLOCK_THREADS, 1, 1}, (void *)argument);
}

static void trsm(struct device *device, int stream, char type, const struct factor_panel *panel)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    _Alignas(cuDoubleComplex) union scalar one = scalar_of(type, (double[]){1, 0});
    const void *triangle = panel->twin ? panel->twin : panel->values;
    void *below = (char *)panel->values + (size_t)panel->width * type_bytes(type);
    int rows = panel->height - panel->width;
    if (panel->is_upper)
        launch_over(gpu, stream, kernel_exchange_columns(type), rows, panel);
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

/* The kernel reads the lists over the link: with unified addressing, which every 64-bit process
 * has, pinned memory is mapped at the host's own addresses. */
static void put_entries(struct device *device, int stream, const struct entries_call *call)
{
    launch_over(gpu_of(device), stream, kernel_put_entries(call->type), call->count, call);
}

const struct panel_ops gpu_panel_ops = {.lists_tiles = true,
                                        .prepare = gpu_prepare,
                                        .update = update,
                                        .potrf = gpu_potrf,
                                        .trsm = trsm,
                                        .batch = gpu_batch,
                                        .put_entries = put_entries,
                                        .capture_start = gpu_capture_start,
                                        .capture_end = gpu_capture_end,
                                        .replay = gpu_replay,
                                        .graph_free = gpu_graph_free};
