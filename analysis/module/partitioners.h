/* What the module that holds METIS and CAMD gives the analysis. Any number of threads may call it
 * at once. */
#ifndef ANALYSIS_MODULE_PARTITIONERS_H
#define ANALYSIS_MODULE_PARTITIONERS_H

#include "analysis/graph.h"

/* A vertex is on side 0 or 1, or else in the separator. */
enum { IN_SEPARATOR = 2 };

enum { MINIMUM_DEGREE_ARRAYS = 7 };

/* A graph as CAMD takes it, which it overwrites. */
struct degree_graph {
    int32_t vertices;
    int32_t *starts, *degrees, *neighbours;
    int32_t used, room;  /* of `neighbours`; the room is at least `vertices` more */
    const int32_t *sets; /* NULL, or 0 for the vertices that go first and 1 for the others */
    int32_t *work;       /* MINIMUM_DEGREE_ARRAYS times one more than the vertices */
};

struct partitioners {
    /* Both return false when memory runs out. */
    bool (*separate)(const struct graph *graph, int32_t *sides);
    /* Improves a separator, letting the larger side grow by the factor `growth`. */
    bool (*refine)(const struct graph *graph, float growth, int32_t *sides);
    void (*minimum_degree)(struct degree_graph *problem, int32_t *order);
};

/* The program's own, so that its limits and its tools see what the module allocates. */
struct allocator {
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
};

/* NULL if the METIS that was found has indices of another width than its header said. */
typedef const struct partitioners *partitioners_open_function(struct allocator allocator);

#endif
