/* Trying recipes, and keeping the schedule that ends first. */
#ifndef PARTITION_PLAN_SEARCH_H
#define PARTITION_PLAN_SEARCH_H

#include "partition/plan/draft.h"

struct recipe_search {
    const struct priced_tree *priced;
    int factorizations;
    struct draft draft;
    bool out_of_memory;
    struct schedule *best;
    double best_seconds, predicted_seconds; /* as it is ranked, and as it is predicted */
    /* The recipe that is being improved, which may be behind the best schedule of all. */
    struct recipe recipe;
    double recipe_seconds;
    double first_seconds;     /* of the best schedule before this round of changes */
    size_t first_work;        /* of the drafts before the first round */
    double fastest_on_device; /* without start-up */
};

/* A cluster that takes less does not repay waking a thread. */
double least_grain(const struct priced_tree *priced);

struct recipe first_recipe(const struct priced_tree *priced, enum placing clusters,
                           enum placing panels);

/* Each tries a recipe, and those that small changes lead to. */
void search_from(struct recipe_search *search, struct recipe recipe);
void search_given(struct recipe_search *search, const unsigned char *sides);
void search_shared(struct recipe_search *search);

#endif
