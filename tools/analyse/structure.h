/* What a factorization needs to know of a square matrix with both its triangles stored. */
#ifndef TOOLS_ANALYSE_STRUCTURE_H
#define TOOLS_ANALYSE_STRUCTURE_H

#include <cholmod.h>

#include "formats/analysis.h"

/* CHOLMOD's objects that an analysis points into. */
struct structure {
    cholmod_common *common;
    cholmod_sparse *matrix, *lu, *lower;
    cholmod_factor *factor;
};

/* Each fills its part of the analysis, and returns false if CHOLMOD failed. The facts come first.
 */
bool find_facts(struct structure *s, struct analysis *analysis);
bool find_lu_pattern(struct structure *s, struct analysis *analysis);
/* With `orders`, it is in CHOLMOD's ordering, and comes with the supernodes. */
bool find_lower(struct structure *s, bool orders, struct analysis *analysis);

void structure_free(struct structure *s);

#endif
