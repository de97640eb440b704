/* SPRAL SSIDS deals whole subtrees to the host and a GPU in turn, and keeps the top on the host. */
#include <stdlib.h>

#include "partition/rivals/rivals.h"

enum { SSIDS_SPLITS = 64 };

static const double ssids_least_flops = 5e9;
static const double ssids_imbalance = 1.2;

struct subtree {
    int32_t at; /* its root's place in the postorder */
    double flops;
    bool on_gpu;
};

struct partition {
    const struct tree *tree;
    double *flops; /* of each supernode's subtree */
    struct subtree *subtrees;
    size_t count;
};

static int largest_first(const void *a, const void *b)
{
    const struct subtree *s = a;
    const struct subtree *t = b;
    return s->flops != t->flops ? (s->flops < t->flops ? 1 : -1) : s->at - t->at;
}

/* Adds the whole subtrees between two places of the postorder. */
static void add_subtrees(struct partition *partition, int first, int end)
{
    const struct tree *tree = partition->tree;
    for (int at = end - 1; at >= first; at -= tree->size[tree->order[at]])
        partition->subtrees[partition->count++] =
            (struct subtree){.at = at, .flops = partition->flops[tree->order[at]]};
}

/* Deals the subtrees to the host and the GPU in turn, and returns the larger load over the mean. */
static double deal(struct partition *partition)
{
    qsort(partition->subtrees, partition->count, sizeof *partition->subtrees, largest_first);
    double load[PLAN_SIDES] = {0};
    for (size_t i = 0; i < partition->count; i++) {
        struct subtree *subtree = &partition->subtrees[i];
        subtree->on_gpu = i % 2 && subtree->flops >= ssids_least_flops;
        load[subtree->on_gpu] += subtree->flops;
    }
    return 2 * larger(load[0], load[1]) / (load[0] + load[1]);
}

/* Replaces the largest subtree by those below its first fork. False if there is no such fork. */
static bool split_largest(struct partition *partition)
{
    const struct tree *tree = partition->tree;
    int at = partition->subtrees[0].at;
    int first = at + 1 - tree->size[tree->order[at]];
    while (at > first && tree->size[tree->order[at - 1]] == at - first)
        at--;
    if (at == first || partition->subtrees[0].flops < ssids_least_flops)
        return false;
    partition->subtrees[0] = partition->subtrees[--partition->count];
    add_subtrees(partition, first, at);
    return true;
}

static void mark(const struct partition *partition, unsigned char *sides)
{
    const struct tree *tree = partition->tree;
    memset(sides, 0, (size_t)tree->count);
    for (size_t i = 0; i < partition->count; i++) {
        const struct subtree *subtree = &partition->subtrees[i];
        for (int below = 0; subtree->on_gpu && below < tree->size[tree->order[subtree->at]];
             below++)
            sides[tree->order[subtree->at - below]] = 1;
    }
}

/* Where no split is even enough, the most even one stands. */
static void balance(struct partition *partition, unsigned char *sides)
{
    double best = INFINITY;
    for (int splits = 0; splits < SSIDS_SPLITS; splits++) {
        double imbalance = deal(partition);
        if (imbalance < best)
            mark(partition, sides);
        best = smaller(best, imbalance);
        if (imbalance < ssids_imbalance || !split_largest(partition))
            return;
    }
}

/* Sets 1 for each supernode that goes to the GPU. False when out of memory. */
static bool ssids_sides(const struct priced_tree *priced, unsigned char *sides)
{
    const struct tree *tree = priced->tree;
    const struct form *form = priced->prices.form;
    struct partition partition = {.tree = tree,
                                  .flops = calloc((size_t)tree->count + 1, sizeof(double)),
                                  .subtrees =
                                      calloc((size_t)tree->count + 1, sizeof(struct subtree))};
    bool allocated = partition.flops && partition.subtrees;
    for (int s = 0; allocated && s < tree->count; s++) {
        /* A multifrontal solver counts a supernode's updates where they come from. */
        int width = tree_width(tree, s);
        int below = tree_height(tree, s) - width;
        partition.flops[s] +=
            factor_flops(form, width + below, width) +
            form_flops(form, WORK_UPDATE, (struct work_shape){.m = below, .n = below, .k = width});
        if (tree->parent[s] >= 0)
            partition.flops[tree->parent[s]] += partition.flops[s];
    }
    if (allocated && tree->count) {
        add_subtrees(&partition, 0, tree->count);
        balance(&partition, sides);
    }
    free(partition.flops);
    free(partition.subtrees);
    return allocated;
}

void search_like_ssids(struct recipe_search *search)
{
    unsigned char *sides = malloc((size_t)search->priced->tree->count + 1);
    search->out_of_memory = !sides || !ssids_sides(search->priced, sides);
    if (!search->out_of_memory && memchr(sides, 1, (size_t)search->priced->tree->count))
        search_given(search, sides);
    else
        search_from(search, first_recipe(search->priced, PLACE_HOST, PLACE_HOST));
    free(sides);
}
