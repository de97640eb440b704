/* Forward and back substitution, for each set of vector instructions and each type. */
#include "device/host/substitution.h"

#include <stdbool.h>

#include "base/util.h"
#include "model/sample.h"

/* With one lane, so many columns are read side by side. With more, so many rows of the work array
 * are summed in registers, over a short run of the factor's columns or a long one of its rows. */
enum { COLUMN_GROUP = 4, TILE_TARGETS = 6, FORWARD_DEPTH = 32, WORK_STRIP = 192 };

_Static_assert(WORK_STRIP % FORWARD_DEPTH == 0, "a strip's end must not cut a triangle");

/* The factor comes from memory, in pieces too short for the hardware to foresee the next. */
static inline void fetch_ahead(const void *at, ptrdiff_t bytes)
{
    __builtin_prefetch((const char *)at + bytes, 0, 2);
}

/* With one lane: the same rows some columns on, or for short columns a later supernode. */
static inline ptrdiff_t column_fetch_distance(ptrdiff_t column_bytes)
{
    enum { LEAST_BYTES = 4096 };
    return COLUMN_GROUP * column_bytes > LEAST_BYTES ? COLUMN_GROUP * column_bytes : LEAST_BYTES;
}

/* work[to[t]] -= the sum over q of a[t * t_step + q * q_step] work[from[q]]. Steps are in reals. */
struct row_product {
    const void *a;
    ptrdiff_t t_step, q_step;
    const int32_t *to, *from;
    int targets, depth;
    /* Beside each q, what lies `ahead` and then (q % 8) times `skew` reals further is fetched. */
    ptrdiff_t ahead, skew;
};

#define LOOPS "device/host/substitution_loops.h"
#include "device/host/vector_instances.h"

const struct substitution_loops *substitution_loops_for(char type, enum vector_set set)
{
    static const struct substitution_loops *const table[VECTOR_SETS][4] = INSTANCES(loops);
    return table[set][type_index(type)];
}

void substitution_trial(const double *values, size_t bytes)
{
    enum { HEIGHT = 256, WIDTH = 32 };
    int32_t slots[HEIGHT];
    double work[HEIGHT] = {0};
    double scratch[HEIGHT];
    for (int i = 0; i < HEIGHT; i++)
        slots[i] = i;
    const struct substitution_loops *loops = substitution_loops_for('d', widest_vector_set());
    const size_t columns = bytes / sizeof *values / (HEIGHT - WIDTH);
    /* The rows below a diagonal block, with no gaps between their columns. */
    for (size_t j = 1; j < columns; j += WIDTH) {
        int width = columns - j < WIDTH ? (int)(columns - j) : WIDTH;
        struct substitution with = {
            values + j * (HEIGHT - WIDTH) - WIDTH, HEIGHT - WIDTH, slots, work, 1, scratch};
        loops->forward(&with, (struct substitution_block){0, width, WIDTH, HEIGHT});
    }
}
