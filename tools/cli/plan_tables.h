/* Plans as tables. */
#ifndef TOOLS_CLI_PLAN_TABLES_H
#define TOOLS_CLI_PLAN_TABLES_H

#include "evaluate/advice/ordered_matrix.h"
#include "evaluate/advice/plan_run.h"
#include "tools/cli/table_writer.h"

#define WHOLE_SOLVE_COLUMNS "predicted_analysis_seconds,solve_seconds,whole_seconds,whole_speedup"

/* A row for each policy, and one for the bound. `run` is NULL if nothing was measured. */
accsplit_status print_policies(const struct plan_set *set, const struct plan_run *run,
                               const struct analysis *matrix, enum format format,
                               accsplit_error *error);

/* A row for each supernode. */
accsplit_status print_placements(const accsplit_plan *plan, enum format format,
                                 accsplit_error *error);

/* A row for each of the plan's steps. */
accsplit_status print_schedule(const accsplit_plan *plan, enum format format,
                               accsplit_error *error);

#endif
