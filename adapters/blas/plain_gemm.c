/* A GEMM for a process that has no BLAS. */
#include "adapters/blas/plain_gemm.h"

#include <complex.h>

static double complex load(char type, const void *values, size_t at)
{
    switch (type) {
    case 's':
        return ((const float *)values)[at];
    case 'd':
        return ((const double *)values)[at];
    case 'c':
        return ((const float complex *)values)[at];
    default:
        return ((const double complex *)values)[at];
    }
}

static void store(char type, void *values, size_t at, double complex value)
{
    if (type == 's')
        ((float *)values)[at] = (float)creal(value);
    else if (type == 'd')
        ((double *)values)[at] = creal(value);
    else if (type == 'c')
        ((float complex *)values)[at] = (float complex)value;
    else
        ((double complex *)values)[at] = value;
}

static double complex operand(char type, char trans, const void *values, size_t ld, int row,
                              int column)
{
    double complex value = load(type, values, trans == 'N' ? row + column * ld : column + row * ld);
    return trans == 'C' ? conj(value) : value;
}

void plain_gemm(const accsplit_gemm *call)
{
    char type = call->type;
    double complex alpha = load('z', call->alpha, 0);
    double complex beta = load('z', call->beta, 0);
    for (int j = 0; j < call->n; j++) {
        for (int i = 0; i < call->m; i++) {
            size_t at = i + j * (size_t)call->ldc;
            double complex sum = 0;
            for (int p = 0; alpha != 0 && p < call->k; p++)
                sum += operand(type, call->trans_a, call->a, call->lda, i, p) *
                       operand(type, call->trans_b, call->b, call->ldb, p, j);
            store(type, call->c, at,
                  alpha * sum + (beta != 0 ? beta * load(type, call->c, at) : 0));
        }
    }
}
