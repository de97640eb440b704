/* A separator from METIS, found on a smaller likeness of the graph. */
#ifndef ANALYSIS_COARSE_H
#define ANALYSIS_COARSE_H

#include "analysis/cut.h"

/* A smaller graph goes to METIS as it is. */
enum { COARSE_LEAST_VERTICES = 1000 };

/* Shrinks the graph until it is small, lets METIS separate that, and has it refine the result on
 * the way back. False when out of memory. */
bool coarse_separate(const struct partitioners *partitioners, const struct graph *graph,
                     struct cut *cut);

#endif
