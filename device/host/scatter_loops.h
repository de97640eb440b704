/* The scatter variants for one element type. It is included once for each, with REAL, WIDTH (reals
 * per element) and NAME(variant) defined. All take at most STRIP rows. */

/* Follows the product, so that reads are contiguous. It takes `tile` columns per index load. */
__attribute__((always_inline)) static inline void NAME(tiled)(const struct strip *s, int tile)
{
    int j = 0;
    for (; j + tile <= s->cols; j += tile) {
        REAL *dest[MOST_TILE];
        for (int t = 0; t < tile; t++)
            dest[t] = (REAL *)s->dest + s->col_offset[j + t] * WIDTH;
        const REAL *from = (const REAL *)s->product + (size_t)j * s->ld * WIDTH;
        for (ptrdiff_t i = 0; i < s->rows; i++)
            for (int t = 0; t < tile; t++)
                for (int w = 0; w < WIDTH; w++)
                    dest[t][(ptrdiff_t)s->row_map[i] * WIDTH + w] -=
                        from[(t * s->ld + i) * WIDTH + w];
    }
    for (; j < s->cols; j++) {
        REAL *dest = (REAL *)s->dest + s->col_offset[j] * WIDTH;
        const REAL *from = (const REAL *)s->product + (size_t)j * s->ld * WIDTH;
        for (ptrdiff_t i = 0; i < s->rows; i++)
            for (int w = 0; w < WIDTH; w++)
                dest[(ptrdiff_t)s->row_map[i] * WIDTH + w] -= from[i * WIDTH + w];
    }
}

static void NAME(reads)(const struct strip *s)
{
    NAME(tiled)(s, 1);
}

static void NAME(tile4)(const struct strip *s)
{
    NAME(tiled)(s, 4);
}

static void NAME(tile8)(const struct strip *s)
{
    NAME(tiled)(s, MOST_TILE);
}

/* Follows the destination through the inverse map, so that writes are contiguous. */
static void NAME(writes)(const struct strip *s)
{
    short source[2 * STRIP];
    int least = 0;
    int span = invert_rows(s, source, &least);
    if (!span) {
        NAME(reads)(s);
        return;
    }
    for (int j = 0; j < s->cols; j++) {
        REAL *dest = (REAL *)s->dest + (s->col_offset[j] + least) * WIDTH;
        const REAL *from = (const REAL *)s->product + (size_t)j * s->ld * WIDTH;
        for (ptrdiff_t i = 0; i < span; i++)
            for (int w = 0; w < WIDTH && source[i] >= 0; w++)
                dest[i * WIDTH + w] -= from[source[i] * WIDTH + w];
    }
}

/* Subtracts each run of consecutive rows as a vector. With `fetches`, each cache line of work also
 * asks for the same line of the next column, which the hardware's prefetcher cannot foresee. */
__attribute__((always_inline)) static inline void NAME(by_runs)(const struct strip *s, bool fetches)
{
    enum { LINE = CACHE_LINE / sizeof(REAL) };
    short start[STRIP + 1];
    int runs = find_runs(s, start);
    for (int j = 0; j < s->cols; j++) {
        REAL *dest = (REAL *)s->dest + s->col_offset[j] * WIDTH;
        const REAL *from = (const REAL *)s->product + (size_t)j * s->ld * WIDTH;
        int next = min_int(j + 1, s->cols - 1);
        ptrdiff_t dest_ahead = (s->col_offset[next] - s->col_offset[j]) * WIDTH;
        ptrdiff_t from_ahead = (next - j) * (ptrdiff_t)s->ld * WIDTH;
        for (int run = 0; run < runs; run++) {
            REAL *y = dest + (ptrdiff_t)s->row_map[start[run]] * WIDTH;
            const REAL *x = from + (ptrdiff_t)start[run] * WIDTH;
            ptrdiff_t count = (ptrdiff_t)(start[run + 1] - start[run]) * WIDTH;
            for (; fetches && count >= LINE; count -= LINE, x += LINE, y += LINE) {
                __builtin_prefetch(y + dest_ahead, 1);
                __builtin_prefetch(x + from_ahead);
#pragma omp simd
                for (int i = 0; i < LINE; i++)
                    y[i] -= x[i];
            }
            if (fetches)
                __builtin_prefetch(y + dest_ahead, 1);
#pragma omp simd
            for (ptrdiff_t i = 0; i < count; i++)
                y[i] -= x[i];
        }
    }
}

static void NAME(runs)(const struct strip *s)
{
    NAME(by_runs)(s, false);
}

static void NAME(fetch)(const struct strip *s)
{
    NAME(by_runs)(s, true);
}

#undef REAL
#undef WIDTH
#undef NAME
