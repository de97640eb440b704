/* What further dissection of a piece would cost and save, from its size and its border. */
#ifndef ANALYSIS_OUTLOOK_H
#define ANALYSIS_OUTLOOK_H

#include "analysis/piece.h"
#include "analysis/prices.h"

enum dissection_depth {
    AS_DEEP_AS_REPAYS,
    /* The same, and as deep as keeps a heavy factor near the least size. */
    DEEP_ENOUGH_FOR_MEMORY,
    TO_THE_BOTTOM
};

/* What holds for all the pieces of a graph. */
struct dissection_terms {
    const struct ordering_prices *prices;
    enum dissection_depth depth;
    double weight; /* of the whole graph */
    /* A separator grows as this power of its piece's weight: 1/2 in a plane, 2/3 in space. */
    double exponent;
};

/* What the cuts above a piece have shown. */
struct experience {
    struct factor_part above; /* those separators' columns, for each unit of their pieces' weight */
    double separator;         /* the weight to expect of this piece's */
    enum ordering_work way;   /* of cutting, that has done best */
    bool has_compared;        /* the ways */
    bool skips_refinement;    /* of a cut at a level, since METIS found nothing to improve */
};

struct outlook {
    bool repays;             /* a cut, with those that it leads to */
    bool is_needed;          /* whatever it costs */
    double seconds;          /* of the piece's columns, when dissected to the bottom */
    double ordering_seconds; /* of the cuts that repay and of minimum degree, on all threads */
};

struct outlook outlook_for(const struct dissection_terms *terms, const struct graph_piece *piece,
                           const struct experience *experience);

/* What some work adds to the analysis's time, when done on all of a piece's parts that lie so many
 * levels down. */
double level_seconds(const struct dissection_terms *terms, const struct graph_piece *piece,
                     enum ordering_work work, int level);

#endif
