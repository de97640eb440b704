/* Breadth-first search, and the cuts that follow from it. */
#include "analysis/levels.h"

#include <math.h>
#include <string.h>

/* Returns the end of the component that it adds to the queue from `head` on. */
static int32_t search_component(struct levels *levels, const struct graph *graph, int32_t start,
                                int32_t head)
{
    int32_t *restrict queue = levels->queue, *restrict level = levels->level;
    int32_t tail = head;
    level[queue[tail++] = start] = 0;
    for (int32_t depth = 1; head < tail; depth++) {
        int64_t weight = 0;
        for (int32_t level_end = tail; head < level_end; head++) {
            int32_t v = queue[head];
            weight += graph->weights[v];
            for (int32_t at = graph->starts[v], end = graph->starts[v + 1]; at < end; at++) {
                int32_t u = graph->neighbours[at], was = level[u];
                queue[tail] = u;
                tail += was < 0;
                level[u] = was < 0 ? depth : was;
            }
        }
        levels->widest = weight > levels->widest ? weight : levels->widest;
    }
    return tail;
}

bool levels_search(struct levels *levels, const struct graph *graph, int32_t start)
{
    int32_t *memory = levels->queue ? levels->queue : indices_new(2 * (int64_t)graph->vertices + 1);
    if (!memory)
        return false;
    *levels = (struct levels){.queue = memory, .level = memory + graph->vertices + 1};
    memset(levels->level, -1, (size_t)graph->vertices * sizeof *levels->level);
    for (int32_t reached = 0, next = 0; reached < graph->vertices;) {
        while (reached && levels->level[next] >= 0)
            next++;
        int32_t end = search_component(levels, graph, reached ? next : start, reached);
        if (end - reached > levels->largest_end - levels->largest_first)
            levels->largest_first = reached, levels->largest_end = end;
        reached = end;
    }
    return true;
}

void levels_free(struct levels *levels)
{
    free(levels->queue);
    *levels = (struct levels){0};
}

/* A component that is a third of all gets a side to itself. Else they part near the middle. */
static void part_components(const struct levels *levels, const struct graph *graph, struct cut *cut)
{
    int32_t first = levels->largest_first, end = levels->largest_end;
    if (end - first < graph->vertices / 3) {
        first = graph->vertices / 2;
        end = graph->vertices;
        while (levels->level[levels->queue[first]])
            first++;
    }
    for (int32_t i = 0; i < graph->vertices; i++)
        cut->sides[levels->queue[i]] = i >= first && i < end;
}

/* The largest component was searched first. The others go with its far side. */
static void cut_at_best_level(const struct levels *levels, const struct graph *graph,
                              int64_t weight, struct cut *cut)
{
    int64_t weights[3] = {0, weight, 0};
    int32_t best = 0, end = levels->largest_end;
    double least = INFINITY;
    for (int32_t i = 0, depth = 0; i < end; depth++) {
        weights[0] += weights[IN_SEPARATOR];
        weights[IN_SEPARATOR] = 0;
        for (; i < end && levels->level[levels->queue[i]] == depth; i++)
            weights[IN_SEPARATOR] += graph->weights[levels->queue[i]];
        weights[1] -= weights[IN_SEPARATOR];
        double badness = cut_badness(weights);
        if (badness < least)
            least = badness, best = depth;
    }
    for (int32_t v = 0; v < graph->vertices; v++)
        cut->sides[v] = levels->level[v] == best ? IN_SEPARATOR : levels->level[v] > best;
    for (int32_t i = end; i < graph->vertices; i++)
        cut->sides[levels->queue[i]] = 1;
}

bool levels_cut(struct levels *levels, const struct graph *graph, int64_t weight, struct cut *cut)
{
    if (!levels->queue && !levels_search(levels, graph, 0))
        return false;
    if (levels->largest_end - levels->largest_first < graph->vertices - graph->vertices / 4)
        part_components(levels, graph, cut);
    else if (levels_search(levels, graph, levels->queue[levels->largest_end - 1]))
        cut_at_best_level(levels, graph, weight, cut);
    cut_weigh(cut, graph);
    return true;
}
