/* Cutting a piece out of a larger one, and ordering one that is not cut further. */
#include "analysis/piece.h"

#include <string.h>

bool piece_of_graph(struct graph_piece *piece, const struct graph *graph)
{
    *piece = (struct graph_piece){.graph = *graph, .labels = indices_new(graph->vertices)};
    for (int32_t v = 0; piece->labels && v < graph->vertices; v++) {
        piece->labels[v] = v;
        piece->weight += graph->weights[v];
    }
    return piece->labels;
}

/* In `numbers`, a vertex of the separator or of the old border that the piece has not touched. One
 * that it has touched has the complement of its number on the new border. */
enum { UNTOUCHED = INT32_MIN };

static inline void add_border_edge(struct graph_piece *piece, int32_t vertex, int32_t *number,
                                   int32_t weight)
{
    if (*number == UNTOUCHED) {
        piece->border_weights[piece->border_vertices] = weight;
        piece->border_weight += weight;
        *number = ~piece->border_vertices++;
    }
    piece->border_edges[piece->border_edge_count++] = (struct border_edge){vertex, ~*number};
}

static bool allocate_side(struct graph_piece *piece, const struct graph_piece *whole,
                          const int32_t *sides, int side, int32_t *numbers)
{
    const struct graph *from = &whole->graph;
    int32_t vertices = 0, separator = 0;
    int64_t ends = 0, separator_ends = 0;
    for (int32_t v = 0; v < from->vertices; v++) {
        int32_t degree = from->starts[v + 1] - from->starts[v];
        int is_inside = sides[v] == side, separates = sides[v] == IN_SEPARATOR;
        numbers[v] = is_inside ? vertices : UNTOUCHED;
        vertices += is_inside;
        ends += is_inside * (int64_t)degree;
        separator += separates;
        separator_ends += separates * (int64_t)degree;
    }
    for (int32_t b = 0; b < whole->border_vertices; b++)
        numbers[from->vertices + b] = UNTOUCHED;
    piece->labels = indices_new(vertices);
    piece->border_weights = indices_new(separator + whole->border_vertices);
    piece->border_edges = reallocarray(
        NULL, (size_t)(separator_ends + whole->border_edge_count + 1), sizeof *piece->border_edges);
    return graph_allocate(&piece->graph, vertices, ends) && piece->labels &&
           piece->border_weights && piece->border_edges;
}

static void copy_side(struct graph_piece *piece, const struct graph_piece *whole, int32_t *numbers)
{
    const struct graph from = whole->graph, to = piece->graph;
    int32_t ends = to.starts[0] = 0;
    for (int32_t v = 0; v < from.vertices; v++) {
        int32_t vertex = numbers[v];
        if (vertex < 0)
            continue;
        for (int32_t at = from.starts[v], end = from.starts[v + 1]; at < end; at++) {
            int32_t u = from.neighbours[at];
            if (numbers[u] >= 0)
                to.neighbours[ends++] = numbers[u];
            else
                add_border_edge(piece, vertex, &numbers[u], from.weights[u]);
        }
        to.starts[vertex + 1] = ends;
        piece->weight += to.weights[vertex] = from.weights[v];
        piece->labels[vertex] = whole->labels[v];
    }
    for (int32_t e = 0; e < whole->border_edge_count; e++) {
        struct border_edge edge = whole->border_edges[e];
        if (numbers[edge.vertex] >= 0)
            add_border_edge(piece, numbers[edge.vertex], &numbers[from.vertices + edge.border],
                            whole->border_weights[edge.border]);
    }
}

bool piece_of_side(struct graph_piece *piece, const struct graph_piece *whole, const int32_t *sides,
                   int side)
{
    *piece = (struct graph_piece){0};
    int32_t *numbers = indices_new((int64_t)whole->graph.vertices + whole->border_vertices);
    bool done = numbers && allocate_side(piece, whole, sides, side, numbers);
    if (done)
        copy_side(piece, whole, numbers);
    free(numbers);
    return done;
}

void piece_free(struct graph_piece *piece)
{
    graph_free(&piece->graph);
    free(piece->labels);
    free(piece->border_weights);
    free(piece->border_edges);
}

/* The border's vertices follow the piece's own. */
static void pose_problem(struct degree_graph *p, const struct graph_piece *piece)
{
    const struct graph *graph = &piece->graph;
    int32_t inside = graph->vertices;
    memset(p->degrees, 0, (size_t)p->vertices * sizeof *p->degrees);
    for (int32_t e = 0; e < piece->border_edge_count; e++) {
        p->degrees[piece->border_edges[e].vertex]++;
        p->degrees[inside + piece->border_edges[e].border]++;
    }
    for (int32_t v = 0; v < p->vertices; v++) {
        int32_t own = v < inside ? graph->starts[v + 1] - graph->starts[v] : 0;
        p->starts[v] = p->used;
        for (int32_t i = 0; i < own; i++)
            p->neighbours[p->used + i] = graph->neighbours[graph->starts[v] + i];
        p->used += own + p->degrees[v];
        p->degrees[v] = own;
    }
    for (int32_t e = 0; e < piece->border_edge_count; e++) {
        int32_t v = piece->border_edges[e].vertex, b = inside + piece->border_edges[e].border;
        p->neighbours[p->starts[v] + p->degrees[v]++] = b;
        p->neighbours[p->starts[b] + p->degrees[b]++] = v;
    }
}

bool piece_order(const struct graph_piece *piece, const struct partitioners *partitioners,
                 int32_t *order)
{
    enum { OWN_ARRAYS = 4 };
    int32_t inside = piece->graph.vertices;
    if (!piece->graph.starts[inside]) {
        memcpy(order, piece->labels, (size_t)inside * sizeof *order);
        return true;
    }
    int64_t count = (int64_t)inside + piece->border_vertices;
    int64_t ends = piece->graph.starts[inside] + 2 * (int64_t)piece->border_edge_count;
    /* With less elbow room, CAMD spends its time on compacting. */
    int64_t room = ends + ends / 5 + count < INT32_MAX ? ends + ends / 5 + count : INT32_MAX;
    int32_t *memory = indices_new((OWN_ARRAYS + MINIMUM_DEGREE_ARRAYS) * (count + 1) + room);
    if (!memory)
        return false;
    int32_t *sets = memory, *found = sets + count + 1;
    struct degree_graph problem = {.vertices = (int32_t)count,
                                   .starts = found + count + 1,
                                   .degrees = found + 2 * (count + 1),
                                   .work = found + 3 * (count + 1),
                                   .neighbours = found + (3 + MINIMUM_DEGREE_ARRAYS) * (count + 1),
                                   .room = (int32_t)room,
                                   .sets = piece->border_vertices ? sets : NULL};
    for (int32_t v = 0; problem.sets && v < count; v++)
        sets[v] = v >= inside;
    pose_problem(&problem, piece);
    partitioners->minimum_degree(&problem, found);
    for (int64_t i = 0; i < count; i++)
        if (found[i] < inside)
            *order++ = piece->labels[found[i]];
    free(memory);
    return true;
}
