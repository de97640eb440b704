/* Where each entry of a caller's sparse matrix lies in the factor. */
#ifndef EXEC_PLAN_ENTRIES_H
#define EXEC_PLAN_ENTRIES_H

#include <complex.h>

#include "accsplit_exec.h"
#include "base/util.h"
#include "model/sample.h"
#include "partition/plan/tree.h"

struct entry_map {
    int32_t *column_of; /* the factor's column, for each of the matrix's */
    int64_t *start;     /* of each of the factor's columns in the next two, and then the total */
    int32_t *place;     /* among its supernode's rows; one of U^T lies so many rows further down */
    int64_t *source;    /* in the matrix's values; complemented if the entry is conjugated */
    int triangles;
    /* A copy of all that those were made from. */
    int index_bytes;
    accsplit_triangle triangle;
    struct kept_array {
        void *data;
        size_t bytes;
    } kept[4];
    size_t bytes;     /* of all this */
    unsigned version; /* goes up whenever the map changes */
};

/* Makes the map anew, unless it is for this very pattern. After a failure it is empty. */
accsplit_status entry_map_update(struct entry_map *map, const struct tree *tree,
                                 const accsplit_matrix *a, accsplit_error *error);
void entry_map_free(struct entry_map *map);

/* Does the work of a `fill` function. */
void entries_put(const struct entry_map *map, const accsplit_matrix *matrix, char type,
                 const accsplit_fill *fill);

/* Writes the entries of one of the factor's columns without gaps, in the map's order. The diagonal
 * one, whose place is given, comes first, also if the matrix lacks it. */
void entries_list(const struct entry_map *map, const accsplit_matrix *matrix, char type, int column,
                  int diagonal_place, void *list);

SPECIALIZED int64_t matrix_column_end(const accsplit_matrix *a, int index_bytes, int64_t column)
{
    return a->counts
               ? index_at(a->starts, index_bytes, column) + index_at(a->counts, index_bytes, column)
               : index_at(a->starts, index_bytes, column + 1);
}

SPECIALIZED bool matrix_reads(const accsplit_matrix *a, int64_t row, int64_t column)
{
    return a->triangle == ACCSPLIT_LOWER ? row >= column : row <= column;
}

SPECIALIZED double real_at(char type, const void *values, int64_t at)
{
    return type_is_single(type) ? ((const float *)values)[at] : ((const double *)values)[at];
}

SPECIALIZED double complex matrix_value(const accsplit_matrix *a, char type, int64_t at)
{
    if (!type_is_complex(type))
        return real_at(type, a->values, at);
    union {
        double parts[2];
        double complex whole;
    } value = {
        {real_at(type, a->values, a->imaginary ? at : 2 * at),
         a->imaginary ? real_at(type, a->imaginary, at) : real_at(type, a->values, 2 * at + 1)}};
    return value.whole;
}

#endif
