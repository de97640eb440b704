/* Lays out the check's vectors, and draws x and y. */
#include "base/random.h"
#include "exec/plan/check_parts.h"

/* LU has the most. */
enum { CHECK_VECTORS = 9 };

size_t check_doubles(char type, int columns)
{
    return (size_t)CHECK_VECTORS * (type_is_complex(type) ? 2 : 1) * ((size_t)columns + 1);
}

/* Within 4%, which is all that scaling needs, at a fraction of the exact one's cost. */
SPECIALIZED double rough_inverse_root(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = 0x5fe6eb50c7b537a9U - (bits >> 1);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Each part has a random sign, and a size from 0.5 to 1.5 before scaling, so that none hides its
 * row. */
SPECIALIZED void draw(const struct check *check, char type, int j, double diagonal)
{
    const int parts = type_is_complex(type) ? 2 : 1;
    double size = fabs(diagonal);
    double scale = size == 0 || !isfinite(size)
                       ? 1
                       : rough_inverse_root(parts * 0.25 * larger(size, least_diagonal(type))) / 2;
    uint64_t bits = random_mix(check->seed + (uint64_t)j);
    for (int probe = 0; probe < check->probes; probe++)
        for (int part = 0; part < parts; part++, bits >>= 16) {
            double unit = (int16_t)bits * 0x1p-15;
            check->probe[probe][(int64_t)parts * j + part] = scale * (unit + copysign(0.5, unit));
        }
    /* A wrong entry of a real symmetric matrix shows as x_i y_j + x_j y_i, which could cancel. So y
     * is x times one of two ratios, of mean 0 and variance 1, no two of which sum to near 0. */
    if (type == 's' && check->is_symmetric)
        check->probe[1][j] = check->probe[0][j] * (bits % 4 ? 1 / sqrt(3) : -sqrt(3));
}

SPECIALIZED void draw_by_matrix_as(accsplit_cholesky *run, char type, int bytes, int first, int end)
{
    const accsplit_matrix a = *run->factor->matrix;
    const struct check check = run->check;
    for (int j = first; j < end; j++) {
        int64_t start = index_at(a.starts, bytes, j);
        int64_t stop = matrix_column_end(&a, bytes, j);
        if (is_lu(run)) { /* whose diagonal may be zero */
            double size = fabs(a.shift);
            for (int64_t at = start; at < stop; at++)
                size += fabs(creal(matrix_value(&a, type, at))) +
                        fabs(cimag(matrix_value(&a, type, at)));
            draw(&check, type, run->entries.column_of[j], size);
            continue;
        }
        /* It is at one end of a sorted triangle's column. */
        int64_t at = stop > start && index_at(a.rows, bytes, stop - 1) == j ? stop - 1 : start;
        while (at < stop && index_at(a.rows, bytes, at) != j)
            at++;
        double diagonal = at < stop ? creal(matrix_value(&a, type, at)) : 0;
        draw(&check, type, run->entries.column_of[j], diagonal + a.shift);
    }
}

static void draw_by_matrix(accsplit_cholesky *run, int thread, int first, int end)
{
    (void)thread;
    BY_FORMAT(draw_by_matrix_as, run, first, end);
    zero_sums(&run->check, run->check.factor_sums, first, end);
    if (!is_lu(run))
        return;
    zero_sums(&run->check, run->check.matrix_sums, first, end);
    memset(run->check.sizes[1].largest + first, 0, (size_t)(end - first) * sizeof(double));
}

static void draw_by_values(accsplit_cholesky *run, int thread, int s, int column, int width)
{
    const struct check *check = &run->check;
    int first = run->host.tree->first[s] + column;
    if (run->factor->fill)
        fill_columns(run, thread, s, column, width);
    for (int c = 0; c < width; c++)
        draw(check, run->host.type, first + c, diagonal_entry(run, s, column + c));
    zero_sums(check, check->factor_sums, first, first + width);
}

void check_begin(accsplit_cholesky *run)
{
    struct workspace *space = &run->exec->workspace;
    struct check *check = &run->check;
    int columns = run->host.tree->columns;
    *check = (struct check){.is_symmetric = !is_lu(run),
                            .probes = is_lu(run) ? 2 : probes_of(run->host.type),
                            .parts = type_is_complex(run->host.type) ? 2 : 1,
                            .seed = random_next(&space->random)};
    size_t length = (size_t)check->parts * (size_t)columns;
    for (int i = 0; i < 2; i++) {
        check->probe[i] = space->check_vectors + 3 * length * (size_t)(i % check->probes);
        check->factor_sums[i] = check->probe[i] + length;
        check->sizes[i].sums = check->matrix_sums[i] = check->factor_sums[i] + length;
    }
    check->exchanged_probe = space->check_vectors + 6 * length;
    check->sizes[1].largest = check->exchanged_probe + length;
    check->pivot_sizes = check->sizes[1].largest + length;
    for (int i = 0; i < run->threads * CHECK_TOTALS; i++)
        space->check_totals[i] = 0;
    if (run->factor->matrix)
        for_ranges(run, columns, draw_by_matrix);
    else
        for_columns(run, columns, draw_by_values);
}
