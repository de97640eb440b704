/* Solves with a factor that a plan has made, by forward and back substitution on the host.
 * accsplit_exec.h includes this header.
 *
 * Threads work on different subtrees, and share the large supernodes at the top. The same plan,
 * factor and right-hand sides give the same bits on every run, however many threads take part. */
#ifndef ACCSPLIT_SOLVE_H
#define ACCSPLIT_SOLVE_H

#include "accsplit/cholesky.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum accsplit_transpose {
    ACCSPLIT_NO_TRANSPOSE = 0,       /* A X = B */
    ACCSPLIT_TRANSPOSE = 1,          /* A^T X = B */
    ACCSPLIT_CONJUGATE_TRANSPOSE = 2 /* A^H X = B */
} accsplit_transpose;

/* The system's matrix is a lower triangle times an upper one: L L^H or L U for A, and U^T L^T for
 * the transpose of L U. Exchanged rows count as part of L. */
typedef enum accsplit_substitution {
    ACCSPLIT_FORWARD_AND_BACK = 0,
    ACCSPLIT_FORWARD_ONLY = 1, /* with the lower triangle */
    ACCSPLIT_BACK_ONLY = 2     /* with the upper one */
} accsplit_substitution;

typedef struct accsplit_system {
    int64_t columns; /* of B and X, which are column-major and of the plan's type */
    const void *b;
    void *x;          /* may be `b` itself, with the same leading dimension */
    int64_t ldb, ldx; /* 0: the matrix's order */
    accsplit_transpose transpose;
    accsplit_substitution substitution;
    /* NULL, or the row of B and of X that each column of the factor stands for, as in
     * accsplit_matrix. */
    const void *permutation;
    int index_bytes; /* of each entry of the permutation: 4 or 8; 0 is 4 */
    void *reserved[4];
} accsplit_system;

/* Solves with a factor of this structure, by the plan that accsplit_exec_factor has kept, or else
 * by a new one. It follows the same limits on threads, and is otherwise as the next call. */
ACCSPLIT_API accsplit_status accsplit_exec_solve(accsplit_exec *exec,
                                                 const accsplit_structure *structure,
                                                 const accsplit_factor *factor,
                                                 const accsplit_system *system,
                                                 accsplit_error *error);

/* Solves with a complete factor of the plan's structure and form. It reads where the factor's
 * values are, and which rows were exchanged, but not its matrix. It needs no BLAS.
 *
 * With an executor it counts as a call on that, and uses as many of its threads as are predicted to
 * pay. With NULL it runs on the calling thread, and any number of threads may do so at once. After
 * a failure, X is as it was. */
ACCSPLIT_API accsplit_status accsplit_plan_solve(accsplit_exec *exec, const accsplit_plan *plan,
                                                 const accsplit_factor *factor,
                                                 const accsplit_system *system,
                                                 accsplit_error *error);

#ifdef __cplusplus
}
#endif

#endif
