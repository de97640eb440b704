/* What the shim's front calls in the private module. */
#ifndef ADAPTERS_BLAS_CALLS_H
#define ADAPTERS_BLAS_CALLS_H

#include "adapters/run/client.h"

/* A call on its way through the shim. */
struct shim_call {
    accsplit_gemm gemm;
    struct run_work work;
    const void *caller;
    double started; /* 0 if it is not timed */
    int stands_for; /* this many calls' time */
    int team;
};

enum outcome {
    LEFT_ALONE,   /* it is wrong, has no work or is an executor's: only pass it on */
    KEPT_ON_HOST, /* pass it on, and then call shim_finish */
    DONE
};

struct gemm_calls {
    /* Starts the clock of a valid call, and runs it if that pays. */
    enum outcome (*place)(struct shim_call *call);
    /* Adds a call that has ended to the file of --observe. */
    void (*record)(const struct shim_call *call);
};

ACCSPLIT_API extern const struct gemm_calls accsplit_gemm_calls;

#endif
