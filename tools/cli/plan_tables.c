/* Plans as tables. */
#include "tools/cli/plan_tables.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

static void write_reals(struct table_writer *table, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        write_real(table, values[i]);
}

/* `policy` is PLAN_POLICIES for the bound. */
static void write_policy(struct table_writer *table, const struct plan_set *set, int policy,
                         const struct plan_run *run, const struct analysis *matrix)
{
    bool is_bound = policy == PLAN_POLICIES;
    const accsplit_plan_summary *plan = plan_set_summary(set, is_bound ? 0 : policy);
    const accsplit_plan_device *device = plan->device;
    double bound = plan_set_summary(set, ACCSPLIT_PLAN_BEST)->bound_seconds;
    double seconds = is_bound ? bound : plan->seconds;
    write_text(table, is_bound ? "bound" : plan_policy_name(policy));
    write_real(table, seconds);
    write_int(table, is_bound ? 0 : (int64_t)device->peak_bytes);
    write_real(table, plan_set_summary(set, ACCSPLIT_PLAN_CPU)->seconds / seconds);
    write_real(table, seconds / bound);
    if (is_bound) {
        while (table->cells % (size_t)table->columns)
            write_empty(table);
        return;
    }
    write_real(table, device->flops / larger(plan->flops, 1));
    if (run)
        write_reals(table,
                    (double[]){run->seconds[policy], run->noise[policy], run->residual[policy]}, 3);
    struct whole_solve whole = whole_solve_of(matrix, set->plan[policy], set->factorizations);
    double in_all = whole_solve_seconds(&whole, seconds);
    double on_host = whole_solve_seconds(&whole, plan_set_summary(set, ACCSPLIT_PLAN_CPU)->seconds);
    if (table->format == FORMAT_TABLE) {
        write_real(table, on_host / in_all);
        return;
    }
    const double details[] = {1e-9 * plan->flops,
                              plan->factor_bytes,
                              plan->host_busy_seconds,
                              device->busy_seconds,
                              device->link_seconds,
                              device->sent_bytes + device->received_bytes,
                              set->planning_seconds[policy],
                              matrix->seconds};
    write_reals(table, details, COUNT(details));
    if (run)
        write_text(table, run->is_made_up ? "dominant" : "own");
    const double wholes[] = {whole.analysis_seconds, whole.solve_seconds, in_all, on_host / in_all};
    write_reals(table, wholes, COUNT(wholes));
}

accsplit_status print_policies(const struct plan_set *set, const struct plan_run *run,
                               const struct analysis *matrix, enum format format,
                               accsplit_error *error)
{
    char columns[512] = "policy,seconds,device_bytes,speedup,bound_ratio,offloaded_flop_share";
    if (run)
        TEXT_ADD(columns, ",measured_seconds,noise,residual");
    if (format != FORMAT_TABLE)
        TEXT_ADD(columns,
                 ",gflop,factor_bytes,host_busy_seconds,acc_busy_seconds,link_seconds,moved_bytes,"
                 "planning_seconds,analysis_seconds%s",
                 run ? ",matrix_values" : "");
    TEXT_ADD(columns, ",%s", format == FORMAT_TABLE ? "whole_speedup" : WHOLE_SOLVE_COLUMNS);
    struct table_writer table;
    table_begin(&table, stdout, format, columns);
    for (int policy = 0; policy <= PLAN_POLICIES; policy++)
        write_policy(&table, set, policy, run, matrix);
    return table_end(&table, error);
}

static void write_index(struct table_writer *table, int64_t index)
{
    if (index < 0)
        write_empty(table);
    else
        write_int(table, index);
}

accsplit_status print_placements(const accsplit_plan *plan, enum format format,
                                 accsplit_error *error)
{
    struct supernode_work *work = plan_supernode_work(plan);
    if (!work)
        return FAIL_NO_MEMORY(error);
    struct table_writer table;
    table_begin(&table, stdout, format,
                "supernode,parent,first_column,columns,rows,panels,side,acc_columns,thread,"
                "start_seconds,end_seconds");
    accsplit_placement place;
    for (int64_t s = 0; accsplit_plan_placement(plan, s, &place) == ACCSPLIT_OK; s++) {
        const int64_t numbers[] = {s,          place.parent, place.first_column, place.columns,
                                   place.rows, place.panels};
        for (int i = 0; i < COUNT(numbers); i++)
            write_index(&table, numbers[i]);
        write_text(&table, !work[s].on_device ? "cpu" : work[s].on_host ? "both" : "acc");
        write_int(&table, place.acc_columns);
        write_index(&table, work[s].thread);
        write_real(&table, work[s].start_seconds);
        write_real(&table, work[s].end_seconds);
    }
    free(work);
    return table_end(&table, error);
}

accsplit_status print_schedule(const accsplit_plan *plan, enum format format, accsplit_error *error)
{
    static const char *const workers[] = {"cpu", "acc", "h2d", "d2h"};
    struct table_writer table;
    table_begin(&table, stdout, format,
                "step,kind,worker,thread,supernode,first_column,columns,gflop,bytes,start_seconds,"
                "end_seconds");
    const accsplit_step *step;
    for (int64_t i = 0; (step = accsplit_plan_step(plan, i)); i++) {
        if (step->worker == ACCSPLIT_WORKER_NONE)
            continue;
        write_int(&table, i);
        write_text(&table, accsplit_step_kind_text(step->kind));
        write_text(&table, workers[step->worker]);
        write_index(&table,
                    step->worker == ACCSPLIT_WORKER_HOST || step->thread ? step->thread : -1);
        write_index(&table, step->supernode);
        write_index(&table, step->first_column);
        write_int(&table, step->columns);
        write_reals(
            &table,
            (double[]){1e-9 * step->flops, step->bytes, step->start_seconds, step->end_seconds}, 4);
    }
    return table_end(&table, error);
}
