/* Seeded random problems for CHOLMOD 3 or 5, with 64-bit indices if WIDE is defined. */
#ifndef TESTS_ADAPTERS_CHOLMOD_PROBLEM_H
#define TESTS_ADAPTERS_CHOLMOD_PROBLEM_H

#include <cholmod.h>
#include <stdint.h>

#include "tests/adapters/cholmod/transcript.h"

#ifdef WIDE
#define CHOLMOD(name) cholmod_l_##name
typedef int64_t index_t;
#else
#define CHOLMOD(name) cholmod_##name
typedef int32_t index_t;
#endif

enum pattern { SCATTERED, BANDED, FOREST, ARROW, GRID, DENSE, DIAGONAL, PATTERNS };

struct recipe {
    uint64_t seed;
    int n;
    enum pattern pattern;
    int xtype, stype; /* an stype of 0 gives a wide A, for A A' */
    bool single, natural, no_postorder;
    bool untidy; /* unpacked and unsorted, with entries in the triangle that does not count */
};

struct problem {
    struct recipe recipe;
    cholmod_common common;
    cholmod_sparse *a;
    cholmod_factor *l; /* analysed as supernodal */
    uint64_t random;
};

/* What the error handler was told on this thread. */
extern _Thread_local struct handler_calls {
    int count, status;
    char message[100];
} handled;

struct recipe random_recipe(uint64_t seed);

/* A is definite, or has full row rank. */
void problem_start(struct problem *problem, struct recipe recipe);
void problem_finish(struct problem *problem);

/* Multiplies A's diagonal entry that becomes column `column` of L. */
void problem_scale_pivot(struct problem *problem, size_t column, double factor);

/* How many doubles or floats a supernodal L has. */
size_t factor_scalars(const cholmod_factor *l);

/* These put in the transcript: a call's result, the status, the handler's calls and L's members;
 * the same with L's values; and the solution of a system. */
void agree_on_state(struct problem *problem, int result);
void agree_on_factor(struct problem *problem, int result);
void agree_on_solution(struct problem *problem);

#endif
