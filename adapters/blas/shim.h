/* The preloaded shim: where each intercepted call runs. */
#ifndef ADAPTERS_BLAS_SHIM_H
#define ADAPTERS_BLAS_SHIM_H

#include "device/host/blas.h"

/* The definition of a symbol that the shim hides. It ends the process if there is none. */
void *shim_next(const char *name);

/* Whether the shim wants this call: it has work, it is valid, and it is not the BLAS's own. Any
 * other goes to the BLAS as it came, which also reports what is wrong with it. */
bool shim_takes(const struct gemm_call *call);

void shim_run(const struct gemm_call *call);

#endif
