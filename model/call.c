/* The price of one call, and the only place that says what stands in for a missing kernel. */
#include "model/call.h"

#include "model/tiling.h"

#define QUICK __attribute__((always_inline)) static inline

/* The next best kernel; itself if there is none. */
QUICK enum kernel next_best(enum kernel kernel)
{
    switch (kernel) {
    case CPU_BLOCK_GETRF:
        return CPU_BLOCK_POTRF;
    case ACC_GETRF:
        return ACC_POTRF;
    case CPU_PANEL_UPDATE:
    case CPU_BLOCK_SYRK:
    case CPU_BLOCK_POTRF:
    case CPU_BLOCK_TRSM:
    case CPU_SCATTER:
        return CPU_BLOCK_GEMM_NT;
    case CPU_BLOCK_GEMM_NT:
    case CPU_BLOCK_ZERO:
    case CPU_BLOCK_COPY:
        return CPU_BLOCK_GEMM;
    case CPU_SYRK:
        return CPU_GEMM_NT;
    case CPU_BLOCK_GEMM:
    case CPU_GEMM_NT:
        return CPU_GEMM;
    case ACC_PANEL_UPDATE:
    case ACC_SYRK:
    case ACC_POTRF:
    case ACC_TRSM:
    case ACC_SCATTER:
        return ACC_GEMM_NT;
    case ACC_GEMM_NT:
        return ACC_GEMM;
    case D2H_PAGEABLE:
        return D2H;
    case H2D_PAGEABLE:
    case D2H:
        return H2D;
    default:
        return kernel;
    }
}

enum kernel kernel_stand_in(const accsplit_model *model, enum kernel kernel)
{
    while (!model_has(model, kernel) && next_best(kernel) != kernel)
        kernel = next_best(kernel);
    return kernel;
}

/* Each size is 1 or more. A table over m and n alone has just the plane of k = 1. */
QUICK double look_up(const accsplit_model *model, enum kernel kernel, float m, float n, float k)
{
    const struct kernel_model *fitted = &model->kernel[kernel];
    if (larger_float(m, n) < TABLE_TOP_SIZE && k < TABLE_TOP_PLANE)
        return table_at(fitted->table, table_spot((floats4){k, m, n, 1}));
    return kernel_smooth_seconds(fitted, kernel, (struct point){{k, m, n}});
}

/* Where only the whole team was timed, one thread has its part of that rate. */
static double gemm_stand_in(const accsplit_model *model, enum kernel kernel, float m, float n,
                            float k)
{
    enum kernel gemm = kernel_stand_in(model, kernel);
    if (!model_has(model, gemm))
        return 0;
    double seconds = look_up(model, gemm, m, n, larger_float(k, 1));
    return gemm == CPU_GEMM && kernel_is_per_block(kernel) ? seconds * model->threads : seconds;
}

/* A GEMM with as many flops. A triangle also goes in strips, each of which waits for the last. */
static double derived_seconds(const accsplit_model *model, enum kernel kernel, float m, float n,
                              float k)
{
    if (kernel == CPU_SCATTER || kernel == ACC_SCATTER)
        return gemm_stand_in(model, kernel, m, n, 1);
    if (kernel_has(kernel, RANK_K))
        return gemm_stand_in(model, kernel, n, (n + 1) / 2, k);
    if (!kernel_has(kernel, PANEL))
        return gemm_stand_in(model, kernel, m, n, k);
    int later_strips = ((int)n - 1) / SOLVE_STRIP;
    return gemm_stand_in(model, kernel, m, n, n / (kernel_has(kernel, SQUARE) ? 6 : 2)) +
           gemm_stand_in(model, kernel, m, n, smaller_float(n, SOLVE_STRIP)) +
           (later_strips ? later_strips * gemm_stand_in(model, kernel, 1, 1, 1) : 0);
}

/* The sizes are a point of the kernel's table. */
QUICK double seconds_at(const accsplit_model *model, enum kernel kernel, float m, float n, float k)
{
    if (model_has(model, kernel))
        return look_up(model, kernel, m, n, k);
    if (kernel != CPU_BLOCK_GETRF && kernel != ACC_GETRF)
        return derived_seconds(model, kernel, m, n, k);
    /* LU has twice the flops of Cholesky. */
    kernel = next_best(kernel);
    return 2 * (model_has(model, kernel) ? look_up(model, kernel, m, n, k)
                                         : derived_seconds(model, kernel, m, n, k));
}

/* The accelerator's scatter is read at its widest blocks. */
double kernel_price(const accsplit_model *model, enum kernel kernel, double m, double n, double k)
{
    if (m <= 0 || n <= 0)
        return 0;
    k = kernel_has(kernel, PANEL) ? n : kernel_has(kernel, HAS_K) ? k : 1;
    return seconds_at(model, kernel, (float)larger(m, 1), (float)larger(n, 1), (float)larger(k, 1));
}

static double by_bytes(const accsplit_model *model, enum kernel kernel, double bytes)
{
    uint64_t whole = (uint64_t)smaller(bytes, 0x1p62) | 1;
    int cell = min_int(63 - __builtin_clzll(whole), TABLE_BYTE_KNOTS - 2);
    const float *table = model->kernel[kernel].table + cell;
    double weight = (double)whole / (double)(UINT64_C(1) << cell) - 1;
    return weight <= 1 ? table[0] + weight * (table[1] - table[0]) : table[1] * (weight + 1) / 2;
}

/* A GEMM with one column does little but copy its operand into a buffer. One thread's does that in
 * its cache. All together have at least the memory bandwidth that the team's, or the link, shows.
 */
static double derived_copy_byte_seconds(const accsplit_model *model)
{
    enum { CACHED = 256, TALL = 4096, DEEP = 1000 };
    double cached = (double)model->element_bytes * CACHED * CACHED;
    double uncached = (double)model->element_bytes * TALL * DEEP;
    double shared = model_has(model, CPU_GEMM) ? look_up(model, CPU_GEMM, TALL, 1, DEEP) : 0;
    if (model_has(model, H2D))
        shared = smaller(shared > 0 ? shared : INFINITY, by_bytes(model, H2D, uncached));
    return larger(seconds_at(model, CPU_BLOCK_GEMM, CACHED, 1, CACHED) / cached,
                  model->threads * shared / uncached);
}

/* A GEMM this small follows a core's speed more than its vectors' width. METIS gets through some
 * twenty-five bytes of a graph in its time. */
static double derived_ordering_byte_seconds(const accsplit_model *model)
{
    enum { SIDE = 16, BYTES = 25 };
    return seconds_at(model, CPU_BLOCK_GEMM, SIDE, SIDE, SIDE) / BYTES;
}

double kernel_bytes_price(const accsplit_model *model, enum kernel kernel, double bytes)
{
    if (bytes <= 0)
        return 0;
    if (model_has(model, kernel))
        return by_bytes(model, kernel, bytes);
    if (kernel == CPU_ORDERING)
        return bytes * derived_ordering_byte_seconds(model);
    if (kernel == CPU_BLOCK_ZERO || kernel == CPU_BLOCK_COPY || kernel == CPU_BLOCK_SOLVE)
        return bytes * derived_copy_byte_seconds(model) / (kernel == CPU_BLOCK_ZERO ? 2 : 1);
    kernel = kernel_stand_in(model, kernel);
    return model_has(model, kernel) ? by_bytes(model, kernel, bytes) : 0;
}

/* ---- The calls of a planned factorization ---- */

static const struct side_kernels {
    enum kernel update, gemm, syrk, scatter, potrf, trsm, getrf;
} kernels_of[PLAN_SIDES] = {[ON_HOST] = {CPU_PANEL_UPDATE, CPU_BLOCK_GEMM_NT, CPU_BLOCK_SYRK,
                                         CPU_SCATTER, CPU_BLOCK_POTRF, CPU_BLOCK_TRSM,
                                         CPU_BLOCK_GETRF},
                            [ON_DEVICE] = {ACC_PANEL_UPDATE, ACC_GEMM_NT, ACC_SYRK, ACC_SCATTER,
                                           ACC_POTRF, ACC_TRSM, ACC_GETRF}};

enum kernel call_kernel(enum plan_side side, accsplit_call_kind kind)
{
    return kind == ACCSPLIT_CALL_POTRF     ? kernels_of[side].potrf
           : kind == ACCSPLIT_CALL_GETRF   ? kernels_of[side].getrf
           : kind == ACCSPLIT_CALL_TRSM    ? kernels_of[side].trsm
           : kind == ACCSPLIT_CALL_SCATTER ? kernels_of[side].scatter
                                           : kernels_of[side].update;
}

/* A product's time is linear in this. */
static int mean_height(struct call call)
{
    return call.kind == ACCSPLIT_CALL_TRAPEZOID ? call.m - call.n + 1 + call.n / 2 : call.m;
}

accsplit_shape call_sample_shape(struct call call)
{
    if (!call_is_product(call))
        return (accsplit_shape){.m = call.m, .n = call.n, .k = call.n};
    return (accsplit_shape){
        .m = max_int(mean_height(call) - call.n / 2, 1), .n = call.n, .k = call.k};
}

/* An update that was not timed whole is its products and its scatter. */
static double product_seconds(const accsplit_model *model, const struct side_kernels *kernels,
                              struct call call)
{
    float m = (float)call.m;
    float n = (float)call.n;
    float k = (float)call.k;
    if (call.kind == ACCSPLIT_CALL_GEMM || !trapezoid_by_syrk(call.n))
        return seconds_at(model, kernels->gemm, m, n, k);
    if (!model_has(model, kernels->syrk))
        return seconds_at(model, kernels->gemm, m - (n - GEMM_WIDTH) / 2, n, k);
    return look_up(model, kernels->syrk, n, n, k) +
           (m > n ? seconds_at(model, kernels->gemm, m - n, n, k) : 0);
}

double call_seconds(const accsplit_model *model, enum plan_side side, struct call call)
{
    const struct side_kernels *kernels = &kernels_of[side];
    float n = (float)call.n;
    if (call.m <= 0)
        return 0;
    if (!call_is_product(call))
        return seconds_at(model, call_kernel(side, call.kind), (float)call.m, n, n);
    float height = (float)mean_height(call);
    /* No update that is timed whole has fewer rows than columns, or is a plain GEMM. */
    if (!model_has(model, kernels->update) || call.m < call.n ||
        (call.kind == ACCSPLIT_CALL_GEMM && !call.scatters))
        return product_seconds(model, kernels, call) +
               (call.scatters ? seconds_at(model, kernels->scatter, height, n, 1) : 0);
    double seconds = look_up(model, kernels->update, height, n, (float)call.k);
    return call.scatters
               ? seconds
               : larger(seconds - seconds_at(model, kernels->scatter, height, n, 1), seconds / 2);
}
