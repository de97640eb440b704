/* Substitution for many right-hand sides, with vectors across them; see vector_instances.h. */

#define TILE_VECTORS (VECTOR_REGISTERS / 8 / WIDTH)

/* `work` points into row 0, whose imaginary parts lie `plane` vectors after the real ones. */
INLINED void NAME(tile)(const struct row_product *p, VECTOR *work, ptrdiff_t plane, int first,
                        const int targets, const int vectors)
{
    VECTOR sum[TILE_TARGETS][WIDTH][TILE_VECTORS];
    const REAL *a = (const REAL *)p->a + first * p->t_step;
    UNROLLED (t, targets)
        UNROLLED (i, WIDTH * vectors)
            sum[t][i / vectors][i % vectors] = (VECTOR){0};
    for (ptrdiff_t q = 0; q < p->depth; q++, a += p->q_step) {
        const VECTOR *x = work + p->from[q] * plane * WIDTH;
        fetch_ahead(a, (p->ahead + (q & 7) * p->skew) * (ptrdiff_t)sizeof *a);
        UNROLLED (t, targets)
            UNROLLED (v, vectors) {
                const REAL *entry = a + t * p->t_step;
                sum[t][0][v] += entry[0] * x[v];
#if WIDTH == 2
                sum[t][1][v] += entry[0] * x[plane + v];
                sum[t][0][v] -= entry[1] * x[plane + v];
                sum[t][1][v] += entry[1] * x[v];
#endif
            }
    }
    UNROLLED (t, targets) {
        VECTOR *y = work + p->to[first + t] * plane * WIDTH;
        UNROLLED (i, WIDTH * vectors)
            y[i / vectors * plane + i % vectors] -= sum[t][i / vectors][i % vectors];
    }
}

INLINED void NAME(tile_row)(const struct row_product *p, VECTOR *work, ptrdiff_t plane, int first,
                            const int targets)
{
    ptrdiff_t v = 0;
    for (; v + TILE_VECTORS <= plane; v += TILE_VECTORS)
        NAME(tile)(p, work + v, plane, first, targets, TILE_VECTORS);
    for (; TILE_VECTORS > 1 && v < plane; v++)
        NAME(tile)(p, work + v, plane, first, targets, 1);
}

TARGET static void NAME(multiply)(const struct substitution *with, const struct row_product *given)
{
    const struct row_product p = *given; /* which writing the work array cannot change */
    const ptrdiff_t plane = with->lanes / LANES;
    int t = 0;
    for (; t + TILE_TARGETS <= p.targets; t += TILE_TARGETS)
        NAME(tile_row)(&p, with->work, plane, t, TILE_TARGETS);
    for (; t + 2 <= p.targets; t += 2)
        NAME(tile_row)(&p, with->work, plane, t, 2);
    if (t < p.targets)
        NAME(tile_row)(&p, with->work, plane, t, 1);
}

/* A block below the diagonal, times the rows of its columns or, going back, transposed. */
INLINED void NAME(rectangle)(const struct substitution *with, int column, int end_column, int row,
                             int end_row, const bool back)
{
    const ptrdiff_t ld = with->ld * WIDTH;
    const REAL *corner = (const REAL *)with->values + column * ld + row * WIDTH;
    const int32_t *rows = with->slots + row;
    const int32_t *columns = with->slots + column;
    const int height = end_row - row;
    const int width = end_column - column;
    if (height <= 0 || width <= 0)
        return;
    struct row_product product =
        back ? (struct row_product){corner, ld,    WIDTH,  columns,
                                    rows,   width, height, TILE_TARGETS * ld,
                                    ld}
             : (struct row_product){
                   corner, WIDTH, ld, rows, columns, height, width, FORWARD_DEPTH * ld, 0};
    NAME(multiply)(with, &product);
}

/* Solves with a triangle of a few columns, or with its transpose from the last row up. */
INLINED void NAME(small_triangle)(const struct substitution *with, int column, int end,
                                  const bool back)
{
    const ptrdiff_t plane = with->lanes / LANES;
    const ptrdiff_t ld = with->ld * WIDTH;
    const REAL *corner = (const REAL *)with->values + column * (ld + WIDTH);
    VECTOR *x = (VECTOR *)with->work + with->slots[column] * plane * WIDTH;
    const int width = end - column;
    for (ptrdiff_t done = 0; done < width; done++) {
        const ptrdiff_t j = back ? width - 1 - done : done;
        REAL inverse[2];
        NAME(invert)(corner + j * (ld + WIDTH), inverse);
        for (ptrdiff_t v = 0; v < plane; v++) {
            VECTOR *y = x + j * plane * WIDTH + v;
            VECTOR re = y[0];
            VECTOR im = y[(WIDTH - 1) * plane];
            for (ptrdiff_t i = 0; i < done; i++) {
                const ptrdiff_t p = back ? width - 1 - i : i;
                const REAL *entry = corner + (back ? j * ld + p * WIDTH : p * ld + j * WIDTH);
                const VECTOR *known = x + p * plane * WIDTH + v;
                re -= entry[0] * known[0];
                if (WIDTH == 2) {
                    re += entry[WIDTH - 1] * known[plane];
                    im -= entry[0] * known[plane] + entry[WIDTH - 1] * known[0];
                }
            }
            y[0] = WIDTH == 2 ? re * inverse[0] - im * inverse[1] : re * inverse[0];
            if (WIDTH == 2)
                y[plane] = im * inverse[0] + re * inverse[1];
        }
    }
}

/* A strip of rows stays in the cache while the columns to its left pass by. */
TARGET static void NAME(block_forward)(const struct substitution *with,
                                       struct substitution_block block)
{
    for (int top = block.row; top < block.end_row; top += WORK_STRIP) {
        const int bottom = min_int(top + WORK_STRIP, block.end_row);
        for (int j = block.column; j < min_int(block.end_column, bottom); j += FORWARD_DEPTH) {
            const int end = min_int(j + FORWARD_DEPTH, block.end_column);
            for (int i = j; j >= top && i < end; i += TILE_TARGETS) {
                const int next = min_int(i + TILE_TARGETS, end);
                NAME(rectangle)(with, j, i, i, next, false);
                NAME(small_triangle)(with, i, next, false);
            }
            NAME(rectangle)(with, j, end, max_int(top, end), bottom, false);
        }
    }
}

TARGET static void NAME(block_back)(const struct substitution *with,
                                    struct substitution_block block)
{
    const int below = max_int(block.row, block.end_column);
    for (int top = below; top < block.end_row; top += WORK_STRIP) {
        const int bottom = min_int(top + WORK_STRIP, block.end_row);
        NAME(rectangle)(with, block.column, block.end_column, top, bottom, true);
    }
    for (int bottom = below; bottom > block.row; bottom -= WORK_STRIP) {
        const int top = max_int(bottom - WORK_STRIP, block.row);
        for (int end = bottom; end > top; end -= TILE_TARGETS) {
            const int j = max_int(end - TILE_TARGETS, top);
            NAME(rectangle)(with, j, end, end, bottom, true);
            NAME(small_triangle)(with, j, end, true);
        }
        NAME(rectangle)(with, block.column, top, top, bottom, true);
    }
}

#undef TILE_VECTORS
