/* Runs a plan: a supernodal factorization, by Cholesky or LU as the structure says, on the
 * caller's own storage. accsplit_exec.h includes this header.
 *
 * Host threads and the accelerator work at the same time. A plan gives the same bits on every run,
 * whichever thread happens to take which step. Every factor is checked before it is returned. */
#ifndef ACCSPLIT_CHOLESKY_H
#define ACCSPLIT_CHOLESKY_H

#include "accsplit_exec.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What repeated factorizations by one plan share: workspace, buffers, and the device's indices. */
typedef struct accsplit_cholesky accsplit_cholesky;

typedef enum accsplit_triangle { ACCSPLIT_LOWER = 0, ACCSPLIT_UPPER = 1 } accsplit_triangle;

/* A square sparse matrix in compressed columns, of the executor's type. Column j has the entries
 * from starts[j] to starts[j + 1] - 1 of `rows` and `values`, in any order and none twice. */
typedef struct accsplit_matrix {
    int64_t order;
    int index_bytes;            /* of each entry of every array of indices here: 4 or 8; 0 is 4 */
    accsplit_triangle triangle; /* the only one that Cholesky reads; LU reads both */
    const void *starts, *rows, *values;
    const void *counts;    /* NULL, or each column's number of entries, if there are gaps */
    const void *imaginary; /* NULL, or a complex type's imaginary parts, apart from `values` */
    /* NULL, or the column of this matrix that each column of the factor stands for. */
    const void *permutation;
    double shift; /* is added to the diagonal */
    void *reserved[4];
} accsplit_matrix;

/* Some whole columns of one supernode, which the caller is to set to the matrix's entries on and
 * below the diagonal. They are zero already. */
typedef struct accsplit_fill {
    int supernode, first_column, columns;
    void *values; /* of the first of these columns; each is `height` long, with no gaps */
    int height;
    const int32_t *rows; /* the supernode's */
    /* positions[r] is the place in `rows` of matrix row r. For a row that the supernode does not
     * have it is any number from 0 up, so check it against `height` and `rows`. */
    const int32_t *positions;
    int thread; /* from 0 to the plan's threads - 1; no two calls at once have the same */
} accsplit_fill;

typedef struct accsplit_factor {
    /* Each supernode is a column-major rectangle, as tall as its rows. For LU it has twice as many
     * columns: each of L is followed by the same of U^T. L has ones on its diagonal, and what lies
     * above either diagonal is undefined. */
    void *values;
    /* Where each starts, in entries. NULL: one follows another. */
    const void *value_starts;
    int index_bytes; /* of each of value_starts: 4 or 8; 0 is the structure's */
    /* It runs on any of the threads, and after a bad pivot may be asked for some columns again.
     * With neither this nor `matrix`, the values hold the matrix already, and the failing supernode
     * is left undefined. */
    void (*fill)(void *context, const accsplit_fill *fill);
    void *context;
    /* The quickest way: the library reads the entries itself, and does not call `fill`. An entry
     * that the structure has no place for gives ACCSPLIT_INVALID. LU has only this way. */
    const accsplit_matrix *matrix;
    /* LU needs room here for a number for each column: the row of the same supernode that it moves
     * to that place. A row of L that lies below its supernode's columns keeps its place. */
    int32_t *pivot_rows;
    double most_multiplier; /* LU takes a larger entry of L for a bad pivot; 0 is no limit */
    void *reserved[1];
} accsplit_factor;

typedef struct accsplit_factored {
    /* -1, or the lowest column whose pivot is not positive (or is NaN). The columns before it are
     * then complete, and the others undefined. For LU, it is a column near which no pivot could be
     * found; the matrix need not be singular, and the whole factor is undefined. */
    int64_t bad_column;
    double seconds;
    double host_busy_seconds; /* summed over the threads */
    /* By how much the factor missed the matrix in the check, and by how much it may, relative to
     * the diagonal. The first is NaN if the matrix is not finite, and so nothing can be checked. */
    float check_error, check_tolerance;
    double acc_busy_seconds; /* during which the accelerator had work or transfers queued */
    /* For LU: the largest real or imaginary part in L, in the columns whose pivot was the diagonal
     * entry and in the others; and the least and the largest modulus on U's diagonal. */
    double largest_multiplier, largest_exchanged_multiplier;
    double least_pivot, largest_pivot;
} accsplit_factored;

/* Factors by a plan that the executor makes and keeps for each structure, so it needs a model. The
 * statuses are those of accsplit_cholesky_factor.
 *
 * Unless the settings gave a number of threads, it uses no more than the lowest limit that the user
 * has set, for OpenMP, a BLAS or the CPUs. The accelerator starts once the savings that were passed
 * up would have paid for that. If it fails or is full, the host does the work, given a `matrix` or
 * a `fill`. A plan that uses it is made again when its times turn out wrong, which may change the
 * factor's last bits. */
ACCSPLIT_API accsplit_status accsplit_exec_factor(accsplit_exec *exec,
                                                  const accsplit_structure *structure,
                                                  const accsplit_factor *factor,
                                                  accsplit_factored *factored,
                                                  accsplit_error *error);

/* The calls below run a plan that the caller holds. */

/* Starts the accelerator, and gives the most that a plan may hold there, for its options. */
ACCSPLIT_API accsplit_status accsplit_cholesky_room(accsplit_exec *exec, size_t *device_bytes,
                                                    accsplit_error *error);

/* Prepares to run a plan, and starts the accelerator if the plan uses it. The executor and the plan
 * must have the same type, and outlive the result, which is freed with accsplit_cholesky_close. It
 * uses the plan's number of threads, or the executor's if that is less. It fails with
 * ACCSPLIT_DEVICE if the accelerator is missing, and ACCSPLIT_NO_MEMORY if either side lacks room.
 * On failure *cholesky is NULL. */
ACCSPLIT_API accsplit_status accsplit_cholesky_open(accsplit_exec *exec, const accsplit_plan *plan,
                                                    accsplit_cholesky **cholesky,
                                                    accsplit_error *error);

/* Factors; this counts as a call on the executor. A bad pivot is no failure, and ends the work
 * early. After ACCSPLIT_DEVICE the values are undefined and nothing writes to them any more; a plan
 * for the host alone still runs on the same executor. ACCSPLIT_WRONG_FACTOR says that the values
 * are not the matrix's factor. */
ACCSPLIT_API accsplit_status accsplit_cholesky_factor(accsplit_cholesky *cholesky,
                                                      const accsplit_factor *factor,
                                                      accsplit_factored *factored,
                                                      accsplit_error *error);

/* NULL is ignored. */
ACCSPLIT_API void accsplit_cholesky_close(accsplit_cholesky *cholesky);

#ifdef __cplusplus
}
#endif

#include "accsplit/solve.h"

#endif
