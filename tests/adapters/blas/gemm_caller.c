/* A program that knows nothing of accsplit. It calls every form of GEMM from several threads and
 * after a fork, and compares each result with a triple loop. It exits with 42 if all are right. */
#include <complex.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/host/blas.h"

enum { LD = 13, CELLS = LD * LD, THREADS = 3, ROW_MAJOR = 101, COLUMN_MAJOR = 102, NO_TRANS = 111 };

extern fortran_gemm zgemm_;
void cblas_zgemm(int order, int trans_a, int trans_b, int m, int n, int k, const void *alpha,
                 const void *a, int lda, const void *b, int ldb, const void *beta, void *c,
                 int ldc);

static double complex operand(const double complex *matrix, bool by_rows, int trans, int i, int j)
{
    double complex value = by_rows != (trans > 0) ? matrix[j + LD * i] : matrix[i + LD * j];
    return trans == 2 ? conj(value) : value;
}

static bool is_right(int form)
{
    const double complex betas[] = {0, 1, (-2 + (3) * I)};
    const double complex alpha = (2 + (-1) * I);
    const double complex beta = betas[form / 9 % 3];
    const int trans[] = {form % 3, form / 3 % 3};
    const int interface = form / 27;
    const int m = 7, n = 10, k = 5, ld = LD;
    double complex a[CELLS], b[CELLS], c[CELLS];
    for (int i = 0; i < CELLS; i++) {
        a[i] = ((i + form) % 7 + (i % 3 - 1) * I);
        b[i] = (2 - i % 5 + (i % 4) * I);
        c[i] = beta == 0 ? NAN : i;
    }
    if (interface == 0)
        zgemm_(&"nTc"[trans[0]], &"NtC"[trans[1]], &m, &n, &k, &alpha, a, &ld, b, &ld, &beta, c,
               &ld, 1, 1);
    else
        cblas_zgemm(interface == 1 ? ROW_MAJOR : COLUMN_MAJOR, NO_TRANS + trans[0],
                    NO_TRANS + trans[1], m, n, k, &alpha, a, ld, b, ld, &beta, c, ld);
    for (int cell = 0; cell < CELLS; cell++) {
        int i = interface == 1 ? cell / LD : cell % LD;
        int j = interface == 1 ? cell % LD : cell / LD;
        double complex sum = 0;
        for (int p = 0; p < k; p++)
            sum += operand(a, interface == 1, trans[0], i, p) *
                   operand(b, interface == 1, trans[1], p, j);
        bool untouched = beta == 0 ? isnan(creal(c[cell])) : c[cell] == cell;
        if (i < m && j < n ? c[cell] != alpha * sum + beta * cell : !untouched)
            return false;
    }
    return true;
}

static void *try_all_forms(void *wrong)
{
    for (int form = 0; form < 81; form++)
        *(int *)wrong += !is_right(form);
    return NULL;
}

int main(void)
{
    int wrong[THREADS + 1] = {0};
    pthread_t threads[THREADS];
    int status = 1;
    try_all_forms(&wrong[THREADS]);
    pid_t child = fork();
    if (child == 0) {
        try_all_forms(&wrong[THREADS]);
        _exit(wrong[THREADS] > 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_create(&threads[t], NULL, try_all_forms, &wrong[t]);
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        wrong[THREADS] += wrong[t];
    }
    waitpid(child, &status, 0);
    printf("%d wrong\n", wrong[THREADS]);
    return wrong[THREADS] || status ? 1 : 42;
}
