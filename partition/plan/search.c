/* Tries recipes for a policy, one change at a time, and keeps the schedule that ends first. */
#include "partition/plan/search.h"

enum {
    LEAST_WIDTH = 64,
    FIRST_WIDTH = 512,
    MOST_WIDTH = 2048,
    CLUSTERS_PER_WORKER = 16,
    WAKES_PER_CLUSTER = 32,
    /* Ordering a matrix takes microseconds for each column, and drafting a piece about a tenth of
     * that. So this much work on each search keeps planning slight beside the analysis. */
    COLUMNS_PER_WORK = 8,
    LEAST_WORK = 4000,
    /* On so few supernodes, the rough clocks mislead and each choice of a side counts. */
    MOST_FLIPPED = 12
};

double schedule_start_up_seconds(const struct schedule *schedule, const struct priced_tree *priced)
{
    return schedule->ring_bytes
               ? model_start_up_seconds(priced->prices.model, (double)schedule->pinned_bytes)
               : 0;
}

/* Returns whether the recipe beat the one in hand, and took its place. */
static bool try_recipe(struct recipe_search *search, struct recipe recipe)
{
    if (search->out_of_memory || !draft_make(&search->draft, &recipe)) {
        search->out_of_memory = true;
        return false;
    }
    struct schedule drafted = search->draft.schedule;
    double seconds = drafted.seconds;
    if (drafted.ring_bytes)
        search->fastest_on_device = smaller(search->fastest_on_device, seconds);
    if (search->factorizations)
        seconds += schedule_start_up_seconds(&drafted, search->priced) / search->factorizations;
    if (seconds < search->best_seconds) {
        search->draft.schedule = *search->best;
        *search->best = drafted;
        search->best_seconds = seconds;
    }
    if (seconds >= search->recipe_seconds)
        return false;
    search->recipe = recipe;
    search->recipe_seconds = seconds;
    return true;
}

enum knob { KNOB_WIDTH, KNOB_GRAIN, KNOB_DEVICE_BIAS, KNOB_PIECE_BIAS, KNOB_ORDER, KNOBS };

double least_grain(const struct priced_tree *priced)
{
    return WAKES_PER_CLUSTER * priced->prices.wake_seconds;
}

/* Turns a knob one notch up or down. False if that would change nothing, or is out of range. */
static bool turn(const struct priced_tree *priced, struct recipe *recipe, enum knob knob, bool up)
{
    int width = recipe->width;
    switch (knob) {
    case KNOB_WIDTH:
        while (!up && recipe->width / 2 >= max_int(priced->widest, 1))
            recipe->width /= 2;
        recipe->width = up ? 2 * width : recipe->width / 2;
        return up ? width < min_int(priced->widest, MOST_WIDTH) : recipe->width >= LEAST_WIDTH;
    case KNOB_GRAIN:
        recipe->grain_seconds *= up ? 4 : 0.25;
        return recipe->panels != PLACE_BY_SIZE &&
               (up ? recipe->grain_seconds < 4 * priced->host_seconds
                   : recipe->grain_seconds >= least_grain(priced));
    case KNOB_DEVICE_BIAS:
        recipe->device_bias *= up ? 1.1 : 1 / 1.1;
        return recipe->panels == PLACE_EARLIEST;
    case KNOB_PIECE_BIAS:
        recipe->piece_bias *= up ? 4 : 0.25;
        return priced->prices.linked &&
               (recipe->panels == PLACE_EARLIEST || recipe->panels == PLACE_AS_GIVEN);
    default:
        recipe->subtrees_first = !recipe->subtrees_first;
        return up && recipe->panels != PLACE_BY_SIZE;
    }
}

static bool try_turn(struct recipe_search *search, enum knob knob, bool up)
{
    struct recipe recipe = search->recipe;
    return search->draft.work < search->work_limit && turn(search->priced, &recipe, knob, up) &&
           try_recipe(search, recipe);
}

static void refine(struct recipe_search *search)
{
    for (enum knob knob = 0; knob < KNOBS; knob++) {
        bool up = try_turn(search, knob, true);
        while (knob != KNOB_ORDER && try_turn(search, knob, up))
            continue;
    }
}

/* Forgets the recipe in hand, and grants the work for another search. */
static void start_over(struct recipe_search *search)
{
    search->recipe_seconds = INFINITY;
    search->work_limit =
        search->draft.work + LEAST_WORK + (size_t)search->priced->tree->columns / COLUMNS_PER_WORK;
}

struct recipe first_recipe(const struct priced_tree *priced, enum placing clusters,
                           enum placing panels)
{
    bool uses_device = panels != PLACE_HOST && priced->prices.has_device;
    int workers = priced->threads + uses_device;
    struct recipe recipe = {
        .clusters = clusters,
        .panels = panels,
        .width = workers == 1 ? MOST_WIDTH : FIRST_WIDTH,
        .grain_seconds =
            larger(priced->host_seconds / (CLUSTERS_PER_WORKER * workers), least_grain(priced)),
        .device_bias = 1,
        .piece_bias = 1,
        .subtrees_first = workers > 1 && panels != PLACE_BY_SIZE};
    bool on_gpu = uses_device && priced->prices.linked && panels != PLACE_BY_SIZE;
    /* Each worker needs a tile of the widest supernode, and a few panels must fit the device. */
    while (recipe.width > LEAST_WIDTH &&
           ((!on_gpu && 8.0 * recipe.width * recipe.width * (workers - 1) >
                            (double)priced->widest * priced->widest) ||
            (uses_device && 4.0 * recipe.width * priced->tallest * priced->prices.entry_bytes >
                                (double)priced->device_bytes)))
        recipe.width /= 2;
    if (uses_device)
        recipe.grain_seconds =
            smaller(recipe.grain_seconds, priced->host_seconds * (double)priced->device_bytes /
                                              (32 * priced->entries * priced->prices.entry_bytes));
    return recipe;
}

void search_from(struct recipe_search *search, struct recipe recipe)
{
    start_over(search);
    try_recipe(search, recipe);
    if (search->priced->threads > 1 || recipe.panels != PLACE_HOST)
        refine(search);
}

void search_given(struct recipe_search *search, const unsigned char *sides)
{
    struct recipe recipe = first_recipe(search->priced, PLACE_AS_GIVEN, PLACE_AS_GIVEN);
    recipe.sides = sides;
    search_from(search, recipe);
}

/* Moves a supernode, or its whole subtree, to the other side of its own. */
static void flip(const struct tree *tree, unsigned char *sides, int at, bool subtree)
{
    int s = tree->order[at];
    bool side = !sides[s];
    for (int below = 0; below < (subtree ? tree->size[s] : 1); below++)
        sides[tree->order[at - below]] = side;
}

static void search_flips(struct recipe_search *search, unsigned char first_side)
{
    const struct tree *tree = search->priced->tree;
    unsigned char sides[MOST_FLIPPED];
    memset(sides, first_side, sizeof sides);
    search_given(search, sides);
    double seconds = search->recipe_seconds;
    for (int move = 0, failures = 0; failures < 2 * tree->count; move++, failures++) {
        int at = tree->count - 1 - move / 2 % tree->count;
        if (move % 2 && tree->size[tree->order[at]] == 1)
            continue;
        unsigned char flipped[MOST_FLIPPED];
        memcpy(flipped, sides, sizeof sides);
        flip(tree, flipped, at, move % 2);
        search_given(search, flipped);
        if (search->recipe_seconds < seconds) {
            memcpy(sides, flipped, sizeof sides);
            seconds = search->recipe_seconds;
            failures = -1;
        }
    }
}

void search_shared(struct recipe_search *search)
{
    const struct priced_tree *priced = search->priced;
    start_over(search);
    try_recipe(search, first_recipe(priced, PLACE_EARLIEST, PLACE_EARLIEST));
    if (priced->prices.linked) {
        struct recipe top_only = first_recipe(priced, PLACE_HOST, PLACE_EARLIEST);
        top_only.subtrees_first = false;
        try_recipe(search, top_only);
        if (priced->levels * priced->prices.launch_seconds < search->best_seconds)
            try_recipe(search, first_recipe(priced, PLACE_DEVICE, PLACE_DEVICE));
    }
    refine(search);
    for (unsigned char side = 0; side < PLAN_SIDES && priced->tree->count <= MOST_FLIPPED; side++)
        search_flips(search, side);
}
