/* Calling the host's BLAS, and cutting a call into parts. */
#include "device/host/blas.h"

#include "model/sample.h"

/* Every integer is passed 64 bits wide. A BLAS with 32-bit integers reads its low half. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half must come first");
union wide {
    int64_t whole;
    int low;
};
#define WIDE(value) (&(union wide){.whole = (value)}.low)

void blas_gemm(const struct blas *blas, const struct gemm_call *call)
{
    int type = type_index(call->type);
    union scalar alpha = scalar_of(call->type, call->alpha);
    union scalar beta = scalar_of(call->type, call->beta);
    struct gemm_call below;
    if (call->lower && blas->syrk[type]) {
        blas->syrk[type]("L", "N", WIDE(call->n), WIDE(call->k), &alpha, call->a, WIDE(call->lda),
                         &beta, call->c, WIDE(call->ldc), 1, 1);
        if (call->m == call->n)
            return;
        below = gemm_rows(call, call->n, call->m);
        call = &below;
    }
    blas->gemm[type](&call->trans_a, &call->trans_b, WIDE(call->m), WIDE(call->n), WIDE(call->k),
                     &alpha, call->a, WIDE(call->lda), call->b, WIDE(call->ldb), &beta, call->c,
                     WIDE(call->ldc), 1, 1);
}

void blas_trsm(const struct blas *blas, char type, char trans, int m, int n, const void *l, int ldl,
               void *b, int ldb)
{
    union scalar one = scalar_of(type, (const double[]){1, 0});
    blas->trsm[type_index(type)]("R", "L", &trans, "N", WIDE(m), WIDE(n), &one, l, WIDE(ldl), b,
                                 WIDE(ldb), 1, 1, 1, 1);
}

int blas_potrf(const struct blas *blas, char type, int n, void *a, int lda)
{
    union wide info = {0};
    blas->potrf[type_index(type)]("L", WIDE(n), a, WIDE(lda), &info.low, 1);
    return info.low;
}

struct gemm_call gemm_transposed(struct gemm_call call, bool lower)
{
    call.trans_b = type_is_complex(call.type) ? 'C' : 'T';
    call.lower = lower;
    call.b = lower ? call.a : call.b;
    call.ldb = lower ? call.lda : call.n;
    return call;
}

struct gemm_call gemm_columns(const struct gemm_call *call, int first, int end)
{
    struct gemm_call part = *call;
    size_t skipped = type_bytes(call->type) * (size_t)first;
    part.n = end - first;
    part.b = (const char *)call->b + skipped * (size_t)(call->trans_b == 'N' ? call->ldb : 1);
    part.c = (char *)call->c + skipped * (size_t)call->ldc;
    if (call->lower) {
        part = gemm_rows(&part, first, call->m);
        part.lower = true;
    }
    return part;
}

struct gemm_call gemm_rows(const struct gemm_call *call, int first, int end)
{
    struct gemm_call part = *call;
    size_t skipped = type_bytes(call->type) * (size_t)first;
    part.m = end - first;
    part.lower = call->lower && first == 0;
    part.a = (const char *)call->a + skipped * (size_t)(call->trans_a == 'N' ? 1 : call->lda);
    part.c = (char *)call->c + skipped;
    return part;
}
