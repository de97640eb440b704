/* Makes a plan, and answers questions about it. */
#include <stdlib.h>

#include "base/error.h"
#include "partition/plan/draft.h"

static void describe_cluster(accsplit_plan *plan, const struct priced_tree *priced, int32_t index)
{
    struct step *step = &plan->schedule.steps[index];
    bool factors = step->shown.kind == ACCSPLIT_STEP_SUBTREES;
    for (int at = step->first; at < step->end; at++) {
        int s = plan->schedule.sequence[at];
        step->shown.first_column = min_int(step->shown.first_column, plan->tree.first[s]);
        step->shown.columns += tree_width(&plan->tree, s);
        if (!factors)
            continue;
        step->shown.flops += priced->costs[s].flops;
        plan->cluster_step[s] = index;
        if (step->shown.worker == ACCSPLIT_WORKER_DEVICE)
            plan->acc_columns[s] = tree_width(&plan->tree, s);
        else
            step->shown.bytes += (double)tree_entries(&plan->tree, s) * priced->prices.entry_bytes;
    }
}

static void add_flops(void *step, struct call call, int supernode, int batch)
{
    (void)supernode, (void)batch;
    ((struct step *)step)->shown.flops += call_flops(call);
}

static void add_to_totals(accsplit_plan_summary *summary, const struct step *step)
{
    accsplit_plan_device *device = &summary->device[0];
    const accsplit_step *shown = &step->shown;
    if (shown->worker == ACCSPLIT_WORKER_HOST) {
        summary->host_busy_seconds += step->seconds;
    } else if (shown->kind == ACCSPLIT_STEP_SEND || shown->kind == ACCSPLIT_STEP_RECEIVE) {
        device->link_seconds += step->seconds;
        *(shown->kind == ACCSPLIT_STEP_SEND ? &device->sent_bytes : &device->received_bytes) +=
            shown->bytes;
    } else {
        device->busy_seconds += step->seconds;
        device->flops += shown->flops;
    }
}

static void summarize(accsplit_plan *plan, const struct priced_tree *priced)
{
    struct schedule *schedule = &plan->schedule;
    accsplit_plan_summary *summary = &plan->summary;
    summary->type = priced->prices.model->type;
    double weight = type_is_complex(summary->type) ? 4 : 1;
    memset(plan->cluster_step, -1, (size_t)plan->tree.count * sizeof *plan->cluster_step);
    for (int32_t i = 0; i < (int32_t)schedule->step_count; i++) {
        struct step *step = &schedule->steps[i];
        if (step->on_cluster)
            describe_cluster(plan, priced, i);
        else
            step_each_call(plan, step, add_flops, step);
        step->shown.flops *= weight;
        if (step->shown.kind == ACCSPLIT_STEP_FACTOR && step->shown.worker != ACCSPLIT_WORKER_HOST)
            plan->acc_columns[step->shown.supernode] += step->width;
        add_to_totals(summary, step);
    }
    plan->batch_weight = priced->prices.correction[ON_DEVICE].weight[TERM_BATCHED];
    summary->bound_seconds = priced->bound_seconds;
    summary->in_order_seconds = priced->in_order_seconds;
    summary->flops = weight * priced->flops;
    summary->factor_bytes = priced->entries * priced->prices.entry_bytes;
    summary->threads = priced->threads;
    summary->devices = schedule->ring_bytes > 0;
    summary->supernodes = plan->tree.count;
    summary->steps = (int64_t)schedule->step_count;
    summary->derived = priced->prices.derived;
    summary->device[0].peak_bytes =
        schedule->ring_bytes + schedule->workspace_bytes + schedule->index_bytes;
    summary->device[0].calls = (double)schedule->calls;
    summary->device[0].pinned_bytes = schedule->pinned_bytes;
    summary->device[0].start_up_seconds = schedule_start_up_seconds(schedule, priced);
}

accsplit_status plan_complete(accsplit_plan *plan, const struct priced_tree *priced,
                              accsplit_error *error)
{
    plan->acc_columns = calloc((size_t)plan->tree.count + 1, sizeof *plan->acc_columns);
    plan->cluster_step = malloc(((size_t)plan->tree.count + 1) * sizeof *plan->cluster_step);
    if (!plan->acc_columns || !plan->cluster_step ||
        !solve_schedule_make(&plan->solves, &plan->tree, priced->prices.model, priced->threads))
        return FAIL_NO_MEMORY(error);
    summarize(plan, priced);
    return ACCSPLIT_OK;
}

static accsplit_status check_options(const accsplit_plan_options *options, accsplit_error *error)
{
    if ((unsigned)options->policy > ACCSPLIT_PLAN_FORCED)
        return FAIL(error, ACCSPLIT_INVALID, "%d is no policy for a plan", (int)options->policy);
    if (options->policy == ACCSPLIT_PLAN_FORCED && !options->sides)
        return FAIL(error, ACCSPLIT_INVALID, "a forced plan needs a side for each supernode");
    if (options->threads < 0 || options->threads > MOST_THREADS || options->factorizations < 0)
        return FAIL(error, ACCSPLIT_INVALID,
                    "a plan is for 0 to %d threads, and for 0 or more factorizations",
                    MOST_THREADS);
    return ACCSPLIT_OK;
}

accsplit_status plan_make_scaled(const accsplit_model *model, const accsplit_structure *structure,
                                 const accsplit_plan_options *options,
                                 const double scale[PLAN_SIDES], accsplit_plan **plan,
                                 accsplit_error *error)
{
    if (plan)
        *plan = NULL;
    if (!model || !plan)
        return FAIL(error, ACCSPLIT_INVALID, "accsplit_plan_make needs a model and a result");
    static const accsplit_plan_options defaults;
    options = options ? options : &defaults;
    TRY(check_options(options, error));
    accsplit_plan *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL_NO_MEMORY(error);
    struct priced_tree priced = {0};
    accsplit_status status = tree_read(&made->tree, structure, error);
    made->form = structure ? form_of(structure) : NULL;
    if (status == ACCSPLIT_OK)
        status = priced_tree_open(&priced, made, model, options, scale, error);
    if (status == ACCSPLIT_OK)
        status = search_schedules(made, &priced, options, error);
    if (status == ACCSPLIT_OK)
        status = plan_complete(made, &priced, error);
    priced_tree_close(&priced);
    if (status == ACCSPLIT_OK)
        *plan = made;
    else
        accsplit_plan_free(made);
    return status;
}

accsplit_status accsplit_plan_make(const accsplit_model *model, const accsplit_structure *structure,
                                   const accsplit_plan_options *options, accsplit_plan **plan,
                                   accsplit_error *error)
{
    return plan_make_scaled(model, structure, options, (double[PLAN_SIDES]){1, 1}, plan, error);
}

size_t plan_bytes(const accsplit_plan *plan)
{
    const struct schedule *schedule = &plan->schedule;
    size_t numbers = schedule->after_capacity + schedule->after_count + schedule->step_count +
                     3 * (size_t)plan->tree.count;
    return sizeof *plan + tree_bytes(&plan->tree) + numbers * sizeof(int32_t) +
           schedule->step_capacity * sizeof(struct step) +
           schedule->piece_capacity * sizeof(struct piece);
}

void accsplit_plan_free(accsplit_plan *plan)
{
    if (!plan || plan->other_owners-- > 0)
        return;
    tree_free(&plan->tree);
    schedule_free(&plan->schedule);
    solve_schedule_free(&plan->solves);
    free(plan->acc_columns);
    free(plan->cluster_step);
    free(plan);
}

int accsplit_plan_matches(const accsplit_plan *plan, const accsplit_structure *structure)
{
    return plan && tree_matches(&plan->tree, structure);
}

const accsplit_plan_summary *accsplit_plan_summarize(const accsplit_plan *plan)
{
    return plan ? &plan->summary : NULL;
}

double accsplit_plan_solve_seconds(const accsplit_plan *plan, int64_t columns)
{
    if (!plan || columns <= 0)
        return 0;
    return solve_schedule_seconds(&plan->solves, columns,
                                  solve_schedule_threads(&plan->solves, columns, MOST_THREADS));
}

accsplit_status accsplit_plan_placement(const accsplit_plan *plan, int64_t supernode,
                                        accsplit_placement *placement)
{
    if (!plan || !placement || supernode < 0 || supernode >= plan->tree.count)
        return ACCSPLIT_INVALID;
    int s = (int)supernode;
    int columns = tree_width(&plan->tree, s);
    *placement = (accsplit_placement){.parent = plan->tree.parent[s],
                                      .first_column = plan->tree.first[s],
                                      .columns = columns,
                                      .rows = tree_height(&plan->tree, s),
                                      .panels = panels_of(columns, plan->schedule.width),
                                      .acc_columns = plan->acc_columns[s],
                                      .subtrees_step = plan->cluster_step[s]};
    return ACCSPLIT_OK;
}

const accsplit_step *accsplit_plan_step(const accsplit_plan *plan, int64_t step)
{
    return plan && step >= 0 && step < plan->summary.steps ? &plan->schedule.steps[step].shown
                                                           : NULL;
}

const char *accsplit_step_kind_text(accsplit_step_kind kind)
{
    static const char *const words[] = {"subtrees", "fill", "update",  "factor", "solve",
                                        "pack",     "send", "receive", "unpack", "join"};
    return (unsigned)kind < COUNT(words) ? words[kind] : "unknown";
}
