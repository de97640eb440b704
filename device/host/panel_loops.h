/* Work on panels too small to repay a call of the BLAS. panel.c includes this once for each type,
 * with REAL, WIDTH (reals in an entry) and NAME defined. */

#define SUBTRACT NAME(subtract)

/* y -= x scalar, or y -= x conj(scalar) */
static inline void SUBTRACT(REAL *restrict y, const REAL *restrict x, const REAL *scalar,
                            bool conjugates, ptrdiff_t count)
{
    const REAL re = scalar[0];
#if WIDTH == 1
    (void)conjugates;
#pragma omp simd
    for (ptrdiff_t i = 0; i < count; i++)
        y[i] -= x[i] * re;
#else
    const REAL im = conjugates ? scalar[1] : -scalar[1];
#pragma omp simd
    for (ptrdiff_t i = 0; i < count; i++) {
        y[2 * i] -= x[2 * i] * re + x[2 * i + 1] * im;
        y[2 * i + 1] -= x[2 * i + 1] * re - x[2 * i] * im;
    }
#endif
}

static void NAME(update)(const struct panel_worker *worker, const struct factor_panel *target,
                         const struct factor_source *source, int first, int end)
{
    REAL *sum = worker->product;
    const struct update_operands operands = operands_of(target, source);
    const REAL *a = operands.a;
    const REAL *b = operands.b;
    const ptrdiff_t ld = (ptrdiff_t)source->ld * WIDTH;
    for (ptrdiff_t j = 0; j < source->n; j++) {
        const ptrdiff_t top = operands.is_hermitian && j > first ? j : first;
        memset(sum, 0, (size_t)(end - top) * WIDTH * sizeof *sum);
        for (ptrdiff_t p = 0; p < source->k; p++)
            SUBTRACT(sum, a + p * ld + top * WIDTH, b + p * ld + j * WIDTH, operands.is_hermitian,
                     end - top);
        REAL *column = (REAL *)target->values +
                       (ptrdiff_t)(source->rows[j] - target->rows[0]) * target->ld * WIDTH;
        for (ptrdiff_t i = top; i < end; i++)
            for (int w = 0; w < WIDTH; w++)
                column[(ptrdiff_t)worker->positions[source->rows[i]] * WIDTH + w] +=
                    sum[(i - top) * WIDTH + w];
    }
}

/* Factors the diagonal block, and stops at a bad pivot. */
static void NAME(factor)(const struct factor_panel *panel)
{
    REAL *values = panel->values;
    const ptrdiff_t ld = (ptrdiff_t)panel->ld * WIDTH;
    const ptrdiff_t width = panel->width;
    for (ptrdiff_t j = 0; j < width; j++) {
        REAL *column = values + j * ld;
        for (ptrdiff_t p = 0; p < j; p++)
            SUBTRACT(column + j * WIDTH, values + p * ld + j * WIDTH, values + p * ld + j * WIDTH,
                     true, width - j);
        if (!(column[j * WIDTH] > 0))
            return;
        const REAL pivot = (REAL)sqrt((double)column[j * WIDTH]);
        const REAL inverse = 1 / pivot;
        column[j * WIDTH + WIDTH - 1] = 0;
        column[j * WIDTH] = pivot;
        for (ptrdiff_t i = (j + 1) * WIDTH; i < width * WIDTH; i++)
            column[i] *= inverse;
    }
}

#include "device/host/lu_loops.h"

#undef REAL
#undef WIDTH
#undef NAME

#undef SUBTRACT
