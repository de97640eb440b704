/* The shim's one accelerator, which the program's threads take in turn. */
#ifndef ADAPTERS_BLAS_ACCELERATOR_H
#define ADAPTERS_BLAS_ACCELERATOR_H

#include "accsplit_exec.h"

/* Runs the call, and gives the columns that were offloaded. It returns 0, having done nothing, if
 * the accelerator is lost, or is in use and offloading is not forced. */
int accelerator_run(const accsplit_gemm *call, int *acc_cols);

#endif
