/* What the CHOLMOD adapter's front calls in the private module. */
#ifndef ADAPTERS_CHOLMOD_CALLS_H
#define ADAPTERS_CHOLMOD_CALLS_H

#include "adapters/cholmod/library.h"

/* Each has the original's arguments and result. It returns false, and has changed nothing, if it
 * leaves the call to the original. */
struct cholmod_calls {
    bool (*factorize)(factorize_function *original, bool wide, struct sparse *a, double *beta,
                      void *fset, size_t fsize, struct factor *l, struct common *common,
                      int *result);
    bool (*super_numeric)(numeric_function *original, bool wide, struct sparse *a, struct sparse *f,
                          double *beta, struct factor *l, struct common *common, int *result);
};

ACCSPLIT_API extern const struct cholmod_calls accsplit_cholmod_calls;

#endif
