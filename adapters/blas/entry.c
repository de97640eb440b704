/* The BLAS and CBLAS entry points that the shim takes over. */
#include <ctype.h>
#include <stdatomic.h>
#include <string.h>

#include "adapters/blas/shim.h"
#include "model/sample.h"

enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102, NO_TRANS = 111, CONJ_TRANS = 113 };

static void *next_once(_Atomic(void *) *kept, const char *name)
{
    void *next = atomic_load_explicit(kept, memory_order_acquire);
    if (!next)
        atomic_store(kept, next = shim_next(name));
    return next;
}

static struct gemm_call with_scalars(struct gemm_call call, const void *alpha, const void *beta,
                                     size_t bytes)
{
    union scalar given[2] = {{.full = {0, 0}}, {.full = {0, 0}}};
    memcpy(&given[0], alpha, bytes);
    memcpy(&given[1], beta, bytes);
    for (int i = 0; i < 2; i++) {
        call.alpha[i] = type_is_single(call.type) ? given[0].single[i] : given[0].full[i];
        call.beta[i] = type_is_single(call.type) ? given[1].single[i] : given[1].full[i];
    }
    return call;
}

static bool try_call(struct gemm_call call, char trans_a, char trans_b)
{
    call.trans_a = (char)toupper((unsigned char)trans_a);
    call.trans_b = (char)toupper((unsigned char)trans_b);
    bool taken = shim_takes(&call);
    if (taken)
        shim_run(&call);
    return taken;
}

/* A C caller may leave out the strings' lengths, so they are never read. */
#define FORTRAN_ENTRY(name, letter)                                                                \
    ACCSPLIT_API fortran_gemm name;                                                                \
    void name(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,  \
              const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,     \
              const void *beta, void *c, const int *ldc, size_t trans_a_length,                    \
              size_t trans_b_length)                                                               \
    {                                                                                              \
        static _Atomic(void *) next;                                                               \
        (void)trans_a_length, (void)trans_b_length;                                                \
        struct gemm_call call = gemm_product(letter, *m, *n, *k, a, *lda, b, *ldb, c, *ldc);       \
        if (!try_call(with_scalars(call, alpha, beta, type_bytes(letter)), *trans_a, *trans_b))    \
            ((fortran_gemm *)next_once(&next, #name))(trans_a, trans_b, m, n, k, alpha, a, lda, b, \
                                                      ldb, beta, c, ldc, 1, 1);                    \
    }

FORTRAN_ENTRY(sgemm_, 's')
FORTRAN_ENTRY(dgemm_, 'd')
FORTRAN_ENTRY(cgemm_, 'c')
FORTRAN_ENTRY(zgemm_, 'z')

static char trans_letter(int trans)
{
    return trans >= NO_TRANS && trans <= CONJ_TRANS ? "NTC"[trans - NO_TRANS] : '?';
}

/* A row-major product is the column-major one of the operands in the other order. */
static bool try_cblas(int order, int trans_a, int trans_b, struct gemm_call call)
{
    if (order == COLUMN_MAJOR)
        return try_call(call, trans_letter(trans_a), trans_letter(trans_b));
    struct gemm_call swapped = gemm_product(call.type, call.n, call.m, call.k, call.b, call.ldb,
                                            call.a, call.lda, call.c, call.ldc);
    for (int i = 0; i < 2; i++) {
        swapped.alpha[i] = call.alpha[i];
        swapped.beta[i] = call.beta[i];
    }
    return order == ROW_MAJOR && try_call(swapped, trans_letter(trans_b), trans_letter(trans_a));
}

/* Real scalars come by value, and complex ones by address. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Scalar is a type, and ADDRESS an operator */
#define CBLAS_ENTRY(name, letter, Scalar, ADDRESS)                                                 \
    typedef void name##_function(int order, int trans_a, int trans_b, int m, int n, int k,         \
                                 Scalar alpha, const void *a, int lda, const void *b, int ldb,     \
                                 Scalar beta, void *c, int ldc);                                   \
    ACCSPLIT_API name##_function name;                                                             \
    void name(int order, int trans_a, int trans_b, int m, int n, int k, Scalar alpha,              \
              const void *a, int lda, const void *b, int ldb, Scalar beta, void *c, int ldc)       \
    {                                                                                              \
        static _Atomic(void *) next;                                                               \
        struct gemm_call call = gemm_product(letter, m, n, k, a, lda, b, ldb, c, ldc);             \
        if (!try_cblas(order, trans_a, trans_b,                                                    \
                       with_scalars(call, ADDRESS alpha, ADDRESS beta, type_bytes(letter))))       \
            ((name##_function *)next_once(&next, #name))(order, trans_a, trans_b, m, n, k, alpha,  \
                                                         a, lda, b, ldb, beta, c, ldc);            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CBLAS_ENTRY(cblas_sgemm, 's', float, &)
CBLAS_ENTRY(cblas_dgemm, 'd', double, &)
CBLAS_ENTRY(cblas_cgemm, 'c', const void *, )
CBLAS_ENTRY(cblas_zgemm, 'z', const void *, )
