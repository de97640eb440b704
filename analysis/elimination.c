/* Finds the elimination tree by Liu's method, and the columns' heights by that of Gilbert, Ng and
 * Peyton, with weights. Both take about one pass over the graph. */
#include "analysis/elimination.h"

#include <string.h>

static void find_tree(const struct graph *graph, const int32_t *order, int32_t *place,
                      int32_t *parent, int32_t *ancestor)
{
    for (int32_t k = 0; k < graph->vertices; k++)
        place[order[k]] = k;
    for (int32_t k = 0; k < graph->vertices; k++) {
        parent[k] = -1;
        ancestor[k] = k;
        for (int32_t at = graph->starts[order[k]]; at < graph->starts[order[k] + 1]; at++)
            for (int32_t i = place[graph->neighbours[at]], next; i < k; i = next) {
                next = ancestor[i];
                ancestor[i] = k;
                if (next == i)
                    parent[i] = next = k;
            }
    }
}

/* Going down from the roots deals out each subtree's range. A parent's largest child goes last,
 * where it can share the parent's supernode. `first` becomes each subtree's first new place. */
static void find_postorder(int32_t count, const int32_t *parent, int32_t *moved, int32_t *first,
                           int32_t *size, int32_t *largest)
{
    for (int32_t k = 0; k < count; k++)
        size[k] = 1, largest[k] = -1;
    for (int32_t k = 0; k < count; k++) {
        int32_t p = parent[k];
        if (p < 0)
            continue;
        size[p] += size[k];
        if (largest[p] < 0 || size[k] >= size[largest[p]])
            largest[p] = k;
    }
    /* From here on, a vertex's size gives way to the end of the range that it has left to deal. */
    for (int32_t k = count - 1, roots_end = count; k >= 0; k--) {
        int32_t p = parent[k], *end = p < 0 ? &roots_end : &size[p];
        bool is_last = p >= 0 && largest[p] == k;
        moved[k] = (is_last ? moved[p] : *end) - 1;
        *end -= is_last ? 0 : size[k];
        first[moved[k]] = moved[k] + 1 - size[k];
        size[k] = moved[k] - (largest[k] < 0 ? 0 : size[largest[k]]);
    }
}

static inline int32_t root_of(int32_t *joined, int32_t k)
{
    while (joined[k] != k)
        k = joined[k] = joined[joined[k]];
    return k;
}

/* A row of the factor covers a subtree. Its weight is added at that subtree's leaves, and taken off
 * where their paths meet and above its root, so that sums over subtrees are the heights. */
static void mark_rows(struct elimination *e, const struct graph *graph, const int32_t *first,
                      int32_t *last_leaf, int32_t *joined)
{
    for (int32_t k = 0; k < graph->vertices; k++) {
        e->height[k] = first[k] == k ? graph->weights[e->vertex[k]] : 0;
        last_leaf[k] = -1;
        joined[k] = k;
    }
    for (int32_t k = 0; k < graph->vertices; k++) {
        int32_t v = e->vertex[k];
        for (int32_t at = graph->starts[v]; at < graph->starts[v + 1]; at++) {
            int32_t u = graph->neighbours[at], row = e->place[u];
            if (row < k || last_leaf[row] >= first[k])
                continue;
            e->height[k] += graph->weights[u];
            if (last_leaf[row] >= 0)
                e->height[root_of(joined, last_leaf[row])] -= graph->weights[u];
            last_leaf[row] = k;
        }
        if (e->parent[k] >= 0) {
            e->height[e->parent[k]] -= graph->weights[v];
            joined[k] = e->parent[k];
        }
    }
}

static void sum_heights(struct elimination *e, const struct graph *graph)
{
    for (int32_t k = 0; k < graph->vertices; k++) {
        if (e->parent[k] >= 0)
            e->height[e->parent[k]] += e->height[k];
        double width = graph->weights[e->vertex[k]], mean = e->height[k] - (width - 1) / 2;
        e->entries += width * mean;
        e->flops += width * (mean * mean + (width * width - 1) / 12);
    }
}

bool elimination_find(struct elimination *e, const struct graph *graph, const int32_t *order)
{
    int32_t count = graph->vertices;
    *e = (struct elimination){
        indices_new(count), indices_new(count), indices_new(count), indices_new(count), 0, 0};
    int32_t *first = indices_new(3 * (int64_t)count);
    bool done = e->vertex && e->place && e->parent && e->height && first;
    if (done) {
        int32_t *old_parent = first + count, *moved = old_parent + count;
        find_tree(graph, order, e->place, old_parent, moved);
        find_postorder(count, old_parent, moved, first, e->height, e->parent);
        for (int32_t k = 0; k < count; k++) {
            e->vertex[moved[k]] = order[k];
            e->place[order[k]] = moved[k];
            e->parent[moved[k]] = old_parent[k] < 0 ? -1 : moved[old_parent[k]];
        }
        mark_rows(e, graph, first, old_parent, moved);
        sum_heights(e, graph);
    }
    free(first);
    return done;
}

void elimination_free(struct elimination *e)
{
    free(e->vertex);
    free(e->place);
    free(e->parent);
    free(e->height);
    *e = (struct elimination){0};
}
