/* Reads and checks a solver's supernodal structure. */
#include "partition/plan/tree.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "model/form.h"

#define BAD_SUPERNODE(error, s, text, ...)                                                         \
    FAIL(error, ACCSPLIT_INVALID, "supernode %d " text, s, __VA_ARGS__)

static void *array_of(int64_t count, size_t bytes)
{
    return reallocarray(NULL, (size_t)count + 1, bytes);
}

static accsplit_status read_extents(struct tree *tree, const accsplit_structure *from,
                                    accsplit_error *error)
{
    int bytes = tree->index_bytes;
    tree->first[0] = 0;
    tree->row_start[0] = 0;
    if (tree->count &&
        (index_at(from->first_columns, bytes, 0) || index_at(from->row_starts, bytes, 0)))
        return BAD_SUPERNODE(error, 0, "must start at column and row entry %d", 0);
    for (int s = 0; s < tree->count; s++) {
        long long end = index_at(from->first_columns, bytes, s + 1);
        long long row_end = index_at(from->row_starts, bytes, s + 1);
        if (end <= tree->first[s] || end > INT_MAX)
            return BAD_SUPERNODE(error, s,
                                 "starts at column %d and ends before %lld; first columns must "
                                 "ascend, and be under 2^31",
                                 tree->first[s], end);
        if (row_end < tree->row_start[s] + end - tree->first[s])
            return BAD_SUPERNODE(error, s, "has fewer rows than its %lld columns",
                                 end - tree->first[s]);
        tree->first[s + 1] = (int32_t)end;
        tree->row_start[s + 1] = row_end;
    }
    tree->columns = tree->first[tree->count];
    for (int s = 0; s < tree->count; s++)
        if (tree->row_start[s + 1] - tree->row_start[s] > tree->columns - tree->first[s])
            return BAD_SUPERNODE(error, s, "has more rows than the %d from its diagonal down",
                                 tree->columns - tree->first[s]);
    return ACCSPLIT_OK;
}

__attribute__((always_inline)) static inline accsplit_status
read_rows(struct tree *tree, const void *from, int bytes, accsplit_error *error)
{
    for (int s = 0; s < tree->count; s++) {
        int64_t below = tree->row_start[s] + tree_width(tree, s);
        long long last = tree->first[s] - 1;
        for (int64_t at = tree->row_start[s]; at < tree->row_start[s + 1]; at++) {
            long long row = index_at(from, bytes, at);
            if (row <= last || row >= tree->columns || (at < below && row != last + 1))
                return BAD_SUPERNODE(error, s,
                                     "has row %lld out of place; its own columns come first, and "
                                     "the rows ascend to at most %d",
                                     row, tree->columns - 1);
            tree->rows[at] = (int32_t)(last = row);
        }
    }
    return ACCSPLIT_OK;
}

static void find_parents(struct tree *tree, int32_t *owner)
{
    for (int s = 0; s < tree->count; s++) {
        for (int column = tree->first[s]; column < tree->first[s + 1]; column++)
            owner[column] = s;
        tree->size[s] = 1;
        tree->level[s] = 0;
    }
    for (int s = 0; s < tree->count; s++) {
        int width = tree_width(tree, s);
        int parent = width < tree_height(tree, s) ? owner[tree_rows(tree, s)[width]] : -1;
        tree->parent[s] = parent;
        if (parent < 0)
            continue;
        tree->size[parent] += tree->size[s];
        if (tree->level[parent] <= tree->level[s])
            tree->level[parent] = tree->level[s] + 1;
    }
}

/* A parent has a higher number than its children, so going down deals out each subtree's range. */
static void find_order(struct tree *tree, int32_t *unused_end)
{
    int roots_end = tree->count;
    for (int s = tree->count - 1; s >= 0; s--) {
        int32_t *end = tree->parent[s] < 0 ? &roots_end : &unused_end[tree->parent[s]];
        unused_end[s] = *end - 1;
        tree->order[*end - 1] = s;
        *end -= tree->size[s];
    }
}

/* `holder` has room for every column. */
static accsplit_status check_children(const struct tree *tree, int32_t *holder,
                                      accsplit_error *error)
{
    memset(holder, -1, (size_t)tree->columns * sizeof *holder);
    for (int at = 0; at < tree->count; at++) {
        int s = tree->order[at];
        for (int64_t i = tree->row_start[s]; tree->size[s] > 1 && i < tree->row_start[s + 1]; i++)
            holder[tree->rows[i]] = s;
        for (int next = at - 1; next > at - tree->size[s]; next -= tree->size[tree->order[next]]) {
            int child = tree->order[next];
            const int32_t *rows = tree_rows(tree, child);
            for (int i = tree_width(tree, child), end = tree_height(tree, child); i < end; i++)
                if (holder[rows[i]] != s)
                    return BAD_SUPERNODE(error, child,
                                         "has row %d, which its parent, supernode %d, lacks",
                                         rows[i], s);
        }
    }
    return ACCSPLIT_OK;
}

struct found_update {
    int32_t target;
    struct tree_update update;
};

static bool list_updates(struct tree *tree, const int32_t *owner)
{
    struct found_update *found =
        array_of(tree->row_start[tree->count] - tree->columns, sizeof *found);
    if (!found)
        return false;
    int64_t count = 0;
    for (int at = 0; at < tree->count; at++) {
        int s = tree->order[at];
        const int32_t *rows = tree_rows(tree, s);
        for (int i = tree_width(tree, s), height = tree_height(tree, s); i < height;) {
            int target = owner[rows[i]];
            int row = i;
            for (int end = tree->first[target + 1]; i < height && rows[i] < end;)
                i++;
            found[count++] = (struct found_update){target, {s, row, i - row}};
            tree->update_start[target]++;
        }
    }
    for (int s = 0; s < tree->count; s++)
        tree->update_start[s + 1] += tree->update_start[s];
    tree->updates = array_of(count, sizeof *tree->updates);
    while (tree->updates && count--)
        tree->updates[--tree->update_start[found[count].target]] = found[count].update;
    free(found);
    return tree->updates != NULL;
}

static accsplit_status link_supernodes(struct tree *tree, accsplit_error *error)
{
    int32_t *by_column = array_of(tree->columns, sizeof *by_column);
    int32_t *owner = array_of(tree->columns, sizeof *owner);
    accsplit_status status = by_column && owner ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
    if (status == ACCSPLIT_OK) {
        find_parents(tree, owner);
        find_order(tree, by_column);
        status = check_children(tree, by_column, error);
    }
    if (status == ACCSPLIT_OK && !list_updates(tree, owner))
        status = FAIL_NO_MEMORY(error);
    free(by_column);
    free(owner);
    return status;
}

static bool is_readable(const accsplit_structure *from)
{
    return from && from->supernodes >= 0 && from->supernodes < INT_MAX &&
           (from->index_bytes == 0 || from->index_bytes == 4 || from->index_bytes == 8) &&
           (!from->supernodes || (from->first_columns && from->row_starts && from->rows));
}

accsplit_status tree_read(struct tree *tree, const accsplit_structure *from, accsplit_error *error)
{
    *tree = (struct tree){0};
    if (!is_readable(from))
        return FAIL(error, ACCSPLIT_INVALID,
                    "a structure needs its three arrays, indices of 4 or 8 bytes, and from 0 to "
                    "2^31 supernodes");
    tree->triangles = form_of(from)->triangles;
    tree->count = (int)from->supernodes;
    tree->index_bytes = from->index_bytes == 8 ? 8 : 4;
    tree->first = array_of(tree->count, sizeof *tree->first);
    tree->row_start = array_of(tree->count, sizeof *tree->row_start);
    tree->parent = array_of(tree->count, sizeof *tree->parent);
    tree->order = array_of(tree->count, sizeof *tree->order);
    tree->size = array_of(tree->count, sizeof *tree->size);
    tree->level = array_of(tree->count, sizeof *tree->level);
    tree->update_start = calloc((size_t)tree->count + 1, sizeof *tree->update_start);
    if (!tree->first || !tree->row_start || !tree->parent || !tree->order || !tree->size ||
        !tree->level || !tree->update_start)
        return FAIL_NO_MEMORY(error);
    TRY(read_extents(tree, from, error));
    tree->rows = array_of(tree->row_start[tree->count], sizeof *tree->rows);
    if (!tree->rows)
        return FAIL_NO_MEMORY(error);
    TRY(tree->index_bytes == 8 ? read_rows(tree, from->rows, 8, error)
                               : read_rows(tree, from->rows, 4, error));
    return link_supernodes(tree, error);
}

void tree_free(struct tree *tree)
{
    free(tree->first);
    free(tree->row_start);
    free(tree->rows);
    free(tree->parent);
    free(tree->order);
    free(tree->size);
    free(tree->level);
    free(tree->update_start);
    free(tree->updates);
}

size_t tree_bytes(const struct tree *tree)
{
    return (size_t)tree->count * (5 * sizeof(int32_t) + 2 * sizeof(int64_t)) +
           (size_t)tree->row_start[tree->count] * sizeof *tree->rows +
           (size_t)tree->update_start[tree->count] * sizeof *tree->updates;
}

bool tree_extents_match(const struct tree *tree, const accsplit_structure *other)
{
    if (!is_readable(other) || other->supernodes != tree->count ||
        form_of(other)->triangles != tree->triangles)
        return false;
    if (!tree->count)
        return true;
    for (int s = 0; s <= tree->count; s++)
        if (index_at(other->first_columns, other->index_bytes, s) != tree->first[s] ||
            index_at(other->row_starts, other->index_bytes, s) != tree->row_start[s])
            return false;
    return true;
}

bool tree_rows_match(const struct tree *tree, const accsplit_structure *other, size_t first,
                     size_t end)
{
    if (other->index_bytes != 8 && first < end)
        return memcmp((const int32_t *)other->rows + first, tree->rows + first,
                      (end - first) * sizeof *tree->rows) == 0;
    int64_t differences = 0;
    for (size_t at = first; at < end; at++)
        differences |= ((const int64_t *)other->rows)[at] ^ tree->rows[at];
    return !differences;
}

bool tree_matches(const struct tree *tree, const accsplit_structure *other)
{
    return tree_extents_match(tree, other) &&
           tree_rows_match(tree, other, 0, (size_t)tree->row_start[tree->count]);
}

int tree_direct_row(const struct tree *tree, int supernode, const int32_t *rows, int m)
{
    int at = rows[0] - tree->first[supernode];
    return tree_rows(tree, supernode)[at + m - 1] == rows[m - 1] ? at : -1;
}
