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
    struct tiny tiny;
};

/* Fills in the first to finish of the splits that offload from `fewest` to `most` blocks, but for
 * its reason. Of equals, the host keeps more. False if a block has a negative size. */
bool scan_splits(const struct problem *p, int fewest, int most, accsplit_split *best);

#endif
