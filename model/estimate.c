/* The public estimates. */
#include <strings.h>

#include "base/error.h"
#include "base/util.h"
#include "model/model.h"

/* A GEMM plus a scatter, either of which may be left out as NULL. */
__attribute__((noinline)) static double beyond_tables(const struct kernel_model *gemm,
                                                      const float *scatter, int m, int n, int k)
{
    return (gemm ? kernel_smooth_seconds(gemm, CPU_GEMM, (struct point){{k, m, n}}) : 0) +
           (scatter ? table_value(scatter, GRID_2D, (struct point){{1, m, n}}) : 0);
}

__attribute__((always_inline)) static inline double
lookup(bool present, const struct kernel_model *gemm, const float *scatter, int m, int n, int k)
{
    if (m <= 0 || n <= 0 || k <= 0)
        return 0;
    if (!present)
        return ACCSPLIT_NEVER;
    if (!table_covers(m, n, k))
        return beyond_tables(gemm, scatter, m, n, k);
    struct spot spot = table_spot(__builtin_convertvector((ints4){k, m, n, 1}, floats4));
    if (!gemm)
        return table_blend(table_cell(scatter + spot.in_plane), spot);
    floats4 cell = table_slice(gemm->table, spot);
    return table_blend(scatter ? cell + table_cell(scatter + spot.in_plane) : cell, spot);
}

double accsplit_cpu_seconds(const accsplit_model *model, int m, int n, int k)
{
    return lookup(model_has(model, CPU_GEMM) && model_has(model, CPU_SCATTER),
                  &model->kernel[CPU_GEMM], model->cpu_scatter, m, n, k);
}

double accsplit_acc_seconds(const accsplit_model *model, int m, int n, int k)
{
    return lookup(model_has(model, ACC_GEMM) && model_has(model, ACC_SCATTER),
                  &model->kernel[ACC_GEMM], model->acc_scatter, m, n, k);
}

double accsplit_acc_gemm_seconds(const accsplit_model *model, int m, int n, int k)
{
    return lookup(model_has(model, ACC_GEMM), &model->kernel[ACC_GEMM], NULL, m, n, k);
}

double accsplit_acc_scatter_seconds(const accsplit_model *model, int m, int n)
{
    return lookup(model_has(model, ACC_SCATTER), NULL, model->acc_scatter, m, n, 1);
}

static double transfer_seconds(const accsplit_model *model, enum kernel kernel, size_t bytes)
{
    if (bytes == 0)
        return 0;
    if (!model_has(model, kernel))
        return ACCSPLIT_NEVER;
    const float *table = model->kernel[kernel].table;
    int cell = 63 - __builtin_clzll(bytes);
    if (cell >= TABLE_BYTE_KNOTS - 1)
        return table_value(table, GRID_BYTES, (struct point){{1, 1, (double)bytes}});
    double weight = (double)bytes / (double)(UINT64_C(1) << cell) - 1;
    return table[cell] + weight * (table[cell + 1] - table[cell]);
}

double accsplit_send_seconds(const accsplit_model *model, size_t bytes)
{
    return transfer_seconds(model, H2D, bytes);
}

double accsplit_receive_seconds(const accsplit_model *model, size_t bytes)
{
    return transfer_seconds(model, D2H, bytes);
}

double accsplit_async_seconds(const accsplit_model *model)
{
    return model_has(model, ACC_SYNC) || model_has(model, H2D) ? model->async_seconds
                                                               : ACCSPLIT_NEVER;
}

static accsplit_estimate estimate_one(const accsplit_model *model, enum kernel kernel,
                                      const accsplit_shape *shape)
{
    if ((kernel_has(kernel, HAS_MN) && (!shape->m || !shape->n)) ||
        (kernel_has(kernel, HAS_K) && !shape->k) ||
        (kernel_has(kernel, HAS_BYTES) && !shape->bytes))
        return (accsplit_estimate){0};
    return kernel_estimate(&model->kernel[kernel], kernel, kernel_point(kernel, shape));
}

/* A total takes its interval from its GEMM and its scatter, each in proportion to its time. */
static accsplit_status estimate_total(const accsplit_model *model, bool on_host,
                                      const accsplit_shape *shape, accsplit_estimate *total,
                                      accsplit_error *error)
{
    enum kernel parts[] = {on_host ? CPU_GEMM : ACC_GEMM, on_host ? CPU_SCATTER : ACC_SCATTER};
    TRY(model_require(model, parts, COUNT(parts), error));
    accsplit_shape piece = {.m = on_host ? min_int(shape->m, DEFAULT_BLOCK) : shape->m,
                            .n = on_host ? min_int(shape->n, DEFAULT_BLOCK) : shape->n};
    accsplit_estimate gemm = estimate_one(model, parts[0], shape);
    accsplit_estimate scatter = estimate_one(model, parts[1], &piece);
    if (gemm.seconds == 0)
        return ACCSPLIT_OK;
    total->seconds = (on_host ? accsplit_cpu_seconds : accsplit_acc_seconds)(model, shape->m,
                                                                             shape->n, shape->k);
    double share = smaller(gemm.seconds / total->seconds, 1);
    double of_gemm = total->seconds * share / gemm.seconds;
    double of_scatter = total->seconds * (1 - share) / scatter.seconds;
    total->low = smaller(of_gemm * gemm.low + of_scatter * scatter.low, total->seconds);
    total->high = larger(of_gemm * gemm.high + of_scatter * scatter.high, total->seconds);
    total->extrapolated = gemm.extrapolated || scatter.extrapolated;
    return ACCSPLIT_OK;
}

accsplit_status accsplit_estimate_kernel(const accsplit_model *model, const char *name,
                                         const accsplit_shape *shape, accsplit_estimate *estimate,
                                         accsplit_error *error)
{
    if (!model || !name || !shape || !estimate)
        return FAIL(error, ACCSPLIT_INVALID, "an argument of accsplit_estimate_kernel is NULL");
    *estimate = (accsplit_estimate){0};
    if (shape->m < 0 || shape->n < 0 || shape->k < 0 || shape->block < 0 || shape->bytes < 0)
        return FAIL(error, ACCSPLIT_INVALID, "a size is negative; sizes are 0 or more");
    if (strcasecmp(name, "cpu") == 0 || strcasecmp(name, "acc") == 0)
        return estimate_total(model, strcasecmp(name, "cpu") == 0, shape, estimate, error);
    enum kernel kernel = KERNELS;
    TRY(kernel_find(name, &kernel, error));
    if (kernel >= TABLE_KERNELS)
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s has no table of its own; whole updates are priced by the splits", name);
    TRY(model_require(model, &kernel, 1, error));
    *estimate = estimate_one(model, kernel, shape);
    return ACCSPLIT_OK;
}
