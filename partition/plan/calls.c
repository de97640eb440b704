/* Spells out the arithmetic of a plan's step. */
#include "base/sorted.h"
#include "partition/plan/plan.h"

struct listener {
    void (*visit)(void *context, const accsplit_call *call);
    void *context;
    int supernode, batch;
};

static void say(const struct listener *listener, accsplit_call_kind kind, int m, int n, int k)
{
    if (m > 0)
        listener->visit(listener->context,
                        &(accsplit_call){kind, m, n, k, listener->supernode, listener->batch});
}

static void say_factor(const struct listener *listener, int height, int width)
{
    say(listener, ACCSPLIT_CALL_POTRF, width, width, 0);
    say(listener, ACCSPLIT_CALL_TRSM, height - width, width, 0);
}

static void say_run(const accsplit_plan *plan, const struct step *step, struct listener *listener)
{
    const struct tree *tree = &plan->tree;
    for (int at = step->first; at < step->end; at++) {
        int s = listener->supernode = plan->schedule.sequence[at];
        listener->batch = step->shown.worker == ACCSPLIT_WORKER_DEVICE ? tree->level[s] + 1 : 0;
        for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
            const struct tree_update *update = &tree->updates[u];
            int m = tree_height(tree, update->source) - update->row;
            say(listener, ACCSPLIT_CALL_TRAPEZOID, m, update->n, tree_width(tree, update->source));
            if (tree_direct_row(tree, s, tree_rows(tree, update->source) + update->row, m) < 0)
                say(listener, ACCSPLIT_CALL_SCATTER, m, update->n, 0);
        }
        say_factor(listener, tree_height(tree, s), tree_width(tree, s));
    }
}

static void say_update(const accsplit_plan *plan, const struct step *step,
                       const struct listener *listener)
{
    const struct tree *tree = &plan->tree;
    const int32_t *target = tree_rows(tree, step->shown.supernode) + step->column;
    int first = step->shown.first_row;
    for (int i = step->first; i < step->end && step->shown.rows; i++) {
        const struct piece *piece = &plan->schedule.pieces[i];
        const int32_t *rows = piece_rows(tree, piece);
        int m = count_below(rows, piece->m, target[first + step->shown.rows - 1] + 1) -
                count_below(rows, piece->m, target[first]);
        say(listener, first ? ACCSPLIT_CALL_GEMM : ACCSPLIT_CALL_TRAPEZOID, m, piece->n, piece->k);
        if (piece->direct_row < 0)
            say(listener, ACCSPLIT_CALL_SCATTER, m, piece->n, 0);
    }
}

void accsplit_plan_calls(const accsplit_plan *plan, int64_t index,
                         void (*visit)(void *context, const accsplit_call *call), void *context)
{
    if (!visit || !accsplit_plan_step(plan, index))
        return;
    const struct step *step = &plan->schedule.steps[index];
    struct listener listener = {visit, context, step->shown.supernode, step->batch};
    if (step->shown.kind == ACCSPLIT_STEP_SUBTREES)
        say_run(plan, step, &listener);
    else if (step->shown.kind == ACCSPLIT_STEP_UPDATE)
        say_update(plan, step, &listener);
    else if (step->shown.kind == ACCSPLIT_STEP_FACTOR)
        say_factor(&listener, step->shown.rows, step->width);
    else if (step->shown.kind == ACCSPLIT_STEP_SOLVE)
        say(&listener, ACCSPLIT_CALL_TRSM, step->shown.rows, step->width, 0);
}
