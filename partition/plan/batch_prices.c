/* A GPU's batches are priced from its GEMM's best rate and its launch, and a pool's from its calls.
 * Calibration then weighs the result against whole plans. */
#include "partition/plan/batch_prices.h"

enum {
    PLAIN_SLOWDOWN = 4,   /* of loops that stay off the matrix units, against the best GEMM */
    BLOCKS_EACH_LANE = 2, /* that it takes to reach that rate */
    BLOCK_THREADS = 64,
    VISIT_DEPTH = 16, /* finding a source's part of a tile is as much work as so many columns */
    COLUMNS_PER_LAUNCH = 4 /* of a diagonal block, each of which waits for the last */
};

static float weight_of(const struct plan_prices *prices)
{
    return prices->correction[ON_DEVICE].weight[TERM_BATCHED];
}

static float shared_flop_seconds(const struct plan_prices *prices)
{
    return weight_of(prices) * PLAIN_SLOWDOWN / (float)prices->peak_flops[ON_DEVICE];
}

static float blocks_at_once(const struct plan_prices *prices)
{
    return (float)(BLOCKS_EACH_LANE * prices->lanes);
}

struct tile_reach tile_reach_of(const int32_t *target_rows, int height, const int32_t *rows, int m,
                                int n)
{
    int down = 0;
    int across = 0;
    for (int i = 0, next = 0; i < m; down++) {
        across += i < n;
        while (next < height && rows[i] >= target_rows[next])
            next += BATCH_TILE;
        int32_t end = next < height ? target_rows[next] : INT32_MAX;
        while (i + 7 < m && rows[i + 7] < end)
            i += 8;
        while (i < m && rows[i] < end)
            i++;
    }
    return (struct tile_reach){(float)down, (float)across};
}

/* Each tile that a GPU's update reaches does the arithmetic of a whole one. */
struct update_load load_of_update(const struct plan_prices *prices, struct work_shape shape,
                                  struct tile_reach reach)
{
    if (!prices->linked)
        return (struct update_load){(float)price_work(prices, ON_DEVICE, WORK_UPDATE, shape), 0};
    float visits =
        reach.across * (reach.down - (reach.across - 1) / 2) * (float)prices->form->triangles;
    float visit = 2.0F * BATCH_TILE * BATCH_TILE * ((float)shape.k + VISIT_DEPTH) *
                  shared_flop_seconds(prices);
    return (struct update_load){visits * visit, reach.across * visit * blocks_at_once(prices)};
}

struct batch_load load_of_target(const struct plan_prices *prices, struct update_load updates,
                                 int width)
{
    if (!prices->linked)
        return (struct batch_load){updates.shared, updates.shared * (float)prices->lanes};
    return (struct batch_load){updates.shared,
                               updates.diagonal / (float)ceil_div(width, BATCH_TILE)};
}

/* On a GPU a block of threads factors a diagonal block, and one thread solves each row below. */
void load_add_factoring(const struct plan_prices *prices, int height, int width,
                        struct batch_load loads[PANEL_WORKS])
{
    if (!prices->linked) {
        loads->shared += (float)price_factor(prices, ON_DEVICE, height, width);
        loads->longest = loads->shared * (float)prices->lanes;
        return;
    }
    float flop = shared_flop_seconds(prices);
    float diagonal = flop * (float)form_flops(prices->form, WORK_DIAGONAL, diagonal_shape(width));
    float chain =
        weight_of(prices) * (float)prices->launch_seconds * (float)width / COLUMNS_PER_LAUNCH;
    float row = flop * (float)form_flops(prices->form, WORK_BELOW, below_shape(1, width));
    loads[WORK_DIAGONAL] = (struct batch_load){diagonal, chain + diagonal * (float)prices->lanes};
    loads[WORK_BELOW] =
        (struct batch_load){row * (float)(height - width),
                            height > width ? row * blocks_at_once(prices) * BLOCK_THREADS : 0};
}

double price_batch(const struct plan_prices *prices, const struct batch_load *loads, int launches)
{
    double seconds = launches * prices->launch_seconds * (prices->linked ? weight_of(prices) : 2);
    for (int i = 0; i < launches; i++)
        seconds += larger_float(loads[i].shared, loads[i].longest);
    return seconds;
}

double price_crowding(const struct plan_prices *prices, int height, int width, double flops)
{
    struct call gemm = {.kind = ACCSPLIT_CALL_GEMM,
                        .m = height,
                        .n = width,
                        .k = (int)ceil(flops / (2.0 * height * width))};
    return larger(tally_call(prices, ON_DEVICE, gemm, NULL) - prices->least_device_seconds, 0);
}
