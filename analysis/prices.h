/* What an ordering costs, and what it saves the factorizations and solves that follow. */
#ifndef ANALYSIS_PRICES_H
#define ANALYSIS_PRICES_H

#include "accsplit/analysis.h"
#include "base/util.h"

/* The node that an ordering is for. */
struct priced_node {
    const accsplit_model *model; /* may be NULL */
    int threads;
    bool has_device; /* it may use the model's accelerator */
};

/* Whether the accelerator runs already is left out, so that no permutation depends on that. */
struct priced_node priced_node_of(const accsplit_exec *exec);

enum { PRICED_HEIGHTS = 16 };

struct ordering_prices {
    int threads;
    double byte_seconds; /* of one separator from METIS, on one thread */
    /* Over all the factorizations and solves, on all threads. A flop is one of real Cholesky, in
     * columns that are 2^i tall; the second row is with the accelerator, once it has started. */
    double entry_seconds, flop_seconds[2][PRICED_HEIGHTS], start_up_seconds;
};

/* Without a model, everything is free. */
accsplit_status ordering_prices_read(struct ordering_prices *prices, struct priced_node node,
                                     const accsplit_analysis_options *options,
                                     accsplit_error *error);

/* Some columns of a factor. */
struct factor_part {
    double flops, entries;
};

/* The columns of a separator that is joined to all of a border. */
static inline struct factor_part separator_part(double width, double border)
{
    return (struct factor_part){width * (border * border + width * border + width * width / 3),
                                width * (border + width / 2)};
}

double factor_part_seconds(const struct ordering_prices *prices, struct factor_part part,
                           bool on_device);

/* Whether a factor is worth starting the accelerator for. */
bool factor_repays_device(const struct ordering_prices *prices, struct factor_part whole);

enum ordering_work {
    ORDERING_PASS, /* reading a graph, searching it or counting its factor */
    ORDERING_LEVEL_CUT,
    ORDERING_COARSE_CUT,
    ORDERING_METIS_CUT,
    ORDERING_MINIMUM_DEGREE
};

/* Reading the matrix, the first search, and the tree and supernodes that follow any ordering. */
enum { ORDERING_PASSES = 8 };

/* On one thread. A cut's includes making its pieces. */
double ordering_work_seconds(const struct ordering_prices *prices, enum ordering_work work,
                             double vertices, double edge_ends);

/* The size that the kernel cpu_ordering is timed by: about what METIS holds of a graph. */
static inline double ordering_bytes(double vertices, double edge_ends)
{
    return 48 * vertices + 4 * edge_ends;
}

#endif
