/* The public side of a planned factorization. */
#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "exec/plan/runner.h"

accsplit_status accsplit_cholesky_room(accsplit_exec *exec, size_t *device_bytes,
                                       accsplit_error *error)
{
    if (!device_bytes)
        return FAIL(error, ACCSPLIT_INVALID, "there is nowhere to put the room");
    *device_bytes = 0;
    TRY(accsplit_exec_start(exec, error));
    heap_trim(&exec->device_heap, false);
    /* To a plan, 0 would be no limit. */
    size_t left = exec->device_heap.limit - exec->device_heap.held;
    *device_bytes = left >= HEAP_ALIGNMENT ? left / HEAP_ALIGNMENT * HEAP_ALIGNMENT : 1;
    return ACCSPLIT_OK;
}

static accsplit_status check_pair(accsplit_exec *exec, const accsplit_plan *plan,
                                  accsplit_error *error)
{
    TRY(executor_check(exec, error));
    if (!plan)
        return FAIL(error, ACCSPLIT_INVALID, "there is no plan to run");
    if (plan->summary.type != exec->type)
        return FAIL(error, ACCSPLIT_INVALID, "the plan is for type %c, and the executor for %c",
                    plan->summary.type, exec->type);
    int type = type_index(exec->type);
    const char *missing = !exec->blas.gemm[type]                                    ? "gemm"
                          : !exec->blas.trsm[type]                                  ? "trsm"
                          : !exec->blas.potrf[type] && plan->form == &cholesky_form ? "potrf"
                                                                                    : NULL;
    if (missing)
        return FAIL(error, ACCSPLIT_INVALID,
                    "this program has no %c%s loaded; link a BLAS and LAPACK, or give their "
                    "routines in the executor's settings",
                    exec->type, missing);
    return ACCSPLIT_OK;
}

static bool allocate(accsplit_cholesky *run)
{
    size_t steps = run->schedule->step_count + 1;
    run->busy_seconds = calloc((size_t)run->exec->most_threads, sizeof *run->busy_seconds);
    run->value_at = calloc((size_t)run->plan->tree.count + 1, sizeof *run->value_at);
    run->waiting = malloc(steps * sizeof *run->waiting);
    run->ended = malloc(steps * sizeof *run->ended);
    run->ready.entries = malloc(steps * sizeof *run->ready.entries);
    return run->busy_seconds && run->value_at && run->waiting && run->ended && run->ready.entries;
}

/* The BLAS and the address space may have changed since the last time. */
static accsplit_status take_threads(accsplit_cholesky *run, accsplit_error *error)
{
    TRY(executor_guard(run->exec, error));
    run->threads = min_int(max_int(run->schedule->threads, 1), run->exec->threads);
    return workspace_reserve(run->exec, run->threads, run->plan->tree.columns)
               ? ACCSPLIT_OK
               : FAIL_NO_MEMORY(error);
}

accsplit_status accsplit_cholesky_open(accsplit_exec *exec, const accsplit_plan *plan,
                                       accsplit_cholesky **cholesky, accsplit_error *error)
{
    if (!cholesky)
        return FAIL(error, ACCSPLIT_INVALID, "there is nowhere to put the factorization");
    *cholesky = NULL;
    TRY(check_pair(exec, plan, error));
    accsplit_cholesky *run = malloc(sizeof *run);
    if (!run)
        return FAIL_NO_MEMORY(error);
    *run = (accsplit_cholesky){
        .exec = exec, .plan = plan, .schedule = &plan->schedule, .lock = ATOMIC_FLAG_INIT};
    accsplit_status status = allocate(run) ? take_threads(run, error) : FAIL_NO_MEMORY(error);
    if (!status)
        status = residence_enter(run, error);
    if (status)
        accsplit_cholesky_close(run);
    else
        *cholesky = run;
    return status;
}

void accsplit_cholesky_close(accsplit_cholesky *run)
{
    if (!run)
        return;
    residence_leave(run);
    entry_map_free(&run->entries);
    free(run->busy_seconds);
    free(run->value_at);
    free(run->waiting);
    free(run->ended);
    free(run->ready.entries);
    free(run);
}

size_t run_bytes(const accsplit_cholesky *run)
{
    size_t each_step = sizeof *run->waiting + sizeof *run->ended + sizeof *run->ready.entries;
    return sizeof *run + run->entries.bytes + residence_bytes(run) +
           run->schedule->step_count * each_step +
           (size_t)run->plan->tree.count * sizeof *run->value_at;
}

static accsplit_status find_values(accsplit_cholesky *run, const accsplit_factor *factor,
                                   accsplit_error *error)
{
    const struct tree *tree = &run->plan->tree;
    int index_bytes = factor->index_bytes ? factor->index_bytes : tree->index_bytes;
    if ((!factor->values && tree->count) || (index_bytes != 4 && index_bytes != 8))
        return FAIL(error, ACCSPLIT_INVALID,
                    "the factor needs values, and starts of 4 or 8 bytes each");
    if (tree->triangles > 1 && (!factor->matrix || !factor->pivot_rows))
        return FAIL(error, ACCSPLIT_INVALID, "an LU factor needs its matrix, and its pivot_rows");
    int64_t next = 0;
    for (int s = 0; s < tree->count; s++) {
        int64_t start =
            factor->value_starts ? index_at(factor->value_starts, index_bytes, s) : next;
        if (start < 0)
            return FAIL(error, ACCSPLIT_INVALID, "supernode %d starts before the values", s);
        run->value_at[s] = start * (int64_t)type_bytes(run->exec->type);
        next = start + tree->triangles * tree_entries(tree, s);
    }
    run->workers = run->exec->workspace.workers;
    if (factor->matrix)
        TRY(entry_map_update(&run->entries, tree, factor->matrix, error));
    run->factor = factor;
    run->host = (struct factor_view){tree,          run->exec->type, factor->values,
                                     run->value_at, tree->rows,      tree->row_start};
    return ACCSPLIT_OK;
}

static accsplit_status factor_held(accsplit_cholesky *run, accsplit_factored *factored,
                                   accsplit_error *error)
{
    accsplit_exec *exec = run->exec;
    check_begin(run);
    steps_run(run);
    accsplit_error cause;
    if (run->schedule->ring_bytes && exec->device->ops->wait(exec->device, &cause)) {
        executor_stop_device(exec, cause.message);
        return FAIL(error, cause.status, "%s", cause.message);
    }
    if (run->schedule->ring_bytes)
        factored->acc_busy_seconds = bursts_end(run);
    if (is_lu(run)) {
        exchanges_settle(run);
    } else if (atomic_load(&run->bad_column) < INT_MAX &&
               (run->factor->matrix || run->factor->fill)) {
        struct blas_thread saved;
        blas_enter(&exec->blas, &saved);
        redo_bad_panel(run);
        blas_leave(&exec->blas, &saved);
    }
    return check_end(run, factored, error);
}

accsplit_status accsplit_cholesky_factor(accsplit_cholesky *run, const accsplit_factor *factor,
                                         accsplit_factored *factored, accsplit_error *error)
{
    if (!run || !factor || !factored)
        return FAIL(error, ACCSPLIT_INVALID, "an argument of accsplit_cholesky_factor is NULL");
    double start = clock_seconds();
    *factored = (accsplit_factored){.bad_column = -1};
    TRY(accsplit_exec_finish(run->exec, error));
    TRY(take_threads(run, error));
    TRY(residence_enter(run, error));
    TRY(find_values(run, factor, error));
    executor_hold_blas(run->exec, true);
    accsplit_status status = factor_held(run, factored, error);
    executor_hold_blas(run->exec, false);
    run->exec->has_blas_buffer = true;
    TRY(status);
    if (atomic_load(&run->bad_column) < INT_MAX)
        factored->bad_column = atomic_load(&run->bad_column);
    for (int thread = 0; thread < run->threads; thread++)
        factored->host_busy_seconds += run->busy_seconds[thread];
    factored->seconds = clock_seconds() - start;
    return ACCSPLIT_OK;
}
