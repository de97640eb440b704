/* Puts the entries of A + beta I, or of A F + beta I, into columns of L. */
#ifndef ADAPTERS_CHOLMOD_FILL_H
#define ADAPTERS_CHOLMOD_FILL_H

#include <stdatomic.h>

#include "accsplit_exec.h"
#include "adapters/cholmod/abi.h"

struct fill_source {
    const struct sparse *a, *f; /* without F, A's lower triangle counts */
    double beta;
    atomic_bool not_finite; /* set once a column has such an entry */
};

/* An accsplit_factor's `fill`, for a fill_source. Entries that L has no place for are dropped. */
void fill_supernode(void *source, const accsplit_fill *fill);

#endif
