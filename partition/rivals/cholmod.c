/* CHOLMOD works one supernode at a time, and gives a GPU the calls that pass its thresholds. */
#include "partition/rivals/rivals.h"

enum { CHOLMOD_ROWS = 256, CHOLMOD_COLUMNS = 32, CHOLMOD_POTRF_COLUMNS = 512 };

void search_like_cholmod(struct recipe_search *search)
{
    const struct priced_tree *priced = search->priced;
    int weight = type_is_complex(priced->prices.model->type) ? 2 : 1;
    struct recipe recipe = first_recipe(priced, PLACE_HOST, PLACE_BY_SIZE);
    recipe.least = (struct least_sizes){CHOLMOD_ROWS / weight, CHOLMOD_COLUMNS / weight,
                                        CHOLMOD_POTRF_COLUMNS};
    /* Its clusters hold what is too small for a threaded BLAS to share. */
    if (priced->threads > 1)
        recipe.grain_seconds = 8 * least_grain(priced);
    search_from(search, recipe);
}
