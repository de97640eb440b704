/* Bounds a plan's time by the work that its sides share, by the link, and by the chain of diagonal
 * blocks on the way to a root. */
#include "partition/plan/bound.h"

#include <stdlib.h>

#include "partition/plan/plan.h"

/* Work up to these sizes only gets dearer when it is cut. */
static const double small_flops = 1 << 24, small_gpu_flops = 1 << 30, small_bytes = 1 << 16;

/* The link's weight over the host's in the first such mean, which each further one doubles. */
static const float first_link_ratio = 1.0F / 16;

/* Larger work may be cut into parts of a better shape, but none beats the best rate. */
static double least_seconds(double seconds, double size, double small_size, double unit_seconds)
{
    return larger(size > small_size ? seconds * small_size / size : seconds, size * unit_seconds);
}

static void find_byte_seconds(struct plan_bound *bound)
{
    const struct plan_prices *prices = bound->prices;
    bound->fill_seconds = INFINITY;
    bound->unpack_seconds = bound->link_seconds = prices->linked ? INFINITY : 0;
    for (int64_t size = 1 << 10; size <= 1 << 30; size *= 2) {
        double bytes = (double)size;
        bound->fill_seconds = smaller(bound->fill_seconds, price_fill(prices, bytes) / bytes);
        if (!prices->linked)
            continue;
        bound->unpack_seconds = smaller(bound->unpack_seconds, price_copy(prices, bytes) / bytes);
        bound->link_seconds =
            smaller(bound->link_seconds, price_transfer(prices, false, bytes) / bytes);
    }
}

bool bound_open(struct plan_bound *bound, const struct tree *tree, const struct plan_prices *prices,
                int threads)
{
    *bound = (struct plan_bound){.tree = tree, .prices = prices, .threads = threads};
    for (int side = 0; side <= prices->has_device; side++)
        bound->flop_seconds[side] =
            plan_correction_least(&prices->correction[side]) / prices->peak_flops[side];
    find_byte_seconds(bound);
    /* The best weighting is the sides' ratio at the work that they would share, which for small
     * calls is far under that of their best rates. */
    double ratio = bound->flop_seconds[ON_DEVICE] * threads / bound->flop_seconds[ON_HOST];
    for (int i = 0; i < WEIGHTINGS; i++) {
        double host = prices->has_device ? 1 - 1 / (1 + ratio * (1 << i)) : 1;
        bound->host_share.seconds[i] = (float)(host / threads);
        bound->link_share.seconds[i] = 1 - 1 / (1 + first_link_ratio * (float)(1 << i));
        bound->device_share.seconds[i] = prices->has_device ? (float)(1 - host) : 1;
    }
    bound->subtrees = calloc((size_t)tree->count + 1, sizeof *bound->subtrees);
    return bound->subtrees;
}

void bound_close(struct plan_bound *bound)
{
    free(bound->subtrees);
}

static void add_cheaper(const struct plan_bound *bound, struct weighted_work *work,
                        double host_seconds, double device_seconds)
{
    float host = (float)host_seconds;
    float device = bound->prices->has_device ? (float)device_seconds : INFINITY;
    struct weighted_work sum = *work;
    for (int i = 0; i < WEIGHTINGS; i++)
        sum.seconds[i] += smaller_float(host * bound->host_share.seconds[i],
                                        device * bound->device_share.seconds[i]);
    *work = sum;
}

static void add_work(struct plan_bound *bound, double host_seconds, double device_seconds)
{
    add_cheaper(bound, &bound->own.work, host_seconds, device_seconds);
    bound->own.host_seconds += host_seconds;
}

void bound_add_update(struct plan_bound *bound, struct work_shape shape, double seconds,
                      struct update_load load)
{
    const struct plan_prices *prices = bound->prices;
    double flops = form_flops(prices->form, WORK_UPDATE, shape);
    double device = load.shared;
    if (prices->linked && device > prices->least_device_seconds)
        device = smaller(device, price_work(prices, ON_DEVICE, WORK_UPDATE, shape));
    add_work(bound, least_seconds(seconds, flops, small_flops, bound->flop_seconds[ON_HOST]),
             least_seconds(device, flops, prices->linked ? small_gpu_flops : small_flops,
                           bound->flop_seconds[ON_DEVICE]));
}

/* ---- A panel is either all the host's work, or it comes back over the link and is unpacked ----
 */

static void add_panel(struct plan_bound *bound, int s, const struct panel_work_sum *panel,
                      double bytes)
{
    float stays = (float)panel->host_seconds;
    float unpacks = (float)(bytes * bound->unpack_seconds);
    float returns = (float)(bytes * bound->link_seconds);
    for (int i = 0; i < WEIGHTINGS; i++) {
        float host = bound->host_share.seconds[i];
        bound->subtrees[s].work.seconds[i] += panel->work.seconds[i];
        bound->unpacking.seconds[i] +=
            smaller_float(host * stays - panel->work.seconds[i], host * unpacks);
        float link = bound->link_share.seconds[i];
        host = (1 - link) / (float)bound->threads;
        bound->link_work.seconds[i] += smaller_float(host * stays, host * unpacks + link * returns);
    }
}

/* A supernode that may be cut goes strip by strip, each with the update by the columns before it.
 * Which strips its other updates are for is left out. */
static void add_strips(struct plan_bound *bound, int s, int height, int width)
{
    enum { STRIP = LEAST_PANEL_WIDTH / 2 };
    const struct plan_prices *prices = bound->prices;
    add_panel(bound, s, &bound->own, 0);
    for (int column = 0; column < width; column += STRIP) {
        struct work_shape own = {
            .m = height - column, .n = min_int(STRIP, width - column), .k = column};
        double bytes = prices->entry_bytes * own.m * own.n;
        double flops =
            form_flops(prices->form, WORK_UPDATE, own) + factor_flops(prices->form, own.m, own.n);
        bound->own = (struct panel_work_sum){0};
        add_work(bound, flops * bound->flop_seconds[ON_HOST],
                 flops * bound->flop_seconds[ON_DEVICE]);
        add_work(bound, bytes * bound->fill_seconds, prices->linked ? 0 : INFINITY);
        add_panel(bound, s, &bound->own, bytes);
    }
}

/* ---- The chain: each panel is factored, and then updates the next ---- */

static double quicker_side(const struct plan_bound *bound, enum panel_work work,
                           struct work_shape shape)
{
    const struct plan_prices *prices = bound->prices;
    double host =
        price_work(prices, ON_HOST, work, shape) / (work == WORK_DIAGONAL ? 1 : bound->threads);
    return prices->has_device ? smaller(host, price_work(prices, ON_DEVICE, work, shape)) : host;
}

static double batched_chain(const struct plan_bound *bound, int height, int width)
{
    struct batch_load loads[PANEL_WORKS] = {0};
    if (!bound->prices->linked || width > MOST_BATCH_WIDTH)
        return INFINITY;
    load_add_factoring(bound->prices, height, width, loads);
    return loads[WORK_DIAGONAL].longest + loads[WORK_BELOW].longest;
}

/* For the last `columns` of a supernode, in panels of the best width, at their mean height. */
static double panels_chain(const struct plan_bound *bound, int below, int columns)
{
    double least = INFINITY;
    for (int most = LEAST_PANEL_WIDTH / 2, width = 0; width < columns; most *= 2) {
        width = min_int(most, columns);
        int rows = below + (columns - width) / 2;
        double panels = (double)columns / width;
        double seconds = panels * (quicker_side(bound, WORK_DIAGONAL, diagonal_shape(width)) +
                                   quicker_side(bound, WORK_BELOW, below_shape(rows, width)));
        if (width < columns)
            seconds += (panels - 1) *
                       quicker_side(
                           bound, WORK_UPDATE,
                           (struct work_shape){.m = max_int(rows, width), .n = width, .k = width});
        least = smaller(least, seconds);
    }
    return least;
}

static double chain_seconds(const struct plan_bound *bound, int s, double host_seconds)
{
    const struct plan_prices *prices = bound->prices;
    int height = tree_height(bound->tree, s);
    int width = tree_width(bound->tree, s);
    double seconds =
        width > LEAST_PANEL_WIDTH
            ? panels_chain(bound, height - width, width - bound->subtrees[s].column)
            : smaller(host_seconds, !prices->has_device ? INFINITY
                                    : prices->linked    ? prices->least_device_seconds
                                                        : price_diagonal(prices, ON_DEVICE, width));
    return smaller(seconds, batched_chain(bound, height, width));
}

static double most_of(const struct weighted_work *work)
{
    float most = 0;
    for (int i = 0; i < WEIGHTINGS; i++)
        most = larger_float(most, work->seconds[i]);
    return most;
}

static void hand_up(struct plan_bound *bound, int s, double chain)
{
    const struct tree *tree = bound->tree;
    const struct subtree_bound *own = &bound->subtrees[s];
    int parent = tree->parent[s];
    struct subtree_bound *above = &bound->subtrees[parent < 0 ? tree->count : parent];
    for (int i = 0; i < WEIGHTINGS; i++)
        above->work.seconds[i] += own->work.seconds[i];
    float seconds = (float)larger(own->children_seconds + chain, most_of(&own->work));
    if (seconds <= above->children_seconds)
        return;
    above->children_seconds = seconds;
    above->column = parent < 0 ? 0 : tree_rows(tree, s)[tree_width(tree, s)] - tree->first[parent];
}

void bound_add_supernode(struct plan_bound *bound, int s, double fill_seconds,
                         double diagonal_seconds, double below_seconds)
{
    const struct plan_prices *prices = bound->prices;
    int height = tree_height(bound->tree, s);
    int width = tree_width(bound->tree, s);
    if (width > LEAST_PANEL_WIDTH) {
        add_strips(bound, s, height, width);
    } else {
        double flops = factor_flops(prices->form, height, width);
        double bytes = prices->entry_bytes * height * width;
        add_work(bound,
                 least_seconds(diagonal_seconds + below_seconds, flops, small_flops,
                               bound->flop_seconds[ON_HOST]),
                 flops * bound->flop_seconds[ON_DEVICE]);
        /* Only an accelerator behind a link fills its own panels. */
        add_work(bound, least_seconds(fill_seconds, bytes, small_bytes, bound->fill_seconds),
                 prices->linked ? 0 : INFINITY);
        add_panel(bound, s, &bound->own, bytes);
    }
    bound->own = (struct panel_work_sum){0};
    hand_up(bound, s, chain_seconds(bound, s, diagonal_seconds + below_seconds / bound->threads));
}

double bound_seconds(const struct plan_bound *bound)
{
    const struct subtree_bound *forest = &bound->subtrees[bound->tree->count];
    struct weighted_work all = forest->work;
    for (int i = 0; i < WEIGHTINGS; i++)
        all.seconds[i] += bound->unpacking.seconds[i];
    return larger(larger(forest->children_seconds, most_of(&all)), most_of(&bound->link_work));
}
