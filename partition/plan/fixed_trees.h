/* Two fixed trees, which calibration factors whole to correct the sum of a plan's parts. Each is a
 * complete binary tree. A supernode holds a part of each of its three nearest ancestors' columns.
 */
#ifndef PARTITION_PLAN_FIXED_TREES_H
#define PARTITION_PLAN_FIXED_TREES_H

#include "partition/plan/tree.h"

enum { FIXED_REACH = 3, MOST_FIXED_LEVELS = 8 };

struct fixed_tree {
    int levels, width[MOST_FIXED_LEVELS]; /* from the leaves up; ancestors' are multiples of 8 */
};

extern const struct fixed_tree small_tree, large_tree;

/* How many columns of its ancestor at some distance a supernode of a level holds. */
static inline int fixed_rows(const struct fixed_tree *tree, int level, int distance)
{
    if (level + distance >= tree->levels || distance > FIXED_REACH)
        return 0;
    return tree->width[level + distance] * (4 - distance) / 4;
}

/* The caller frees the tree, also after a failure. */
accsplit_status fixed_tree_make(const struct fixed_tree *fixed, struct tree *tree,
                                accsplit_error *error);

#endif
