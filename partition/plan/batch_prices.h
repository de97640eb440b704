/* What the accelerator takes for work that shares a launch. */
#ifndef PARTITION_PLAN_BATCH_PRICES_H
#define PARTITION_PLAN_BATCH_PRICES_H

#include "model/tiling.h"
#include "partition/plan/prices.h"

/* The widest supernode that a GPU may factor inside a batch. */
enum { MOST_BATCH_WIDTH = 1024 };

/* One launch's work, in seconds: of the whole accelerator, and of its longest indivisible part. */
struct batch_load {
    float shared, longest;
};

static inline void batch_load_add(struct batch_load *sum, struct batch_load more)
{
    sum->shared += more.shared;
    sum->longest = larger_float(sum->longest, more.longest);
}

/* How many of a target's rows and columns of tiles an update reaches. */
struct tile_reach {
    float down, across;
};

/* The rows are the target's and the source's, as in struct factor_source. */
struct tile_reach tile_reach_of(const int32_t *target_rows, int height, const int32_t *rows, int m,
                                int n);

/* Of `n` of an update's `whole` columns, after the first `skipped`. */
static inline struct tile_reach tile_reach_part(struct tile_reach reach, int whole, int skipped,
                                                int n)
{
    float each = reach.across / (float)whole;
    float across = larger_float(each * (float)n, 1);
    return (struct tile_reach){larger_float(reach.down - each * (float)skipped, across), across};
}

/* Some updates of one target, in seconds: of the whole accelerator, and of one block of a GPU's
 * threads for the tiles on the diagonal. Those have the most sources. */
struct update_load {
    float shared, diagonal;
};

static inline void update_load_add(struct update_load *sum, struct update_load more)
{
    sum->shared += more.shared;
    sum->diagonal += more.diagonal;
}

struct update_load load_of_update(const struct plan_prices *prices, struct work_shape shape,
                                  struct tile_reach reach);

/* The updates of one target, whose parts must each take their sources in order. */
struct batch_load load_of_target(const struct plan_prices *prices, struct update_load updates,
                                 int width);

/* Adds a supernode's factoring to the loads of a batch's launches, of which a pool has only one. */
void load_add_factoring(const struct plan_prices *prices, int height, int width,
                        struct batch_load loads[PANEL_WORKS]);

static inline int launches_of_batch(const struct plan_prices *prices, bool factors)
{
    return prices->linked ? batch_launches(factors) : 1;
}

double price_batch(const struct plan_prices *prices, const struct batch_load *loads, int launches);

/* What work on a panel takes from the other queue's calls beside it: a GEMM's time for as many
 * flops, without its launch. */
double price_crowding(const struct plan_prices *prices, int height, int width, double flops);

#endif
