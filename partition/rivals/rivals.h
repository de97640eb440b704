/* Other solvers' fixed rules for placing work, with their default constants. */
#ifndef PARTITION_RIVALS_RIVALS_H
#define PARTITION_RIVALS_RIVALS_H

#include "partition/plan/search.h"

void search_like_cholmod(struct recipe_search *search);
void search_like_ssids(struct recipe_search *search);

#endif
