/* Supernodal structures for tests. */
#include "tests/support/structures.h"

#include "tests/support/support.h"

static void *numbers(size_t count)
{
    void *memory = calloc(count + 1, sizeof(int64_t));
    require(memory, "out of memory");
    return memory;
}

static struct structure finished(struct structure s)
{
    s.arrays = (accsplit_structure){s.count, sizeof(int64_t), s.first, s.start, s.rows, {0}};
    return s;
}

void structure_free(struct structure *structure)
{
    free(structure->first);
    free(structure->start);
    free(structure->rows);
}

struct structure chain_structure(int count, int length)
{
    struct structure s = {.count = count,
                          .first = numbers((size_t)count),
                          .start = numbers((size_t)count),
                          .rows = numbers(2 * (size_t)count)};
    for (int i = 0; i < count; i++) {
        s.first[i + 1] = i + 1;
        s.start[i + 1] = s.start[i];
        s.rows[s.start[i + 1]++] = i;
        if (i + 1 < count && (i + 1) % length)
            s.rows[s.start[i + 1]++] = i + 1;
    }
    return finished(s);
}

/* From the roots down, each supernode takes some of its parent's rows, and at least one column. */
struct structure random_structure(uint64_t *random, int count, int widest)
{
    struct structure s = {
        .count = count, .first = numbers((size_t)count), .start = numbers((size_t)count)};
    for (int i = 0; i < count; i++)
        s.first[i + 1] = s.first[i] + random_size(random, 1 + widest * i / count / 4, widest);
    int64_t order = s.first[count];
    bool *holds = numbers((size_t)(order * count) / sizeof(int64_t));
    for (int i = count - 1; i >= 0; i--) {
        bool *own = holds + i * order;
        for (int64_t row = s.first[i]; row < s.first[i + 1]; row++)
            own[row] = true;
        if (i == count - 1 || random_below(random, 12) == 0)
            continue;
        int parent = i + random_size(random, 1, count - 1 - i);
        double share = smaller(0.3 + random_unit(random), 1);
        for (int64_t row = s.first[parent]; row < order; row++)
            own[row] = holds[parent * order + row] && random_unit(random) < share;
        own[s.first[parent + 1] - 1] = true;
    }
    s.rows = numbers((size_t)(order * count));
    for (int i = 0; i < count; i++) {
        s.start[i + 1] = s.start[i];
        for (int64_t row = 0; row < order; row++)
            if (holds[i * order + row])
                s.rows[s.start[i + 1]++] = row;
    }
    free(holds);
    return finished(s);
}

/* ---- Grids ---- */

struct box {
    int from[3], to[3];
};

struct mesh {
    int size[3];
    int64_t *number; /* of each point */
};

static int64_t points_in(struct box box)
{
    return (int64_t)(box.to[0] - box.from[0]) * (box.to[1] - box.from[1]) *
           (box.to[2] - box.from[2]);
}

static int64_t *point_of(const struct mesh *grid, struct box box, int64_t at)
{
    int64_t place = 0;
    for (int axis = 0; axis < 3; axis++) {
        int length = box.to[axis] - box.from[axis];
        place = place * grid->size[axis] + box.from[axis] + at % length;
        at /= length;
    }
    return grid->number + place;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The points that touch a box's faces all lie in separators above it. `rows` may be NULL. */
static int64_t list_neighbours(const struct mesh *grid, struct box box, int64_t *rows)
{
    int64_t count = 0;
    for (int face = 0; face < 6; face++) {
        struct box beside = box;
        int axis = face / 2;
        beside.from[axis] = face % 2 ? box.to[axis] : box.from[axis] - 1;
        beside.to[axis] = beside.from[axis] + 1;
        if (beside.from[axis] < 0 || beside.to[axis] > grid->size[axis])
            continue;
        for (int64_t at = 0; rows && at < points_in(beside); at++)
            rows[count + at] = *point_of(grid, beside, at);
        count += points_in(beside);
    }
    return count;
}

/* Numbers the points from the last down, and lists the boxes in that order. Returns their count. */
static int64_t dissect(const struct mesh *grid, int leaf, struct box *boxes, int64_t *firsts)
{
    struct box stack[128] = {{{0, 0, 0}, {grid->size[0], grid->size[1], grid->size[2]}}};
    int64_t next = points_in(stack[0]);
    int64_t count = 0;
    for (int depth = 1; depth > 0; count++) {
        struct box box = boxes[count] = stack[--depth];
        int axis = 0;
        for (int other = 1; other < 3; other++)
            axis = box.to[other] - box.from[other] > box.to[axis] - box.from[axis] ? other : axis;
        if (points_in(box) > leaf && box.to[axis] - box.from[axis] > 2) {
            int middle = (box.from[axis] + box.to[axis]) / 2;
            stack[depth] = stack[depth + 1] = box;
            stack[depth++].to[axis] = box.from[axis] = middle;
            stack[depth++].from[axis] = box.to[axis] = middle + 1;
        }
        firsts[count] = next -= points_in(box);
        for (int64_t at = 0; at < points_in(box); at++)
            *point_of(grid, box, at) = next + at;
    }
    return count;
}

struct structure grid_structure(int x, int y, int z, int leaf)
{
    size_t points = (size_t)x * (size_t)y * (size_t)z;
    struct mesh grid = {{x, y, z}, numbers(points)};
    struct box *boxes = numbers(points * sizeof *boxes / sizeof(int64_t));
    int64_t *firsts = numbers(points);
    int64_t count = dissect(&grid, leaf, boxes, firsts);
    struct structure s = {
        .count = count, .first = numbers((size_t)count), .start = numbers((size_t)count)};
    for (int64_t i = 0; i < count; i++) {
        s.first[i + 1] = i + 1 < count ? firsts[count - 2 - i] : (int64_t)points;
        s.start[i + 1] = s.start[i] + s.first[i + 1] - s.first[i] +
                         list_neighbours(&grid, boxes[count - 1 - i], NULL);
    }
    s.rows = numbers((size_t)s.start[count]);
    for (int64_t i = 0; i < count; i++) {
        int64_t *rows = s.rows + s.start[i];
        for (int64_t column = s.first[i]; column < s.first[i + 1]; column++)
            *rows++ = column;
        qsort(rows, (size_t)list_neighbours(&grid, boxes[count - 1 - i], rows), sizeof *rows,
              by_value);
    }
    free(grid.number);
    free(boxes);
    free(firsts);
    return finished(s);
}
