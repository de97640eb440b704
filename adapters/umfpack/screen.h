/* The front's look at a matrix, which decides whether the private module is worth loading. */
#ifndef ADAPTERS_UMFPACK_SCREEN_H
#define ADAPTERS_UMFPACK_SCREEN_H

#include "adapters/umfpack/calls.h"

/* Why a square matrix is left to UMFPACK; or NULL, and then it is valid and has been counted. */
const char *screen_matrix(char type, const accsplit_matrix *a, const double *control,
                          bool takes_small, struct pattern_counts *counts);

#endif
