/* A graph's vertices in two sides and a separator, with no edge from side to side. */
#ifndef ANALYSIS_CUT_H
#define ANALYSIS_CUT_H

#include "analysis/module/partitioners.h"

struct cut {
    int32_t *sides;
    int64_t weights[3]; /* of the sides and the separator */
};

void cut_weigh(struct cut *cut, const struct graph *graph);

/* Lower is better. It is infinite if one side has nearly all, since such cuts would never end. */
double cut_badness(const int64_t weights[3]);

/* Both leave it weighed, and return false when out of memory. */
bool cut_by_metis(struct cut *cut, const struct partitioners *partitioners,
                  const struct graph *graph);
bool cut_refine(struct cut *cut, const struct partitioners *partitioners,
                const struct graph *graph);

#endif
