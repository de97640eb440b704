/* The BLAS and CBLAS entry points that the shim takes over.
 *
 * A call that stays on the host is passed on with the caller's own arguments. Integers may be 32 or
 * 64 bits wide, so they travel as whole words, and are read only once the width is known. */
#include <limits.h>
#include <string.h>

#include "adapters/blas/plain_gemm.h"
#include "adapters/blas/shim.h"
#include "device/host/blas.h"
#include "model/sample.h"

enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102, NO_TRANS = 111, CONJ_TRANS = 113 };
enum { M, N, K, LDA, LDB, LDC, INTEGERS };

/* A column-major call, with every number by its address. */
struct arguments {
    char trans_a, trans_b;
    const void *integers[INTEGERS];
    const void *alpha, *beta, *a, *b;
    void *c;
};

/* One that is too large for the executor reads as negative, and so is left alone. */
static int read_integer(const void *address, int bytes)
{
    int32_t narrow;
    int64_t wide;
    if (bytes == sizeof narrow)
        return memcpy(&narrow, address, sizeof narrow), narrow;
    memcpy(&wide, address, sizeof wide);
    return wide >= 0 && wide <= INT_MAX ? (int)wide : -1;
}

static inline void read_scalar(char type, const void *address, double value[2])
{
    union scalar given = {.full = {0, 0}};
    memcpy(&given, address, type_bytes(type));
    for (int i = 0; i < 2; i++)
        value[i] = type_is_single(type) ? given.single[i] : given.full[i];
}

static char capital(char letter)
{
    return (char)(letter & ~('a' ^ 'A'));
}

static inline enum outcome offer(struct entry *entry, void *definition, char type,
                                 const struct arguments *given, struct shim_call *call)
{
    void (*host_gemm)(void) = NULL;
    /* A 64-bit integer's low half comes first, so a small one reads the same. */
    int bytes = definition ? shim_integer_bytes(entry, definition, &host_gemm) : 4;
    if (!bytes)
        return LEFT_ALONE;
    call->gemm = (accsplit_gemm){.type = type,
                                 .trans_a = capital(given->trans_a),
                                 .trans_b = capital(given->trans_b),
                                 .m = read_integer(given->integers[M], bytes),
                                 .n = read_integer(given->integers[N], bytes),
                                 .k = read_integer(given->integers[K], bytes),
                                 .a = given->a,
                                 .b = given->b,
                                 .c = given->c,
                                 .lda = read_integer(given->integers[LDA], bytes),
                                 .ldb = read_integer(given->integers[LDB], bytes),
                                 .ldc = read_integer(given->integers[LDC], bytes),
                                 .host_gemm = host_gemm};
    read_scalar(type, given->alpha, call->gemm.alpha);
    read_scalar(type, given->beta, call->gemm.beta);
    if (definition)
        return shim_start(call);
    plain_gemm(&call->gemm);
    return DONE;
}

/* The last two are the strings' lengths, which a C caller may leave out. */
typedef void fortran_entry(const char *trans_a, const char *trans_b, const void *m, const void *n,
                           const void *k, const void *alpha, const void *a, const void *lda,
                           const void *b, const void *ldb, const void *beta, void *c,
                           const void *ldc, size_t trans_a_length, size_t trans_b_length);

#define FORTRAN_ENTRY(function, letter)                                                            \
    ACCSPLIT_API fortran_entry function;                                                           \
    FRONT_EXPORT(function)                                                                         \
    void function(const char *trans_a, const char *trans_b, const void *m, const void *n,          \
                  const void *k, const void *alpha, const void *a, const void *lda, const void *b, \
                  const void *ldb, const void *beta, void *c, const void *ldc,                     \
                  size_t trans_a_length, size_t trans_b_length)                                    \
    {                                                                                              \
        static struct entry entry = {.hidden = {.name = #function, .may_be_absent = true},         \
                                     .type = (letter)};                                            \
        void *next = run_next(&entry.hidden, RUN_CALLER);                                          \
        struct arguments given = {*trans_a, *trans_b, {m, n, k, lda, ldb, ldc}, alpha, beta, a,    \
                                  b,        c};                                                    \
        struct shim_call call;                                                                     \
        call.caller = RUN_CALLER;                                                                  \
        enum outcome outcome = offer(&entry, next, letter, &given, &call);                         \
        if (outcome != DONE)                                                                       \
            ((fortran_entry *)next)(trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c,     \
                                    ldc, trans_a_length, trans_b_length);                          \
        if (outcome == KEPT_ON_HOST)                                                               \
            shim_finish(&call);                                                                    \
    }

FORTRAN_ENTRY(sgemm_, 's')
FORTRAN_ENTRY(dgemm_, 'd')
FORTRAN_ENTRY(cgemm_, 'c')
FORTRAN_ENTRY(zgemm_, 'z')

static char trans_letter(intptr_t word)
{
    int trans = (int)word;
    return trans >= NO_TRANS && trans <= CONJ_TRANS ? "NTC"[trans - NO_TRANS] : '?';
}

/* A row-major product is the column-major one of the operands in the other order. */
static inline struct arguments in_column_major(intptr_t order, struct arguments given)
{
    const void *const *at = given.integers;
    if ((int)order == COLUMN_MAJOR)
        return given;
    return (struct arguments){(int)order == ROW_MAJOR ? given.trans_b : '?',
                              given.trans_a,
                              {at[N], at[M], at[K], at[LDB], at[LDA], at[LDC]},
                              given.alpha,
                              given.beta,
                              given.b,
                              given.a,
                              given.c};
}

/* Real scalars come by value, and complex ones by address. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Scalar is a type, and ADDRESS an operator */
#define CBLAS_ENTRY(function, letter, Scalar, ADDRESS)                                             \
    typedef void function##_entry(intptr_t order, intptr_t trans_a, intptr_t trans_b, intptr_t m,  \
                                  intptr_t n, intptr_t k, Scalar alpha, const void *a,             \
                                  intptr_t lda, const void *b, intptr_t ldb, Scalar beta, void *c, \
                                  intptr_t ldc);                                                   \
    ACCSPLIT_API function##_entry function;                                                        \
    FRONT_EXPORT(function)                                                                         \
    void function(intptr_t order, intptr_t trans_a, intptr_t trans_b, intptr_t m, intptr_t n,      \
                  intptr_t k, Scalar alpha, const void *a, intptr_t lda, const void *b,            \
                  intptr_t ldb, Scalar beta, void *c, intptr_t ldc)                                \
    {                                                                                              \
        static struct entry entry = {.hidden = {.name = #function, .may_be_absent = true},         \
                                     .type = letter,                                               \
                                     .is_cblas = true};                                            \
        void *next = run_next(&entry.hidden, RUN_CALLER);                                          \
        struct arguments given =                                                                   \
            in_column_major(order, (struct arguments){trans_letter(trans_a),                       \
                                                      trans_letter(trans_b),                       \
                                                      {&m, &n, &k, &lda, &ldb, &ldc},              \
                                                      ADDRESS alpha,                               \
                                                      ADDRESS beta,                                \
                                                      a,                                           \
                                                      b,                                           \
                                                      c});                                         \
        struct shim_call call;                                                                     \
        call.caller = RUN_CALLER;                                                                  \
        enum outcome outcome = offer(&entry, next, letter, &given, &call);                         \
        if (outcome != DONE)                                                                       \
            ((function##_entry *)next)(order, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb,    \
                                       beta, c, ldc);                                              \
        if (outcome == KEPT_ON_HOST)                                                               \
            shim_finish(&call);                                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CBLAS_ENTRY(cblas_sgemm, 's', float, &)
CBLAS_ENTRY(cblas_dgemm, 'd', double, &)
CBLAS_ENTRY(cblas_cgemm, 'c', const void *, )
CBLAS_ENTRY(cblas_zgemm, 'z', const void *, )
