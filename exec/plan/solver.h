/* What the parts of a solve share. */
#ifndef EXEC_PLAN_SOLVER_H
#define EXEC_PLAN_SOLVER_H

#include <stdatomic.h>

#include "device/host/substitution.h"
#include "exec/executor.h"
#include "partition/plan/plan.h"

/* One of the two substitutions, in terms of the lower triangles that are stored. */
struct solve_pass {
    int triangle;
    /* A supernode's rows are exchanged before its diagonal block going forward, and after it going
     * back. NULL if none are. */
    const int32_t *pivot_rows;
    /* Going back, each row is conjugated first. T^H x = y is T^T conj(x) = conj(y). */
    bool conjugates;
};

struct solver {
    const struct tree *tree;
    const struct solve_schedule *schedule;
    const struct substitution_loops *loops;
    const accsplit_system *system;
    char type;
    int triangles;
    const char *values;
    int64_t *value_at;  /* entries, for each supernode */
    int32_t *column_of; /* the factor's, for each row of B; NULL without a permutation */
    struct solve_pass passes[SOLVE_DIRECTIONS];
    bool conjugates_b, conjugates_x;

    /* The block of right-hand sides in hand, laid out as device/host/substitution.h says. */
    int64_t first_column;
    int columns, lanes;
    char *work;
    size_t row_bytes;
    /* Each thread has `scratch_bytes`: a slot for each row of a supernode, and then rows. */
    char *scratch;
    size_t scratch_bytes, slot_bytes;

    atomic_llong taken;   /* tasks or rows, in this stage */
    atomic_int *finished; /* tasks, of each part */
};

/* As accsplit_plan_solve, with loops for a set of instructions that the CPU has. */
accsplit_status solver_run(accsplit_exec *exec, const accsplit_plan *plan,
                           const accsplit_factor *factor, const accsplit_system *system,
                           enum vector_set vectors, accsplit_error *error);

/* The stages of a block. Any number of threads call one, with the solver and their number. */
void solver_load(void *argument, int thread);
void solver_forward(void *argument, int thread);
void solver_back(void *argument, int thread);
void solver_store(void *argument, int thread);

/* Negates the imaginary parts of some rows of the work array. */
void solver_conjugate(const struct solver *solver, int first, int end);

#endif
