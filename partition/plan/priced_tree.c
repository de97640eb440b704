/* Prices each supernode of a tree once. */
#include <stdlib.h>

#include "base/error.h"
#include "partition/plan/bound.h"
#include "partition/plan/draft.h"

/* Returns the host's time. */
static double price_updates(struct priced_tree *priced, struct plan_bound *bound, int s)
{
    const struct tree *tree = priced->tree;
    const struct plan_prices *prices = &priced->prices;
    struct supernode_costs *costs = &priced->costs[s];
    struct update_load loads = {0};
    double host = 0;
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        const struct tree_update *update = &tree->updates[u];
        struct work_shape shape = update_shape(tree, s, update);
        double seconds = price_work(prices, ON_HOST, WORK_UPDATE, shape);
        double flops = form_flops(prices->form, WORK_UPDATE, shape);
        struct update_load load = {0};
        if (priced->reaches)
            priced->reaches[u] =
                tile_reach_of(tree_rows(tree, s), tree_height(tree, s),
                              tree_rows(tree, update->source) + update->row, shape.m, shape.n);
        if (prices->has_device)
            load = load_of_update(prices, shape, update_reach(priced, u));
        bound_add_update(bound, shape, seconds, load);
        update_load_add(&loads, load);
        host += seconds;
        costs->flops += flops;
    }
    costs->loads[WORK_UPDATE] = load_of_target(prices, loads, tree_width(tree, s));
    return host;
}

/* Adds a supernode's own costs to what its children have left in its subtree's. */
static void price_supernode(struct priced_tree *priced, struct plan_bound *bound, int s)
{
    const struct tree *tree = priced->tree;
    const struct plan_prices *prices = &priced->prices;
    struct supernode_costs *costs = &priced->costs[s];
    int width = tree_width(tree, s);
    int height = tree_height(tree, s);
    double fill = price_fill(prices, (double)tree_entries(tree, s) * prices->entry_bytes);
    double diagonal = price_diagonal(prices, ON_HOST, width);
    double below = price_below(prices, ON_HOST, height - width, width);
    double host = fill + diagonal + below + price_updates(priced, bound, s);
    bound_add_supernode(bound, s, fill, diagonal, below);
    if (prices->has_device)
        load_add_factoring(prices, height, width, costs->loads);
    costs->widest = max_int(costs->widest, width);
    costs->host = (float)host;
    costs->flops += factor_flops(prices->form, height, width);
    costs->subtree += costs->host;
    priced->host_seconds += host;
    priced->in_order_seconds += host * price_team_share(prices, height, width);
    priced->flops += costs->flops;
    priced->entries += (double)tree_entries(tree, s);
    priced->widest = max_int(priced->widest, width);
    priced->levels = max_int(priced->levels, tree->level[s] + 1);
    priced->tallest = max_int(priced->tallest, height);
}

static void price_supernodes(struct priced_tree *priced, struct plan_bound *bound)
{
    const struct tree *tree = priced->tree;
    for (int s = 0; s < tree->count; s++) {
        price_supernode(priced, bound, s);
        if (tree->parent[s] < 0)
            continue;
        const struct supernode_costs *child = &priced->costs[s];
        struct supernode_costs *parent = &priced->costs[tree->parent[s]];
        parent->subtree += child->subtree;
        parent->widest = max_int(parent->widest, child->widest);
    }
    priced->bound_seconds = bound_seconds(bound);
}

accsplit_status priced_tree_open(struct priced_tree *priced, const accsplit_plan *plan,
                                 const accsplit_model *model, const accsplit_plan_options *options,
                                 const double scale[PLAN_SIDES], accsplit_error *error)
{
    const struct tree *tree = &plan->tree;
    *priced = (struct priced_tree){
        .tree = tree,
        .threads = options->threads ? options->threads : max_int(model->threads, 1),
        .device_bytes = options->device_bytes ? options->device_bytes : SIZE_MAX};
    TRY(plan_prices_read(&priced->prices, model, plan->form, error));
    plan_prices_scale(&priced->prices, scale);
    priced->costs = calloc((size_t)tree->count + 1, sizeof *priced->costs);
    if (priced->prices.linked)
        priced->reaches =
            malloc(((size_t)tree->update_start[tree->count] + 1) * sizeof *priced->reaches);
    struct plan_bound bound;
    bool allocated = bound_open(&bound, tree, &priced->prices, priced->threads) && priced->costs &&
                     (priced->reaches || !priced->prices.linked);
    if (allocated)
        price_supernodes(priced, &bound);
    bound_close(&bound);
    return allocated ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

void priced_tree_close(struct priced_tree *priced)
{
    free(priced->costs);
    free(priced->reaches);
}
