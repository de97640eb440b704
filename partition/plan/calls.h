/* The calls that a plan's steps make. Their prices, their intervals and their flops all go by
 * these. */
#ifndef PARTITION_PLAN_CALLS_H
#define PARTITION_PLAN_CALLS_H

#include "model/tiling.h"
#include "partition/plan/plan.h"

/* `on_cpus` says that the host or a pool applies the update. */
static inline struct work_shape piece_shape(const struct piece *piece, bool on_cpus)
{
    return (struct work_shape){piece->m, piece->n, piece->k, false,
                               piece->direct_row < 0 || (on_cpus && !trapezoid_by_syrk(piece->n))};
}

/* An update of a whole supernode, on CPUs. */
static inline struct work_shape update_shape(const struct tree *tree, int target,
                                             const struct tree_update *update)
{
    int m = tree_height(tree, update->source) - update->row;
    bool is_direct =
        trapezoid_by_syrk(update->n) &&
        tree_direct_row(tree, target, tree_rows(tree, update->source) + update->row, m) >= 0;
    return (struct work_shape){m, update->n, tree_width(tree, update->source), false, !is_direct};
}

/* The part of a piece that falls into the rows of a host's step. */
struct work_shape piece_part_shape(const struct tree *tree, const struct step *step,
                                   const struct piece *piece);

/* `supernode` and `batch` are as in accsplit_call. */
typedef void call_visitor(void *context, struct call call, int supernode, int batch);
void step_each_call(const accsplit_plan *plan, const struct step *step, call_visitor *visit,
                    void *context);

/* Sums the terms of a plan's price on each side, at a model's tables. Transfers and copies, and a
 * pool's launches, are in none. */
accsplit_status plan_tally(const accsplit_plan *plan, const accsplit_model *model,
                           double terms[PLAN_SIDES][PLAN_TERMS], accsplit_error *error);

#endif
