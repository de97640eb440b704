/* Tries recipes for a policy, one change at a time, and keeps the schedule that ends first. */
#include <stdlib.h>

#include "base/error.h"
#include "partition/plan/draft.h"

enum {
    LEAST_WIDTH = 64,
    FIRST_WIDTH = 512,
    MOST_WIDTH = 2048,
    RUNS_PER_WORKER = 16,
    WAKES_PER_RUN = 32,
    /* Ordering a matrix takes microseconds for each column, and drafting a piece about a tenth of
     * that. So this much work on each search keeps planning slight beside the analysis. */
    COLUMNS_PER_WORK = 8,
    LEAST_WORK = 4000,
    /* On so few supernodes, the rough clocks mislead and each choice of a side counts. */
    MOST_FLIPPED = 12
};

struct search {
    const struct problem *problem;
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

double schedule_start_up_seconds(const struct schedule *schedule, const struct problem *problem)
{
    return schedule->ring_bytes
               ? model_start_up_seconds(problem->prices.model,
                                        (double)schedule->slot_bytes * schedule->slots)
               : 0;
}

/* Returns whether the recipe beat the one in hand, and took its place. */
static bool try_recipe(struct search *search, struct recipe recipe)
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
        seconds += schedule_start_up_seconds(&drafted, search->problem) / search->factorizations;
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

static double least_grain(const struct problem *problem)
{
    return WAKES_PER_RUN * problem->prices.wake_seconds;
}

/* Turns a knob one notch up or down. False if that would change nothing, or is out of range. */
static bool turn(const struct problem *problem, struct recipe *recipe, enum knob knob, bool up)
{
    int width = recipe->width;
    switch (knob) {
    case KNOB_WIDTH:
        while (!up && recipe->width / 2 >= max_int(problem->widest, 1))
            recipe->width /= 2;
        recipe->width = up ? 2 * width : recipe->width / 2;
        return up ? width < min_int(problem->widest, MOST_WIDTH) : recipe->width >= LEAST_WIDTH;
    case KNOB_GRAIN:
        recipe->grain_seconds *= up ? 4 : 0.25;
        return recipe->panels != PLACE_CHOLMOD &&
               (up ? recipe->grain_seconds < 4 * problem->host_seconds
                   : recipe->grain_seconds >= least_grain(problem));
    case KNOB_DEVICE_BIAS:
        recipe->device_bias *= up ? 1.1 : 1 / 1.1;
        return recipe->panels == PLACE_EARLIEST;
    case KNOB_PIECE_BIAS:
        recipe->piece_bias *= up ? 4 : 0.25;
        return problem->prices.linked &&
               (recipe->panels == PLACE_EARLIEST || recipe->panels == PLACE_AS_GIVEN);
    default:
        recipe->subtrees_first = !recipe->subtrees_first;
        return up && recipe->panels != PLACE_CHOLMOD;
    }
}

static bool try_turn(struct search *search, enum knob knob, bool up)
{
    struct recipe recipe = search->recipe;
    return search->draft.work < search->work_limit && turn(search->problem, &recipe, knob, up) &&
           try_recipe(search, recipe);
}

static void refine(struct search *search)
{
    for (enum knob knob = 0; knob < KNOBS; knob++) {
        bool up = try_turn(search, knob, true);
        while (knob != KNOB_ORDER && try_turn(search, knob, up))
            continue;
    }
}

/* Forgets the recipe in hand, and grants the work for another search. */
static void start_over(struct search *search)
{
    search->recipe_seconds = INFINITY;
    search->work_limit =
        search->draft.work + LEAST_WORK + (size_t)search->problem->tree->columns / COLUMNS_PER_WORK;
}

static struct recipe first_recipe(const struct problem *problem, enum placing runs,
                                  enum placing panels)
{
    bool uses_device = panels != PLACE_HOST && problem->prices.has_device;
    int workers = problem->threads + uses_device;
    struct recipe recipe = {
        .runs = runs,
        .panels = panels,
        .width = workers == 1 ? MOST_WIDTH : FIRST_WIDTH,
        .grain_seconds =
            larger(problem->host_seconds / (RUNS_PER_WORKER * workers), least_grain(problem)),
        .device_bias = 1,
        .piece_bias = 1,
        .subtrees_first = workers > 1 && panels != PLACE_CHOLMOD};
    bool on_gpu = uses_device && problem->prices.linked && panels != PLACE_CHOLMOD;
    /* Each worker needs a tile of the widest supernode, and a few panels must fit the device. */
    while (recipe.width > LEAST_WIDTH &&
           ((!on_gpu && 8.0 * recipe.width * recipe.width * (workers - 1) >
                            (double)problem->widest * problem->widest) ||
            (uses_device && 4.0 * recipe.width * problem->tallest * problem->prices.entry_bytes >
                                (double)problem->device_bytes)))
        recipe.width /= 2;
    if (uses_device)
        recipe.grain_seconds = smaller(recipe.grain_seconds,
                                       problem->host_seconds * (double)problem->device_bytes /
                                           (32 * problem->entries * problem->prices.entry_bytes));
    return recipe;
}

static void search_from(struct search *search, struct recipe recipe)
{
    start_over(search);
    try_recipe(search, recipe);
    if (search->problem->threads > 1 || recipe.panels != PLACE_HOST)
        refine(search);
}

static void search_given(struct search *search, const unsigned char *sides)
{
    struct recipe recipe = first_recipe(search->problem, PLACE_AS_GIVEN, PLACE_AS_GIVEN);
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

static void search_flips(struct search *search, unsigned char first_side)
{
    const struct tree *tree = search->problem->tree;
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

static void search_shared(struct search *search)
{
    const struct problem *problem = search->problem;
    start_over(search);
    try_recipe(search, first_recipe(problem, PLACE_EARLIEST, PLACE_EARLIEST));
    if (problem->prices.linked) {
        struct recipe top_only = first_recipe(problem, PLACE_HOST, PLACE_EARLIEST);
        top_only.subtrees_first = false;
        try_recipe(search, top_only);
        if (problem->levels * problem->prices.launch_seconds < search->best_seconds)
            try_recipe(search, first_recipe(problem, PLACE_DEVICE, PLACE_DEVICE));
    }
    refine(search);
    for (unsigned char side = 0; side < PLAN_SIDES && problem->tree->count <= MOST_FLIPPED; side++)
        search_flips(search, side);
}

/* Returns why the best plan is all host, should it be. */
static const char *search_best(struct search *search)
{
    const struct plan_prices *prices = &search->problem->prices;
    double host_only = search->best_seconds;
    if (host_only < 2 * prices->wait_seconds + price_potrf(prices, ON_DEVICE, 1))
        return "the whole factorization is quicker than a round trip to the accelerator";
    search_shared(search);
    if (search->fastest_on_device < host_only)
        return "the accelerator would save less than its start-up takes";
    return search->fastest_on_device == INFINITY && search->problem->device_bytes != SIZE_MAX
               ? "nothing that fits the accelerator's memory would finish sooner there"
               : "no share for the accelerator finishes sooner than the host alone";
}

static void search_ssids(struct search *search)
{
    unsigned char *sides = malloc((size_t)search->problem->tree->count + 1);
    search->out_of_memory = !sides || !ssids_sides(search->problem, sides);
    if (!search->out_of_memory && memchr(sides, 1, (size_t)search->problem->tree->count))
        search_given(search, sides);
    else
        search_from(search, first_recipe(search->problem, PLACE_HOST, PLACE_HOST));
    free(sides);
}

/* Its runs hold what is too small for a threaded BLAS to share. */
static void search_cholmod(struct search *search)
{
    struct recipe recipe = first_recipe(search->problem, PLACE_HOST, PLACE_CHOLMOD);
    if (search->problem->threads > 1)
        recipe.grain_seconds = 8 * least_grain(search->problem);
    search_from(search, recipe);
}

static void search_policy(struct search *search, const accsplit_plan_options *options,
                          accsplit_plan_summary *summary)
{
    const struct problem *problem = search->problem;
    accsplit_plan_policy policy = options->policy;
    bool has_device = problem->prices.has_device;
    summary->why_host = "this policy gives the accelerator nothing that fits there";
    if (policy == ACCSPLIT_PLAN_CHOLMOD) {
        search_cholmod(search);
    } else if (policy == ACCSPLIT_PLAN_BEST || policy == ACCSPLIT_PLAN_CPU || !has_device) {
        search_from(search, first_recipe(problem, PLACE_HOST, PLACE_HOST));
        summary->host_only_seconds = search->best_seconds;
        summary->why_host = policy == ACCSPLIT_PLAN_BEST && has_device
                                ? search_best(search)
                                : "the host alone was asked for";
    } else if (policy == ACCSPLIT_PLAN_ACC) {
        search_from(search, first_recipe(problem, PLACE_DEVICE, PLACE_DEVICE));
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

accsplit_status search_schedules(accsplit_plan *plan, const struct problem *problem,
                                 const accsplit_plan_options *options, accsplit_error *error)
{
    struct search search = {.problem = problem,
                            .factorizations = options->factorizations,
                            .best = &plan->schedule,
                            .best_seconds = INFINITY,
                            .fastest_on_device = INFINITY};
    search.out_of_memory = !draft_open(&search.draft, problem);
    if (!search.out_of_memory)
        search_policy(&search, options, &plan->summary);
    draft_close(&search.draft);
    return search.out_of_memory ? FAIL_NO_MEMORY(error) : ACCSPLIT_OK;
}
