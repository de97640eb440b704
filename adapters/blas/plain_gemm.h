/* A GEMM for a process that has no BLAS.
 *
 * A plug-in's weak reference is bound to the shim when the plug-in is loaded, even if nothing lies
 * behind that. It then believes that it has a BLAS, and must get its product. */
#ifndef ADAPTERS_BLAS_PLAIN_GEMM_H
#define ADAPTERS_BLAS_PLAIN_GEMM_H

#include "accsplit_exec.h"

void plain_gemm(const accsplit_gemm *call);

#endif
