/* The structures of the two fixed trees. Their supernodes are numbered in postorder. */
#include "partition/plan/fixed_trees.h"

#include <stdlib.h>

#include "base/error.h"

const struct fixed_tree small_tree = {8, {6, 8, 8, 16, 16, 24, 32, 48}};
const struct fixed_tree large_tree = {4, {96, 128, 192, 320}};

enum { MOST_NODES = 1 << MOST_FIXED_LEVELS };

accsplit_status fixed_tree_make(const struct fixed_tree *fixed, struct tree *tree,
                                accsplit_error *error)
{
    *tree = (struct tree){0};
    int count = (1 << fixed->levels) - 1;
    int level[MOST_NODES] = {0};
    int parent[MOST_NODES] = {0};
    level[count - 1] = fixed->levels - 1;
    for (int s = count - 1; s >= 0; s--)
        for (int child = 0; child < 2 && level[s] > 0; child++) {
            int at = s - (child ? 1 << level[s] : 1);
            level[at] = level[s] - 1;
            parent[at] = s;
        }
    int32_t first[MOST_NODES] = {0};
    int32_t start[MOST_NODES] = {0};
    for (int s = 0; s < count; s++) {
        first[s + 1] = first[s] + fixed->width[level[s]];
        start[s + 1] = start[s];
        for (int distance = 0; distance <= FIXED_REACH; distance++)
            start[s + 1] += fixed_rows(fixed, level[s], distance);
    }
    int32_t *rows = malloc(((size_t)start[count] + 1) * sizeof *rows);
    if (!rows)
        return FAIL_NO_MEMORY(error);
    for (int s = 0, at = 0; s < count; s++)
        for (int distance = 0, owner = s; fixed_rows(fixed, level[s], distance);
             distance++, owner = parent[owner])
            for (int i = 0, width = fixed->width[level[owner]]; i < width; i++)
                if (8 * i / width % 4 < 4 - distance)
                    rows[at++] = first[owner] + i;
    accsplit_status status = tree_read(
        tree,
        &(accsplit_structure){
            .supernodes = count, .first_columns = first, .row_starts = start, .rows = rows},
        error);
    free(rows);
    return status;
}
