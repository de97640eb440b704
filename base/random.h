/* Seeded pseudo-random numbers that are the same on every platform. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <math.h>
#include <stdint.h>

#include "base/util.h"

/* Scrambles 64 bits with the SplitMix64 constants. */
static inline uint64_t random_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t random_next(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return random_mix(*state);
}

/* Uniform in [0, 1). */
static inline double random_unit(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

/* Uniform in [0, count). */
static inline int random_below(uint64_t *state, int count)
{
    return (int)(random_unit(state) * count);
}

/* A whole number from `low` to `high`, uniform in its logarithm. */
static inline int random_size(uint64_t *state, int low, int high)
{
    return min_int(high, (int)(low * pow((high + 1.0) / low, random_unit(state))));
}

static inline void random_shuffle(uint64_t *state, int *items, int count)
{
    for (int i = count - 1; i > 0; i--) {
        int other = random_below(state, i + 1);
        int kept = items[i];
        items[i] = items[other];
        items[other] = kept;
    }
}

#endif
