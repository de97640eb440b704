/* Splits a running SuperLU_DIST's own updates through the drop-in. */
#ifndef TESTS_SOLVERS_LIVE_H
#define TESTS_SOLVERS_LIVE_H

void live_begin(int rank);

/* Prints what was seen, and returns how many splits were wrong. */
int live_end(void);

#endif
