/* The one GEMM-and-scatter on a CPU. Split updates and planned factorizations each cut their work
 * into products, and subtract those here. */
#ifndef DEVICE_HOST_PRODUCT_H
#define DEVICE_HOST_PRODUCT_H

#include "device/host/blas.h"
#include "device/panel_view.h"
#include "model/tiling.h"

/* These two subtract rows `first` to `end` of a call's A B. Its alpha, beta and C are not read. The
 * first goes straight into a rectangle. The second goes through `scratch`, to a destination that
 * has just those rows. */
void product_subtract(const struct blas *blas, const struct gemm_call *call, int first, int end,
                      void *corner, int ld);
void product_subtract_scattered(const struct blas *blas, const struct gemm_call *call, int first,
                                const struct destination *to, void *scratch);

/* Subtracts a finished product of at most PANEL_TILE_ROWS by PANEL_TILE_COLS. */
void tile_scatter(const struct destination *to, const void *product, size_t ld);

#endif
