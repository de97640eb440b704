/* The forms that a plan can factor. */
#include "model/form.h"

int positive_pivots(char type, const void *block, int ld, int width)
{
    for (int j = 0; j < width; j++) {
        const void *pivot = (const char *)block + (size_t)j * ((size_t)ld + 1) * type_bytes(type);
        if (!(type_is_single(type) ? *(const float *)pivot > 0 : *(const double *)pivot > 0))
            return j;
    }
    return width;
}

const struct form cholesky_form = {.name = "cholesky",
                                   .triangles = 1,
                                   .work = {[WORK_UPDATE] = {1, {{ACCSPLIT_CALL_TRAPEZOID, 0}}},
                                            [WORK_DIAGONAL] = {1, {{ACCSPLIT_CALL_POTRF, 0}}},
                                            [WORK_BELOW] = {1, {{ACCSPLIT_CALL_TRSM, 0}}}},
                                   .good_pivots = positive_pivots};
