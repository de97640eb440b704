/* The shim's one executor, which the program's threads take in turn. */
#ifndef ADAPTERS_BLAS_ACCELERATOR_H
#define ADAPTERS_BLAS_ACCELERATOR_H

#include <stdbool.h>

#include "accsplit_exec.h"

/* False if the call is left to the caller: another thread has the accelerator, or there is none. */
bool accelerator_run(const accsplit_gemm *call, int *acc_cols);

#endif
