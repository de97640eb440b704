/* What the process has shown so far, so that work which UMFPACK had to repeat is not done again. */
#ifndef ADAPTERS_UMFPACK_HISTORY_H
#define ADAPTERS_UMFPACK_HISTORY_H

#include <stdint.h>

/* Patterns are known by a checksum. A false match only leaves a matrix to UMFPACK. */
void history_give_up(uint64_t pattern, const char *why);

/* A factor was made, and the program asked one for what only UMFPACK's own can tell. */
void history_count_factor(void);
void history_count_rare_call(void);

/* Why a pattern is left to UMFPACK, or NULL. */
const char *history_objection(uint64_t pattern);

#endif
