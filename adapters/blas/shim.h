/* The preloaded shim: where each intercepted call runs. */
#ifndef ADAPTERS_BLAS_SHIM_H
#define ADAPTERS_BLAS_SHIM_H

#include "adapters/blas/calls.h"
#include "adapters/blas/library.h"

/* The integer width of the call's BLAS, or 0 if the shim leaves the call alone, unread. */
int shim_integer_bytes(struct entry *entry, void *definition, void (**gemm)(void));

enum outcome shim_start(struct shim_call *call);
void shim_finish(struct shim_call *call);

#endif
