/* The public side of a solve: checks it, finds room, and takes each block through the stages. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "exec/plan/kept_plan.h"
#include "exec/plan/solver.h"

static accsplit_status check_system(const accsplit_system *system, int order, accsplit_error *error)
{
    if (system->columns < 0 || (system->columns && order && (!system->b || !system->x)))
        return FAIL(error, ACCSPLIT_INVALID, "a system needs B, X, and 0 or more columns");
    if ((system->ldb && system->ldb < order) || (system->ldx && system->ldx < order))
        return FAIL(error, ACCSPLIT_INVALID,
                    "the leading dimensions of B and X must be at least the order, %d", order);
    if (system->b == system->x && system->columns > 1 &&
        (system->ldb ? system->ldb : order) != (system->ldx ? system->ldx : order))
        return FAIL(error, ACCSPLIT_INVALID, "X is B, but has another leading dimension");
    if ((unsigned)system->transpose > ACCSPLIT_CONJUGATE_TRANSPOSE ||
        (unsigned)system->substitution > ACCSPLIT_BACK_ONLY)
        return FAIL(error, ACCSPLIT_INVALID, "the system's transpose or substitution is unknown");
    if (system->index_bytes && system->index_bytes != 4 && system->index_bytes != 8)
        return FAIL(error, ACCSPLIT_INVALID, "a permutation has entries of 4 or 8 bytes");
    return ACCSPLIT_OK;
}

static accsplit_status invert_permutation(struct solver *solver, accsplit_error *error)
{
    const void *permutation = solver->system->permutation;
    const int index_bytes = solver->system->index_bytes;
    const int order = solver->tree->columns;
    int32_t *column_of = solver->column_of;
    memset(column_of, -1, (size_t)order * sizeof *column_of);
    for (int column = 0; column < order; column++) {
        long long row = index_at(permutation, index_bytes, column);
        if (row < 0 || row >= order || column_of[row] >= 0)
            return FAIL(error, ACCSPLIT_INVALID,
                        "entry %d of the permutation is %lld; it needs each of 0 to %d once",
                        column, row, order - 1);
        column_of[row] = column;
    }
    return ACCSPLIT_OK;
}

static accsplit_status check_pivot_rows(const struct tree *tree, const int32_t *pivot_rows,
                                        accsplit_error *error)
{
    for (int s = 0; s < tree->count; s++)
        for (int j = tree->first[s]; j < tree->first[s + 1]; j++)
            if (pivot_rows[j] < tree->first[s] || pivot_rows[j] >= tree->first[s + 1])
                return FAIL(error, ACCSPLIT_INVALID,
                            "column %d has pivot row %d, which is outside its supernode", j,
                            pivot_rows[j]);
    return ACCSPLIT_OK;
}

static accsplit_status locate_supernodes(struct solver *solver, const accsplit_factor *factor,
                                         accsplit_error *error)
{
    const struct tree *tree = solver->tree;
    int index_bytes = factor->index_bytes ? factor->index_bytes : tree->index_bytes;
    if (!factor->values || (index_bytes != 4 && index_bytes != 8))
        return FAIL(error, ACCSPLIT_INVALID,
                    "the factor needs values, and starts of 4 or 8 bytes each");
    int64_t next = 0;
    for (int s = 0; s < tree->count; s++) {
        int64_t start =
            factor->value_starts ? index_at(factor->value_starts, index_bytes, s) : next;
        if (start < 0)
            return FAIL(error, ACCSPLIT_INVALID, "supernode %d starts before the values", s);
        solver->value_at[s] = start;
        next = start + solver->triangles * tree_entries(tree, s);
    }
    return ACCSPLIT_OK;
}

/* The loops conjugate nothing: conj(M) x = b is M conj(x) = conj(b). */
static void choose_passes(struct solver *solver, const int32_t *pivot_rows)
{
    const accsplit_system *system = solver->system;
    const bool is_complex = type_is_complex(solver->type);
    if (solver->triangles == 1) {
        solver->conjugates_b = is_complex && system->transpose == ACCSPLIT_TRANSPOSE;
        solver->passes[SOLVE_BACK].conjugates =
            is_complex && system->substitution != ACCSPLIT_FORWARD_ONLY;
    } else {
        const bool transposes = system->transpose != ACCSPLIT_NO_TRANSPOSE;
        solver->conjugates_b = is_complex && system->transpose == ACCSPLIT_CONJUGATE_TRANSPOSE;
        solver->passes[transposes ? SOLVE_BACK : SOLVE_FORWARD].pivot_rows = pivot_rows;
        solver->passes[transposes ? SOLVE_FORWARD : SOLVE_BACK].triangle = 1;
    }
    solver->conjugates_x = solver->conjugates_b != solver->passes[SOLVE_BACK].conjugates;
}

/* The blocks that are left are about equally wide, and none is wider than the first. */
static void choose_block(struct solver *solver, int64_t first_column)
{
    const int vector = solver->loops->vector_lanes;
    const int64_t left = solver->system->columns - first_column;
    const int64_t even = ceil_div(left, ceil_div(left, solve_block_columns(solver->type)));
    solver->first_column = first_column;
    solver->lanes = left == 1 ? 1 : (int)ceil_div(even, vector) * vector;
    solver->columns = left < solver->lanes ? (int)left : solver->lanes;
    solver->row_bytes = (size_t)solver->lanes * type_bytes(solver->type);
}

/* Everything is in one allocation, which `work` starts. */
static bool find_room(struct solver *solver, int threads)
{
    const struct solve_schedule *schedule = solver->schedule;
    size_t rows_bytes = (size_t)schedule->tallest * type_bytes(solver->type);
    if (solver->triangles > 1)
        rows_bytes += (size_t)schedule->widest * solver->row_bytes;
    solver->slot_bytes = plan_aligned((size_t)schedule->tallest * sizeof(int32_t));
    solver->scratch_bytes = solver->slot_bytes + plan_aligned(rows_bytes);
    size_t scratch = plan_aligned((size_t)schedule->work_rows * solver->row_bytes);
    size_t finished = scratch + (size_t)threads * solver->scratch_bytes;
    size_t value_at = finished + plan_aligned((size_t)schedule->part_count * sizeof(atomic_int));
    size_t column_of = value_at + (size_t)solver->tree->count * sizeof(int64_t);
    solver->work = pages_allocate(column_of + (size_t)solver->tree->columns * sizeof(int32_t));
    if (!solver->work)
        return false;
    solver->scratch = solver->work + scratch;
    solver->finished = (atomic_int *)(solver->work + finished);
    solver->value_at = (int64_t *)(solver->work + value_at);
    solver->column_of = solver->system->permutation ? (int32_t *)(solver->work + column_of) : NULL;
    return true;
}

static void run_stage(struct solver *solver, accsplit_exec *exec, int threads,
                      void (*stage)(void *, int))
{
    atomic_init(&solver->taken, 0);
    for (int i = 0; i < solver->schedule->part_count; i++)
        atomic_init(&solver->finished[i], 0);
    if (threads > 1)
        executor_run(exec, threads, stage, solver);
    else
        stage(solver, 0);
}

static void run_blocks(struct solver *solver, accsplit_exec *exec, int threads)
{
    const accsplit_system *system = solver->system;
    for (int64_t first = 0; first < system->columns; first += solver->columns) {
        choose_block(solver, first);
        run_stage(solver, exec, threads, solver_load);
        if (system->substitution != ACCSPLIT_BACK_ONLY)
            run_stage(solver, exec, threads, solver_forward);
        if (system->substitution != ACCSPLIT_FORWARD_ONLY)
            run_stage(solver, exec, threads, solver_back);
        run_stage(solver, exec, threads, solver_store);
    }
}

accsplit_status solver_run(accsplit_exec *exec, const accsplit_plan *plan,
                           const accsplit_factor *factor, const accsplit_system *system,
                           enum vector_set vectors, accsplit_error *error)
{
    TRY(check_system(system, plan->tree.columns, error));
    if (!system->columns || !plan->tree.columns)
        return ACCSPLIT_OK;
    struct solver solver = {.tree = &plan->tree,
                            .schedule = &plan->solves,
                            .loops = substitution_loops_for(plan->summary.type, vectors),
                            .system = system,
                            .type = plan->summary.type,
                            .triangles = plan->form->triangles,
                            .values = factor->values};
    if (solver.triangles > 1 && !factor->pivot_rows)
        return FAIL(error, ACCSPLIT_INVALID, "a solve with an LU factor needs its pivot rows");
    if (solver.triangles > 1)
        TRY(check_pivot_rows(&plan->tree, factor->pivot_rows, error));
    int threads = solve_schedule_threads(&plan->solves, system->columns, exec ? exec->threads : 1);
    choose_passes(&solver, factor->pivot_rows);
    choose_block(&solver, 0);
    if (!find_room(&solver, threads))
        return FAIL_NO_MEMORY(error);
    accsplit_status status = locate_supernodes(&solver, factor, error);
    if (status == ACCSPLIT_OK && system->permutation)
        status = invert_permutation(&solver, error);
    if (status == ACCSPLIT_OK)
        run_blocks(&solver, exec, threads);
    free(solver.work);
    return status;
}

accsplit_status accsplit_plan_solve(accsplit_exec *exec, const accsplit_plan *plan,
                                    const accsplit_factor *factor, const accsplit_system *system,
                                    accsplit_error *error)
{
    if (!plan || !factor || !system)
        return FAIL(error, ACCSPLIT_INVALID, "a solve needs a plan, a factor and a system");
    if (exec)
        TRY(executor_check(exec, error));
    return solver_run(exec, plan, factor, system, widest_vector_set(), error);
}

accsplit_status accsplit_exec_solve(accsplit_exec *exec, const accsplit_structure *structure,
                                    const accsplit_factor *factor, const accsplit_system *system,
                                    accsplit_error *error)
{
    if (!exec || !structure || !factor || !system)
        return FAIL(error, ACCSPLIT_INVALID, "an argument of accsplit_exec_solve is NULL");
    TRY(executor_refresh_limits(exec, 0, error));
    const accsplit_plan *plan = kept_plan_find(exec, structure);
    if (!plan)
        TRY(kept_plan_for(exec, structure, &plan, error));
    accsplit_factor placed = *factor;
    /* The plan may have been made from indices of the other width. */
    if (!placed.index_bytes)
        placed.index_bytes = max_int(structure->index_bytes, 4);
    return solver_run(exec, plan, &placed, system, widest_vector_set(), error);
}
