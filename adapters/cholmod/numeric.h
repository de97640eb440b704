/* The supernodal numeric factorization, under CHOLMOD's contract. */
#ifndef ADAPTERS_CHOLMOD_NUMERIC_H
#define ADAPTERS_CHOLMOD_NUMERIC_H

#include "adapters/cholmod/fill.h"
#include "adapters/cholmod/library.h"

/* Whether a call with a large enough supernodal factor is one for accsplit; if so, it gives the
 * CHOLMOD that defines `original`. Wrong arguments are not: the original reports them. */
bool numeric_takes(const void *original, bool wide, const struct sparse *a, const double *beta,
                   const struct factor *l, const struct common *common, struct library *library);

accsplit_structure structure_of(const struct library *library, const struct factor *l);

/* Factors, and leaves L and the status as CHOLMOD would. False if the original is to do the work;
 * L is then symbolic if it was before. */
bool numeric_by_plan(const struct library *library, const struct numeric_input *input,
                     struct factor *l, struct common *common);

/* As cholmod_super_numeric, for a call that is taken. What fails here goes to the original. */
int numeric_factor(const struct library *library, struct sparse *a, struct sparse *f, double *beta,
                   struct factor *l, struct common *common);

#endif
