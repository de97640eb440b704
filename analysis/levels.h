/* The levels of a breadth-first search: a quick look at how wide a graph is, and a first cut. */
#ifndef ANALYSIS_LEVELS_H
#define ANALYSIS_LEVELS_H

#include "analysis/cut.h"

/* They start from zero. */
struct levels {
    int32_t *queue, *level; /* the vertices as they were reached, and each one's level */
    int32_t largest_first, largest_end; /* the largest component's part of the queue */
    int64_t widest;                     /* the largest weight of a level */
};

/* Searches every component, the first from `start`. False when out of memory. */
bool levels_search(struct levels *levels, const struct graph *graph, int32_t start);
void levels_free(struct levels *levels);

/* Cuts a graph of this weight between its components, or else at the best level from a vertex at
 * its rim. On a regular grid that is smaller than what METIS finds. A search that `levels` holds is
 * not made again. False when out of memory. */
bool levels_cut(struct levels *levels, const struct graph *graph, int64_t weight, struct cut *cut);

#endif
