/* Shares out supernodes by their flops, whatever the prices. */
#ifndef EXEC_PLAN_FORCED_H
#define EXEC_PLAN_FORCED_H

#include "accsplit.h"

/* The sides of a forced plan in which the last supernodes, with `share` of the flops, are the
 * accelerator's. The caller frees them. NULL when out of memory. */
unsigned char *forced_sides(const accsplit_structure *structure, double share);

#endif
