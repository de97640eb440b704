/* The method of SuperLU_DIST's acc_aux, written from its description, as the yardstick for speed.
 */
#include "tools/bench/baseline.h"

#include <math.h>

#include "base/util.h"

enum { SIZE_BINS = 8, K_BINS = 9, BLOCK_BINS = 24, BLOCK_STEP = 8 };

void baseline_fill(mdwin_t *tables)
{
    const double gflops = 40;
    const double gbytes_per_second = 10;
    *tables = (mdwin_t){.cpu_bandwidth = gbytes_per_second};
    for (int i = 0; i < SIZE_BINS; i++)
        for (int j = 0; j < SIZE_BINS; j++)
            for (int l = 0; l < K_BINS; l++)
                tables->CpuDgemmLookUp[i][j][l] = tables->PhiDgemmLookUp[i][j][l] = gflops;
    for (int i = 0; i < BLOCK_BINS; i++)
        for (int j = 0; j < BLOCK_BINS; j++)
            tables->MicScatterBW[i][j] = gbytes_per_second;
}

/* Rounds up to a power of two, and takes the logarithm of that in floating point. */
static int bin_of(int size, int unit, int bins)
{
    double rounded = exp2(ceil(log2(ceil((double)max_int(size, 1) / unit))));
    return min_int((int)log2(rounded), bins - 1);
}

static double gemm_seconds(const double rates[SIZE_BINS][SIZE_BINS][K_BINS], int m, int n, int k)
{
    double gflops =
        rates[bin_of(m, 100, SIZE_BINS)][bin_of(n, 100, SIZE_BINS)][bin_of(k, 1, K_BINS)];
    return 2e-9 * m * n * k / gflops;
}

double baseline_estimate(const mdwin_t *tables, int m, int n, int k)
{
    return gemm_seconds(tables->CpuDgemmLookUp, m, n, k) + 24e-9 * m * n / tables->cpu_bandwidth;
}

/* Bins all the blocks again, and sums the table with a division in each cell. */
static double scatter_seconds(const mdwin_t *tables, const Ublock_info_t *u, int u_blocks,
                              const Remain_info_t *l, int l_blocks)
{
    double rows[BLOCK_BINS] = {0};
    double cols[BLOCK_BINS] = {0};
    for (int i = 0; i < l_blocks; i++) {
        int size = l[i].FullRow - (i ? l[i - 1].FullRow : 0);
        rows[min_int((size - 1) / BLOCK_STEP, BLOCK_BINS - 1)] += size;
    }
    for (int j = 0; j < u_blocks; j++) {
        int size = u[j].full_u_cols - (j ? u[j - 1].full_u_cols : 0);
        cols[min_int((size - 1) / BLOCK_STEP, BLOCK_BINS - 1)] += size;
    }
    double seconds = 0;
    for (int i = 0; i < BLOCK_BINS; i++)
        for (int j = 0; j < BLOCK_BINS; j++)
            seconds += rows[i] * cols[j] / tables->MicScatterBW[i][j];
    return 24e-9 * seconds;
}

/* Walks down from the last U block until the accelerator is no longer the slower side. */
int baseline_split(const mdwin_t *tables, const Ublock_info_t *u, int u_blocks,
                   const Remain_info_t *l, int l_blocks, int k)
{
    int m = l[l_blocks - 1].FullRow;
    int n = u[u_blocks - 1].full_u_cols;
    int blocks = u_blocks - 1;
    for (; blocks > 0; blocks--) {
        int cols = u[blocks - 1].full_u_cols;
        double acc = gemm_seconds(tables->PhiDgemmLookUp, m, cols, k) +
                     scatter_seconds(tables, u, blocks, l, l_blocks);
        if (acc <= 1.001 * baseline_estimate(tables, m, n - cols, k))
            break;
    }
    return blocks;
}
