/* The caller's UMFPACK, for one of its variants. */
#ifndef ADAPTERS_UMFPACK_LIBRARY_H
#define ADAPTERS_UMFPACK_LIBRARY_H

#include "adapters/umfpack/calls.h"

struct umf_library {
    char type;
    void *qsymbolic, *numeric; /* whose parameters depend on the variant */
    void (*free_symbolic)(void **symbolic);
    void (*free_numeric)(void **numeric);
    accsplit_blas blas;
};

/* `original` is one of its functions. False, with the reason noted, if it must be left alone. */
bool umf_library_find(const void *original, char type, int index_bytes,
                      struct umf_library *library);

int umf_call_symbolic(const struct umf_library *library, const accsplit_matrix *a, void **symbolic,
                      const double *control);
int umf_call_numeric(const struct umf_library *library, const accsplit_matrix *a, void *symbolic,
                     void **numeric, const double *control, double *info);

#endif
