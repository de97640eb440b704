/* Tries recipes for a policy, one change at a time, and keeps the schedule that ends first. */
#include "partition/plan/search.h"

enum {
    FIRST_WIDTH = 512,
    MOST_WIDTH = 2048,
    FIRST_BATCH_WIDTH = 256,
    LEAST_BATCH_WIDTH = 16,
    CLUSTERS_PER_WORKER = 16,
    WAKES_PER_CLUSTER = 32,
    SHARES_PER_CLUSTER = 2,
    /* On so few supernodes, the rough clocks mislead and each choice of a side counts. */
    MOST_FLIPPED = 12,
    MOST_ENUMERATED = 5,
    FEW_SUPERNODES_WORK = 4000, /* that each choice of their sides is granted */
    /* Where the caller does not say how many factorizations there will be. */
    LIKELY_FACTORIZATIONS = 4,
    /* Drafting a piece or a step is about as much work as a call of this size. */
    DRAFTING_SIZE = 8
};

/* The share of a plan's time that a search is expected to save, beyond what it has saved so far. */
static const double likely_gain = 0.1;

/* A recipe that is so many times slower than the best is not worth refining. */
static const double hopeless_ratio = 1.5;

/* The solver for diagonal blocks is a second library with a handle of its own, and the first
 * factorization has every kernel and every shape for the first time. */
double schedule_start_up_seconds(const struct schedule *schedule, const struct priced_tree *priced)
{
    const accsplit_model *model = priced->prices.model;
    if (!schedule->ring_bytes)
        return 0;
    double seconds = model_start_up_seconds(model, (double)schedule->pinned_bytes);
    enum kernel solver = model_has(model, ACC_SOLVER) ? ACC_SOLVER : ACC_HANDLE;
    if (schedule->linked && schedule->factors_there && model_has(model, solver))
        seconds += model->kernel[solver].table[0];
    if (schedule->linked && model_has(model, ACC_FIRST_CALL))
        seconds += (double)schedule->calls * model->kernel[ACC_FIRST_CALL].table[0];
    return seconds;
}

/* A schedule that chose to move more than its allowance must be as much quicker. */
static double link_surcharge(const struct recipe_search *search, const struct recipe *recipe,
                             const struct schedule *schedule)
{
    const struct priced_tree *priced = search->priced;
    if (!priced->prices.linked || recipe->panels != PLACE_EARLIEST ||
        priced->device_bytes != SIZE_MAX)
        return 1;
    double moved = schedule->moved_bytes / (priced->entries * priced->prices.entry_bytes);
    return 1 + larger(moved - link_allowance, 0);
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
    double predicted = seconds;
    seconds *= link_surcharge(search, &recipe, &drafted);
    if (seconds < search->best_seconds) {
        search->draft.schedule = *search->best;
        *search->best = drafted;
        search->best_seconds = seconds;
        search->predicted_seconds = predicted;
    }
    if (seconds >= search->recipe_seconds)
        return false;
    search->recipe = recipe;
    search->recipe_seconds = seconds;
    return true;
}

enum knob {
    KNOB_WIDTH,
    KNOB_BATCH_WIDTH,
    KNOB_BATCH_GRAIN,
    KNOB_GRAIN,
    KNOB_SHARE,
    KNOB_DEVICE_BIAS,
    KNOB_PIECE_BIAS,
    KNOB_ORDER,
    KNOBS
};

double least_grain(const struct priced_tree *priced)
{
    return WAKES_PER_CLUSTER *
           larger(priced->prices.wake_seconds, price_host_step(&priced->prices));
}

static bool host_has_work(const struct priced_tree *priced, const struct recipe *recipe)
{
    return !priced->prices.linked || recipe->panels != PLACE_DEVICE || recipe->spares_link;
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
        return up ? width < min_int(priced->widest, MOST_WIDTH)
                  : recipe->width >= LEAST_PANEL_WIDTH;
    case KNOB_BATCH_WIDTH:
        width = recipe->batch_width;
        recipe->batch_width = up ? 2 * width : width / 2;
        return priced->prices.linked && recipe->clusters != PLACE_HOST &&
               (up ? width < min_int(min_int(priced->widest, recipe->width), MOST_BATCH_WIDTH)
                   : width > LEAST_BATCH_WIDTH && width / 2 < priced->widest);
    case KNOB_BATCH_GRAIN:
        recipe->batch_seconds =
            smaller(recipe->batch_seconds, priced->host_seconds) * (up ? 4 : 0.25);
        return priced->prices.linked &&
               (recipe->clusters == PLACE_DEVICE || recipe->clusters == PLACE_AS_GIVEN) &&
               recipe->batch_seconds < 4 * priced->host_seconds;
    case KNOB_SHARE:
        recipe->share_seconds *= up ? 4 : 0.25;
        return priced->threads > 1 && recipe->panels != PLACE_BY_SIZE &&
               host_has_work(priced, recipe);
    case KNOB_GRAIN:
        recipe->grain_seconds *= up ? 4 : 0.25;
        return recipe->panels != PLACE_BY_SIZE && host_has_work(priced, recipe) &&
               (up ? recipe->grain_seconds < 4 * priced->host_seconds
                   : recipe->grain_seconds >= least_grain(priced));
    case KNOB_DEVICE_BIAS:
        recipe->device_bias *= up ? 1.1 : 1 / 1.1;
        return recipe->panels == PLACE_EARLIEST;
    case KNOB_PIECE_BIAS:
        recipe->piece_bias *= up ? 4 : 0.25;
        return priced->prices.linked && (recipe->panels == PLACE_EARLIEST ||
                                         recipe->panels == PLACE_AS_GIVEN || recipe->spares_link);
    default:
        recipe->subtrees_first = !recipe->subtrees_first;
        return up && recipe->panels != PLACE_BY_SIZE;
    }
}

static bool tries_few_sides(const struct recipe_search *search)
{
    return search->recipe.sides && search->priced->tree->count <= MOST_FLIPPED;
}

/* Whether the drafts so far have taken less than the search is expected to save in all. */
static bool search_repays(const struct recipe_search *search)
{
    if (tries_few_sides(search))
        return search->draft.work < search->first_work + FEW_SUPERNODES_WORK;
    const struct plan_prices *prices = &search->priced->prices;
    struct work_shape like = {.m = 2 * DRAFTING_SIZE, .n = DRAFTING_SIZE, .k = DRAFTING_SIZE};
    double spent = (double)(search->draft.work - search->first_work) *
                   price_work(prices, ON_HOST, WORK_UPDATE, like);
    double gain = search->first_seconds - (1 - likely_gain) * search->best_seconds;
    return spent < gain * (search->factorizations ? search->factorizations : LIKELY_FACTORIZATIONS);
}

static bool try_turn(struct recipe_search *search, enum knob knob, bool up)
{
    struct recipe recipe = search->recipe;
    return search_repays(search) && turn(search->priced, &recipe, knob, up) &&
           try_recipe(search, recipe);
}

static void turn_while_better(struct recipe_search *search, enum knob knob)
{
    bool up = try_turn(search, knob, true);
    while (knob != KNOB_ORDER && try_turn(search, knob, up))
        continue;
}

/* Turns each knob in its turn, and all again for as long as a round saves what is expected. */
static void refine(struct recipe_search *search)
{
    search->first_work = search->draft.work;
    if (search->recipe_seconds > hopeless_ratio * search->best_seconds && !tries_few_sides(search))
        return;
    for (double before = INFINITY; search->recipe_seconds < (1 - likely_gain) * before;) {
        before = search->recipe_seconds;
        search->first_seconds = search->best_seconds;
        for (enum knob knob = 0; knob < KNOBS; knob++)
            turn_while_better(search, knob);
    }
}

/* Beside a GPU, the host's clusters must be done in a small part of the time that the plan takes.
 */
static double first_grain(const struct priced_tree *priced, int workers, bool on_gpu)
{
    if (workers == 1)
        return 2 * priced->host_seconds;
    double seconds = priced->host_seconds / (CLUSTERS_PER_WORKER * workers * sqrt(priced->threads));
    return larger(on_gpu ? smaller(seconds, priced->bound_seconds / 4) : seconds,
                  least_grain(priced));
}

struct recipe first_recipe(const struct priced_tree *priced, enum placing clusters,
                           enum placing panels)
{
    bool uses_device = panels != PLACE_HOST && priced->prices.has_device;
    int workers = priced->threads + uses_device;
    bool on_gpu = uses_device && priced->prices.linked && panels != PLACE_BY_SIZE;
    struct recipe recipe = {.clusters = clusters,
                            .panels = panels,
                            .width = workers == 1 || on_gpu ? MOST_WIDTH : FIRST_WIDTH,
                            .batch_width = FIRST_BATCH_WIDTH,
                            .grain_seconds = first_grain(priced, workers, on_gpu),
                            .batch_seconds = 2 * priced->host_seconds,
                            .device_bias = 1,
                            .piece_bias = 1,
                            .subtrees_first = workers > 1 && panels != PLACE_BY_SIZE};
    recipe.share_seconds = panels == PLACE_BY_SIZE ? least_grain(priced) / WAKES_PER_CLUSTER
                                                   : recipe.grain_seconds / SHARES_PER_CLUSTER;
    /* Each worker needs a tile of the widest supernode, and a few panels must fit the device. */
    while (recipe.width > LEAST_PANEL_WIDTH &&
           ((!on_gpu && 8.0 * recipe.width * recipe.width * (workers - 1) >
                            (double)priced->widest * priced->widest) ||
            (uses_device && 4.0 * recipe.width * priced->tallest * priced->prices.entry_bytes >
                                (double)priced->device_bytes)))
        recipe.width /= 2;
    double fitting = priced->host_seconds * (double)priced->device_bytes /
                     (32 * larger(priced->entries, 1) * priced->prices.entry_bytes);
    recipe.batch_seconds = smaller(recipe.batch_seconds, fitting);
    if (uses_device)
        recipe.grain_seconds = smaller(recipe.grain_seconds, fitting);
    return recipe;
}

void search_from(struct recipe_search *search, struct recipe recipe)
{
    search->recipe_seconds = INFINITY;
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

static void search_all_sides(struct recipe_search *search)
{
    unsigned char sides[MOST_ENUMERATED];
    for (int choice = 1; choice < 1 << search->priced->tree->count; choice++) {
        for (int s = 0; s < MOST_ENUMERATED; s++)
            sides[s] = choice >> s & 1;
        search_given(search, sides);
    }
}

/* The host helps with the updates of the last panels. */
static void search_helped(struct recipe_search *search, struct recipe recipe)
{
    recipe.spares_link = true;
    if (try_recipe(search, recipe))
        turn_while_better(search, KNOB_PIECE_BIAS);
}

/* The GPU takes all that it can. Where the factor does not fit, refining that is about sending
 * sources again and again, which the host's help ends. So that starts from the first recipe too. */
static void search_mostly_there(struct recipe_search *search)
{
    const struct priced_tree *priced = search->priced;
    struct recipe first = first_recipe(priced, PLACE_DEVICE, PLACE_DEVICE);
    search_from(search, first);
    bool has_moved = search->recipe.width != first.width;
    search_helped(search, search->recipe);
    if (has_moved && priced->entries * priced->prices.entry_bytes > (double)priced->device_bytes) {
        search->recipe_seconds = INFINITY;
        search_helped(search, first);
    }
}

void search_shared(struct recipe_search *search)
{
    const struct priced_tree *priced = search->priced;
    if (priced->prices.linked &&
        priced->levels * priced->prices.launch_seconds < search->best_seconds)
        search_mostly_there(search);
    search->recipe_seconds = INFINITY;
    try_recipe(search, first_recipe(priced, PLACE_EARLIEST, PLACE_EARLIEST));
    if (priced->prices.linked) {
        struct recipe top_only = first_recipe(priced, PLACE_HOST, PLACE_EARLIEST);
        top_only.subtrees_first = false;
        try_recipe(search, top_only);
    }
    refine(search);
    if (priced->tree->count <= MOST_ENUMERATED)
        search_all_sides(search);
    else if (priced->tree->count <= MOST_FLIPPED)
        for (int side = 0; side < PLAN_SIDES; side++)
            search_flips(search, (unsigned char)side);
}
