/* The elimination tree of an ordered graph, and the size of its factor. */
#ifndef ANALYSIS_ELIMINATION_H
#define ANALYSIS_ELIMINATION_H

#include "analysis/graph.h"

/* All but `place` go by place in the order, which is a postorder of the tree. */
struct elimination {
    int32_t *vertex, *place; /* each other's inverse */
    int32_t *parent;         /* -1 for a root */
    int32_t *height;         /* of the factor's first column for the vertex, with its diagonal */
    double entries, flops;
};

/* `order` lists the vertices. False when out of memory; it is freed with elimination_free then
 * too. */
bool elimination_find(struct elimination *elimination, const struct graph *graph,
                      const int32_t *order);
void elimination_free(struct elimination *elimination);

#endif
