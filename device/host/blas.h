/* The host's BLAS, as function pointers, so that the back ends need not link one. */
#ifndef DEVICE_HOST_BLAS_H
#define DEVICE_HOST_BLAS_H

#include <stdbool.h>

#include "device/host/blas_threads.h"
#include "device/work.h"

/* The Fortran interface, with the hidden lengths of its two strings. */
typedef void fortran_gemm(const char *trans_a, const char *trans_b, const int *m, const int *n,
                          const int *k, const void *alpha, const void *a, const int *lda,
                          const void *b, const int *ldb, const void *beta, void *c, const int *ldc,
                          size_t trans_a_length, size_t trans_b_length);

typedef void fortran_syrk(const char *triangle, const char *trans, const int *n, const int *k,
                          const void *alpha, const void *a, const int *lda, const void *beta,
                          void *c, const int *ldc, size_t triangle_length, size_t trans_length);

typedef void fortran_trsm(const char *side, const char *triangle, const char *trans,
                          const char *diagonal, const int *m, const int *n, const void *alpha,
                          const void *a, const int *lda, void *b, const int *ldb,
                          size_t side_length, size_t triangle_length, size_t trans_length,
                          size_t diagonal_length);

typedef void fortran_potrf(const char *triangle, const int *n, void *a, const int *lda, int *info,
                           size_t triangle_length);

/* The routines may take 32-bit or 64-bit integers. Any of them may be NULL. */
struct blas {
    fortran_gemm *gemm[4]; /* in the order of ALL_TYPES */
    fortran_syrk *syrk[4]; /* HERK for the complex types */
    fortran_trsm *trsm[4];
    fortran_potrf *potrf[4];
    int most_callers; /* threads that may be inside it at once; 0 is no limit */
    struct blas_controls controls;
};

/* Finds the BLAS and LAPACK that the module at address `caller` reaches, past any library that only
 * takes over GEMM. With NULL it looks in the global scope alone. False if there is none. */
bool blas_find(struct blas *blas, const void *caller);

/* Fills in the limit and the controls, from the libraries that the process has now. It costs little
 * while none has been loaded since. The BLAS must not be held. */
void blas_survey(struct blas *blas);

/* Without a SYRK, a lower call writes above the diagonal too. */
void blas_gemm(const struct blas *blas, const struct gemm_call *call);

/* B = B L^-T or B L^-H, as `trans` says, where L is n by n and lower triangular, and B is m by n.
 */
void blas_trsm(const struct blas *blas, char type, char trans, int m, int n, const void *l, int ldl,
               void *b, int ldb);

/* Factors A = L L^H in its lower triangle. Returns 0, or the bad pivot's column counted from 1. */
int blas_potrf(const struct blas *blas, char type, int n, void *a, int lda);

/* C = A B, for matrices that are not transposed. */
static inline struct gemm_call gemm_product(char type, int m, int n, int k, const void *a, int lda,
                                            const void *b, int ldb, void *c, int ldc)
{
    return (struct gemm_call){.type = type,
                              .trans_a = 'N',
                              .trans_b = 'N',
                              .m = m,
                              .n = n,
                              .k = k,
                              .alpha = {1, 0},
                              .a = a,
                              .b = b,
                              .c = c,
                              .lda = lda,
                              .ldb = ldb,
                              .ldc = ldc};
}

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
