/* Most of METIS's time goes into its first few coarsenings, each of which only halves the graph.
 * One round here does the work of three, in two passes. */
#include "analysis/coarse.h"

#include <math.h>
#include <string.h>

enum { CLUSTER_VERTICES = 8, SCRAP_VERTICES = 2 };

struct clusters {
    int32_t count;
    int32_t *of;   /* each vertex's */
    int32_t *next; /* the next vertex in the same one, or -1 */
    int32_t *head;
};

/* Grows a ball of free vertices round a seed. Returns its size, and a cluster that it touches. */
static int grow_ball(struct clusters *c, const struct graph *graph, int32_t seed, int32_t *last,
                     int32_t *touched)
{
    int size = 1;
    c->of[seed] = c->count;
    c->next[ *last = seed] = -1;
    for (int32_t v = seed; v >= 0 && size < CLUSTER_VERTICES; v = c->next[v])
        for (int32_t at = graph->starts[v]; at < graph->starts[v + 1] && size < CLUSTER_VERTICES;
             at++) {
            int32_t u = graph->neighbours[at];
            if (c->of[u] >= 0) {
                *touched = c->of[u] == c->count ? *touched : c->of[u];
                continue;
            }
            c->of[u] = c->count;
            c->next[*last] = u;
            c->next[ *last = u] = -1;
            size++;
        }
    return size;
}

/* The scraps that are left between balls join a neighbour. */
static void find_clusters(struct clusters *c, const struct graph *graph)
{
    memset(c->of, -1, (size_t)graph->vertices * sizeof *c->of);
    for (int32_t seed = 0; seed < graph->vertices; seed++) {
        int32_t last, touched = -1;
        if (c->of[seed] >= 0)
            continue;
        int size = grow_ball(c, graph, seed, &last, &touched);
        if (size > SCRAP_VERTICES || touched < 0) {
            c->head[c->count++] = seed;
            continue;
        }
        for (int32_t v = seed; v >= 0; v = c->next[v])
            c->of[v] = touched;
        c->next[last] = c->head[touched];
        c->head[touched] = seed;
    }
}

static void contract(struct graph *coarse, const struct graph *graph, const struct clusters *c,
                     int32_t *seen_from)
{
    int32_t ends = coarse->starts[0] = 0;
    memset(seen_from, -1, (size_t)c->count * sizeof *seen_from);
    for (int32_t cluster = 0; cluster < c->count; cluster++) {
        int32_t weight = 0;
        seen_from[cluster] = cluster;
        for (int32_t v = c->head[cluster]; v >= 0; v = c->next[v]) {
            weight += graph->weights[v];
            for (int32_t at = graph->starts[v], end = graph->starts[v + 1]; at < end; at++) {
                int32_t other = c->of[graph->neighbours[at]];
                coarse->neighbours[ends] = other;
                ends += seen_from[other] != cluster;
                seen_from[other] = cluster;
            }
        }
        coarse->weights[cluster] = weight;
        coarse->starts[cluster + 1] = ends;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each round at least halves the graph */
bool coarse_separate(const struct partitioners *partitioners, const struct graph *graph,
                     struct cut *cut)
{
    int32_t count = graph->vertices;
    if (count < COARSE_LEAST_VERTICES)
        return cut_by_metis(cut, partitioners, graph);
    int32_t *memory = indices_new(3 * (int64_t)count);
    if (!memory)
        return false;
    struct clusters c = {0, memory, memory + count, memory + 2 * (int64_t)count};
    struct graph coarse = {0};
    struct cut rough = {.sides = c.head};
    find_clusters(&c, graph);
    /* Where clusters do not form, or their separator is a large part of all, nothing is left of the
     * graph's shape. */
    bool keeps_shape = c.count <= count / 2 && c.count >= COARSE_LEAST_VERTICES / 16;
    bool done = !keeps_shape || graph_allocate(&coarse, c.count, graph->starts[count]);
    if (done && keeps_shape) {
        contract(&coarse, graph, &c, cut->sides);
        done = coarse_separate(partitioners, &coarse, &rough);
        keeps_shape = rough.weights[IN_SEPARATOR] < rough.weights[0] + rough.weights[1] &&
                      isfinite(cut_badness(rough.weights));
    }
    for (int32_t v = 0; done && keeps_shape && v < count; v++)
        cut->sides[v] = rough.sides[c.of[v]];
    memcpy(cut->weights, rough.weights, sizeof cut->weights);
    graph_free(&coarse);
    free(memory);
    return done && (keeps_shape ? cut_refine : cut_by_metis)(cut, partitioners, graph);
}
