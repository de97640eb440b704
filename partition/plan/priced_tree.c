/* Prices each supernode of a tree once, and bounds the time of any plan for it. */
#include <stdlib.h>

#include "base/error.h"
#include "partition/plan/draft.h"

/* Adds a supernode's own costs to what its children have left in its subtree's. */
static void price_supernode(struct priced_tree *priced, int s, bool with_lanes)
{
    const struct tree *tree = priced->tree;
    const struct plan_prices *prices = &priced->prices;
    struct supernode_costs *costs = &priced->costs[s];
    int width = tree_width(tree, s);
    int height = tree_height(tree, s);
    costs->widest = max_int(costs->widest, width);
    with_lanes = with_lanes && (!prices->linked || costs->widest <= MOST_BATCH_WIDTH);
    double host = price_fill(prices, (double)tree_entries(tree, s) * prices->entry_bytes) +
                  price_factor(prices, ON_HOST, height, width);
    double lane = with_lanes ? price_lane_factor(prices, height, width) : 0;
    double flops = factor_flops(height, width);
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        const struct tree_update *update = &tree->updates[u];
        int m = tree_height(tree, update->source) - update->row;
        int k = tree_width(tree, update->source);
        host += price_update(prices, ON_HOST, m, update->n, k, false);
        lane += with_lanes ? price_lane_update(prices, m, update->n, k) : 0;
        flops += update_flops(m, update->n, k);
    }
    costs->host = (float)host;
    costs->lane = (float)lane;
    costs->flops = (float)flops;
    costs->subtree += costs->host;
    costs->longest_lane = larger_float(costs->longest_lane, costs->lane);
    priced->host_seconds += host;
    priced->in_order_seconds += host * price_team_share(prices, height, width);
    priced->flops += flops;
    priced->entries += (double)tree_entries(tree, s);
    priced->widest = max_int(priced->widest, width);
    priced->levels = max_int(priced->levels, tree->level[s] + 1);
    priced->tallest = max_int(priced->tallest, height);
}

accsplit_status priced_tree_open(struct priced_tree *priced, const struct tree *tree,
                                 const accsplit_model *model, const accsplit_plan_options *options,
                                 accsplit_error *error)
{
    *priced = (struct priced_tree){
        .tree = tree,
        .threads = options->threads ? options->threads : max_int(model->threads, 1),
        .device_bytes = options->device_bytes ? options->device_bytes : SIZE_MAX};
    TRY(plan_prices_read(&priced->prices, model, error));
    priced->costs = calloc((size_t)tree->count + 1, sizeof *priced->costs);
    if (!priced->costs)
        return FAIL_NO_MEMORY(error);
    bool with_lanes = priced->prices.has_device && options->policy != ACCSPLIT_PLAN_CPU;
    for (int s = 0; s < tree->count; s++) {
        price_supernode(priced, s, with_lanes);
        if (tree->parent[s] < 0)
            continue;
        const struct supernode_costs *child = &priced->costs[s];
        struct supernode_costs *parent = &priced->costs[tree->parent[s]];
        parent->subtree += child->subtree;
        parent->widest = max_int(parent->widest, child->widest);
        parent->longest_lane = larger_float(parent->longest_lane, child->longest_lane);
    }
    return ACCSPLIT_OK;
}

void priced_tree_close(struct priced_tree *priced)
{
    free(priced->costs);
}

static double least_byte_seconds(const struct priced_tree *priced)
{
    double least = INFINITY;
    for (int64_t bytes = 1 << 10; bytes <= 1 << 30; bytes *= 4)
        least = smaller(least, price_fill(&priced->prices, (double)bytes) / (double)bytes);
    return least;
}

double priced_tree_bound(const struct priced_tree *priced)
{
    const struct side_prices *host = &priced->prices.side[ON_HOST];
    const struct side_prices *device = &priced->prices.side[ON_DEVICE];
    double rate = priced->threads * host->peak_flops / smaller(host->small, host->large);
    double least = price_potrf(&priced->prices, ON_HOST, 1);
    if (priced->prices.has_device) {
        rate += device->peak_flops / smaller(device->small, device->large);
        least = smaller(least, price_potrf(&priced->prices, ON_DEVICE, 1));
    }
    /* Every entry is filled on the host. */
    double filling = priced->entries * priced->prices.entry_bytes * least_byte_seconds(priced);
    double shared =
        (priced->flops + filling * host->peak_flops / smaller(host->small, host->large)) / rate;
    return larger(larger(shared, filling / priced->threads), priced->levels * least);
}
