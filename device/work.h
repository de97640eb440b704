/* The three kinds of work that a host or an accelerator is given. All matrices are column-major. */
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

/* Where an update's product goes: element (i, j) to dest[row_map[i] + col_offset[j]]. */
struct index_maps {
    const int64_t *col_offset;
    const int32_t *row_map;               /* ascending */
    const int32_t *row_start, *col_start; /* of each block, and then the total */
};

/* Subtracts the columns of a run of U blocks of an m-row product from the destination. */
struct scatter_call {
    char type;
    unsigned char variants[4]; /* for each scatter_class, a place in the back end's list */
    bool lower; /* only pairs on or below the diagonal; what lies above it in those is undefined */
    int m, l_blocks;
    int first_block, end_block, first_col, end_col;
    const void *product; /* column 0 of the whole update */
    void *dest;
    struct index_maps maps;
};

#endif
