/* Cuts a tree into clusters of small supernodes, and the large ones above them. */
#include <stdlib.h>

#include "partition/plan/draft.h"

/* A supernode above the subtrees gets no steps of its own if it takes under this share of a
 * cluster. */
static const double slight_share = 1.0 / 64;

enum { MIXED = 2 };

struct cutter {
    struct draft *draft;
    unsigned char *side; /* of each whole subtree, where sides are given: 0, 1 or MIXED */
    int placed;          /* supernodes in the sequence */
    int open_side;       /* of the last unit */
};

static int given_side(const struct cutter *cutter, int s)
{
    const struct recipe *recipe = &cutter->draft->recipe;
    return recipe->sides ? cutter->side[s] : recipe->clusters == PLACE_DEVICE;
}

static double grain_of(const struct draft *draft, int side)
{
    return side == 1 && draft->priced->prices.linked ? draft->recipe.batch_seconds
                                                     : draft->recipe.grain_seconds;
}

static bool can_batch(const struct draft *draft, int s)
{
    return !draft->priced->prices.linked ||
           draft->priced->costs[s].widest <= draft->recipe.batch_width;
}

static bool is_whole(const struct cutter *cutter, int s)
{
    const struct draft *draft = cutter->draft;
    const struct supernode_costs *costs = &draft->priced->costs[s];
    int side = given_side(cutter, s);
    bool may_leave = side == 1 || draft->recipe.clusters == PLACE_EARLIEST;
    return costs->subtree <= grain_of(draft, side) && costs->widest <= draft->recipe.width &&
           side != MIXED && (!may_leave || can_batch(draft, s)) &&
           draft->recipe.panels != PLACE_BY_SIZE;
}

static bool has_large_work(const struct draft *draft, int s)
{
    const struct tree *tree = draft->priced->tree;
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        const struct tree_update *update = &tree->updates[u];
        if (update_is_large(draft, tree_height(tree, update->source) - update->row,
                            tree_width(tree, update->source)))
            return true;
    }
    return supernode_is_wide(draft, s);
}

static bool is_slight(const struct cutter *cutter, int s)
{
    const struct draft *draft = cutter->draft;
    const struct recipe *recipe = &draft->recipe;
    const struct tree *tree = draft->priced->tree;
    if (tree_width(tree, s) > recipe->width || recipe->clusters == PLACE_DEVICE ||
        (recipe->sides && recipe->sides[s]))
        return false;
    if (recipe->panels == PLACE_BY_SIZE)
        return !(draft->priced->prices.has_device && has_large_work(draft, s)) &&
               draft->priced->costs[s].host <= recipe->grain_seconds;
    return draft->priced->costs[s].host <= slight_share * recipe->grain_seconds;
}

static struct unit *open_unit(const struct cutter *cutter)
{
    struct draft *draft = cutter->draft;
    struct unit *last = draft->unit_count ? &draft->units[draft->unit_count - 1] : NULL;
    return last && last->kind != UNIT_PANELS ? last : NULL;
}

static struct unit *new_unit(struct cutter *cutter, int kind, int side)
{
    struct unit *unit = &cutter->draft->units[cutter->draft->unit_count++];
    *unit = (struct unit){.first = cutter->placed, .kind = kind, .can_batch = true};
    cutter->open_side = side;
    return unit;
}

/* The subtree ends at place `at` of the postorder. */
static void add_subtree(struct cutter *cutter, int at)
{
    struct draft *draft = cutter->draft;
    const struct tree *tree = draft->priced->tree;
    int s = tree->order[at];
    double seconds = draft->priced->costs[s].subtree;
    double grain = grain_of(draft, given_side(cutter, s));
    struct unit *unit = open_unit(cutter);
    if (!unit || cutter->open_side != given_side(cutter, s) || unit->seconds + seconds > grain ||
        (unit->kind == UNIT_CHAIN && seconds > slight_share * grain))
        unit = new_unit(cutter, UNIT_SUBTREES, given_side(cutter, s));
    memcpy(draft->schedule.sequence + cutter->placed, tree->order + at + 1 - tree->size[s],
           (size_t)tree->size[s] * sizeof(int32_t));
    unit->end = cutter->placed += tree->size[s];
    unit->seconds += seconds;
    unit->can_batch = unit->can_batch && can_batch(draft, s);
}

/* A slight supernode goes on with a chain that ends in its child, so that a long path of them makes
 * few steps. */
static void add_top(struct cutter *cutter, int s)
{
    struct draft *draft = cutter->draft;
    const struct priced_tree *priced = draft->priced;
    struct unit *unit = open_unit(cutter);
    if (!is_slight(cutter, s))
        unit = new_unit(cutter, UNIT_PANELS, 0);
    else if (!unit || unit->kind != UNIT_CHAIN || unit->seconds > draft->recipe.grain_seconds ||
             (priced->tree->parent[draft->schedule.sequence[unit->end - 1]] != s &&
              draft->recipe.panels != PLACE_BY_SIZE))
        unit = new_unit(cutter, UNIT_CHAIN, 0);
    draft->schedule.sequence[cutter->placed] = s;
    unit->end = ++cutter->placed;
    unit->seconds += priced->costs[s].host;
}

static int by_level(const void *a, const void *b, void *tree)
{
    const int32_t *level = ((const struct tree *)tree)->level;
    int32_t s = *(const int32_t *)a;
    int32_t t = *(const int32_t *)b;
    return level[s] != level[t] ? level[s] - level[t] : s - t;
}

/* Lists, from the end of `roots` down, the places of the largest whole subtrees' roots and of the
 * supernodes above them, the latter as ~place. Returns where the list starts. */
static int find_roots(const struct cutter *cutter, int32_t *roots)
{
    const struct tree *tree = cutter->draft->priced->tree;
    int first = tree->count;
    for (int at = tree->count - 1; at >= 0;) {
        bool whole = is_whole(cutter, tree->order[at]);
        roots[--first] = whole ? at : ~at;
        at -= whole ? tree->size[tree->order[at]] : 1;
    }
    return first;
}

static void find_sides(const struct cutter *cutter)
{
    const struct tree *tree = cutter->draft->priced->tree;
    for (int s = 0; s < tree->count; s++)
        cutter->side[s] = cutter->draft->recipe.sides[s] != 0;
    for (int s = 0; s < tree->count; s++)
        if (tree->parent[s] >= 0 && cutter->side[tree->parent[s]] != cutter->side[s])
            cutter->side[tree->parent[s]] = MIXED;
}

bool cut_tree(struct draft *draft)
{
    const struct tree *tree = draft->priced->tree;
    int32_t *roots = malloc(((size_t)tree->count + 1) * (sizeof *roots + 1));
    if (!roots)
        return false;
    struct cutter cutter = {.draft = draft, .side = (unsigned char *)(roots + tree->count)};
    draft->unit_count = 0;
    if (draft->recipe.sides)
        find_sides(&cutter);
    size_t deferred = 0;
    for (int i = find_roots(&cutter, roots); i < tree->count; i++) {
        if (roots[i] >= 0)
            add_subtree(&cutter, roots[i]);
        else if (draft->recipe.subtrees_first)
            roots[deferred++] = tree->order[~roots[i]];
        else
            add_top(&cutter, tree->order[~roots[i]]);
    }
    qsort_r(roots, deferred, sizeof *roots, by_level, (void *)tree);
    for (size_t i = 0; i < deferred; i++)
        add_top(&cutter, roots[i]);
    free(roots);
    return true;
}
