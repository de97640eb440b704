/* What a form's work costs in a whole factorization, on one host thread or on the accelerator. */
#ifndef PARTITION_PLAN_PRICES_H
#define PARTITION_PLAN_PRICES_H

#include "model/form.h"

struct plan_prices {
    const accsplit_model *model;
    const struct form *form;
    struct plan_correction correction[PLAN_SIDES];
    double scale[PLAN_SIDES];      /* on copies and transfers; the corrections hold it already */
    double peak_flops[PLAN_SIDES]; /* per second, counted as in real arithmetic */
    double least_device_seconds;   /* of any call there */
    bool has_device;
    /* The accelerator is behind a link, and transfers go through pinned memory. Otherwise it is a
     * pool, which copies for itself and runs the host's kernels. */
    bool linked;
    int lanes;             /* targets of a batch that it works side by side */
    double entry_bytes;    /* in all the form's triangles */
    double launch_seconds; /* as the profile has it, before a batch's weight */
    double enqueue_seconds, wait_seconds, wake_seconds;
    const char *derived;
};

accsplit_status plan_prices_read(struct plan_prices *prices, const accsplit_model *model,
                                 const struct form *form, accsplit_error *error);

/* Multiplies each side's prices by a factor. The link counts with the accelerator. */
void plan_prices_scale(struct plan_prices *prices, const double scale[PLAN_SIDES]);

/* Each of these returns a price, and adds the terms that it is made of to `terms` unless that is
 * NULL. */
double tally_call(const struct plan_prices *prices, enum plan_side on, struct call call,
                  double *terms);
double tally_fill(const struct plan_prices *prices, double bytes, double *terms);

double price_work(const struct plan_prices *prices, enum plan_side on, enum panel_work work,
                  struct work_shape shape);

static inline double price_diagonal(const struct plan_prices *prices, enum plan_side on, int width)
{
    return price_work(prices, on, WORK_DIAGONAL, diagonal_shape(width));
}

static inline double price_below(const struct plan_prices *prices, enum plan_side on, int rows,
                                 int width)
{
    return price_work(prices, on, WORK_BELOW, below_shape(rows, width));
}

static inline double price_factor(const struct plan_prices *prices, enum plan_side on, int height,
                                  int width)
{
    return price_diagonal(prices, on, width) + price_below(prices, on, height - width, width);
}

static inline double factor_flops(const struct form *form, int height, int width)
{
    return form_flops(form, WORK_DIAGONAL, diagonal_shape(width)) +
           form_flops(form, WORK_BELOW, below_shape(height - width, width));
}

/* The share of one thread's time that a threaded BLAS takes over calls of a supernode's size. */
double price_team_share(const struct plan_prices *prices, int height, int width);

/* The planner does not see the matrix, so it counts an entry and its place for each row of a panel.
 */
static inline double assembled_bytes(const struct plan_prices *prices, double rows)
{
    return rows * (prices->entry_bytes + sizeof(int32_t));
}

/* An accelerator behind a link zeroes a panel, and is sent only the matrix's entries. */
double price_assembly(const struct plan_prices *prices, double panel_bytes, double entry_bytes);

static inline double price_fill(const struct plan_prices *prices, double bytes)
{
    return tally_fill(prices, bytes, NULL);
}

/* What a host thread takes to pick up a step and to see it off. */
static inline double price_host_step(const struct plan_prices *prices)
{
    return prices->correction[ON_HOST].weight[TERM_STEPS];
}

static inline double price_copy(const struct plan_prices *prices, double bytes)
{
    return prices->scale[ON_HOST] * kernel_bytes_price(prices->model, CPU_BLOCK_COPY, bytes);
}

static inline double price_transfer(const struct plan_prices *prices, bool to_device, double bytes)
{
    return prices->scale[ON_DEVICE] *
           kernel_bytes_price(prices->model, to_device ? H2D : D2H, bytes);
}

#endif
