/* Gives each weak pivot a neighbour of its own, and moves it behind that one. */
#include "adapters/umfpack/weak_pivots.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "exec/plan/entries.h"

/* A diagonal entry is weak below this share of its column's largest. A neighbour is of use from
 * this share of what the best one would add to it. */
static const double slight = 0.01;

struct pivot {
    double size;
    int32_t place; /* in the order */
    int32_t ward;  /* the weak column that relies on this one, or -1 */
    bool is_weak, is_moved;
};

struct mending {
    char type;
    const accsplit_matrix *a;
    struct pivot *pivots;
};

static int64_t start_of(const struct mending *it, int64_t column)
{
    return index_at(it->a->starts, it->a->index_bytes, column);
}

static int64_t row_at(const struct mending *it, int64_t at)
{
    return index_at(it->a->rows, it->a->index_bytes, at);
}

static double size_of_entry(const struct mending *it, int64_t at)
{
    double complex value = matrix_value(it->a, it->type, at);
    return fabs(creal(value)) + fabs(cimag(value));
}

static void weigh_pivots(const struct mending *it, const int32_t *order)
{
    for (int32_t j = 0; j < it->a->order; j++) {
        struct pivot *pivot = &it->pivots[j];
        double largest = 0;
        for (int64_t at = start_of(it, j), end = start_of(it, j + 1); at < end; at++) {
            largest = larger(largest, size_of_entry(it, at));
            pivot->size = row_at(it, at) == j ? size_of_entry(it, at) : pivot->size;
        }
        pivot->is_weak = !(pivot->size > slight * largest);
        pivot->ward = -1;
        it->pivots[order[j]].place = j;
    }
}

/* What eliminating the row of one of a weak column's entries adds to that column's diagonal. */
static double support_from(const struct mending *it, int32_t column, int64_t at)
{
    const int64_t neighbour = row_at(it, at);
    const struct pivot *pivot = &it->pivots[neighbour];
    if (pivot->is_weak)
        return 0;
    int64_t across = start_of(it, neighbour);
    for (int64_t count = start_of(it, neighbour + 1) - across; count > 1; count -= count / 2)
        across += row_at(it, across + count / 2) <= column ? count / 2 : 0;
    return row_at(it, across) == column
               ? size_of_entry(it, at) / pivot->size * size_of_entry(it, across)
               : 0;
}

/* The earliest free one that is of use; NULL if there is none, or none is needed. */
static struct pivot *choose_neighbour(const struct mending *it, int32_t column)
{
    const int64_t end = start_of(it, column + 1);
    double best = 0;
    for (int64_t at = start_of(it, column); at < end; at++)
        best = larger(best, support_from(it, column, at));
    struct pivot *chosen = NULL;
    for (int64_t at = start_of(it, column); at < end && it->pivots[column].size < slight * best;
         at++) {
        struct pivot *pivot = &it->pivots[row_at(it, at)];
        if (pivot->ward < 0 && (!chosen || pivot->place < chosen->place) &&
            support_from(it, column, at) >= slight * best)
            chosen = pivot;
    }
    return chosen;
}

static void put_index(void *indices, int index_bytes, int64_t at, int32_t index)
{
    if (index_bytes == 8)
        ((int64_t *)indices)[at] = index;
    else
        ((int32_t *)indices)[at] = index;
}

void *postpone_weak_pivots(char type, const accsplit_matrix *a, const int32_t *order)
{
    struct mending it = {type, a, calloc((size_t)a->order, sizeof *it.pivots)};
    if (!it.pivots)
        return NULL;
    weigh_pivots(&it, order);
    bool has_moved = false;
    for (int32_t k = 0; k < a->order; k++) {
        struct pivot *neighbour =
            it.pivots[order[k]].is_weak ? choose_neighbour(&it, order[k]) : NULL;
        if (!neighbour)
            continue;
        neighbour->ward = order[k];
        has_moved |= it.pivots[order[k]].is_moved = neighbour->place > k;
    }
    void *mended = has_moved ? malloc((size_t)a->order * (size_t)a->index_bytes) : NULL;
    for (int64_t k = 0, next = 0; mended && k < a->order; k++) {
        const struct pivot *pivot = &it.pivots[order[k]];
        if (!pivot->is_moved)
            put_index(mended, a->index_bytes, next++, order[k]);
        if (pivot->ward >= 0 && it.pivots[pivot->ward].is_moved)
            put_index(mended, a->index_bytes, next++, pivot->ward);
    }
    free(it.pivots);
    return mended;
}
