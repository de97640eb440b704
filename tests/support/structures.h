/* Supernodal structures for tests, with 64-bit indices. */
#ifndef TESTS_SUPPORT_STRUCTURES_H
#define TESTS_SUPPORT_STRUCTURES_H

#include "accsplit.h"

struct structure {
    accsplit_structure arrays;
    int64_t count, *first, *start, *rows;
};

/* A random forest, whose supernodes are up to `widest` wide. It is not in postorder. */
struct structure random_structure(uint64_t *random, int count, int widest);

/* Nested dissection of a grid, down to boxes of at most `leaf` points. */
struct structure grid_structure(int x, int y, int z, int leaf);

/* Supernodes of one column, each with one row in the next, which end a tree every `length`. */
struct structure chain_structure(int count, int length);

/* Gives each column `unknowns` of its own, as a wide stencil or a system of equations does. */
void structure_widen(struct structure *structure, int unknowns);

void structure_free(struct structure *structure);

#endif
