/* A time that no plan for a tree can beat at the same prices. */
#ifndef PARTITION_PLAN_BOUND_H
#define PARTITION_PLAN_BOUND_H

#include "partition/plan/batch_prices.h"
#include "partition/plan/tree.h"

/* No worker is busy for longer than the plan takes, so neither is any weighted mean of two. Each
 * piece of work adds at least its cheaper side to such a mean. A few weightings are tried. */
enum { WEIGHTINGS = 8 };

struct weighted_work {
    float seconds[WEIGHTINGS];
};

struct panel_work_sum {
    struct weighted_work work;
    double host_seconds; /* if one thread did it all */
};

struct subtree_bound {
    struct weighted_work work; /* on the host's threads, and on the accelerator */
    float children_seconds;    /* before which the slowest child is not factored */
    int32_t column;            /* the first one that waits for that child */
};

struct plan_bound {
    const struct tree *tree;
    const struct plan_prices *prices;
    int threads;
    double flop_seconds[PLAN_SIDES];                   /* the least, as are the three below */
    double fill_seconds, unpack_seconds, link_seconds; /* for a byte */
    struct weighted_work host_share, device_share, link_share;
    struct weighted_work unpacking; /* which no later supernode need wait for */
    struct weighted_work link_work; /* on the host's threads, and on the way back to it */
    struct subtree_bound *subtrees; /* and then the whole forest */
    struct panel_work_sum own;      /* of the supernode in hand */
};

/* False when out of memory. Close it in any case. */
bool bound_open(struct plan_bound *bound, const struct tree *tree, const struct plan_prices *prices,
                int threads);
void bound_close(struct plan_bound *bound);

/* Supernodes are added in ascending order, each after its updates. The seconds are one host
 * thread's, and the loads are those in a batch. */
void bound_add_update(struct plan_bound *bound, struct work_shape shape, double seconds,
                      struct update_load load);
void bound_add_supernode(struct plan_bound *bound, int s, double fill_seconds,
                         double diagonal_seconds, double below_seconds);

double bound_seconds(const struct plan_bound *bound);

#endif
