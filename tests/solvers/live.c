/* Splits a running SuperLU_DIST's own updates through the drop-in. The solver's 3-D driver hands
 * its live block arrays to scuStatUpdate, which this file defines in its place. */
#include <stddef.h>
#include <superlu_ddefs.h>

#include "accsplit.h"
#include "accsplit/acc_aux.h"
#include "tests/solvers/live.h"

/* The header once more, as it is without SuperLU_DIST's, under other names. */
#undef ACCSPLIT_ACC_AUX_H
#undef __SUPERLU_DEFS
#define Ublock_info_t our_u_block
#define Remain_info_t our_l_block
#define mdwin_t our_tables
#define fixed_cpu_acc_partition unused_fixed
#define tuned_partition unused_tuned
#define accsplit_superlu_tables unused_tables
#include "accsplit/acc_aux.h" /* NOLINT(readability-duplicate-include) */
#undef Ublock_info_t
#undef Remain_info_t
#undef fixed_cpu_acc_partition
#undef tuned_partition

#define SAME(ours, theirs, member)                                                                 \
    _Static_assert(offsetof(ours, member) == offsetof(theirs, member) &&                           \
                       sizeof(ours) == sizeof(theirs),                                             \
                   #member)
#define SAME_IN_U(member) SAME(our_u_block, Ublock_info_t, member)
#define SAME_IN_L(member) SAME(our_l_block, Remain_info_t, member)
SAME_IN_U(rukp);
SAME_IN_U(iukp);
SAME_IN_U(jb);
SAME_IN_U(full_u_cols);
SAME_IN_U(eo);
SAME_IN_U(ncols);
SAME_IN_U(StCol);
SAME_IN_L(lptr);
SAME_IN_L(ib);
SAME_IN_L(eo);
SAME_IN_L(nrows);
SAME_IN_L(FullRow);
SAME_IN_L(StRow);

enum { MOST_BLOCKS = 4096 };

static accsplit_model *model;
static int updates, on_host, offloaded, wrong;

void live_begin(int rank)
{
    LookUpTableInit(rank);
    wrong = accsplit_open(NULL, &model, NULL) != ACCSPLIT_OK;
}

/* The library's own answer comes from the blocks' sizes, which the drop-in does not read. */
static void check(Ublock_info_t *u, int u_blocks, Remain_info_t *l, int l_blocks, int m, int k)
{
    static int32_t ends[2][MOST_BLOCKS];
    if (!u_blocks || !l_blocks || !model)
        return;
    for (int i = 0; i < l_blocks; i++)
        ends[0][i] = (i ? ends[0][i - 1] : 0) + l[i].nrows;
    for (int j = 0; j < u_blocks; j++)
        ends[1][j] = (j ? ends[1][j - 1] : 0) + u[j].ncols;
    accsplit_update update = {{ends[0], l_blocks, 0}, {ends[1], u_blocks, 0}, k};
    accsplit_split tuned;
    accsplit_split fixed;
    wrong += accsplit_split_tuned(model, &update, NULL, &tuned) ||
             accsplit_split_fixed(model, &update, NULL, 0.25, &fixed) ||
             ends[0][l_blocks - 1] != m ||
             tuned_partition(u_blocks, u, l, l_blocks, 0, m, k) != tuned.acc_blocks ||
             fixed_cpu_acc_partition(u, u_blocks, m, k) != fixed.acc_blocks;
    updates++;
    on_host += tuned.acc_blocks == 0;
    offloaded += tuned.acc_blocks > 0;
}

ACCSPLIT_API int_t scuStatUpdate(int_t knsupc, HyP_t *HyP, SCT_t *SCT, SuperLUStat_t *stat)
{
    (void)knsupc, (void)SCT, (void)stat;
    check(HyP->Ublock_info_Phi, HyP->num_u_blks_Phi, HyP->Remain_info, HyP->RemainBlk, HyP->Rnbrow,
          HyP->ldu_Phi);
    check(HyP->Ublock_info, HyP->num_u_blks, HyP->lookAhead_info, HyP->lookAheadBlk, HyP->Lnbrow,
          HyP->ldu);
    return 0;
}

int live_end(void)
{
    printf("updates %d on_host %d offloaded %d wrong %d\n", updates, on_host, offloaded, wrong);
    accsplit_close(model);
    return wrong;
}
