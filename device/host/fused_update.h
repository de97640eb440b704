/* An update whose product is scattered tile by tile, as it leaves the registers.
 *
 * A BLAS writes the whole product to memory, and the scatter then waits for the target with nothing
 * to compute. Here the target is fetched while its tile is multiplied. */
#ifndef DEVICE_HOST_FUSED_UPDATE_H
#define DEVICE_HOST_FUSED_UPDATE_H

#include "device/host/vectors.h"
#include "device/work.h"

enum { FUSED_SCRATCH_BYTES = 3 << 20 };

/* Entry (i, j) of the product is subtracted from row positions[rows[i]] of the target's column
 * rows[j] - first_column. Those rows ascend. */
struct fused_update {
    /* With B transposed, and k at most FUSED_DEPTH. Its alpha, beta and C are not read. */
    const struct gemm_call *product;
    int row, end_row; /* of the product, that are wanted */
    const int32_t *rows, *positions;
    void *target;
    int first_column, ld;
    void *scratch; /* aligned for the widest vector */
};

void fused_update_run(const struct fused_update *update, enum vector_set set);

#endif
