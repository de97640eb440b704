/* Nested dissection on the executor's threads, as deep as it repays. */
#ifndef ANALYSIS_DISSECTION_H
#define ANALYSIS_DISSECTION_H

#include "analysis/levels.h"
#include "analysis/outlook.h"

/* Lists the piece's labels in `order`, and returns the most levels of cuts above any of them; -1
 * when out of memory. `levels` is a search of the piece, which it frees. */
int dissect(accsplit_exec *exec, const struct partitioners *partitioners,
            const struct dissection_terms *terms, const struct graph_piece *piece,
            struct levels *levels, int32_t *order);

#endif
