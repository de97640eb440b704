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
    double flops = factor_flops(prices->form, height, width);
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        struct work_shape shape = update_shape(tree, s, &tree->updates[u]);
        host += price_work(prices, ON_HOST, WORK_UPDATE, shape);
        lane += with_lanes ? price_lane_update(prices, shape) : 0;
        flops += form_flops(prices->form, WORK_UPDATE, shape);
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
    const struct plan_prices *prices = &priced->prices;
    double thread_rate =
        prices->peak_flops[ON_HOST] / plan_correction_least(&prices->correction[ON_HOST]);
    double rate = priced->threads * thread_rate;
    double least = price_diagonal(&priced->prices, ON_HOST, 1);
    if (priced->prices.has_device) {
        rate +=
            prices->peak_flops[ON_DEVICE] / plan_correction_least(&prices->correction[ON_DEVICE]);
        least = smaller(least, price_diagonal(&priced->prices, ON_DEVICE, 1));
    }
    /* Every entry is filled on the host. */
    double filling = priced->entries * priced->prices.entry_bytes * least_byte_seconds(priced);
    double shared = (priced->flops + filling * thread_rate) / rate;
    return larger(larger(shared, filling / priced->threads), priced->levels * least);
}
