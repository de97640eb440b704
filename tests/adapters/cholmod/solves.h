/* The cases of cholmod_solve and cholmod_solve2. */
#ifndef TESTS_ADAPTERS_CHOLMOD_SOLVES_H
#define TESTS_ADAPTERS_CHOLMOD_SOLVES_H

/* Makes 504 solves that are all for accsplit. */
void solve_every_system(void);

/* Makes 60 solves that are for accsplit, among many that are not. */
void solve_with_changed_factors(void);

#endif
