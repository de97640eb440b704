/* Shuffled turns, and the median of their ratios with its interval. */
#include "evaluate/turns/turns.h"

#include <string.h>

#include "base/error.h"
#include "base/random.h"

static const double LEAST_CONFIDENCE = 0.9;

/* Each block of rounds is a Latin square, with its ways and its places shuffled. A run is faster
 * after one that freed as much memory as it needs, so neither places nor neighbours may stay. */
accsplit_status turns_take(int ways, int rounds, turn_function *turn, void *context,
                           accsplit_error *error)
{
    if (ways < 1 || ways > TURNS_MOST_WAYS || rounds < 1 || rounds > TURNS_MOST_ROUNDS)
        return FAIL(error, ACCSPLIT_INVALID, "turns take 1 to %d ways and 1 to %d rounds",
                    TURNS_MOST_WAYS, TURNS_MOST_ROUNDS);
    uint64_t random = 1;
    int order[TURNS_MOST_WAYS];
    int shift[TURNS_MOST_WAYS];
    for (int i = 0; i < TURNS_MOST_WAYS; i++)
        order[i] = shift[i] = i;
    for (int round = 0; round < rounds; round++) {
        if (round % ways == 0) {
            random_shuffle(&random, order, ways);
            random_shuffle(&random, shift, ways);
        }
        for (int place = 0; place < ways; place++)
            TRY(turn(context, order[(shift[place] + round) % ways], round, error));
    }
    return ACCSPLIT_OK;
}

/* The number of values below the true median is binomial, as with tosses of a coin. */
struct median_interval turns_median(const double *values, int count)
{
    double sorted[TURNS_MOST_ROUNDS];
    memcpy(sorted, values, (size_t)count * sizeof *values);
    double median = quantile(sorted, (size_t)count, 0.5);
    int dropped = 0; /* at each end */
    double term = ldexp(1, -count);
    double tail = term;
    for (;; dropped++) {
        term *= (count - dropped) / (dropped + 1.0);
        if (1 - 2 * (tail + term) < LEAST_CONFIDENCE)
            break;
        tail += term;
    }
    return (struct median_interval){median, sorted[dropped], sorted[count - 1 - dropped],
                                    1 - 2 * tail};
}

struct median_interval turns_ratio(const double *over, const double *under, int rounds)
{
    double ratios[TURNS_MOST_ROUNDS];
    for (int round = 0; round < rounds; round++)
        ratios[round] = over[round] / under[round];
    return turns_median(ratios, rounds);
}
