/* Nested dissection on the executor's threads, as deep as it repays. */
#ifndef ANALYSIS_DISSECTION_H
#define ANALYSIS_DISSECTION_H

#include "analysis/levels.h"
#include "analysis/outlook.h"

struct dissection {
    const struct partitioners *partitioners;
    struct dissection_terms terms;
    const struct graph_piece *piece;
    struct levels *levels; /* a search of the piece, which is used up */
    int32_t *order;        /* receives its labels */
};

struct dissected {
    bool has_failed; /* for lack of memory */
    int levels;      /* of cuts, at the deepest */
    double seconds;  /* the price of the work that was done */
};

struct dissected dissect(accsplit_exec *exec, const struct dissection *dissection);

#endif
