/* A weighted sample of a trace's updates: a few stand for their neighbours in size. */
#ifndef EVALUATE_REPLAY_STRATA_H
#define EVALUATE_REPLAY_STRATA_H

#include "accsplit.h"

/* An update that is run, and how many it stands for. */
struct pick {
    const accsplit_update *update;
    double weight;
    double importance;        /* its own share of the trace's time */
    double measuring_seconds; /* expected, for all the passes */
    double first_pass_share;  /* of that time */
};

double picks_seconds(const struct pick *picks, size_t count);

/* Drops the picks that take longer than `most_seconds`, but never the last one. The largest of the
 * rest then stand for them too. Returns how many are left, and sets the share that was dropped. */
size_t picks_drop_long(struct pick *picks, size_t count, double most_seconds, double *share);

/* Keeps as many as fit in `seconds`, and at least one, weighted to stand for all. Returns how many
 * are left, in shuffled order. */
size_t picks_thin(struct pick *picks, size_t count, double seconds);

/* What was measured of one pick. */
struct picked_time {
    const struct pick *pick;
    double seconds;
};

/* The standard error that sampling leaves in the weighted total, as a fraction of it. It is 0 when
 * every update ran, and NaN when one stands for all the others. Reorders the times. */
double picks_sampling_error(struct picked_time *times, size_t count);

#endif
