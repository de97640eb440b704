/* The check of a factor: for random x and y, scaled by the diagonal, y^H A x = (L^H y)^H (L^H x).
 *
 * In double precision y is x. In single precision that would add up the rounding errors of all the
 * diagonal, and hide a wrong entry among them, so y is drawn apart. The sums are in double, and use
 * no BLAS.
 *
 * For LU it is y^H P A x = (L^H y)^H (U x), with x and y apart. The first probe is conj(x), which
 * makes the sums of U^T with it conj(U x). */
#ifndef EXEC_PLAN_CHECK_H
#define EXEC_PLAN_CHECK_H

#include "accsplit_exec.h"
#include "exec/plan/column_sums.h"

/* Each thread has this many totals, which fill whole cache lines. */
enum { CHECK_TOTALS = 8 };

/* Each vector has `parts` numbers for each column. The second of each pair is for y. */
struct check {
    int probes, parts;
    bool is_symmetric;
    uint64_t seed;
    int end; /* of the columns that are checked */
    double *probe[2];
    double *factor_sums[2]; /* L^H x */
    /* Without a matrix: the same for the lower triangle of A, less half its diagonal. */
    double *matrix_sums[2];
    /* For LU. The last has one number for each column. */
    struct column_sizes sizes[2];
    double *exchanged_probe; /* y, with its rows as in L's diagonal blocks */
    double *pivot_sizes;
};

/* The size of those vectors together. */
size_t check_doubles(char type, int columns);

/* Draws x and y. Without a matrix, it has all the values filled for that. */
void check_begin(accsplit_cholesky *run);

/* Sums some columns of a supernode that hold the matrix's entries. */
void check_add_matrix(accsplit_cholesky *run, int s, int column, int width);

/* Sums rows `first` to `end` of a finished panel, while they are in the cache. Threads may share a
 * panel by rows. For LU it leaves out the rows of L that are the supernode's own, and takes too
 * large a multiplier for a bad pivot. */
void check_add_factor(accsplit_cholesky *run, int s, int column, int width, int first, int end);

/* For LU: notes a supernode's pivot_rows, and then sums those own rows for some of its columns. */
void check_note_exchanges(accsplit_cholesky *run, int s);
void check_add_exchanged(accsplit_cholesky *run, int s, int column, int width);

/* Judges the factor, or the columns before a bad pivot and that pivot. */
accsplit_status check_end(accsplit_cholesky *run, accsplit_factored *factored,
                          accsplit_error *error);

#endif
