/* What each piece of a planned factorization costs, on one host thread or on the accelerator. */
#ifndef PARTITION_PLAN_PRICES_H
#define PARTITION_PLAN_PRICES_H

#include "model/model.h"

enum plan_side { ON_HOST, ON_DEVICE, PLAN_SIDES };

/* The widest supernode that a GPU factors inside a batch. */
enum { MOST_BATCH_WIDTH = 128 };

struct side_prices {
    /* The tables to read. Those after `scatter` are NULL where the profile lacks them. */
    const struct kernel_model *gemm, *scatter, *syrk, *update, *potrf, *trsm;
    float scale;          /* on all of them, for a host that was only timed as a whole */
    float small, large;   /* what whole factorizations took over the sum of such parts */
    double peak_flops;    /* per second, counted as in real arithmetic */
    double least_seconds; /* of any call */
};

struct plan_prices {
    const accsplit_model *model;
    struct side_prices side[PLAN_SIDES];
    bool has_device;
    /* The accelerator is behind a link, and transfers go through pinned memory. Otherwise it is a
     * pool, which copies for itself and runs the host's kernels. */
    bool linked;
    int lanes;         /* targets of a batch that it works side by side */
    float lane_factor; /* what whole batches on a GPU took over their lanes' price */
    double entry_bytes;
    double launch_seconds, wait_seconds, wake_seconds;
    double host_byte_seconds; /* for zeroing and copying, where those were not measured */
    const char *derived;
};

accsplit_status plan_prices_read(struct plan_prices *prices, const accsplit_model *model,
                                 accsplit_error *error);

/* Flops, counted as in real arithmetic. */
static inline double update_flops(double m, double n, double k)
{
    return (2 * m - n + 1) * n * k;
}

static inline double factor_flops(double height, double width)
{
    return (height - width) * width * width + width * (width + 1) * (2 * width + 1) / 6;
}

/* An m x k source's update through its top n rows, with a scatter unless it is direct. */
double price_update(const struct plan_prices *prices, enum plan_side on, int m, int n, int k,
                    bool direct);
/* What a second host thread adds to an update by taking some of its rows. */
double price_repacking(const struct plan_prices *prices, int n, int k);
/* The share of one thread's time that a threaded BLAS takes over calls of a supernode's size. */
double price_team_share(const struct plan_prices *prices, int height, int width);
double price_potrf(const struct plan_prices *prices, enum plan_side on, int n);
double price_trsm(const struct plan_prices *prices, enum plan_side on, int m, int n);

static inline double price_factor(const struct plan_prices *prices, enum plan_side side, int height,
                                  int width)
{
    return price_potrf(prices, side, width) + price_trsm(prices, side, height - width, width);
}

/* The same two, for one lane of a batch. */
double price_lane_update(const struct plan_prices *prices, int m, int n, int k);
double price_lane_factor(const struct plan_prices *prices, int height, int width);

/* A batch, from the sum of its lanes' work and the longest piece that one lane must do. */
static inline double price_batch(const struct plan_prices *prices, double sum, double longest)
{
    return 2 * prices->launch_seconds + larger(sum / prices->lanes, longest);
}

/* Every lane that shares a panel looks at each of its sources, which is a few loads. */
static inline double price_batched_source(const struct plan_prices *prices)
{
    enum { LOOKS_PER_LAUNCH = 32 };
    return prices->lane_factor * prices->launch_seconds / LOOKS_PER_LAUNCH;
}

double price_fill(const struct plan_prices *prices, double bytes);
double price_copy(const struct plan_prices *prices, double bytes);
double price_transfer(const struct plan_prices *prices, bool to_device, double bytes);

#endif
