/* Where each entry of a caller's sparse matrix lies in the factor. */
#include "exec/plan/entries.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

void entry_map_free(struct entry_map *map)
{
    free(map->column_of);
    free(map->start);
    free(map->place);
    free(map->source);
    for (int i = 0; i < COUNT(map->kept); i++)
        free(map->kept[i].data);
    *map = (struct entry_map){.version = map->version + 1};
}

static int index_bytes_of(const accsplit_matrix *a)
{
    return a->index_bytes ? a->index_bytes : 4;
}

static accsplit_status check_arrays(const accsplit_matrix *a, const struct tree *tree,
                                    accsplit_error *error)
{
    if (a->order != tree->columns)
        return FAIL(error, ACCSPLIT_INVALID, "the matrix has order %lld, and the structure %d",
                    (long long)a->order, tree->columns);
    if (!a->starts || (a->order && (!a->rows || !a->values)) ||
        (unsigned)a->triangle > ACCSPLIT_UPPER ||
        (index_bytes_of(a) != 4 && index_bytes_of(a) != 8))
        return FAIL(error, ACCSPLIT_INVALID,
                    "a matrix needs its starts, rows and values, a triangle, and indices of 4 or 8 "
                    "bytes");
    return ACCSPLIT_OK;
}

/* The length of `rows`, or -1 if some column ends before it starts. */
static int64_t rows_length(const accsplit_matrix *a)
{
    int bytes = index_bytes_of(a);
    int64_t length = 0;
    for (int64_t j = 0; j < a->order; j++) {
        int64_t start = index_at(a->starts, bytes, j);
        int64_t end = matrix_column_end(a, bytes, j);
        if (start < 0 || end < start)
            return -1;
        length = end > length ? end : length;
    }
    return length;
}

/* Compares the matrix's arrays with the copies; or with `copies`, makes those. */
static bool keep_pattern(struct entry_map *map, const accsplit_matrix *a, int64_t length,
                         bool copies)
{
    const void *arrays[] = {a->starts, a->counts, a->permutation, a->rows};
    const int64_t counts[] = {a->order + !a->counts, a->order, a->order, length};
    for (int i = 0; i < COUNT(arrays); i++) {
        struct kept_array *kept = &map->kept[i];
        size_t bytes = arrays[i] ? (size_t)counts[i] * (size_t)index_bytes_of(a) : 0;
        if (copies && bytes) {
            *kept = (struct kept_array){malloc(bytes), bytes};
            if (!kept->data)
                return false;
            memcpy(kept->data, arrays[i], bytes);
            map->bytes += bytes;
        } else if (kept->bytes != bytes || (bytes && memcmp(kept->data, arrays[i], bytes) != 0)) {
            return false;
        }
    }
    return true;
}

static accsplit_status invert_permutation(struct entry_map *map, const accsplit_matrix *a,
                                          accsplit_error *error)
{
    memset(map->column_of, -1, (size_t)a->order * sizeof *map->column_of);
    for (int j = 0; j < a->order; j++) {
        long long from = a->permutation ? index_at(a->permutation, map->index_bytes, j) : j;
        if (from < 0 || from >= a->order || map->column_of[from] >= 0)
            return FAIL(error, ACCSPLIT_INVALID,
                        "the permutation has %lld at place %d, which is out of range or a repeat",
                        from, j);
        map->column_of[from] = j;
    }
    return ACCSPLIT_OK;
}

/* A counting sort by the factor's column, in two passes. The second leaves each entry's row of the
 * factor in `place`. */
SPECIALIZED accsplit_status sort_entries(struct entry_map *map, const accsplit_matrix *a, int bytes,
                                         bool is_second, accsplit_error *error)
{
    for (long long j = 0; j < a->order; j++) {
        int64_t end = matrix_column_end(a, bytes, j);
        for (int64_t at = index_at(a->starts, bytes, j); at < end; at++) {
            long long i = index_at(a->rows, bytes, at);
            if (i < 0 || i >= a->order)
                return FAIL(error, ACCSPLIT_INVALID, "column %lld of the matrix has row %lld", j,
                            i);
            if (map->triangles == 1 && !matrix_reads(a, i, j))
                continue;
            int row = map->column_of[i];
            int column = map->column_of[j];
            int64_t to = map->start[min_int(row, column) + 2 - is_second]++;
            if (is_second) {
                map->place[to] = max_int(row, column);
                map->source[to] = row < column ? ~at : at;
            }
        }
    }
    return ACCSPLIT_OK;
}

/* `seen` has for each row its place, and the last column that had it in each triangle. */
static accsplit_status find_places(struct entry_map *map, const struct tree *tree,
                                   int32_t (*seen)[3], accsplit_error *error)
{
    for (int s = 0; s < tree->count; s++) {
        const int32_t *rows = tree_rows(tree, s);
        int height = tree_height(tree, s);
        for (int i = 0; i < height; i++)
            seen[rows[i]][0] = i;
        for (int j = tree->first[s]; j < tree->first[s + 1]; j++) {
            for (int64_t at = map->start[j]; at < map->start[j + 1]; at++) {
                int row = map->place[at];
                int place = map->place[at] = seen[row][0];
                int triangle = map->triangles > 1 && map->source[at] < 0;
                bool is_repeat = seen[row][1 + triangle] == j + 1;
                if (is_repeat || place >= height || rows[place] != row)
                    return FAIL(error, ACCSPLIT_INVALID,
                                "the matrix has an entry for row %d and column %d of the factor%s",
                                row, j, is_repeat ? " twice" : ", which the structure lacks");
                seen[row][1 + triangle] = j + 1;
                if (triangle) {
                    map->place[at] += height;
                    map->source[at] = ~map->source[at];
                }
            }
        }
    }
    return ACCSPLIT_OK;
}

static accsplit_status make_map(struct entry_map *map, const struct tree *tree,
                                const accsplit_matrix *a, accsplit_error *error)
{
    size_t order = (size_t)a->order;
    map->column_of = malloc((order + 1) * sizeof *map->column_of);
    map->start = calloc(order + 2, sizeof *map->start);
    if (!map->column_of || !map->start)
        return FAIL_NO_MEMORY(error);
    TRY(invert_permutation(map, a, error));
    TRY(sort_entries(map, a, map->index_bytes, false, error));
    for (size_t j = 0; j < order; j++)
        map->start[j + 2] += map->start[j + 1];
    size_t entries = (size_t)map->start[order + 1] + 1;
    map->place = calloc(entries, sizeof *map->place);
    map->source = malloc(entries * sizeof *map->source);
    map->bytes += (order + entries) * (sizeof(int32_t) + sizeof(int64_t));
    if (!map->place || !map->source)
        return FAIL_NO_MEMORY(error);
    TRY(sort_entries(map, a, map->index_bytes, true, error));
    int32_t(*seen)[3] = calloc(order + 1, sizeof *seen);
    accsplit_status status = seen ? find_places(map, tree, seen, error) : FAIL_NO_MEMORY(error);
    free(seen);
    return status;
}

accsplit_status entry_map_update(struct entry_map *map, const struct tree *tree,
                                 const accsplit_matrix *a, accsplit_error *error)
{
    TRY(check_arrays(a, tree, error));
    /* If the starts are the same, so is the length. */
    if (map->index_bytes == index_bytes_of(a) && map->triangle == a->triangle &&
        keep_pattern(map, a, (int64_t)(map->kept[3].bytes / (size_t)map->index_bytes), false))
        return ACCSPLIT_OK;
    entry_map_free(map);
    int64_t length = rows_length(a);
    if (length < 0)
        return FAIL(error, ACCSPLIT_INVALID, "a column of the matrix ends before it starts");
    map->index_bytes = index_bytes_of(a);
    map->triangle = a->triangle;
    map->triangles = tree->triangles;
    accsplit_status status =
        keep_pattern(map, a, length, true) ? make_map(map, tree, a, error) : FAIL_NO_MEMORY(error);
    if (status)
        entry_map_free(map);
    return status;
}

SPECIALIZED void put_real(char type, void *values, int64_t at, double value)
{
    if (type_is_single(type))
        ((float *)values)[at] = (float)value;
    else
        ((double *)values)[at] = value;
}

SPECIALIZED void put_as(const struct entry_map *map, const accsplit_matrix *a, char type,
                        const accsplit_fill *fill)
{
    int parts = type_is_complex(type) ? 2 : 1;
    for (int c = 0, j = fill->first_column; c < fill->columns; c++, j++) {
        int64_t top = (int64_t)c * fill->height * map->triangles;
        for (int64_t at = map->start[j]; at < map->start[j + 1]; at++) {
            int64_t source = map->source[at];
            double complex value = matrix_value(a, type, source < 0 ? ~source : source);
            int64_t to = parts * (top + map->place[at]);
            put_real(type, fill->values, to, creal(value));
            if (parts == 2)
                put_real(type, fill->values, to + 1, source < 0 ? -cimag(value) : cimag(value));
        }
        int64_t diagonal = parts * (top + j - fill->rows[0]);
        if (a->shift != 0)
            put_real(type, fill->values, diagonal,
                     real_at(type, fill->values, diagonal) + a->shift);
    }
}

void entries_put(const struct entry_map *map, const accsplit_matrix *matrix, char type,
                 const accsplit_fill *fill)
{
    if (type == 'd')
        put_as(map, matrix, 'd', fill);
    else
        put_as(map, matrix, type, fill);
}

void entries_list(const struct entry_map *map, const accsplit_matrix *matrix, char type, int column,
                  int diagonal_place, void *list)
{
    const int parts = type_is_complex(type) ? 2 : 1;
    memset(list, 0, type_bytes(type));
    for (int64_t at = map->start[column], next = 1; at < map->start[column + 1]; at++) {
        int64_t source = map->source[at];
        double complex value = matrix_value(matrix, type, source < 0 ? ~source : source);
        int64_t to = map->place[at] == diagonal_place ? 0 : parts * next++;
        put_real(type, list, to, creal(value));
        if (parts == 2)
            put_real(type, list, to + 1, source < 0 ? -cimag(value) : cimag(value));
    }
    if (matrix->shift != 0)
        put_real(type, list, 0, real_at(type, list, 0) + matrix->shift);
}
