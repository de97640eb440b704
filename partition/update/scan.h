/* Prices a run of splits in one pass over the blocks. */
#ifndef PARTITION_UPDATE_SCAN_H
#define PARTITION_UPDATE_SCAN_H

#include "model/price.h"
#include "partition/update/blocks.h"
#include "partition/update/tiny.h"

/* An update with work in it, whose arguments have been checked. */
struct split_request {
    const accsplit_model *model;
    const accsplit_update *update;
    const accsplit_options *options;
    int m, n;
    float cpu_scale, acc_scale;
    struct tiny tiny;
};

struct update_curves {
    struct curve staging, acc, returned; /* over the accelerator's columns */
    struct curve
        host[THREADINGS]; /* over the host's columns; by pairs, over those of one U block */
    float factor;         /* on the host's pairs, for the size of the update */
    float tallest_share;  /* of a mean U block's time, in its pair with the tallest L block */
};

/* The stages are as they run beside each other. */
HOT accsplit_split offloading_split(const struct split_request *p, const struct stages *stages,
                                    int blocks, bool on_team)
{
    const accsplit_options *options = p->options;
    double busy = options->host_busy_seconds;
    double queued = options->acc_queued_seconds;
    return (accsplit_split){
        .acc_blocks = blocks,
        .acc_cols = blocks_run(&p->update->u, options->end, blocks),
        .host_threads = on_team ? p->model->threads : 1,
        .cpu_seconds = (double)stages->staging + stages->host + stages->returned,
        .acc_seconds = stages->acc,
        .seconds = larger(busy, queued) + finish_time(stages, lead_of(busy, queued))};
}

HOT accsplit_split host_split(const struct split_request *p, double seconds, int threads)
{
    return (accsplit_split){.host_threads = threads,
                            .cpu_seconds = seconds,
                            .seconds = p->options->host_busy_seconds + seconds};
}

/* Fills in the first to finish of the splits that offload from `fewest` to `most` blocks, but for
 * its reason. Of equals, the host keeps more. False if a block has a negative size, or if the U
 * blocks of a triangular update are not its first L blocks. */
bool walk_splits(const struct split_request *p, int fewest, int most, accsplit_split *best);

/* Fills in every split, from 0 to `most` blocks. False in the same cases. */
bool walk_every_split(const struct split_request *p, int most, accsplit_split *each);

/* As walk_splits in vector arithmetic, for an update that is not triangular. */
bool scan_splits(const struct split_request *p, int fewest, int most, accsplit_split *best);

#endif
