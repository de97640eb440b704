/* Puts the entries of A F + beta I into columns of L. */
#ifndef ADAPTERS_CHOLMOD_FILL_H
#define ADAPTERS_CHOLMOD_FILL_H

#include "accsplit_exec.h"
#include "adapters/cholmod/abi.h"

/* What is to be factored: A + beta I if A is symmetric, and else A F + beta I. */
struct numeric_input {
    struct sparse *a, *f;
    const void *permutation; /* NULL if A is in the factor's order already */
    double beta;
};

/* An accsplit_factor's `fill`, for an input. Entries that L has no place for are dropped. */
void fill_product(void *input, const accsplit_fill *fill);

#endif
