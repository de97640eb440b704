/* What the parts of a planned factorization share. */
#ifndef EXEC_PLAN_RUNNER_H
#define EXEC_PLAN_RUNNER_H

#include <limits.h>
#include <stdatomic.h>

#include "exec/executor.h"
#include "exec/plan/check.h"
#include "exec/plan/entries.h"
#include "exec/plan/factor_view.h"
#include "exec/plan/residence.h"
#include "partition/plan/ready.h"

struct accsplit_cholesky {
    accsplit_exec *exec;
    const accsplit_plan *plan;
    const struct schedule *schedule;
    int64_t *value_at;
    struct entry_map entries; /* of the last matrix that was given */
    struct residence device;

    /* One factorization. */
    int threads;
    struct panel_worker *workers; /* the executor's */
    const accsplit_factor *factor;
    struct check check;
    struct factor_view host;
    atomic_int
        bad_column;   /* the lowest so far; INT_MAX if none, and -1 once the device has failed */
    atomic_flag lock; /* on the three below */
    int32_t *waiting; /* for each step, those before it whose end the host must see */
    struct step_heap ready;
    int32_t *ended; /* steps whose followers have yet to be told */
    atomic_int ready_count, unfinished;
    double *busy_seconds; /* of each thread */

    /* The accelerator's queues are tended by whichever thread is between two steps. */
    atomic_int requests;                  /* to look at them; whoever raises it from 0 does that */
    int32_t issued[QUEUES], seen[QUEUES]; /* the first step of each queue that is not, yet */
};

static inline bool is_lu(const accsplit_cholesky *run)
{
    return run->plan->tree.triangles > 1;
}

/* Nothing to the right of a bad pivot is of any use, and after one of LU nothing at all. */
static inline bool column_matters(accsplit_cholesky *run, int column)
{
    int bad = atomic_load_explicit(&run->bad_column, memory_order_relaxed);
    return is_lu(run) ? bad == INT_MAX : column <= bad;
}

/* Of the host's memory, that it holds between factorizations. */
size_t run_bytes(const accsplit_cholesky *run);

void note_bad_column(accsplit_cholesky *run, int column);

/* ---- steps.c ---- */

/* Shares out ranges that cover the columns before `end` among the threads, the last ones first. */
typedef void range_function(accsplit_cholesky *run, int thread, int first, int end);
void for_ranges(accsplit_cholesky *run, int end, range_function *each);

/* The same, with each range cut into parts of single supernodes. */
typedef void columns_function(accsplit_cholesky *run, int thread, int s, int column, int width);
void for_columns(accsplit_cholesky *run, int end, columns_function *each);

/* Returns when every step has been worked or queued, and all that was sent has come back. */
void steps_run(accsplit_cholesky *run);

/* ---- host_steps.c ---- */

/* Zeroes some columns of a supernode and puts the matrix's entries there, if the caller gave a way
 * to. It leaves all the supernode's rows mapped. */
columns_function fill_columns;

/* Does for some columns what comes before their first update. */
columns_function begin_columns;

void host_step(accsplit_cholesky *run, int thread, const struct step *step);

/* Looks for a bad pivot in what a step has brought back from the accelerator, and adds it to the
 * check. */
void check_returned(accsplit_cholesky *run, const struct step *step);

/* Completes the columns before the bad one, in its panel. */
void redo_bad_panel(accsplit_cholesky *run);

/* Calls `copy` for each stretch of the host's values that a transfer moves, with `packed` on the
 * other side. */
typedef void copy_function(void *context, const struct copy_call *call);
void transfer_each(const accsplit_cholesky *run, const struct step *step, char *packed, bool inward,
                   copy_function *copy, void *context);

/* ---- exchanges.c ---- */

/* These put LU's exchanges into the caller's pivot_rows, and L's diagonal blocks into the check:
 * for a supernode of one panel, and at the end for all that were in no cluster. */
void exchanges_settle_supernode(accsplit_cholesky *run, int s);
void exchanges_settle(accsplit_cholesky *run);

#endif
