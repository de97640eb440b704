/* Lists the calls of a plan's step, as its form has them. */
#include "partition/plan/calls.h"

#include "base/error.h"
#include "base/sorted.h"
#include "partition/plan/prices.h"

struct work_shape piece_part_shape(const struct tree *tree, const struct step *step,
                                   const struct piece *piece)
{
    const int32_t *target = tree_rows(tree, step->shown.supernode) + step->column;
    int first = step->shown.first_row;
    int end = first + step->shown.rows;
    if (!first && end == tree_height(tree, step->shown.supernode) - step->column)
        return piece_shape(piece, true);
    const int32_t *rows = piece_rows(tree, piece);
    int row = count_below(rows, piece->m, target[first]);
    int m = end > first ? count_below(rows, piece->m, target[end - 1] + 1) - row : 0;
    bool is_direct = m && trapezoid_by_syrk(piece->n) &&
                     rows[piece->n - 1] - rows[0] == piece->n - 1 &&
                     target[count_below(target, end, rows[row]) + m - 1] == rows[row + m - 1];
    return (struct work_shape){m, piece->n, piece->k, first > 0, !is_direct};
}

struct call_list {
    const accsplit_plan *plan;
    call_visitor *visit;
    void *context;
    int supernode, batch;
};

static void list_work(const struct call_list *list, enum panel_work work, struct work_shape shape)
{
    const struct form *form = list->plan->form;
    for (int i = 0; i < form->work[work].count; i++) {
        struct call call = form_call_at(form, work, i, shape);
        if (call.m > 0)
            list->visit(list->context, call, list->supernode, list->batch);
    }
}

static void list_factoring(const struct call_list *list, int height, int width)
{
    list_work(list, WORK_DIAGONAL, diagonal_shape(width));
    list_work(list, WORK_BELOW, below_shape(height - width, width));
}

static void list_cluster(struct call_list *list, const struct step *step)
{
    const struct tree *tree = &list->plan->tree;
    for (int at = step->first; at < step->end; at++) {
        int s = list->supernode = list->plan->schedule.sequence[at];
        list->batch = step_is_queued(step) ? tree->level[s] + 1 : 0;
        for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++)
            list_work(list, WORK_UPDATE, update_shape(tree, s, &tree->updates[u]));
        list_factoring(list, tree_height(tree, s), tree_width(tree, s));
    }
}

void step_each_call(const accsplit_plan *plan, const struct step *step, call_visitor *visit,
                    void *context)
{
    struct call_list list = {plan, visit, context, step->shown.supernode, step->batch};
    if (step->shown.kind == ACCSPLIT_STEP_SUBTREES)
        list_cluster(&list, step);
    else if (step->shown.kind == ACCSPLIT_STEP_FACTOR)
        list_factoring(&list, step->shown.rows, step->width);
    else if (step->shown.kind == ACCSPLIT_STEP_SOLVE)
        list_work(&list, WORK_BELOW, below_shape(step->shown.rows, step->width));
    for (int i = step->first; step->shown.kind == ACCSPLIT_STEP_UPDATE && i < step->end; i++) {
        const struct piece *piece = &plan->schedule.pieces[i];
        list_work(&list, WORK_UPDATE,
                  step_is_queued(step) ? piece_shape(piece, !plan->schedule.linked)
                                       : piece_part_shape(&plan->tree, step, piece));
    }
}

/* ---- For the public ---- */

struct public_visitor {
    void (*visit)(void *context, const accsplit_call *call);
    void *context;
};

static void show_call(void *context, struct call call, int supernode, int batch)
{
    const struct public_visitor *to = context;
    to->visit(to->context, &(accsplit_call){call.kind, call.m, call.n, call.k, supernode, batch});
    if (call.scatters)
        to->visit(to->context,
                  &(accsplit_call){ACCSPLIT_CALL_SCATTER, call.m, call.n, 0, supernode, batch});
}

void accsplit_plan_calls(const accsplit_plan *plan, int64_t step,
                         void (*visit)(void *context, const accsplit_call *call), void *context)
{
    if (visit && accsplit_plan_step(plan, step))
        step_each_call(plan, &plan->schedule.steps[step], show_call,
                       &(struct public_visitor){visit, context});
}

/* ---- For fitting the weights ---- */

struct side_tally {
    const struct plan_prices *prices;
    enum plan_side side;
    double *terms;
};

static void add_call_terms(void *context, struct call call, int supernode, int batch)
{
    const struct side_tally *tally = context;
    (void)supernode, (void)batch;
    tally_call(tally->prices, tally->side, call, tally->terms);
}

static void add_host_terms(const accsplit_plan *plan, const struct step *step,
                           const struct plan_prices *prices, double *terms)
{
    terms[TERM_STEPS]++;
    if (step->shown.kind == ACCSPLIT_STEP_FILL)
        tally_fill(prices, step->shown.bytes, terms);
    for (int at = step->first; step->shown.kind == ACCSPLIT_STEP_SUBTREES && at < step->end; at++) {
        int64_t entries = tree_entries(&plan->tree, plan->schedule.sequence[at]);
        tally_fill(prices, (double)entries * prices->entry_bytes, terms);
    }
}

accsplit_status plan_tally(const accsplit_plan *plan, const accsplit_model *model,
                           double terms[PLAN_SIDES][PLAN_TERMS], accsplit_error *error)
{
    const struct schedule *schedule = &plan->schedule;
    struct plan_prices prices;
    TRY(plan_prices_read(&prices, model, plan->form, error));
    memset(terms, 0, PLAN_SIDES * sizeof *terms);
    for (const struct step *step = schedule->steps; step < schedule->steps + schedule->step_count;
         step++) {
        enum plan_side side = step_is_queued(step) ? ON_DEVICE : ON_HOST;
        if (step->shown.worker == ACCSPLIT_WORKER_HOST)
            add_host_terms(plan, step, &prices, terms[side]);
        if (side == ON_DEVICE && schedule->linked &&
            (step->batch || step->shown.kind == ACCSPLIT_STEP_SUBTREES))
            terms[side][TERM_BATCHED] += step->seconds / plan->batch_weight;
        else
            step_each_call(plan, step, add_call_terms,
                           &(struct side_tally){&prices, side, terms[side]});
    }
    return ACCSPLIT_OK;
}
