/* The front's look at a matrix. It costs two passes over the pattern at most. */
#include "adapters/umfpack/screen.h"

#include <stdlib.h>

#include "base/indices.h"

static const char *const invalid = "the matrix was not valid";

static bool is_zero(char type, const accsplit_matrix *a, int64_t at)
{
    const double *values = a->values;
    const double *imaginary = a->imaginary;
    return type == 'd' ? values[at] == 0
           : imaginary ? values[at] == 0 && imaginary[at] == 0
                       : values[2 * at] == 0 && values[2 * at + 1] == 0;
}

/* False unless the columns follow each other, and the rows of each ascend. */
static bool count_diagonal(char type, const accsplit_matrix *a, struct pattern_counts *counts)
{
    const int bytes = a->index_bytes;
    const int64_t entries = counts->off_diagonal = index_at(a->starts, bytes, a->order);
    for (int64_t j = 0, at = 0; j < a->order; j++) {
        int64_t end = index_at(a->starts, bytes, j + 1);
        if (index_at(a->starts, bytes, j) != at || end > entries)
            return false;
        for (int64_t last = -1; at < end; at++) {
            int64_t i = index_at(a->rows, bytes, at);
            if (i <= last || i >= a->order)
                return false;
            if (i == j) {
                counts->off_diagonal--;
                counts->diagonal += !a->values || !is_zero(type, a, at);
            }
            counts->band = i - j > counts->band ? i - j : counts->band;
            last = i;
        }
    }
    return true;
}

/* Rows ascend, so the partners of the entries below the diagonal come up in order too. */
static bool count_mirrored(const accsplit_matrix *a, struct pattern_counts *counts)
{
    const int bytes = a->index_bytes;
    int32_t *next = malloc((size_t)a->order * sizeof *next);
    if (!next)
        return false;
    for (int64_t j = 0; j < a->order; j++)
        next[j] = (int32_t)index_at(a->starts, bytes, j);
    for (int64_t j = 0; j < a->order; j++)
        for (int64_t at = next[j], end = index_at(a->starts, bytes, j + 1); at < end; at++) {
            int64_t i = index_at(a->rows, bytes, at);
            if (i <= j)
                continue;
            int64_t stop = index_at(a->starts, bytes, i + 1);
            while (next[i] < stop && index_at(a->rows, bytes, next[i]) < j)
                next[i]++;
            counts->mirrored += next[i] < stop && index_at(a->rows, bytes, next[i]) == j ? 2 : 0;
        }
    free(next);
    return true;
}

const char *screen_matrix(char type, const accsplit_matrix *a, const double *control,
                          bool takes_small, struct pattern_counts *counts)
{
    /* A smaller matrix may be factored sooner than the profile is read. */
    enum { FEWEST_ENTRIES = 50000, MOST_ENTRIES = 1 << 29 };
    /* UMFPACK prefers the diagonal from 90% and 30 or 50% on. Between 50 and 70% it saves much of
     * the fill that A + A^T has. */
    enum { DIAGONAL_PERCENT = 90, MIRRORED_PERCENT = 70 };
    if (a->order <= 0 || !a->starts || !a->rows)
        return invalid;
    int64_t entries = index_at(a->starts, a->index_bytes, a->order);
    if (entries < FEWEST_ENTRIES && !takes_small)
        return "the matrices were too small to gain";
    if (entries > MOST_ENTRIES)
        return "the matrix had too many entries";
    if (umf_setting_is(control, CONTROL_ORDERING, UMF_ORDERING_GIVEN) ||
        umf_setting_is(control, CONTROL_ORDERING, UMF_ORDERING_NONE) ||
        umf_setting_is(control, CONTROL_ORDERING, UMF_ORDERING_USER) ||
        umf_setting_is(control, CONTROL_STRATEGY, UMF_STRATEGY_UNSYMMETRIC))
        return "the program chose its own ordering or strategy";
    if (umf_setting(control, CONTROL_DROPTOL) > 0)
        return "the program asked to drop small entries";
    *counts = (struct pattern_counts){0};
    if (!count_diagonal(type, a, counts))
        return invalid;
    if (100 * counts->diagonal < DIAGONAL_PERCENT * a->order)
        return "too much of the diagonal was zero";
    if (counts->band < UMF_LEAST_WIDTH && !takes_small)
        return UMF_TOO_NARROW;
    if (!count_mirrored(a, counts))
        return "there was too little memory";
    return 100 * counts->mirrored < MIRRORED_PERCENT * counts->off_diagonal
               ? "the pattern was far from symmetric"
               : NULL;
}
