/* Prices a run of splits in one pass over the blocks. */
#ifndef PARTITION_SCAN_H
#define PARTITION_SCAN_H

#include "model/model.h"
#include "partition/blocks.h"
#include "partition/tiny.h"

/* An update with work in it, whose arguments have been checked. */
struct problem {
    const accsplit_model *model;
    const accsplit_update *update;
    const accsplit_options *options;
    int m, n;
    float cpu_scale, acc_scale;
    struct tiny tiny;
};

HOT float fineness_of(const struct problem *p)
{
    return mode_fineness(p->options->mode == ACCSPLIT_RESIDENT, p->m, p->n, p->update->l.count,
                         p->update->u.count);
}

/* Among unequal pairs, the last to finish is on average this share of the longest one's excess
 * late. */
HOT float lateness_of(float per_thread)
{
    return (1 - per_thread) / 2;
}

/* Equal pairs take a team whole rounds, the last with `idle` threads. Unequal ones make it late,
 * and it is never done before the longest is. */
HOT float makespan(float sum, float pairs, float idle, float longest, float per_thread)
{
    float mean = sum / pairs;
    longest = larger_float(longest, mean);
    return larger_float(
        (sum + idle * mean) * per_thread + lateness_of(per_thread) * (longest - mean), longest);
}

/* Fills in the first to finish of the splits that offload from `fewest` to `most` blocks, but for
 * its reason. Of equals, the host keeps more. False if a block has a negative size. */
bool scan_splits(const struct problem *p, int fewest, int most, accsplit_split *best);

/* The same for a triangular update. False also if U's blocks are not L's first ones. */
bool scan_triangle(const struct problem *p, int fewest, int most, accsplit_split *best);

#endif
