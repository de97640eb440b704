/* Comparing ways of doing one job on a machine whose speed drifts. In each round every way takes
 * one turn, in a new order, and a ratio is formed within each round. */
#ifndef EVALUATE_TURNS_TURNS_H
#define EVALUATE_TURNS_TURNS_H

#include "accsplit.h"

enum { TURNS_MOST_WAYS = 64, TURNS_MOST_ROUNDS = 1000 };

/* Does the job once in that way, and keeps what it measured. Both numbers count from 0. */
typedef accsplit_status turn_function(void *context, int way, int round, accsplit_error *error);

/* Stops at the first turn that fails. Over `ways` rounds, each way takes each place once. */
accsplit_status turns_take(int ways, int rounds, turn_function *turn, void *context,
                           accsplit_error *error);

/* The true median lies from `low` to `high` with the probability `confidence`, whatever the
 * distribution. That is at least 0.9 from five values on; with fewer, this is their range. */
struct median_interval {
    double median, low, high, confidence;
};

/* Of 1 to TURNS_MOST_ROUNDS values. */
struct median_interval turns_median(const double *values, int count);

/* Of over[round] / under[round]. */
struct median_interval turns_ratio(const double *over, const double *under, int rounds);

#endif
