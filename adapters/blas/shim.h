/* The preloaded shim: where each intercepted call runs. */
#ifndef ADAPTERS_BLAS_SHIM_H
#define ADAPTERS_BLAS_SHIM_H

#include "adapters/blas/library.h"
#include "adapters/run/client.h"

/* A call on its way through the shim. */
struct shim_call {
    accsplit_gemm gemm;
    struct run_work work;
    double started; /* 0 if it is not timed */
    int stands_for; /* this many calls' time */
    int team;
};

/* The integer width of the call's BLAS, or 0 if the shim leaves the call alone, unread. */
int shim_integer_bytes(struct entry *entry, void *definition, void (**gemm)(void));

enum outcome {
    LEFT_ALONE,   /* it is wrong or has no work: pass it on, and the BLAS reports what is wrong */
    KEPT_ON_HOST, /* pass it on, and then call shim_finish */
    DONE
};

enum outcome shim_start(struct shim_call *call);
void shim_finish(struct shim_call *call);

#endif
