/* A checked copy of a supernodal structure, with its tree and its updates. */
#ifndef PARTITION_PLAN_TREE_H
#define PARTITION_PLAN_TREE_H

#include <stdbool.h>

#include "accsplit.h"
#include "base/indices.h"

/* What one supernode subtracts from another: `n` of its rows, from `row` on, are the other's
 * columns. */
struct tree_update {
    int32_t source, row, n;
};

struct tree {
    int count, columns, index_bytes;
    int triangles;  /* as its form has them */
    int32_t *first; /* column of each supernode, and then the total */
    int64_t *row_start;
    int32_t *rows;
    int32_t *parent; /* -1 for a root */
    int32_t *order;  /* a postorder */
    int32_t *size;   /* of each one's subtree */
    int32_t *level;  /* 0 for a leaf, else one more than its highest child's */
    int64_t *update_start;
    struct tree_update *updates; /* by target, and for each in the postorder of the sources */
};

/* The caller frees the tree, also after a failure. */
accsplit_status tree_read(struct tree *tree, const accsplit_structure *from, accsplit_error *error);
void tree_free(struct tree *tree);
size_t tree_bytes(const struct tree *tree);
bool tree_matches(const struct tree *tree, const accsplit_structure *other);

/* The same in two parts: all but the rows; and then some of those, by their place in `rows`. */
bool tree_extents_match(const struct tree *tree, const accsplit_structure *other);
bool tree_rows_match(const struct tree *tree, const accsplit_structure *other, size_t first,
                     size_t end);

static inline int tree_width(const struct tree *tree, int supernode)
{
    return tree->first[supernode + 1] - tree->first[supernode];
}

static inline int tree_height(const struct tree *tree, int supernode)
{
    return (int)(tree->row_start[supernode + 1] - tree->row_start[supernode]);
}

static inline int64_t tree_entries(const struct tree *tree, int supernode)
{
    return (int64_t)tree_width(tree, supernode) * tree_height(tree, supernode);
}

static inline const int32_t *tree_rows(const struct tree *tree, int supernode)
{
    return tree->rows + tree->row_start[supernode];
}

/* Where the first `m` of `rows` start in a supernode, if no others lie between them; else -1. */
int tree_direct_row(const struct tree *tree, int supernode, const int32_t *rows, int m);

#endif
