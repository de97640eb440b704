/* Made-up patterns for the analysis. */
#ifndef TESTS_ANALYSIS_PATTERNS_H
#define TESTS_ANALYSIS_PATTERNS_H

#include <string.h>

#include "accsplit/analysis.h"
#include "tests/support/support.h"

/* Pairs of different columns, which start from zero. A pair may repeat. */
struct edge_list {
    int order;
    size_t count, capacity;
    struct listed_edge {
        int low, high;
    } * edges;
};

void add_edge(struct edge_list *list, int a, int b);

/* Each adds new columns. A box of points with so many unknowns each, joined along the axes or also
 * along the diagonals; and columns joined at random. */
void add_grid(struct edge_list *list, int x, int y, int z, int unknowns, bool diagonals);
void add_random_graph(struct edge_list *list, uint64_t *random, int order, int edges);

/* One triangle without the diagonal, to be freed with made_matrix_free. */
accsplit_matrix made_matrix(const struct edge_list *list, accsplit_triangle triangle,
                            int index_bytes);
void made_matrix_free(accsplit_matrix *matrix);

/* On an executor of its own. The model may be NULL. */
accsplit_analysis *analysed(const accsplit_matrix *matrix, const accsplit_model *model, int threads,
                            accsplit_analysis_options options);

static inline bool same_permutation(const accsplit_analysis *a, const accsplit_analysis *b)
{
    return !memcmp(a->permutation, b->permutation, (size_t)a->order * sizeof *a->permutation);
}

#endif
