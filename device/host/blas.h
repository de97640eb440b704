/* The host's BLAS, as function pointers, so that the back ends need not link one. */
#ifndef DEVICE_HOST_BLAS_H
#define DEVICE_HOST_BLAS_H

#include <stdbool.h>

#include "device/work.h"

/* The Fortran interface, with the hidden lengths of its two strings. */
typedef void fortran_gemm(const char *trans_a, const char *trans_b, const int *m, const int *n,
                          const int *k, const void *alpha, const void *a, const int *lda,
                          const void *b, const int *ldb, const void *beta, void *c, const int *ldc,
                          size_t trans_a_length, size_t trans_b_length);

typedef void fortran_syrk(const char *triangle, const char *trans, const int *n, const int *k,
                          const void *alpha, const void *a, const int *lda, const void *beta,
                          void *c, const int *ldc, size_t triangle_length, size_t trans_length);

struct blas {
    fortran_gemm *gemm[4]; /* in the order of ALL_TYPES */
    fortran_syrk *syrk[4]; /* HERK for the complex types */
    /* For a BLAS with a pool of its own, which does not follow OpenMP; else NULL. */
    void (*set_threads)(int threads);
};

void blas_gemm(const struct blas *blas, const struct gemm_call *call);

/* C = A B, for matrices that are not transposed. */
struct gemm_call gemm_product(char type, int m, int n, int k, const void *a, int lda, const void *b,
                              int ldb, void *c, int ldc);

/* The same call with B, now n by k, transposed; with `lower`, B is A. */
struct gemm_call gemm_transposed(struct gemm_call call, bool lower);

/* The part of a call that computes some of C's columns, or some of its rows. Columns of a lower
 * call start at the diagonal; its rows start at the top, or below its square. */
struct gemm_call gemm_columns(const struct gemm_call *call, int first, int end);
struct gemm_call gemm_rows(const struct gemm_call *call, int first, int end);

/* A scalar of a call in the call's own type. */
union scalar {
    float single[2];
    double full[2];
};

static inline union scalar scalar_of(char type, const double value[2])
{
    union scalar scalar = {.full = {value[0], value[1]}};
    if (type == 's' || type == 'c') {
        scalar.single[0] = (float)value[0];
        scalar.single[1] = (float)value[1];
    }
    return scalar;
}

#endif
