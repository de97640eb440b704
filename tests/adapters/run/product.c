/* A product with a known answer, as a program or as a module, on whatever BLAS it is linked with.
 *
 * INTEGER is that BLAS's integer type. CBLAS picks that interface. With TAIL_CALL the module hands
 * the call on as its last act, so that the return address is in its caller. */
#include <stdio.h>

#ifndef INTEGER
#define INTEGER int
#endif

typedef void gemm(const char *trans_a, const char *trans_b, const INTEGER *m, const INTEGER *n,
                  const INTEGER *k, const double *alpha, const double *a, const INTEGER *lda,
                  const double *b, const INTEGER *ldb, const double *beta, double *c,
                  const INTEGER *ldc);
extern gemm dgemm_, forward;
void cblas_dgemm(int order, int trans_a, int trans_b, INTEGER m, INTEGER n, INTEGER k, double alpha,
                 const double *a, INTEGER lda, const double *b, INTEGER ldb, double beta, double *c,
                 INTEGER ldc);
void multiply(gemm *through);

#ifdef TAIL_CALL
void forward(const char *trans_a, const char *trans_b, const INTEGER *m, const INTEGER *n,
             const INTEGER *k, const double *alpha, const double *a, const INTEGER *lda,
             const double *b, const INTEGER *ldb, const double *beta, double *c, const INTEGER *ldc)
{
    dgemm_(trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
#else
void multiply(gemm *through)
{
    const double a[] = {1, 0, 2, 3};
    const double b[] = {4, 5, 6, 7, 8, 9};
    const double one = 1;
    const INTEGER two = 2;
    const INTEGER three = 3;
    double c[] = {100, 100, 100, 100, 100, 100};
#if defined CBLAS
    (void)through;
    cblas_dgemm(102, 111, 111, two, three, two, one, a, two, b, two, one, c, two);
#elif defined INDIRECT
    through("N", "N", &two, &three, &two, &one, a, &two, b, &two, &one, c, &two);
#else
    (void)through;
    dgemm_("N", "N", &two, &three, &two, &one, a, &two, b, &two, &one, c, &two);
#endif
    printf("%g %g %g %g %g %g\n", c[0], c[1], c[2], c[3], c[4], c[5]);
}

int main(void)
{
    multiply(NULL);
    return 0;
}
#endif
