/* The forms that a plan can factor. */
#include "model/form.h"

#include <math.h>

int positive_pivots(char type, const void *block, int ld, int width)
{
    for (int j = 0; j < width; j++) {
        const void *pivot = (const char *)block + (size_t)j * ((size_t)ld + 1) * type_bytes(type);
        if (!(type_is_single(type) ? *(const float *)pivot > 0 : *(const double *)pivot > 0))
            return j;
    }
    return width;
}

static int nonzero_pivots(char type, const void *block, int ld, int width)
{
    const size_t parts = type_is_complex(type) ? 2 : 1;
    for (int j = 0; j < width; j++) {
        double size = 0;
        for (size_t at = parts * (size_t)j * ((size_t)ld + 1), end = at + parts; at < end; at++)
            size += fabs(type_is_single(type) ? ((const float *)block)[at]
                                              : ((const double *)block)[at]);
        if (size == 0 || !isfinite(size))
            return j;
    }
    return width;
}

const struct form cholesky_form = {
    .name = "cholesky",
    .triangles = 1,
    .work = {[WORK_UPDATE] = {1, {{ACCSPLIT_CALL_TRAPEZOID, 0}}},
             [WORK_DIAGONAL] = {1, {{ACCSPLIT_CALL_POTRF, 0}}},
             [WORK_BELOW] = {1, {{ACCSPLIT_CALL_TRSM, 0}}}},
    .derived = {{"", "the accelerator's POTRF, TRSM and SYRK are priced from its GEMM"},
                {"the host's POTRF, TRSM and SYRK are priced from its GEMM",
                 "POTRF, TRSM and SYRK are priced from GEMM on both sides"}},
    .good_pivots = positive_pivots};

const struct form lu_form = {
    .name = "lu",
    .triangles = 2,
    .work = {[WORK_UPDATE] = {2, {{ACCSPLIT_CALL_GEMM, 0}, {ACCSPLIT_CALL_GEMM, 1}}},
             [WORK_DIAGONAL] = {1, {{ACCSPLIT_CALL_GETRF, 0}}},
             [WORK_BELOW] = {2, {{ACCSPLIT_CALL_TRSM, 0}, {ACCSPLIT_CALL_TRSM, 1}}}},
    .derived = {{"", "the accelerator's LU of a panel is priced from its other kernels"},
                {"the host's LU of a panel is priced from its other kernels",
                 "the LU of a panel is priced from other kernels on both sides"}},
    .good_pivots = nonzero_pivots};
