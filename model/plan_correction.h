/* What the calls of a whole factorization take on one side, beyond their tables' prices. The tables
 * time one call over and over, with its operands in the cache and its branches learnt. So a plan's
 * price is a weighted sum of terms, and calibration fits the weights to whole plans. */
#ifndef MODEL_PLAN_CORRECTION_H
#define MODEL_PLAN_CORRECTION_H

#include "base/util.h"
#include "model/table.h"

/* Calls have a weight each at 2^8, 2^14, 2^20 and 2^26 flops. */
enum { CORRECTION_KNOTS = 4, CORRECTION_FIRST_LOG = 8, CORRECTION_LOG_STEP = 6 };

enum plan_term {
    /* Seconds, as the tables have them. */
    TERM_CALLS,                                /* the first of the knots */
    TERM_FILL = TERM_CALLS + CORRECTION_KNOTS, /* zeroing */
    TERM_BATCHED,                              /* a GPU's batches */
    /* Counts, of what the tables leave out. */
    TERM_UPDATES,
    TERM_ROWS,         /* of the updates' sources */
    TERM_SOURCE_BYTES, /* that the updates read */
    TERM_PANELS,       /* that are factored */
    TERM_ENTRIES,      /* that are filled */
    TERM_STEPS,        /* that a host thread takes */
    PLAN_TERMS
};

struct plan_correction {
    float weight[PLAN_TERMS];
    float plans; /* the number of timed plans behind these, plus one */
};

#define PLAN_UNCORRECTED                                                                           \
    ((struct plan_correction){{1, 1, 1, 1, 1, 1, TABLE_LEAST, TABLE_LEAST, TABLE_LEAST,            \
                               TABLE_LEAST, TABLE_LEAST, TABLE_LEAST},                             \
                              1})

/* The knot below a call of so many flops, and how much of it goes to the one above. */
struct correction_knot {
    int term;
    float above;
};

static inline struct correction_knot correction_knot_at(double flops)
{
    /* A float's bits are its logarithm, joined by straight lines between the powers of two. */
    const union {
        float value;
        int32_t bits;
    } size = {(float)flops};
    float log = (float)size.bits / (1 << 23) - 127;
    float place =
        smaller_float(larger_float((log - CORRECTION_FIRST_LOG) * (1.0F / CORRECTION_LOG_STEP), 0),
                      CORRECTION_KNOTS - 1);
    int knot = min_int((int)place, CORRECTION_KNOTS - 2);
    return (struct correction_knot){TERM_CALLS + knot, place - (float)knot};
}

/* No call's price is multiplied by less. */
static inline double plan_correction_least(const struct plan_correction *correction)
{
    float least = correction->weight[TERM_CALLS];
    for (int knot = 1; knot < CORRECTION_KNOTS; knot++)
        least = smaller_float(least, correction->weight[TERM_CALLS + knot]);
    return least;
}

#endif
