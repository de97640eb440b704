/* Reads a matrix's pattern as a graph. The unknowns of one node of a mesh have the same rows, and
 * merging them first makes all later work several times smaller. */
#include "analysis/graph.h"

#include <string.h>

#include "base/error.h"
#include "base/indices.h"
#include "base/random.h"

enum { MOST_ENTRIES = (1 << 30) - 1 };

bool graph_allocate(struct graph *graph, int32_t vertices, int64_t edge_ends)
{
    *graph = (struct graph){vertices, indices_new(vertices + 1), indices_new(edge_ends),
                            indices_new(vertices)};
    return graph->starts && graph->neighbours && graph->weights;
}

void graph_free(struct graph *graph)
{
    free(graph->starts);
    free(graph->neighbours);
    free(graph->weights);
    *graph = (struct graph){0};
}

struct pattern_reader {
    const accsplit_matrix *matrix;
    int32_t order;
    bool reads_lower, reads_upper;
    bool may_repeat;      /* an edge may be met twice */
    uint64_t *signatures; /* of each column's rows, its own among them */
    int32_t *leader;      /* the first of the columns that are like each */
};

struct entry_range {
    int64_t first, end;
};

static inline struct entry_range column_range(const accsplit_matrix *a, int bytes, int32_t column)
{
    int64_t first = index_at(a->starts, bytes, column);
    return (struct entry_range){first, a->counts ? first + index_at(a->counts, bytes, column)
                                                 : index_at(a->starts, bytes, column + 1)};
}

static inline bool is_edge(const struct pattern_reader *reader, int64_t row, int32_t column)
{
    return row > column ? reader->reads_lower : row < column && reader->reads_upper;
}

static inline uint64_t signature_of(int64_t index)
{
    return random_mix((uint64_t)index + 1);
}

/* Each pass is compiled for both widths of index. */
#define PASS __attribute__((always_inline)) static inline

PASS accsplit_status sign_columns(struct pattern_reader *reader, int bytes, accsplit_error *error)
{
    const accsplit_matrix *a = reader->matrix;
    int64_t entries = 0;
    bool ascends = true;
    for (int32_t column = 0; column < reader->order; column++) {
        struct entry_range range = column_range(a, bytes, column);
        if (range.first < 0 || range.end < range.first)
            return FAIL(error, ACCSPLIT_INVALID, "column %d runs from entry %lld to %lld", column,
                        (long long)range.first, (long long)range.end);
        if ((entries += range.end - range.first) + column > MOST_ENTRIES)
            return FAIL(error, ACCSPLIT_INVALID, "the analysis takes at most 2^30 entries");
        uint64_t own = signature_of(column);
        /* With both triangles, each neighbour in a symmetric pattern is met twice. */
        uint64_t sum = own * (reader->reads_lower + reader->reads_upper);
        for (int64_t at = range.first, last = -1; at < range.end; at++) {
            int64_t row = index_at(a->rows, bytes, at);
            if (row < 0 || row >= reader->order)
                return FAIL(error, ACCSPLIT_INVALID, "column %d has row %lld, outside 0 to %d",
                            column, (long long)row, reader->order - 1);
            ascends &= row > last;
            last = row;
            if (is_edge(reader, row, column)) {
                sum += signature_of(row);
                reader->signatures[row] += own;
            }
        }
        reader->signatures[column] += sum;
    }
    reader->may_repeat = !ascends || (reader->reads_lower && reader->reads_upper);
    return ACCSPLIT_OK;
}

/* Columns that are alike are neighbours, and the first of them is a neighbour of all. */
PASS void find_leaders(struct pattern_reader *reader, int bytes)
{
    const accsplit_matrix *a = reader->matrix;
    int32_t *leader = reader->leader;
    for (int32_t column = 0; column < reader->order; column++) {
        if (leader[column] != column)
            continue;
        struct entry_range range = column_range(a, bytes, column);
        uint64_t signature = reader->signatures[column];
        for (int64_t at = range.first; at < range.end; at++) {
            int32_t row = (int32_t)index_at(a->rows, bytes, at);
            if (reader->signatures[row] != signature || !is_edge(reader, row, column))
                continue;
            if (row > column) {
                leader[row] = min_int(leader[row], column);
                continue;
            }
            leader[column] = leader[row];
            break;
        }
    }
}

/* Only edges between leaders count, as the others say the same. Without `neighbours` this counts
 * them in `next`, and with it lists them from there. */
PASS void list_edges(const struct pattern_reader *reader, int bytes, const int32_t *leading,
                     int32_t *next, int32_t *neighbours)
{
    const accsplit_matrix *a = reader->matrix;
    for (int32_t column = 0; column < reader->order; column++) {
        int32_t v = leading[column];
        struct entry_range range = column_range(a, bytes, column);
        for (int64_t at = range.first; v >= 0 && at < range.end; at++) {
            int64_t row = index_at(a->rows, bytes, at);
            int32_t u = leading[row];
            if (u < 0 || !is_edge(reader, row, column))
                continue;
            int32_t at_u = next[u]++, at_v = next[v]++;
            if (neighbours)
                neighbours[at_u] = v, neighbours[at_v] = u;
        }
    }
}

static void drop_repeats(struct graph *graph, int32_t *seen_from)
{
    memset(seen_from, -1, (size_t)graph->vertices * sizeof *seen_from);
    int32_t kept = 0;
    for (int32_t v = 0, at = 0; v < graph->vertices; v++) {
        for (; at < graph->starts[v + 1]; at++) {
            int32_t u = graph->neighbours[at];
            graph->neighbours[kept] = u;
            kept += seen_from[u] != v;
            seen_from[u] = v;
        }
        graph->starts[v + 1] = kept;
    }
}

/* Turns each leader into its vertex, and the other columns into -1. */
static bool number_vertices(struct pattern_graph *pattern, int32_t *leader)
{
    struct graph *graph = &pattern->graph;
    for (int32_t column = 0; column < pattern->columns; column++) {
        bool leads = leader[column] == column;
        pattern->vertex_of[column] = leads ? graph->vertices++ : pattern->vertex_of[leader[column]];
        leader[column] = leads ? pattern->vertex_of[column] : -1;
    }
    graph->starts = calloc((size_t)graph->vertices + 2, sizeof *graph->starts);
    graph->weights = calloc((size_t)graph->vertices + 1, sizeof *graph->weights);
    for (int32_t column = 0; graph->weights && column < pattern->columns; column++)
        graph->weights[pattern->vertex_of[column]]++;
    return graph->starts && graph->weights;
}

PASS accsplit_status read_graph(struct pattern_graph *pattern, struct pattern_reader *reader,
                                bool merges, int bytes, accsplit_error *error)
{
    struct graph *graph = &pattern->graph;
    TRY(sign_columns(reader, bytes, error));
    for (int32_t column = 0; column < reader->order; column++)
        reader->leader[column] = column;
    if (merges)
        find_leaders(reader, bytes);
    if (!number_vertices(pattern, reader->leader))
        return FAIL_NO_MEMORY(error);
    list_edges(reader, bytes, reader->leader, graph->starts + 2, NULL);
    for (int32_t v = 0; v < graph->vertices; v++)
        graph->starts[v + 2] += graph->starts[v + 1];
    if (!(graph->neighbours = indices_new(graph->starts[graph->vertices + 1])))
        return FAIL_NO_MEMORY(error);
    list_edges(reader, bytes, reader->leader, graph->starts + 1, graph->neighbours);
    if (reader->may_repeat)
        drop_repeats(graph, reader->leader);
    return ACCSPLIT_OK;
}

static accsplit_status check_shape(const accsplit_matrix *a, accsplit_error *error)
{
    if (!a || (a->order && (!a->starts || !a->rows)))
        return FAIL(error, ACCSPLIT_INVALID, "the analysis needs a matrix's starts and rows");
    if (a->order < 0 || a->order > MOST_ENTRIES)
        return FAIL(error, ACCSPLIT_INVALID, "the matrix's order is %lld, outside 0 to 2^30",
                    (long long)a->order);
    if (a->index_bytes != 0 && a->index_bytes != 4 && a->index_bytes != 8)
        return FAIL(error, ACCSPLIT_INVALID, "an index has 4 or 8 bytes, not %d", a->index_bytes);
    return ACCSPLIT_OK;
}

accsplit_status pattern_read(struct pattern_graph *pattern, const accsplit_matrix *matrix,
                             int reading, accsplit_error *error)
{
    *pattern = (struct pattern_graph){0};
    TRY(check_shape(matrix, error));
    bool both = reading & PATTERN_BOTH_TRIANGLES, merges = reading & PATTERN_MERGED;
    pattern->columns = (int32_t)matrix->order;
    pattern->vertex_of = indices_new(matrix->order);
    struct pattern_reader reader = {
        .matrix = matrix,
        .order = pattern->columns,
        .reads_lower = both || matrix->triangle == ACCSPLIT_LOWER,
        .reads_upper = both || matrix->triangle != ACCSPLIT_LOWER,
        .signatures = calloc((size_t)matrix->order + 1, sizeof *reader.signatures),
        .leader = indices_new(matrix->order)};
    accsplit_status status =
        !pattern->vertex_of || !reader.signatures || !reader.leader ? FAIL_NO_MEMORY(error)
        : matrix->index_bytes == 8 ? read_graph(pattern, &reader, merges, 8, error)
                                   : read_graph(pattern, &reader, merges, 4, error);
    free(reader.signatures);
    free(reader.leader);
    return status;
}

void pattern_free(struct pattern_graph *pattern)
{
    graph_free(&pattern->graph);
    free(pattern->vertex_of);
}
