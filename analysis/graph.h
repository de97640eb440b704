/* The graph of a symmetric pattern, with one vertex for all the columns that are alike. */
#ifndef ANALYSIS_GRAPH_H
#define ANALYSIS_GRAPH_H

#include <stdbool.h>
#include <stdlib.h>

#include "accsplit/analysis.h"

/* Each edge is listed once at both its ends, and no vertex is its own neighbour. */
struct graph {
    int32_t vertices;
    int32_t *starts, *neighbours;
    int32_t *weights; /* the columns that each vertex stands for */
};

/* One more than asked for, so that NULL always means a failure. */
static inline int32_t *indices_new(int64_t count)
{
    return reallocarray(NULL, (size_t)count + 1, sizeof(int32_t));
}

/* On failure too, it is freed with graph_free. */
bool graph_allocate(struct graph *graph, int32_t vertices, int64_t edge_ends);
void graph_free(struct graph *graph);

struct pattern_graph {
    struct graph graph;
    int32_t columns;
    int32_t *vertex_of; /* each column's */
};

enum pattern_reading {
    PATTERN_BOTH_TRIANGLES = 1, /* that of A + A^T */
    PATTERN_MERGED = 2          /* columns with the same rows share a vertex */
};

/* Checks the matrix. On failure too, the pattern is freed with pattern_free. */
accsplit_status pattern_read(struct pattern_graph *pattern, const accsplit_matrix *matrix,
                             int reading, accsplit_error *error);
void pattern_free(struct pattern_graph *pattern);

#endif
