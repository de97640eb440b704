/* Tries recipes for a policy, one change at a time, and keeps the schedule that ends first. */
#include <stdlib.h>

#include "base/error.h"
#include "partition/plan/draft.h"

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

struct recipe_search {
    const struct priced_tree *priced;
    int factorizations;
    struct draft draft;
    size_t work_limit;
    bool out_of_memory;
    struct schedule *best;
    double best_seconds;
    /* The recipe that is being improved, which may be behind the best schedule of all. */
    struct recipe recipe;
    double recipe_seconds;
    double fastest_on_device; /* without start-up */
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

static double least_grain(const struct priced_tree *priced)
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
        return recipe->panels != PLACE_CHOLMOD &&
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
        return up && recipe->panels != PLACE_CHOLMOD;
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

static struct recipe first_recipe(const struct priced_tree *priced, enum placing clusters,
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
        .subtrees_first = workers > 1 && panels != PLACE_CHOLMOD};
    bool on_gpu = uses_device && priced->prices.linked && panels != PLACE_CHOLMOD;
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

static void search_from(struct recipe_search *search, struct recipe recipe)
{
    start_over(search);
    try_recipe(search, recipe);
    if (search->priced->threads > 1 || recipe.panels != PLACE_HOST)
        refine(search);
}

static void search_given(struct recipe_search *search, const unsigned char *sides)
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

static void search_shared(struct recipe_search *search)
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

/* Returns why the best plan is all host, should it be. */
static const char *search_best(struct recipe_search *search)
{
    const struct plan_prices *prices = &search->priced->prices;
    double host_only = search->best_seconds;
    if (host_only < 2 * prices->wait_seconds + price_potrf(prices, ON_DEVICE, 1))
        return "the whole factorization is quicker than a round trip to the accelerator";
    search_shared(search);
    if (search->fastest_on_device < host_only)
        return "the accelerator would save less than its start-up takes";
    return search->fastest_on_device == INFINITY && search->priced->device_bytes != SIZE_MAX
               ? "nothing that fits the accelerator's memory would finish sooner there"
               : "no share for the accelerator finishes sooner than the host alone";
}

static void search_ssids(struct recipe_search *search)
{
    unsigned char *sides = malloc((size_t)search->priced->tree->count + 1);
    search->out_of_memory = !sides || !ssids_sides(search->priced, sides);
    if (!search->out_of_memory && memchr(sides, 1, (size_t)search->priced->tree->count))
        search_given(search, sides);
    else
        search_from(search, first_recipe(search->priced, PLACE_HOST, PLACE_HOST));
    free(sides);
}

/* Its clusters hold what is too small for a threaded BLAS to share. */
static void search_cholmod(struct recipe_search *search)
{
    struct recipe recipe = first_recipe(search->priced, PLACE_HOST, PLACE_CHOLMOD);
    if (search->priced->threads > 1)
        recipe.grain_seconds = 8 * least_grain(search->priced);
    search_from(search, recipe);
}

static void search_policy(struct recipe_search *search, const accsplit_plan_options *options,
                          accsplit_plan_summary *summary)
{
    const struct priced_tree *priced = search->priced;
    accsplit_plan_policy policy = options->policy;
    bool has_device = priced->prices.has_device;
    summary->why_host = "this policy gives the accelerator nothing that fits there";
    if (policy == ACCSPLIT_PLAN_CHOLMOD) {
        search_cholmod(search);
    } else if (policy == ACCSPLIT_PLAN_BEST || policy == ACCSPLIT_PLAN_CPU || !has_device) {
        search_from(search, first_recipe(priced, PLACE_HOST, PLACE_HOST));
        summary->host_only_seconds = search->best_seconds;
        summary->why_host = policy == ACCSPLIT_PLAN_BEST && has_device
                                ? search_best(search)
                                : "the host alone was asked for";
    } else if (policy == ACCSPLIT_PLAN_ACC) {
        search_from(search, first_recipe(priced, PLACE_DEVICE, PLACE_DEVICE));
    } else if (policy == ACCSPLIT_PLAN_SSIDS) {
        search_ssids(search);
    } else {
        search_given(search, options->sides);
    }
    if (!has_device)
        summary->why_host = "the profile has no accelerator";
    if (search->best->ring_bytes)
        summary->why_host = "";
    summary->seconds = search->best_seconds;
}

accsplit_status search_schedules(accsplit_plan *plan, const struct priced_tree *priced,
                                 const accsplit_plan_options *options, accsplit_error *error)
{
    struct recipe_search search = {.priced = priced,
                                   .factorizations = options->factorizations,
                                   .best = &plan->schedule,
                                   .best_seconds = INFINITY,
                                   .fastest_on_device = INFINITY};
    search.out_of_memory = !draft_open(&search.draft, priced);
    if (!search.out_of_memory)
        search_policy(&search, options, &plan->summary);
    draft_close(&search.draft);
    return search.out_of_memory ? FAIL_NO_MEMORY(error) : ACCSPLIT_OK;
}
