/* Groups a factor's columns into supernodes, and lists their rows. */
#include "analysis/supernodes.h"

#include <string.h>

#include "base/error.h"

/* Consecutive places in the order, whose columns share the rows below them. */
struct column_group {
    int32_t first, width, below;
    double zeros; /* that it is padded with */
};

static double trapezoid_entries(double width, double below)
{
    return width * (below + (width + 1) / 2);
}

/* The padding that CHOLMOD allows by default, so that a matrix gets the same kind of supernodes
 * here as through the adapter: the narrower the result, the larger the share of zeros. LU
 * stores each zero in both its triangles, and so counts it twice. */
static bool may_pad(int32_t width, int32_t below, double zeros)
{
    double share = width <= 4 ? 1 : width <= 16 ? 0.8 : width <= 48 ? 0.1 : 0.05;
    return zeros <= share * trapezoid_entries(width, below);
}

/* Takes the group's last child into it, if that needs little padding. */
static bool absorb(struct column_group *group, const struct column_group *child, int triangles)
{
    int32_t width = group->width + child->width;
    double added = (double)child->width * (group->width + group->below - child->below);
    double zeros = group->zeros + child->zeros + added;
    if (added > 0 && !may_pad(width, group->below, triangles * zeros))
        return false;
    *group = (struct column_group){child->first, width, group->below, zeros};
    return true;
}

/* The longest run of columns with the same rows that ends before place `end`. */
static struct column_group run_before(const struct graph *graph, const struct elimination *e,
                                      int32_t end)
{
    int32_t k = end - 1, width = graph->weights[e->vertex[k]], below = e->height[k] - width;
    while (k && e->parent[k - 1] == k &&
           e->height[k - 1] - graph->weights[e->vertex[k - 1]] == width + below)
        width += graph->weights[e->vertex[--k]];
    return (struct column_group){k, width, below, 0};
}

/* Numbers the supernodes from the last in `owner`, and lists their rows below in `below`. */
static int32_t group_columns(const struct graph *graph, const struct elimination *e, int triangles,
                             int32_t *owner, int32_t *below)
{
    int32_t count = 0;
    struct column_group group = {.first = graph->vertices};
    for (int32_t end = graph->vertices; end > 0; end = group.first) {
        struct column_group run = run_before(graph, e, end);
        int32_t parent = e->parent[end - 1];
        if (parent < 0 || owner[parent] != count - 1 || !absorb(&group, &run, triangles)) {
            group = run;
            below[count++] = run.below;
        }
        for (int32_t k = run.first; k < end; k++)
            owner[k] = count - 1;
    }
    return count;
}

/* Numbers them from the first instead, and finds each one's parent. */
static accsplit_status lay_out(struct supernodes *s, const struct graph *graph,
                               const struct elimination *e, int32_t *owner, const int32_t *below,
                               accsplit_error *error)
{
    s->first_columns = indices_new(s->count);
    s->row_starts = indices_new(s->count);
    if (!s->first_columns || !s->row_starts)
        return FAIL_NO_MEMORY(error);
    s->first_columns[0] = s->row_starts[0] = 0;
    for (int32_t k = 0, column = 0; k < graph->vertices; k++) {
        owner[k] = s->count - 1 - owner[k];
        s->first_columns[owner[k] + 1] = column += graph->weights[e->vertex[k]];
    }
    int64_t rows = 0;
    for (int32_t i = 0; i < s->count; i++) {
        int64_t width = s->first_columns[i + 1] - s->first_columns[i];
        int64_t height = width + below[s->count - 1 - i];
        if ((rows += height) > INT32_MAX)
            return FAIL(error, ACCSPLIT_INVALID, "the supernodes have more than 2^31 rows in all");
        s->row_starts[i + 1] = (int32_t)rows;
        s->stored_entries += width * height;
    }
    return (s->rows = indices_new(rows)) ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

struct growing_supernode {
    int32_t parent, next_row, last_place;
};

/* A row belongs to the supernodes on the paths from its entries up to its own. Taking the rows in
 * order leaves each list sorted. */
static void list_rows(struct supernodes *s, const struct graph *graph, const struct elimination *e,
                      const int32_t *owner, struct growing_supernode *growing)
{
    for (int32_t k = 0; k < graph->vertices; k++)
        growing[owner[k]] = (struct growing_supernode){e->parent[k] < 0 ? -1 : owner[e->parent[k]],
                                                       s->row_starts[owner[k]], -1};
    for (int32_t k = 0, row = 0; k < graph->vertices; k++) {
        int32_t v = e->vertex[k], width = graph->weights[v];
        for (int32_t at = graph->starts[v] - 1; at < graph->starts[v + 1]; at++) {
            int32_t from = at < graph->starts[v] ? k : e->place[graph->neighbours[at]];
            if (from > k)
                continue;
            struct growing_supernode *g = &growing[owner[from]];
            for (; g->last_place != k; g = from == k ? g : &growing[g->parent]) {
                g->last_place = k;
                for (int32_t i = 0; i < width; i++)
                    s->rows[g->next_row++] = row + i;
            }
        }
        row += width;
    }
}

accsplit_status supernodes_find(struct supernodes *s, const struct graph *graph,
                                const struct elimination *e, int triangles, accsplit_error *error)
{
    *s = (struct supernodes){0};
    int32_t *owner = indices_new(2 * (int64_t)graph->vertices);
    if (!owner)
        return FAIL_NO_MEMORY(error);
    s->count = group_columns(graph, e, triangles, owner, owner + graph->vertices);
    struct growing_supernode *growing = calloc((size_t)s->count + 1, sizeof *growing);
    accsplit_status status = growing ? lay_out(s, graph, e, owner, owner + graph->vertices, error)
                                     : FAIL_NO_MEMORY(error);
    if (!status)
        list_rows(s, graph, e, owner, growing);
    free(growing);
    free(owner);
    return status;
}

void supernodes_free(struct supernodes *s)
{
    free(s->first_columns);
    free(s->row_starts);
    free(s->rows);
}
