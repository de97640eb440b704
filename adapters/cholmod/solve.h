/* CHOLMOD's solves: what the front offers the private module. */
#ifndef ADAPTERS_CHOLMOD_SOLVE_H
#define ADAPTERS_CHOLMOD_SOLVE_H

#include "adapters/cholmod/library.h"

struct solve_call {
    const void *original;
    bool wide;
    int system; /* one with L in it */
    const struct factor *l;
    const struct dense *b;
    struct dense **x; /* as cholmod_solve2 takes it */
    struct common *common;
};

struct cholmod_solve_calls {
    /* Returns NULL, with cholmod_solve2's result, or else a constant reason for leaving the call to
     * the original. It has then changed nothing that the original would not. */
    const char *(*solve)(const struct solve_call *call, int *result);
};

ACCSPLIT_API extern const struct cholmod_solve_calls accsplit_cholmod_solve_calls;

#endif
