/* What the shim knows of the BLAS that a call was meant for. */
#ifndef ADAPTERS_BLAS_LIBRARY_H
#define ADAPTERS_BLAS_LIBRARY_H

#include <stdbool.h>

#include "adapters/run/front.h"

/* One of the functions that the shim defines. */
struct entry {
    struct hidden hidden;
    char type;
    bool is_cblas;
};

struct blas_library {
    int integer_bytes;  /* 4 or 8; 0 if that is not known */
    void (*gemm)(void); /* of the entry's type, by the Fortran interface; NULL if it has none */
};

/* `definition` is what run_next gave for the entry. */
struct blas_library blas_library_of(struct entry *entry, void *definition);

#endif
