/* LU's work on a few columns, without the BLAS. It is a part of panel_loops.h. */

#define SIZE_OF NAME(size_of)
#define DIVIDE NAME(divide)

static inline REAL SIZE_OF(const REAL *x)
{
    return (REAL)(fabs((double)x[0]) + (WIDTH == 2 ? fabs((double)x[WIDTH - 1]) : 0));
}

static inline void DIVIDE(REAL *restrict y, const REAL *pivot, ptrdiff_t count)
{
#if WIDTH == 1
    const REAL inverse = 1 / pivot[0];
#pragma omp simd
    for (ptrdiff_t i = 0; i < count; i++)
        y[i] *= inverse;
#else
    /* Scaled first, since the squares could overflow. */
    const REAL size = SIZE_OF(pivot);
    const REAL a = pivot[0] / size;
    const REAL b = pivot[1] / size;
    const REAL re = a / (a * a + b * b) / size;
    const REAL im = -b / (a * a + b * b) / size;
#pragma omp simd
    for (ptrdiff_t i = 0; i < count; i++) {
        const REAL real = y[2 * i];
        y[2 * i] = real * re - y[2 * i + 1] * im;
        y[2 * i + 1] = real * im + y[2 * i + 1] * re;
    }
#endif
}

/* Stores or adds the transpose of `from`, which has so many rows and columns. */
static void NAME(transpose)(void *to, const void *from, int ld, int rows, int columns, bool adds)
{
    for (ptrdiff_t j = 0; j < columns; j++)
        for (ptrdiff_t i = 0; i < rows; i++)
            for (int w = 0; w < WIDTH; w++) {
                REAL *entry = (REAL *)to + (j + i * ld) * WIDTH + w;
                *entry = ((const REAL *)from)[(i + j * ld) * WIDTH + w] + (adds ? *entry : 0);
            }
}

/* Exchanges row j of the diagonal block with the one that has the largest entry of column j, unless
 * its own is nearly as large. */
static void NAME(choose_pivot)(const struct factor_panel *panel, int j)
{
    REAL *values = panel->values;
    const ptrdiff_t ld = (ptrdiff_t)panel->ld * WIDTH;
    const REAL *column = values + j * ld;
    REAL largest = SIZE_OF(column + (ptrdiff_t)j * WIDTH) * DIAGONAL_PREFERENCE;
    int32_t distance = 0;
    for (ptrdiff_t i = j + 1; i < panel->width; i++)
        if (SIZE_OF(column + i * WIDTH) > largest) {
            largest = SIZE_OF(column + i * WIDTH);
            distance = (int32_t)(i - j);
        }
    if (!distance)
        return;
    memcpy((REAL *)panel->twin + exchange_entry(panel->ld, j) * WIDTH, &distance, sizeof distance);
    for (ptrdiff_t c = 0; c < panel->width; c++)
        for (int w = 0; w < WIDTH; w++) {
            REAL *upper = values + c * ld + (ptrdiff_t)j * WIDTH + w;
            REAL kept = *upper;
            *upper = upper[(ptrdiff_t)distance * WIDTH];
            upper[(ptrdiff_t)distance * WIDTH] = kept;
        }
}

/* Factors columns `first` to `end` of the diagonal block, which the earlier ones have updated.
 * Returns `end`, or the column of a bad pivot. */
static int NAME(lu_strip)(const struct factor_panel *panel, int first, int end)
{
    REAL *values = panel->values;
    const ptrdiff_t ld = (ptrdiff_t)panel->ld * WIDTH;
    for (ptrdiff_t j = first; j < end; j++) {
        REAL *column = values + j * ld;
        for (ptrdiff_t p = first; p < j; p++)
            SUBTRACT(column + (p + 1) * WIDTH, values + p * ld + (p + 1) * WIDTH,
                     column + p * WIDTH, false, panel->width - p - 1);
        NAME(choose_pivot)(panel, (int)j);
        for (ptrdiff_t p = first; p <= j; p++)
            memcpy((REAL *)panel->twin + p * ld + j * WIDTH, column + p * WIDTH,
                   WIDTH * sizeof *column);
        REAL *pivot = column + j * WIDTH;
        if (SIZE_OF(pivot) == 0 || !isfinite(pivot[0]) || !isfinite(pivot[WIDTH - 1]))
            return (int)j;
        DIVIDE(pivot + WIDTH, pivot, panel->width - j - 1);
        pivot[WIDTH - 1] = 0;
        pivot[0] = 1;
    }
    return end;
}

#undef SIZE_OF
#undef DIVIDE
