/* One instance of the narrow TRSM; see vector_instances.h. */
#include "device/host/vector_parts.h"

/* Solves so many vectors of rows, of which all but the last are full. */
INLINED void NAME(trsm_rows)(const struct narrow_trsm *call, REAL inverses[][2], REAL *b,
                             const int vectors, int last_lanes)
{
    const ptrdiff_t ld = (ptrdiff_t)call->ld * WIDTH;
    VECTOR solved[SOLVE_STRIP][MOST_ROW_VECTORS];
    for (ptrdiff_t j = 0; j < call->n; j++, b += ld) {
        const REAL *entry = (const REAL *)call->l + j * WIDTH;
        VECTOR sum[MOST_ROW_VECTORS][WIDTH] = {0};
        UNROLLED (v, vectors)
            sum[v][0] = NAME(load_part)(b + v * LANES, v + 1 < vectors ? LANES : last_lanes);
        for (ptrdiff_t p = 0; p < j; p++, entry += ld)
            UNROLLED (v, vectors)
                UNROLLED (w, WIDTH)
                    sum[v][w] -= solved[p][v] * entry[w];
        UNROLLED (v, vectors) {
#if WIDTH == 2
            const REAL sign = call->conjugates ? -1 : 1;
            const VECTOR rest = sum[v][0] + NAME(times_i)(sum[v][1]) * sign;
            const VECTOR x = rest * inverses[j][0] + NAME(times_i)(rest) * (sign * inverses[j][1]);
#else
            const VECTOR x = sum[v][0] * inverses[j][0];
#endif
            solved[j][v] = x;
            NAME(store_part)(b + v * LANES, x, v + 1 < vectors ? LANES : last_lanes);
        }
    }
}

TARGET static void NAME(trsm)(const struct narrow_trsm *given)
{
    const struct narrow_trsm call = *given; /* which writing B cannot change */
    REAL inverses[SOLVE_STRIP][2];
    for (ptrdiff_t j = 0; j < call.n; j++)
        NAME(invert)((const REAL *)call.l + j * (call.ld + 1) * WIDTH, inverses[j]);
    REAL *b = call.b;
    for (int left = call.m * WIDTH; left > 0;) {
        const int vectors = left > 3 * LANES ? MOST_ROW_VECTORS : left > LANES ? 2 : 1;
        const int last_lanes = min_int(left - (vectors - 1) * LANES, LANES);
        if (vectors == MOST_ROW_VECTORS)
            NAME(trsm_rows)(&call, inverses, b, MOST_ROW_VECTORS, last_lanes);
        else if (vectors == 2)
            NAME(trsm_rows)(&call, inverses, b, 2, last_lanes);
        else
            NAME(trsm_rows)(&call, inverses, b, 1, last_lanes);
        left -= vectors * LANES;
        b += (vectors - 1) * LANES + last_lanes;
    }
}
