/* The tree of a grid under nested dissection, on which calibration times whole plans. As a real
 * mesh's, it has many tiny supernodes, and wide ones with thousands of sources. Stored samples name
 * such trees by their sizes alone, so the same sizes must always give the same tree. */
#ifndef PARTITION_PLAN_GRID_TREE_H
#define PARTITION_PLAN_GRID_TREE_H

#include "accsplit.h"

enum { GRID_AXES = 3, MOST_GRID_POINTS = 1 << 20 };

struct grid_shape {
    int size[GRID_AXES];
    int leaf; /* a box of at most so many points is one supernode */
};

/* That of a sample of a whole plan. */
static inline struct grid_shape grid_shape_of(accsplit_shape shape)
{
    return (struct grid_shape){{shape.m, shape.m, shape.n}, shape.block};
}

static inline double grid_points(struct grid_shape shape)
{
    return (double)shape.size[0] * shape.size[1] * shape.size[2];
}

struct grid_tree_size {
    int64_t supernodes, rows, entries;
};

struct grid_tree_size grid_tree_measure(struct grid_shape shape);

struct grid_tree {
    accsplit_structure structure; /* of the next three */
    int64_t *first, *start, *rows;
    int32_t *column_of; /* each point, with the first axis running fastest */
};

/* The caller frees the tree, also after a failure. */
accsplit_status grid_tree_make(struct grid_shape shape, struct grid_tree *grid,
                               accsplit_error *error);
void grid_tree_free(struct grid_tree *grid);

#endif
