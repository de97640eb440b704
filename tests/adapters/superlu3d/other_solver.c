/* A stand-in for builds of SuperLU_DIST that no package has: with 64-bit indices (WIDE), with GPU
 * code (GPU), or linked with -Bsymbolic-functions. It says whether its arguments came through. */
#include <superlu_defs.h>

#include "accsplit.h"

#ifdef WIDE
typedef int64_t index_t;
#else
typedef int32_t index_t;
#endif

#define DEFINE(declaration)                                                                        \
    ACCSPLIT_API declaration;                                                                      \
    declaration
#define SIX(x) long x##1, long x##2, long x##3, long x##4, long x##5, long x##6
#define SUM(x) (x##1 + x##2 + x##3 + x##4 + x##5 + x##6)

static const index_t large = (index_t)1 << (8 * sizeof(index_t) - 2);

ACCSPLIT_API int superlu_dist_GetVersionNumber(int *major, int *minor, int *patch)
{
    *major = SUPERLU_DIST_MAJOR_VERSION;
    *minor = SUPERLU_DIST_MINOR_VERSION;
    *patch = SUPERLU_DIST_PATCH_VERSION;
    return 0;
}

ACCSPLIT_API void fill(index_t *array, index_t count, index_t value) __asm__("ifill_dist");
void fill(index_t *array, index_t count, index_t value)
{
    while (count-- > 0)
        array[count] = value;
}

DEFINE(index_t dDiagFactIBCast(index_t k, SIX(a), long b, long c, long d, long e, double threshold,
                               long f, long g, long h, long i, int tags))
{
    return SUM(a) + b + c + d + e + f + g + h + i == 105 && threshold == 0.5 && tags == 15 ? k : 0;
}

DEFINE(index_t dsparseTreeFactor_ASYNC(SIX(a), SIX(b), index_t width, long c, long d, long e,
                                       long f, double threshold, long g, int tags, long h))
{
    if (SUM(a) + SUM(b) + c + d + e + f + g + tags + h != 190)
        return 0;
    return dDiagFactIBCast(width, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, threshold, 11, 12, 13, 14, 15);
}

DEFINE(index_t pdgstrf3d(long options, int m, int n, double norm, SIX(a)))
{
    if (options + m + n + SUM(a) != 45)
        return 0;
    return dsparseTreeFactor_ASYNC(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, large, 13, 14, 15, 16,
                                   norm, 17, 18, 19);
}

#ifdef GPU
DEFINE(index_t dsparseTreeFactor_ASYNC_GPU(void))
{
    return large;
}
#define FACTOR() dsparseTreeFactor_ASYNC_GPU()
#else
#define FACTOR() pdgstrf3d(1, 2, 3, 0.5, 4, 5, 6, 7, 8, 9)
#endif

DEFINE(void pdgssvx3d(SIX(a), long b, long c, long d, long e, SuperLUStat_t *stat, int *info))
{
    *info = SUM(a) + b + c + d + e != 55 || FACTOR() != large;
    stat->utime[FACT] = 1;
}
