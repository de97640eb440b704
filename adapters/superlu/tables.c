/* Fills upstream's mdwin_t from the profile. */
#include <math.h>

#include "adapters/superlu/state.h"
#include "base/util.h"
#include "model/sample.h"

/* Billions of `work` per second; 0 if the profile lacks the kernel. */
static double rate(const char *kernel, accsplit_shape shape, double work)
{
    accsplit_estimate estimate;
    if (accsplit_estimate_kernel(superlu_state.model, kernel, &shape, &estimate, NULL))
        return 0;
    return 1e-9 * work / estimate.seconds;
}

static double gemm_rate(const char *kernel, int i, int j, int l)
{
    accsplit_shape shape = {.m = 100 << i, .n = 100 << j, .k = 1 << l};
    return rate(kernel, shape, gemm_flops(superlu_state.type, shape.m, shape.n, shape.k));
}

/* A scatter reads the product, and reads and writes the destination. */
static double scatter_rate(const char *kernel, int m, int n, int block)
{
    return rate(kernel, (accsplit_shape){.m = m, .n = n, .block = block},
                3.0 * (double)type_bytes(superlu_state.type) * m * n);
}

int accsplit_superlu_tables(mdwin_t *tables)
{
    enum { BLOCKS_ACROSS = 32, HOST_BLOCK = 128 };
    const struct superlu_state *s = &superlu_state;
    if (!tables)
        return 1;
    *tables =
        (mdwin_t){.fixed_partition = s->settings.fixed_partition, .frac = s->settings.cpu_share};
    if (!s->model)
        return 1;
    tables->communication_overlap = s->offloads;
    tables->acc_async_cost = get_acc_async_cost();
    tables->cpu_bandwidth =
        s->settings.cpu_gbytes_per_second > 0
            ? s->settings.cpu_gbytes_per_second
            : accsplit_threads(s->model) * scatter_rate("cpu_scatter", HOST_BLOCK, HOST_BLOCK, 0);
    for (int i = 0; i < COUNT(tables->PhiBWLookUp); i++) {
        tables->PhiBWLookUp[i] = scatter_rate("acc_scatter", 100 << i, 100 << i, 0);
        for (int j = 0; j < COUNT(tables->CpuDgemmLookUp[i]); j++) {
            for (int l = 0; l < COUNT(tables->CpuDgemmLookUp[i][j]); l++) {
                tables->CpuDgemmLookUp[i][j][l] = gemm_rate("cpu_gemm", i, j, l);
                tables->PhiDgemmLookUp[i][j][l] = gemm_rate("acc_gemm", i, j, l);
            }
        }
    }
    for (int i = 0; i < COUNT(tables->MicPciBandwidth); i++)
        tables->MicPciBandwidth[i] = rate("h2d", (accsplit_shape){.bytes = 1000 << i}, 1000 << i);
    for (int i = 0; i < COUNT(tables->MicScatterBW); i++) {
        for (int j = 0; j < COUNT(tables->MicScatterBW[i]); j++) {
            int block = (int)lround(8 * sqrt((i + 1.0) * (j + 1)));
            tables->MicScatterBW[i][j] =
                scatter_rate("acc_scatter", BLOCKS_ACROSS * block, BLOCKS_ACROSS * block, block);
        }
    }
    return 0;
}
