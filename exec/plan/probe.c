/* A small dense factorization on the accelerator, to see how fast that is now. */
#include "exec/plan/probe.h"

#include <stdlib.h>

#include "base/util.h"
#include "exec/executor.h"
#include "model/sample.h"
#include "partition/plan/plan.h"

enum { LEAST_ORDER = 64, MOST_ORDER = 2048 };

static int compare_starts(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double plan_occupied_seconds(const accsplit_plan *plan)
{
    const struct schedule *schedule = &plan->schedule;
    double(*spans)[2] = malloc((schedule->step_count + 1) * sizeof *spans);
    if (!spans)
        return 0;
    size_t count = 0;
    for (const struct step *step = schedule->steps; step < schedule->steps + schedule->step_count;
         step++) {
        spans[count][0] = step->shown.start_seconds;
        spans[count][1] = step->shown.end_seconds;
        count += step_is_queued(step);
    }
    qsort(spans, count, sizeof *spans, compare_starts);
    double seconds = 0;
    double covered = 0;
    for (size_t i = 0; i < count; i++) {
        seconds += larger(spans[i][1] - larger(spans[i][0], covered), 0);
        covered = larger(covered, spans[i][1]);
    }
    free(spans);
    return seconds;
}

static accsplit_plan *plan_of_order(const accsplit_exec *exec, int order)
{
    int32_t *rows = malloc((size_t)order * sizeof *rows);
    for (int i = 0; rows && i < order; i++)
        rows[i] = i;
    const int32_t ends[] = {0, order};
    accsplit_structure dense = {
        .supernodes = 1, .first_columns = ends, .row_starts = ends, .rows = rows};
    accsplit_plan_options options = {.policy = ACCSPLIT_PLAN_FORCED,
                                     .threads = 1,
                                     .device_bytes = exec->device_limit,
                                     .sides = (const unsigned char[]){1}};
    accsplit_plan *plan = NULL;
    (void)accsplit_plan_make(exec->model, &dense, &options, &plan, NULL);
    free(rows);
    return plan;
}

struct probe probe_within(const accsplit_exec *exec, double seconds)
{
    struct probe probe = {LEAST_ORDER, 0};
    for (bool fits = true; fits && probe.order < MOST_ORDER;) {
        accsplit_plan *plan = plan_of_order(exec, 2 * probe.order);
        fits = plan && plan->summary.seconds <= seconds;
        probe.order *= fits ? 2 : 1;
        accsplit_plan_free(plan);
    }
    return probe;
}

/* The matrix is the identity: it has no entries, and a shift of 1. */
double probe_run(accsplit_exec *exec, struct probe *probe)
{
    if (!probe->order || !exec->device)
        return 0;
    size_t order = (size_t)probe->order;
    int32_t *starts = calloc(order + 1, sizeof *starts);
    accsplit_matrix identity = {
        .order = probe->order, .starts = starts, .rows = starts, .values = starts, .shift = 1};
    accsplit_factor factor = {.values = malloc(order * order * type_bytes(exec->type)),
                              .matrix = &identity};
    accsplit_plan *plan = plan_of_order(exec, probe->order);
    accsplit_cholesky *run = NULL;
    accsplit_factored factored;
    double ratio = 0;
    if (!accsplit_cholesky_open(exec, plan, &run, NULL) &&
        !accsplit_cholesky_factor(run, &factor, &factored, NULL)) {
        double predicted = plan_occupied_seconds(plan);
        ratio = predicted > 0 ? factored.acc_busy_seconds / predicted : 0;
        probe->seconds = factored.seconds;
    }
    accsplit_cholesky_close(run);
    accsplit_plan_free(plan);
    free(factor.values);
    free(starts);
    return ratio;
}
