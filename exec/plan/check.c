/* Totals the two sides of the check, and judges. After a bad pivot it covers the entries of A in
 * the columns before it and their mirror images. On the factor's side that is all the sums of those
 * columns, less what their rows from the pivot on give by themselves. */
#include <limits.h>

#include "base/error.h"
#include "base/sorted.h"
#include "exec/plan/check_parts.h"

/* Places among a thread's totals. A complex total takes two. */
enum { OF_MATRIX = 0, OF_FACTOR = 2, LOWER_SQUARES = 4, PIVOT_SQUARES = 5 };
enum { SIZES = 6, SIZE_SQUARES = 7 };

static double epsilon_of(char type)
{
    return type_is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

/* ---- Numbers. C's own complex product is slow, for the sake of infinities. ---- */

struct number {
    double real, imaginary;
};

SPECIALIZED struct number number_at(char type, const double *vector, int64_t at)
{
    return type_is_complex(type) ? (struct number){vector[2 * at], vector[2 * at + 1]}
                                 : (struct number){vector[at], 0};
}

/* sum + conj(a) b */
SPECIALIZED struct number add_inner(char type, struct number sum, struct number a, struct number b)
{
    if (!type_is_complex(type))
        return (struct number){sum.real + a.real * b.real, 0};
    return (struct number){sum.real + (a.real * b.real + a.imaginary * b.imaginary),
                           sum.imaginary + (a.real * b.imaginary - a.imaginary * b.real)};
}

/* Column j's part of y^H A x, from its lower triangle's sums with x and with y. */
SPECIALIZED struct number add_column(char type, struct number sum, const struct check *check, int j,
                                     const struct number lower[2])
{
    sum = add_inner(type, sum, lower[1], number_at(type, check->probe[0], j));
    return add_inner(type, sum, number_at(type, check->probe[1], j), lower[0]);
}

static void add_total(accsplit_cholesky *run, int thread, int place, struct number sum)
{
    long double *totals = run->exec->workspace.check_totals + (size_t)thread * CHECK_TOTALS;
    totals[place] += sum.real;
    totals[place + 1] += sum.imaginary;
}

/* Adds up the threads' totals, and zeroes them. */
static void take_totals(accsplit_cholesky *run, long double sums[CHECK_TOTALS])
{
    long double *totals = run->exec->workspace.check_totals;
    for (int i = 0; i < run->threads * CHECK_TOTALS; i++) {
        sums[i % CHECK_TOTALS] += totals[i];
        totals[i] = 0;
    }
}

/* ---- The two sides ---- */

/* Either triangle's column gives the same part as a lower one's. */
SPECIALIZED struct number matrix_part_as(accsplit_cholesky *run, char type, int bytes, int first,
                                         int end)
{
    const accsplit_matrix a = *run->factor->matrix;
    const struct check check = run->check;
    const int32_t *column_of = run->entries.column_of;
    struct number sum = {0, 0};
    for (int j = first; j < end; j++) {
        int column = column_of[j];
        struct number sums[2] = {{0, 0}, {0, 0}};
        for (int probe = 0; probe < probes_of(type) && a.shift != 0 && column < check.end; probe++)
            sums[probe] = add_inner(type, sums[probe], (struct number){a.shift / 2, 0},
                                    number_at(type, check.probe[probe], column));
        int64_t stop = matrix_column_end(&a, bytes, j);
        for (int64_t at = index_at(a.starts, bytes, j); at < stop; at++) {
            int64_t i = index_at(a.rows, bytes, at);
            if (!matrix_reads(&a, i, j) || min_int(column_of[i], column) >= check.end)
                continue;
            double complex value = matrix_value(&a, type, at);
            struct number entry = {(i == j ? 0.5 : 1) * creal(value), cimag(value)};
            for (int probe = 0; probe < probes_of(type); probe++)
                sums[probe] = add_inner(type, sums[probe], entry,
                                        number_at(type, check.probe[probe], column_of[i]));
        }
        sums[1] = sums[probes_of(type) - 1];
        sum = add_column(type, sum, &check, column, sums);
    }
    return sum;
}

static void total_matrix(accsplit_cholesky *run, int thread, int first, int end)
{
    const struct check *check = &run->check;
    const char type = run->host.type;
    struct number sum = {0, 0};
    if (run->factor->matrix)
        sum = BY_FORMAT(matrix_part_as, run, first, end);
    for (int j = first; !run->factor->matrix && j < min_int(end, check->end); j++)
        sum = add_column(type, sum, check, j,
                         (struct number[]){number_at(type, check->matrix_sums[0], j),
                                           number_at(type, check->matrix_sums[1], j)});
    add_total(run, thread, OF_MATRIX, sum);
}

static void total_factor(accsplit_cholesky *run, int thread, int first, int end)
{
    const struct check *check = &run->check;
    struct number sum = {0, 0};
    /* As reals, the sums of x and of y meet for the real part. */
    const double *x = check->factor_sums[0];
    const double *y = check->factor_sums[1];
    int64_t from = (int64_t)check->parts * first;
    int64_t to = (int64_t)check->parts * min_int(end, check->end);
    double real = 0;
#pragma omp simd reduction(+ : real)
    for (int64_t i = from; i < to; i++)
        real += y[i] * x[i];
    sum.real = real;
    for (int64_t i = from; check->parts == 2 && i < to; i += 2)
        sum.imaginary += y[i] * x[i + 1] - y[i + 1] * x[i];
    add_total(run, thread, OF_FACTOR, sum);
}

static void total_both(accsplit_cholesky *run, int thread, int first, int end)
{
    total_matrix(run, thread, first, end);
    total_factor(run, thread, first, end);
}

/* ---- The two sides for LU, both conjugated ---- */

SPECIALIZED struct number conjugate(struct number a)
{
    return (struct number){a.real, -a.imaginary};
}

SPECIALIZED void total_lu_as(accsplit_cholesky *run, char type, int bytes, int thread, int first,
                             int end)
{
    const accsplit_matrix a = *run->factor->matrix;
    const struct check check = run->check;
    const int32_t *column_of = run->entries.column_of;
    struct number of_matrix = {0, 0};
    struct number of_factor = {0, 0};
    struct number sizes = {0, 0}; /* and their squares */
    for (int j = first; j < end; j++) {
        struct number sum = add_inner(type, (struct number){0, 0}, (struct number){a.shift, 0},
                                      number_at(type, check.probe[1], column_of[j]));
        int64_t stop = matrix_column_end(&a, bytes, j);
        for (int64_t at = index_at(a.starts, bytes, j); at < stop; at++) {
            double complex value = matrix_value(&a, type, at);
            sum =
                add_inner(type, sum, (struct number){creal(value), cimag(value)},
                          number_at(type, check.probe[1], column_of[index_at(a.rows, bytes, at)]));
        }
        of_matrix = add_inner(type, of_matrix, conjugate(sum),
                              number_at(type, check.probe[0], column_of[j]));
        of_factor = add_inner(type, of_factor, conjugate(number_at(type, check.factor_sums[1], j)),
                              number_at(type, check.factor_sums[0], j));
        struct number upper = number_at(type, check.sizes[0].sums, j);
        struct number lower = number_at(type, check.sizes[1].sums, j);
        double size = (upper.real + upper.imaginary) * (lower.real + lower.imaginary);
        sizes = (struct number){sizes.real + size, sizes.imaginary + size * size};
    }
    add_total(run, thread, OF_MATRIX, of_matrix);
    add_total(run, thread, OF_FACTOR, of_factor);
    add_total(run, thread, SIZES, sizes);
}

static void total_lu(accsplit_cholesky *run, int thread, int first, int end)
{
    BY_FORMAT(total_lu_as, run, thread, first, end);
}

static void report_pivots(const accsplit_cholesky *run, accsplit_factored *factored)
{
    const struct check *check = &run->check;
    factored->least_pivot = check->end ? INFINITY : 0;
    for (int j = 0; j < check->end; j++) {
        double *largest = run->factor->pivot_rows[j] == j ? &factored->largest_multiplier
                                                          : &factored->largest_exchanged_multiplier;
        *largest = larger(*largest, check->sizes[1].largest[j]);
        factored->least_pivot = smaller(factored->least_pivot, check->pivot_sizes[j]);
        factored->largest_pivot = larger(factored->largest_pivot, check->pivot_sizes[j]);
    }
}

/* ---- After a bad pivot ---- */

/* Sums the rows from the pivot on by themselves. Those are not bounded by the diagonal, so their
 * size is noted too. */
static void sum_lower_rows(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    const struct check *check = &run->check;
    const char type = run->host.type;
    struct factor_panel panel = view_panel(&run->host, s, column, width);
    int first = count_below(panel.rows, panel.height, check->end);
    zero_sums(check, check->factor_sums, panel.rows[0], panel.rows[0] + width);
    check_add_factor(run, s, column, width, first, panel.height);
    struct number squares = {0, 0}; /* of all those rows, scaled, and of the pivot's row */
    for (int j = 0; j < width; j++)
        for (int i = first; i < panel.height; i++) {
            double scale = check->probe[0][(int64_t)check->parts * panel.rows[i]];
            for (int part = 0; part < check->parts; part++) {
                double value =
                    real_at(type, panel.values, check->parts * (i + (int64_t)j * panel.ld) + part);
                squares.real += (value * scale) * (value * scale);
                squares.imaginary += panel.rows[i] == check->end ? value * value : 0;
            }
        }
    add_total(run, thread, LOWER_SQUARES, squares);
}

/* ---- The verdict ---- */

/* A program may have set the vector unit's rounding alone, which fegetround does not read. */
static bool rounds_to_nearest(void)
{
    volatile double one = 1;
    return one + 0.75 * DBL_EPSILON > 1 && one + 0.25 * DBL_EPSILON == 1;
}

/* An entry of A - L L^H has gone through about as many roundings as a column of L has entries.
 * Their signs are random, unless the rounding is directed. What is rounded is a part of a Schur
 * complement, whose scaled Frobenius norm is at most A's, and so the root of A's nonzeros. With one
 * probe, the diagonal's errors all meet positive numbers, and may add up. With directed
 * rounding, so do those of the check's own sums over a range of columns.
 *
 * What LU rounds is bounded by |y|^T |L| |U| |x| instead, a sum over the columns. So growth widens
 * the tolerance, and is not taken for a wrong factor. */
static double tolerance_of(const accsplit_cholesky *run, const long double *sums,
                           double lower_squares)
{
    const struct tree *tree = run->host.tree;
    const char type = run->host.type;
    double entries =
        run->plan->summary.factor_bytes / (double)form_entry_bytes(run->plan->form, type);
    double nonzeros =
        2 * (run->factor->matrix ? (double)run->entries.start[tree->columns] : entries);
    double roundings = 16 + entries / max_int(tree->columns, 1);
    double growth = rounds_to_nearest() ? sqrt(roundings) : roundings;
    double on_diagonal = roundings + (rounds_to_nearest() ? 0 : 256);
    if (is_lu(run))
        return 2 * epsilon_of(type) *
               (double)(sums[SIZES] + 4 * growth * sqrtl(sums[SIZE_SQUARES]));
    return 4 * epsilon_of(type) *
           (growth * (sqrt(nonzeros + tree->columns) + lower_squares) +
            (run->check.probes == 1 ? on_diagonal * tree->columns : 0));
}

/* A wrong update can also spoil only the pivot. Its column is undefined, and so can be filled. */
static accsplit_status check_pivot(accsplit_cholesky *run, int s, double row_squares,
                                   accsplit_factored *factored, accsplit_error *error)
{
    const char type = run->host.type;
    int column = run->check.end - run->host.tree->first[s];
    fill_columns(run, 0, s, column, 1);
    double diagonal = diagonal_entry(run, s, column);
    if (!isfinite(diagonal))
        factored->check_error = NAN;
    else if (diagonal - row_squares >
             (16 + run->check.end) * epsilon_of(type) * larger(diagonal, least_diagonal(type)))
        return FAIL(error, ACCSPLIT_WRONG_FACTOR,
                    "the pivot of column %d came out as not positive, though it is %.3g",
                    run->check.end, diagonal - row_squares);
    return ACCSPLIT_OK;
}

accsplit_status check_end(accsplit_cholesky *run, accsplit_factored *factored,
                          accsplit_error *error)
{
    const struct tree *tree = run->host.tree;
    struct check *check = &run->check;
    bool can_fill = run->factor->matrix || run->factor->fill;
    bool has_failed = atomic_load(&run->bad_column) < INT_MAX;
    int s = -1;
    if (has_failed && is_lu(run)) {
        factored->check_error = NAN;
        return ACCSPLIT_OK;
    }
    check->end = has_failed ? atomic_load(&run->bad_column) : tree->columns;
    if (has_failed) {
        s = count_below(tree->first, tree->count, check->end + 1) - 1;
        check->end = can_fill ? check->end : tree->first[s];
        zero_sums(check, check->factor_sums, tree->first[s], check->end);
        check_add_factor(run, s, 0, check->end - tree->first[s], 0, tree_height(tree, s));
    }
    long double sums[CHECK_TOTALS] = {0};
    long double lower[CHECK_TOTALS] = {0};
    for_ranges(run, tree->columns, is_lu(run) ? total_lu : total_both);
    take_totals(run, sums);
    if (is_lu(run))
        report_pivots(run, factored);
    if (has_failed) {
        for_columns(run, check->end, sum_lower_rows);
        for_ranges(run, check->end, total_factor);
        take_totals(run, lower);
    }
    double missed = 0;
    for (int part = 0; part < 2; part++)
        missed += fabs(
            (double)(sums[OF_MATRIX + part] - sums[OF_FACTOR + part] + lower[OF_FACTOR + part]));
    bool is_finite = isfinite((double)(sums[OF_MATRIX] + sums[OF_MATRIX + 1]));
    double tolerance = tolerance_of(run, sums, (double)lower[LOWER_SQUARES]);
    factored->check_tolerance = (float)tolerance;
    factored->check_error = !is_finite ? NAN : isfinite(missed) ? (float)missed : INFINITY;
    if (!is_finite)
        return ACCSPLIT_OK;
    if (!isfinite(missed) || missed > tolerance)
        return FAIL(error, ACCSPLIT_WRONG_FACTOR,
                    "the factor misses its matrix by %.3g, where rounding explains %.3g",
                    isfinite(missed) ? missed : INFINITY, tolerance);
    return has_failed && can_fill
               ? check_pivot(run, s, (double)lower[PIVOT_SQUARES], factored, error)
               : ACCSPLIT_OK;
}
