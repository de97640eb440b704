/* What further dissection of a piece would cost and save, from its size and its border. */
#ifndef ANALYSIS_OUTLOOK_H
#define ANALYSIS_OUTLOOK_H

#include "analysis/piece.h"
#include "analysis/prices.h"

/* What holds for all the pieces of a graph. */
struct dissection_terms {
    const struct ordering_prices *prices;
    double weight; /* of the whole graph */
    /* A separator grows as this power of its piece's weight: 1/2 in a plane, 2/3 in space. */
    double exponent;
    bool on_device;
    /* A cut is made whatever it costs, if it saves more entries than this for each column. */
    double most_excess;
};

struct outlook {
    bool repays;              /* a cut, with those that it leads to */
    struct factor_part whole; /* the piece's columns, when dissected to the bottom */
    double seconds;           /* of those */
    double ordering_seconds;  /* of the cuts that repay and of minimum degree, on all threads */
};

/* `separator` is the weight to expect of the piece's own, and `cut` how it would be found. */
struct outlook outlook_for(const struct dissection_terms *terms, const struct graph_piece *piece,
                           double separator, enum ordering_work cut);

/* What one thread's time on a piece adds to the time of all. Near the top the others wait. */
static inline double waiting_share(const struct dissection_terms *terms, double weight)
{
    double threads = terms->prices->threads;
    return (1 + (threads - 1) * weight / terms->weight) / threads;
}

#endif
