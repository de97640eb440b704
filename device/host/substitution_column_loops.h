/* Substitution for one right-hand side, with vectors down the factor's columns; see
 * vector_instances.h. Memory bounds it, so the widest vectors would only lengthen the remainders.
 */

#define PIECE NAME(piece)
#define PIECE_BYTES (VECTOR_BYTES / (1 + VECTOR_BYTES / 64))
#define PIECE_REALS ((int)(PIECE_BYTES / sizeof(REAL)))

typedef REAL PIECE __attribute__((vector_size(PIECE_BYTES), aligned(sizeof(REAL)), may_alias));

/* y -= a x */
INLINED void NAME(subtract)(REAL *y, const REAL *a, const REAL *x)
{
    y[0] -= a[0] * x[0];
#if WIDTH == 2
    y[0] += a[1] * x[1];
    y[1] -= a[0] * x[1] + a[1] * x[0];
#endif
}

INLINED void NAME(divide)(REAL *x, const REAL *entry)
{
#if WIDTH == 1
    x[0] /= entry[0];
#else
    REAL inverse[2];
    NAME(invert)(entry, inverse);
    const REAL re = x[0] * inverse[0] - x[1] * inverse[1];
    x[1] = x[1] * inverse[0] + x[0] * inverse[1];
    x[0] = re;
#endif
}

/* Each complex entry, times i. */
INLINED PIECE NAME(turned)(PIECE piece)
{
    PIECE turned = piece;
    UNROLLED (i, PIECE_REALS)
        turned[i] = i % 2 ? piece[i - 1] : -piece[i + 1];
    return turned;
}

/* Uses `count` columns from `column` on. `y` has the supernode's rows from 0. */
INLINED void NAME(group_forward)(const struct substitution *with, REAL *y, ptrdiff_t column,
                                 const int count, struct substitution_block block)
{
    const ptrdiff_t ld = with->ld * WIDTH;
    const REAL *a = (const REAL *)with->values + column * ld;
    const bool solves = block.row == block.column;
    REAL *own = (REAL *)with->work + (ptrdiff_t)with->slots[column] * WIDTH;
    REAL x[COLUMN_GROUP * WIDTH];
    UNROLLED (g, count * WIDTH)
        x[g] = solves ? y[column * WIDTH + g] : own[g];
    UNROLLED (g, count) {
        if (!solves)
            break;
        UNROLLED (p, g)
            NAME(subtract)(x + g * WIDTH, a + p * ld + (column + g) * WIDTH, x + p * WIDTH);
        NAME(divide)(x + g * WIDTH, a + g * ld + (column + g) * WIDTH);
        UNROLLED (w, WIDTH)
            y[(column + g) * WIDTH + w] = x[g * WIDTH + w];
    }
    ptrdiff_t i = (solves ? column + count : block.row) * WIDTH;
    const ptrdiff_t end = (ptrdiff_t)block.end_row * WIDTH;
    const ptrdiff_t ahead = column_fetch_distance(ld * (ptrdiff_t)sizeof *a);
    for (; i + PIECE_REALS <= end; i += PIECE_REALS) {
        PIECE sum[WIDTH] = {0};
        UNROLLED (g, count) {
            fetch_ahead(a + g * ld + i, ahead);
            UNROLLED (w, WIDTH)
                sum[w] += *(const PIECE *)(a + g * ld + i) * x[g * WIDTH + w];
        }
        if (WIDTH == 2)
            sum[0] += NAME(turned)(sum[WIDTH - 1]);
        *(PIECE *)(y + i) -= sum[0];
    }
    for (; i < end; i += WIDTH)
        UNROLLED (g, count)
            NAME(subtract)(y + i, a + g * ld + i, x + g * WIDTH);
}

INLINED void NAME(group_back)(const struct substitution *with, REAL *y, ptrdiff_t column,
                              const int count, struct substitution_block block)
{
    const ptrdiff_t ld = with->ld * WIDTH;
    const REAL *a = (const REAL *)with->values + column * ld;
    const bool solves = block.row == block.column;
    const ptrdiff_t top = (solves ? column + count : block.row) * WIDTH;
    const ptrdiff_t ahead = -column_fetch_distance(ld * (ptrdiff_t)sizeof *a);
    PIECE sum[COLUMN_GROUP][WIDTH] = {0};
    ptrdiff_t i = (ptrdiff_t)block.end_row * WIDTH;
    /* The rows that were solved last come last, so that the others need not wait for them. */
    for (; i - PIECE_REALS >= top; i -= PIECE_REALS) {
        const PIECE known = *(const PIECE *)(y + i - PIECE_REALS);
        UNROLLED (g, count) {
            const REAL *entries = a + g * ld + i - PIECE_REALS;
            fetch_ahead(entries, ahead);
            sum[g][0] += *(const PIECE *)entries * known;
            if (WIDTH == 2)
                sum[g][WIDTH - 1] += *(const PIECE *)entries * NAME(turned)(known);
        }
    }
    REAL *own = (REAL *)with->work + (ptrdiff_t)with->slots[column] * WIDTH;
    REAL x[COLUMN_GROUP * WIDTH];
    UNROLLED (g, count * WIDTH) {
        x[g] = own[g];
        /* The real part alternates in the first sum, and the imaginary one in the second. */
        UNROLLED (lane, PIECE_REALS)
            x[g] -= WIDTH == 2 && (lane + g) % 2 ? -sum[g / WIDTH][g % WIDTH][lane]
                                                 : sum[g / WIDTH][g % WIDTH][lane];
    }
    for (i -= WIDTH; i >= top; i -= WIDTH)
        UNROLLED (g, count)
            NAME(subtract)(x + g * WIDTH, a + g * ld + i, y + i);
    UNROLLED (done, count) {
        const int g = count - 1 - done;
        if (!solves)
            break;
        for (int p = count - 1; p > g; p--)
            NAME(subtract)(x + g * WIDTH, a + g * ld + (column + p) * WIDTH, x + p * WIDTH);
        NAME(divide)(x + g * WIDTH, a + g * ld + (column + g) * WIDTH);
        UNROLLED (w, WIDTH)
            y[(column + g) * WIDTH + w] = x[g * WIDTH + w];
    }
    UNROLLED (g, count * WIDTH)
        own[g] = x[g];
}

/* Copies some rows from the work array to the scratch, or the other way. */
INLINED void NAME(move_rows)(const struct substitution *with, int first, int end,
                             const bool gathers)
{
    REAL *work = with->work;
    REAL *y = with->scratch;
    const int32_t *slots = with->slots;
    for (ptrdiff_t i = first; i < end; i++)
        for (int w = 0; w < WIDTH; w++)
            if (gathers)
                y[i * WIDTH + w] = work[(ptrdiff_t)slots[i] * WIDTH + w];
            else
                work[(ptrdiff_t)slots[i] * WIDTH + w] = y[i * WIDTH + w];
}

TARGET static void NAME(column_forward)(const struct substitution *with,
                                        struct substitution_block block)
{
    NAME(move_rows)(with, block.row, block.end_row, true);
    int j = block.column;
    for (; j + COLUMN_GROUP <= block.end_column; j += COLUMN_GROUP)
        NAME(group_forward)(with, with->scratch, j, COLUMN_GROUP, block);
    for (; j < block.end_column; j++)
        NAME(group_forward)(with, with->scratch, j, 1, block);
    NAME(move_rows)(with, block.row, block.end_row, false);
}

TARGET static void NAME(column_back)(const struct substitution *with,
                                     struct substitution_block block)
{
    NAME(move_rows)(with, max_int(block.row, block.end_column), block.end_row, true);
    int j = block.end_column;
    for (; j - COLUMN_GROUP >= block.column; j -= COLUMN_GROUP)
        NAME(group_back)(with, with->scratch, j - COLUMN_GROUP, COLUMN_GROUP, block);
    for (; j > block.column; j--)
        NAME(group_back)(with, with->scratch, j - 1, 1, block);
}

#undef PIECE
#undef PIECE_BYTES
#undef PIECE_REALS
