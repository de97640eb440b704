/* The method of SuperLU_DIST's acc_aux, written from its description, as the yardstick for speed.
 */
#ifndef TOOLS_BENCH_BASELINE_H
#define TOOLS_BENCH_BASELINE_H

#include "accsplit/acc_aux.h"

/* Tables for two sides that are equally fast. */
void baseline_fill(mdwin_t *tables);

double baseline_estimate(const mdwin_t *tables, int m, int n, int k);
int baseline_split(const mdwin_t *tables, const Ublock_info_t *u, int u_blocks,
                   const Remain_info_t *l, int l_blocks, int k);

#endif
