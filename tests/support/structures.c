/* Supernodal structures for tests. */
#include "tests/support/structures.h"

#include "partition/plan/grid_tree.h"
#include "tests/support/support.h"

static void *numbers(size_t count)
{
    void *memory = calloc(count + 1, sizeof(int64_t));
    require(memory, "out of memory");
    return memory;
}

static struct structure finished(struct structure s)
{
    s.arrays = (accsplit_structure){s.count, sizeof(int64_t), s.first, s.start, s.rows, 0, {0}};
    return s;
}

void structure_widen(struct structure *s, int unknowns)
{
    int64_t count = s->start[s->count] * unknowns;
    int64_t *rows = calloc((size_t)count + 1, sizeof *rows);
    require(rows, "out of memory");
    for (int64_t i = 0; i < count; i++)
        rows[i] = s->rows[i / unknowns] * unknowns + i % unknowns;
    free(s->rows);
    s->arrays.rows = s->rows = rows;
    for (int64_t i = 0; i <= s->count; i++) {
        s->first[i] *= unknowns;
        s->start[i] *= unknowns;
    }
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

struct structure grid_structure(int x, int y, int z, int leaf)
{
    struct grid_tree grid;
    assert_ok(grid_tree_make((struct grid_shape){{x, y, z}, leaf}, &grid, &error));
    free(grid.column_of);
    return (struct structure){grid.structure, grid.structure.supernodes, grid.first, grid.start,
                              grid.rows};
}
