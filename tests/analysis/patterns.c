/* Made-up patterns for the analysis. */
#include "tests/analysis/patterns.h"

void add_edge(struct edge_list *list, int a, int b)
{
    if (a == b)
        return;
    list->edges = array_reserve(list->edges, &list->capacity, list->count + 1, sizeof *list->edges);
    require(list->edges, "out of memory");
    list->edges[list->count++] = (struct listed_edge){min_int(a, b), max_int(a, b)};
}

void add_grid(struct edge_list *list, int x, int y, int z, int unknowns, bool diagonals)
{
    for (int point = 0; point < x * y * z; point++)
        for (int d = 0; d < 27; d++) {
            int dx = d % 3 - 1, dy = d / 3 % 3 - 1, dz = d / 9 - 1;
            int i = point % x + dx, j = point / x % y + dy, k = point / x / y + dz;
            if (i < 0 || j < 0 || k < 0 || i >= x || j >= y || k >= z ||
                (!diagonals && abs(dx) + abs(dy) + abs(dz) > 1))
                continue;
            for (int pair = 0; pair < unknowns * unknowns; pair++) {
                int a = point * unknowns + pair / unknowns;
                int b = (i + x * (j + y * k)) * unknowns + pair % unknowns;
                if (a < b)
                    add_edge(list, list->order + a, list->order + b);
            }
        }
    list->order += x * y * z * unknowns;
}

void add_random_graph(struct edge_list *list, uint64_t *random, int order, int edges)
{
    for (int e = 0; e < edges; e++) {
        int a = random_below(random, order);
        add_edge(list, list->order + a, list->order + random_below(random, order));
    }
    list->order += order;
}

static void set_index(void *indices, int bytes, int64_t at, int64_t value)
{
    if (bytes == 8)
        ((int64_t *)indices)[at] = value;
    else
        ((int32_t *)indices)[at] = (int32_t)value;
}

accsplit_matrix made_matrix(const struct edge_list *list, accsplit_triangle triangle,
                            int index_bytes)
{
    bool is_lower = triangle == ACCSPLIT_LOWER;
    int64_t *next = calloc((size_t)list->order + 1, sizeof *next);
    void *starts = calloc((size_t)list->order + 1, 8), *rows = calloc(list->count + 1, 8);
    require(next && starts && rows, "out of memory");
    for (size_t e = 0; e < list->count; e++)
        next[1 + (is_lower ? list->edges[e].low : list->edges[e].high)]++;
    for (int j = 0; j < list->order; j++)
        set_index(starts, index_bytes, j + 1, next[j + 1] += next[j]);
    for (size_t e = 0; e < list->count; e++) {
        struct listed_edge edge = list->edges[e];
        set_index(rows, index_bytes, next[is_lower ? edge.low : edge.high]++,
                  is_lower ? edge.high : edge.low);
    }
    free(next);
    return (accsplit_matrix){.order = list->order,
                             .index_bytes = index_bytes,
                             .triangle = triangle,
                             .starts = starts,
                             .rows = rows};
}

void made_matrix_free(accsplit_matrix *matrix)
{
    free((void *)matrix->starts);
    free((void *)matrix->rows);
}

accsplit_analysis *analysed(const accsplit_matrix *matrix, const accsplit_model *model, int threads,
                            accsplit_analysis_options options)
{
    accsplit_exec *exec;
    accsplit_analysis *analysis;
    accsplit_error cause;
    accsplit_exec_settings settings = {.model = model, .threads = threads};
    require(!accsplit_exec_open(&settings, &exec, &cause) &&
                !accsplit_analyse(exec, matrix, &options, &analysis, &cause),
            "%s", cause.message);
    accsplit_exec_close(exec);
    return analysis;
}
