/* How long a seeded test runs. */
#ifndef TESTS_ROBUST_ROUNDS_H
#define TESTS_ROBUST_ROUNDS_H

#include "tests/support/support.h"

static inline int rounds(int usual)
{
    return usual * (environment("ROUNDS") ? (int)strtol(environment("ROUNDS"), NULL, 10) : 1);
}

#endif
