/* Pricing the host's share pair by pair, as other programs work a resident update. Only an imported
 * profile is priced so. */
#ifndef MODEL_PAIRS_H
#define MODEL_PAIRS_H

#include "model/price.h"

static inline bool prices_pairs(const accsplit_model *model, accsplit_mode mode)
{
    return mode == ACCSPLIT_RESIDENT && !model->is_tiled;
}

/* What the size of the whole update does to the time of its pairs; 1 where pairs are not priced. */
double size_factor(const struct outline *update);

/* What a pair of a triangular update takes over a plain one, below the diagonal and on it. */
struct pair_factors {
    double below, diagonal;
};

struct pair_factors pair_factors(const struct outline *update);

/* Among unequal pairs, the last to finish is on average this share of the longest one's excess
 * late. */
static inline float lateness_of(float per_thread)
{
    return (1 - per_thread) / 2;
}

/* Equal pairs take a team whole rounds, the last with `idle` threads. Unequal ones make it late,
 * and it is never done before the longest is. */
static inline float makespan(float sum, float pairs, float idle, float longest, float per_thread)
{
    float mean = sum / pairs;
    longest = larger_float(longest, mean);
    return larger_float(
        (sum + idle * mean) * per_thread + lateness_of(per_thread) * (longest - mean), longest);
}

/* As host_cost. */
struct cost pairs_cost(const struct outline *update, struct portion portion,
                       enum threading threading);

#endif
