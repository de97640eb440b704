/* No BLAS at all: its GEMM only leaves MARK in the result, to show whose definition was reached. */
#ifndef MARK
#define MARK 1
#endif

typedef const void *unread;
void dgemm_(unread trans_a, unread trans_b, unread m, unread n, unread k, unread alpha, unread a,
            unread lda, unread b, unread ldb, unread beta, double *c, unread ldc);

void dgemm_(unread trans_a, unread trans_b, unread m, unread n, unread k, unread alpha, unread a,
            unread lda, unread b, unread ldb, unread beta, double *c, unread ldc)
{
    (void)trans_a, (void)trans_b, (void)m, (void)n, (void)k, (void)alpha, (void)a, (void)lda;
    (void)b, (void)ldb, (void)beta, (void)ldc;
    c[0] = MARK;
}
