/* A BLAS that stands in front of another. With WRAPPED set, it loads that library at its first
 * call, into a namespace of its own if WRAPPED_APART is set too. Otherwise it passes calls on, and
 * spoils one entry of the first TRSM. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "accsplit.h"
#include "device/host/blas.h"

ACCSPLIT_API fortran_gemm dgemm_;
ACCSPLIT_API fortran_trsm dtrsm_;

static void *behind(const char *name)
{
    static _Atomic(void *) library;
    const char *path = getenv("WRAPPED");
    if (path && !library)
        library = dlmopen(getenv("WRAPPED_APART") ? LM_ID_NEWLM : LM_ID_BASE, path,
                          RTLD_NOW | RTLD_DEEPBIND);
    return dlsym(path ? library : RTLD_NEXT, name);
}

void dgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
            const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
            const void *beta, void *c, const int *ldc, size_t trans_a_length, size_t trans_b_length)
{
    ((fortran_gemm *)behind("dgemm_"))(trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c,
                                       ldc, trans_a_length, trans_b_length);
}

void dtrsm_(const char *side, const char *triangle, const char *trans, const char *diagonal,
            const int *m, const int *n, const void *alpha, const void *a, const int *lda, void *b,
            const int *ldb, size_t side_length, size_t triangle_length, size_t trans_length,
            size_t diagonal_length)
{
    static atomic_flag has_spoiled = ATOMIC_FLAG_INIT;
    ((fortran_trsm *)behind("dtrsm_"))(side, triangle, trans, diagonal, m, n, alpha, a, lda, b, ldb,
                                       side_length, triangle_length, trans_length, diagonal_length);
    if (!getenv("WRAPPED") && !atomic_flag_test_and_set(&has_spoiled))
        *(double *)b += 1e-5;
}
