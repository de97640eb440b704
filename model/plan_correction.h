/* What the calls of a whole factorization take on one side, beyond their tables' prices. The tables
 * time one call over and over, with its operands in the cache and its branches learnt. */
#ifndef MODEL_PLAN_CORRECTION_H
#define MODEL_PLAN_CORRECTION_H

#include "base/util.h"
#include "model/table.h"

/* The factors are for calls of 2^8, 2^14, 2^20 and 2^26 flops. */
enum { CORRECTION_KNOTS = 4, CORRECTION_FIRST_LOG = 8, CORRECTION_LOG_STEP = 6 };

struct plan_correction {
    float call[CORRECTION_KNOTS]; /* factors on a call's price */
    float source_byte_seconds;    /* added for fetching an update's source */
    float fill;  /* on zeroing a panel: it is also given its entries, and checked at the end */
    float batch; /* on the lanes of a GPU's batches */
    float plans; /* the number of timed plans behind these, plus one */
};

#define PLAN_UNCORRECTED ((struct plan_correction){{1, 1, 1, 1}, TABLE_LEAST, 1, 1, 1})

static inline double plan_corrected(const struct plan_correction *correction, double seconds,
                                    double flops, double source_bytes)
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
    const float *call = correction->call + knot;
    return seconds * (call[0] + (place - (float)knot) * (call[1] - call[0])) +
           source_bytes * correction->source_byte_seconds;
}

/* No call's price is multiplied by less. */
static inline double plan_correction_least(const struct plan_correction *correction)
{
    float least = correction->call[0];
    for (int knot = 1; knot < CORRECTION_KNOTS; knot++)
        least = smaller_float(least, correction->call[knot]);
    return least;
}

#endif
