/* Tables of time over up to three sizes, with a knot at each power of two.
 *
 * Between knots a table is linear in each size, as the time of a GEMM nearly is. A float's
 * exponent is then the cell and its mantissa the weight, so a lookup needs no logarithm. Past the
 * last knot, time grows in proportion to the size. */
#ifndef MODEL_TABLE_H
#define MODEL_TABLE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    TABLE_PLANES = 11, /* k, or the fineness of the blocks */
    TABLE_SIZES = 16,  /* m and n */
    TABLE_PLANE = TABLE_SIZES * TABLE_SIZES,
    TABLE_KNOTS = TABLE_PLANES * TABLE_PLANE,
    TABLE_TOP_PLANE = 1 << (TABLE_PLANES - 1),
    TABLE_TOP_SIZE = 1 << (TABLE_SIZES - 1),
    TABLE_BYTE_KNOTS = 32,
    TABLE_CORNERS = 8,
    AXES = 3
};

/* Every knot lies within these, so that no size up to INT_MAX gives zero or infinity. */
#define TABLE_LEAST 1e-15F
#define TABLE_MOST 1e12F

/* The number of knots along each axis, slowest first; 1 where an axis is not used. */
struct grid {
    int knots[AXES];
};

#define GRID_3D ((struct grid){{TABLE_PLANES, TABLE_SIZES, TABLE_SIZES}})
#define GRID_2D ((struct grid){{1, TABLE_SIZES, TABLE_SIZES}})
#define GRID_BYTES ((struct grid){{1, 1, TABLE_BYTE_KNOTS}})
#define GRID_CONSTANT ((struct grid){{1, 1, 1}})

/* Sizes along the three axes; 1 where an axis is not used. */
struct point {
    double at[AXES];
};

static inline int grid_size(struct grid grid)
{
    return grid.knots[0] * grid.knots[1] * grid.knots[2];
}

struct point grid_point(struct grid grid, int knot);

/* The knots that make up the value at `point`, and their weights. Returns how many there are. */
int grid_corners(struct grid grid, struct point point, int knots[TABLE_CORNERS],
                 double weights[TABLE_CORNERS]);

/* A lookup at any point of any grid. */
double table_value(const float *table, struct grid grid, struct point point);

/* The plane axis of scatter tables: 256 over the width of the mean block. Scatter has a cost per
 * column of each block, so it is close to linear in this, and not in the width itself. */
static inline float table_fineness(float blocks_per_length)
{
    float fineness = 256 * blocks_per_length;
    fineness = fineness > 1 ? fineness : 1;
    return fineness < 256 ? fineness : 256;
}

/* A scatter of one block after another goes by their rows alone. Others go by both sizes. */
static inline float row_fineness(float m, float l_blocks)
{
    return table_fineness(l_blocks / m);
}

static inline float pair_fineness(float m, float n, float pairs)
{
    return table_fineness(sqrtf(pairs / (m * n)));
}

/* ---- The same lookup for GRID_3D and GRID_2D, in a few vector instructions ---- */

typedef float floats4 __attribute__((vector_size(16)));
typedef int32_t ints4 __attribute__((vector_size(16)));
typedef uint64_t halves2 __attribute__((vector_size(16)));

struct spot {
    unsigned in_plane, plane; /* offsets of the cell's first knot */
    floats4 weight;           /* of the far knots along the plane axis, m and n */
};

/* Whether sizes, each of 1 or more, lie before the last knots. */
static inline bool table_covers(unsigned m, unsigned n, unsigned k)
{
    return (m | n) < TABLE_TOP_SIZE && k < TABLE_TOP_PLANE;
}

/* `sizes` holds the plane axis, m and n, each from 1 to just under its last knot. */
static inline struct spot table_spot(floats4 sizes)
{
    ints4 bits = (ints4)sizes;
    ints4 cell = bits >> 23;
    return (struct spot){
        .in_plane = (unsigned)(cell[1] * TABLE_SIZES + cell[2] - 127 * (TABLE_SIZES + 1)),
        .plane = (unsigned)((cell[0] - 127) * TABLE_PLANE),
        .weight = (floats4)((bits & 0x7fffff) | 0x3f800000) - 1,
    };
}

/* The same m and n, elsewhere on the plane axis. */
static inline struct spot table_spot_in_plane(struct spot spot, float axis)
{
    struct spot moved = table_spot((floats4){axis, axis, axis, axis});
    spot.plane = moved.plane;
    spot.weight[0] = moved.weight[0];
    return spot;
}

/* The four knots of one cell of a plane. */
static inline floats4 table_cell(const float *first)
{
    uint64_t near;
    uint64_t far;
    memcpy(&near, first, sizeof near);
    memcpy(&far, first + TABLE_SIZES, sizeof far);
    return (floats4)(halves2){near, far};
}

/* The cell at a spot, blended between its two planes. */
static inline floats4 table_slice(const float *table, struct spot spot)
{
    const float *first = table + (spot.plane + spot.in_plane);
    floats4 near = table_cell(first);
    return near + spot.weight[0] * (table_cell(first + TABLE_PLANE) - near);
}

static inline float table_blend(floats4 cell, struct spot spot)
{
    floats4 far = __builtin_shufflevector(cell, cell, 2, 3, 2, 3);
    floats4 row = cell + spot.weight[1] * (far - cell);
    return row[0] + spot.weight[2] * (row[1] - row[0]);
}

static inline float table_at(const float *table, struct spot spot)
{
    return table_blend(table_slice(table, spot), spot);
}

#endif
