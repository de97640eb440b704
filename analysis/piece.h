/* A piece of a graph that is being dissected: some vertices that go together in the order, and the
 * earlier separators' vertices that they touch, which are its border. */
#ifndef ANALYSIS_PIECE_H
#define ANALYSIS_PIECE_H

#include "analysis/module/partitioners.h"

struct border_edge {
    int32_t vertex, border;
};

struct graph_piece {
    struct graph graph;
    int32_t *labels; /* each vertex's number in the whole graph */
    int64_t weight;
    int32_t border_vertices, *border_weights;
    int64_t border_weight;
    int32_t border_edge_count;
    struct border_edge *border_edges;
};

/* The whole of a graph, whose arrays it shares. Only its labels are to be freed. */
bool piece_of_graph(struct graph_piece *piece, const struct graph *graph);

/* Makes a piece of the vertices on one side. On failure too, it is freed with piece_free. */
bool piece_of_side(struct graph_piece *piece, const struct graph_piece *whole, const int32_t *sides,
                   int side);
void piece_free(struct graph_piece *piece);

/* Lists its labels by minimum degree, with the border counted in the degrees. False when out of
 * memory. */
bool piece_order(const struct graph_piece *piece, const struct partitioners *partitioners,
                 int32_t *order);

#endif
