/* The placement that --force asks for. */
#ifndef ADAPTERS_CHOLMOD_FORCED_H
#define ADAPTERS_CHOLMOD_FORCED_H

#include "accsplit.h"

/* Gives the accelerator the last supernodes, which are the top of the tree, until they hold `share`
 * of the flops. The caller frees the result; NULL if there is no memory. */
unsigned char *forced_sides(const accsplit_structure *structure, double share);

#endif
