/* Scatter on a CPU: each variant, for each type. */
#include "device/host/scatter.h"

#include "base/util.h"
#include "model/variant.h"

enum { MOST_TILE = 8, CACHE_LINE = 64 };

/* Notes which row of the product each destination row from *least on takes, or -1. Returns how many
 * destination rows that is, or 0 if the strip is too thinly spread for it. */
static int invert_rows(const struct strip *s, short source[2 * STRIP], int *least)
{
    int most = *least = s->row_map[0];
    for (int i = 1; i < s->rows; i++) {
        *least = min_int(*least, s->row_map[i]);
        most = max_int(most, s->row_map[i]);
    }
    int span = most - *least + 1;
    if (span > 2 * STRIP)
        return 0;
    for (int i = 0; i < span; i++)
        source[i] = -1;
    for (int i = 0; i < s->rows; i++)
        source[s->row_map[i] - *least] = (short)i;
    return span;
}

/* Notes the first row of each run of consecutive destination rows, and then the end. */
static int find_runs(const struct strip *s, short start[STRIP + 1])
{
    int runs = 1;
    start[0] = 0;
    for (int i = 1; i < s->rows; i++)
        if (s->row_map[i] != s->row_map[i - 1] + 1)
            start[runs++] = (short)i;
    start[runs] = (short)s->rows;
    return runs;
}

#define REAL float
#define WIDTH 1
#define NAME(variant) s_##variant
#include "device/host/scatter_loops.h"
#define REAL double
#define WIDTH 1
#define NAME(variant) d_##variant
#include "device/host/scatter_loops.h"
#define REAL float
#define WIDTH 2
#define NAME(variant) c_##variant
#include "device/host/scatter_loops.h"
#define REAL double
#define WIDTH 2
#define NAME(variant) z_##variant
#include "device/host/scatter_loops.h"

static void (*const loops[][HOST_VARIANTS])(const struct strip *) = {
    {s_reads, s_writes, s_tile4, s_tile8, s_runs, s_fetch},
    {d_reads, d_writes, d_tile4, d_tile8, d_runs, d_fetch},
    {c_reads, c_writes, c_tile4, c_tile8, c_runs, c_fetch},
    {z_reads, z_writes, z_tile4, z_tile8, z_runs, z_fetch}};

void scatter_strip(char type, int variant, const struct strip *strip)
{
    /* Looking for runs in less than a few cache lines takes longer than subtracting them. */
    if (strip->rows * strip->cols <= CACHE_LINE)
        variant = 0;
    loops[type_index(type)][min_int(variant, HOST_VARIANTS - 1)](strip);
}
