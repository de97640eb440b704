/* Dissects a grid. Supernodes are made from the root down, and numbered from the last. */
#include "partition/plan/grid_tree.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

enum { MOST_FACES = 2 * GRID_AXES, MOST_PENDING = 32 * GRID_AXES };

struct grid_box {
    int from[GRID_AXES], to[GRID_AXES];
};

struct grid_walk {
    struct grid_shape shape;
    struct grid_box pending[MOST_PENDING];
    int count;
};

/* A supernode's columns, and the points around the box that it cuts or fills. Each of those faces
 * lies in another ancestor. */
struct grid_supernode {
    struct grid_box own, faces[MOST_FACES];
    int face_count;
    int64_t width, height;
};

static int box_length(const struct grid_box *box, int axis)
{
    return box->to[axis] - box->from[axis];
}

static int64_t box_points(const struct grid_box *box)
{
    return (int64_t)box_length(box, 0) * box_length(box, 1) * box_length(box, 2);
}

static struct grid_walk walk_from_root(struct grid_shape shape)
{
    return (struct grid_walk){shape, {{.to = {shape.size[0], shape.size[1], shape.size[2]}}}, 1};
}

static struct grid_supernode walk_on(struct grid_walk *walk)
{
    const struct grid_box box = walk->pending[--walk->count];
    struct grid_supernode node = {.own = box};
    int longest = 0;
    for (int axis = 1; axis < GRID_AXES; axis++)
        longest = box_length(&box, axis) > box_length(&box, longest) ? axis : longest;
    if (box_points(&box) > walk->shape.leaf && box_length(&box, longest) > 2) {
        int middle = (box.from[longest] + box.to[longest]) / 2;
        walk->pending[walk->count] = walk->pending[walk->count + 1] = box;
        walk->pending[walk->count++].to[longest] = node.own.from[longest] = middle;
        walk->pending[walk->count++].from[longest] = node.own.to[longest] = middle + 1;
    }
    node.height = node.width = box_points(&node.own);
    for (int side = 0; side < MOST_FACES; side++) {
        struct grid_box face = box;
        int axis = side / 2;
        face.from[axis] = side % 2 ? box.to[axis] : box.from[axis] - 1;
        face.to[axis] = face.from[axis] + 1;
        if (face.from[axis] < 0 || face.to[axis] > walk->shape.size[axis])
            continue;
        node.faces[node.face_count++] = face;
        node.height += box_points(&face);
    }
    return node;
}

struct grid_tree_size grid_tree_measure(struct grid_shape shape)
{
    struct grid_tree_size size = {0};
    for (struct grid_walk walk = walk_from_root(shape); walk.count; size.supernodes++) {
        struct grid_supernode node = walk_on(&walk);
        size.rows += node.height;
        size.entries += node.height * node.width;
    }
    return size;
}

static int32_t *column_at(const struct grid_tree *grid, const int size[GRID_AXES], int x, int y,
                          int z)
{
    return grid->column_of + x + (int64_t)size[0] * (y + (int64_t)size[1] * z);
}

/* Lists a box's columns, which ascend. With a `first` of 0 or more it numbers them from there. */
static int64_t *list_box(const struct grid_tree *grid, const int size[GRID_AXES],
                         const struct grid_box *box, int64_t first, int64_t *rows)
{
    for (int z = box->from[2]; z < box->to[2]; z++)
        for (int y = box->from[1]; y < box->to[1]; y++)
            for (int x = box->from[0]; x < box->to[0]; x++) {
                int32_t *column = column_at(grid, size, x, y, z);
                if (first >= 0)
                    *column = (int32_t)first++;
                *rows++ = *column;
            }
    return rows;
}

static void list_faces(const struct grid_tree *grid, const int size[GRID_AXES],
                       struct grid_supernode *node, int64_t *rows)
{
    while (node->face_count) {
        struct grid_box *lowest = node->faces;
        int32_t least = INT32_MAX;
        for (struct grid_box *face = node->faces; face < node->faces + node->face_count; face++) {
            int32_t column = *column_at(grid, size, face->from[0], face->from[1], face->from[2]);
            if (column < least) {
                lowest = face;
                least = column;
            }
        }
        rows = list_box(grid, size, lowest, -1, rows);
        *lowest = node->faces[--node->face_count];
    }
}

accsplit_status grid_tree_make(struct grid_shape shape, struct grid_tree *grid,
                               accsplit_error *error)
{
    struct grid_tree_size size = grid_tree_measure(shape);
    int64_t s = size.supernodes;
    *grid = (struct grid_tree){.first = malloc((size_t)(s + 1) * sizeof *grid->first),
                               .start = malloc((size_t)(s + 1) * sizeof *grid->start),
                               .rows = malloc((size_t)size.rows * sizeof *grid->rows),
                               .column_of = calloc((size_t)grid_points(shape), sizeof(int32_t))};
    if (!grid->first || !grid->start || !grid->rows || !grid->column_of)
        return FAIL_NO_MEMORY(error);
    grid->structure =
        (accsplit_structure){s, sizeof(int64_t), grid->first, grid->start, grid->rows, 0, {0}};
    grid->first[s] = (int64_t)grid_points(shape);
    grid->start[s] = size.rows;
    for (struct grid_walk walk = walk_from_root(shape); s--;) {
        struct grid_supernode node = walk_on(&walk);
        grid->first[s] = grid->first[s + 1] - node.width;
        grid->start[s] = grid->start[s + 1] - node.height;
        list_faces(
            grid, shape.size, &node,
            list_box(grid, shape.size, &node.own, grid->first[s], grid->rows + grid->start[s]));
    }
    return ACCSPLIT_OK;
}

void grid_tree_free(struct grid_tree *grid)
{
    free(grid->first);
    free(grid->start);
    free(grid->rows);
    free(grid->column_of);
    *grid = (struct grid_tree){0};
}
