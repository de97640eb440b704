/* The products and copies that a host or an accelerator is given. All matrices are column-major. */
#ifndef DEVICE_WORK_H
#define DEVICE_WORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* C = alpha op(A) op(B) + beta C, as in the BLAS. */
struct gemm_call {
    char type;
    char trans_a, trans_b; /* 'N', 'T' or 'C' */
    /* Only the lower trapezoid of C = A A^H, with b the same as a and m at least n. It is a SYRK or
     * HERK on the square at the top, and a GEMM below. */
    bool lower;
    int m, n, k;
    double alpha[2], beta[2]; /* real and imaginary parts */
    const void *a, *b;
    void *c;
    int lda, ldb, ldc;
};

/* `columns` runs of `bytes` each, a pitch apart. With one column the pitches are not read. */
struct copy_call {
    void *to;
    const void *from;
    size_t bytes, columns, to_pitch, from_pitch;
};

#endif
