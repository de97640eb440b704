/* Chooses and finds a pattern's ordering. */
#ifndef ANALYSIS_ORDERING_H
#define ANALYSIS_ORDERING_H

#include "analysis/elimination.h"
#include "analysis/prices.h"

struct ordering_request {
    const accsplit_matrix *matrix;
    accsplit_analysis_options options;
    struct priced_node node;
    /* A factor's columns are no taller than the graph is wide. If it is narrower than this, the
     * caller wants no ordering. */
    double least_width;
    /* If set, it is called in place of minimum degree on a graph that is no mesh. It gives such an
     * ordering of the columns, in the matrix's indices, or NULL if the caller wants none from us.
     */
    const void *(*minimum_degree)(void *context);
    void *context;
};

struct ordering {
    struct pattern_graph pattern;
    int32_t *order; /* of the pattern's vertices; NULL if none is wanted */
    /* Found only where the choice needed it; else zero. */
    struct elimination elimination;
    accsplit_ordering kind;
    int levels;
    double predicted_seconds;
};

/* On failure too, it is freed with ordering_free. */
accsplit_status ordering_find(struct ordering *ordering, accsplit_exec *exec,
                              const struct ordering_request *request, accsplit_error *error);
void ordering_free(struct ordering *ordering);

/* The columns of the vertices in `order`, to be freed with free. NULL when out of memory. */
int32_t *pattern_permutation(const struct pattern_graph *pattern, const int32_t *order);

#endif
