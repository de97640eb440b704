/* Chooses between minimum degree and dissection. On a mesh, dissection's own prices settle that,
 * since no cut at all is minimum degree. Other graphs follow no such law, so both are tried if that
 * repays. */
#include "analysis/ordering.h"

#include <math.h>
#include <string.h>

#include "analysis/dissection.h"
#include "analysis/libraries.h"
#include "base/error.h"
#include "base/indices.h"

/* What all ways of ordering start from. */
struct ordering_search {
    accsplit_exec *exec;
    bool has_model;
    const struct partitioners *partitioners;
    struct ordering_prices prices;
    struct graph_piece whole, inside; /* the second is empty unless some vertices are dense */
    const struct graph_piece *sparse; /* one of those */
    struct levels levels;
};

static accsplit_status take_given(struct ordering *ordering, const accsplit_matrix *matrix,
                                  accsplit_error *error)
{
    int32_t count = ordering->pattern.columns;
    bool *is_taken = calloc((size_t)count + 1, sizeof *is_taken);
    accsplit_status status = is_taken ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
    for (int32_t k = 0; !status && k < count; k++) {
        int64_t column =
            matrix->permutation ? index_at(matrix->permutation, matrix->index_bytes, k) : k;
        if (column < 0 || column >= count || is_taken[column])
            status = FAIL(error, ACCSPLIT_INVALID,
                          "the permutation has %lld at place %d, which is no column or a repeat",
                          (long long)column, k);
        else
            is_taken[ordering->order[k] = (int32_t)column] = true;
    }
    free(is_taken);
    return status;
}

/* Dense vertices, by AMD's rule, would be in every separator and slow every search. They go last.
 */
static bool set_dense_aside(struct ordering_search *search, const struct graph *graph,
                            int32_t *order)
{
    double most = larger(10 * sqrt(graph->vertices), 16);
    int32_t *end = order + graph->vertices, dense = 0;
    for (int32_t v = graph->vertices - 1; v >= 0; v--)
        if (graph->starts[v + 1] - graph->starts[v] > most)
            end[-++dense] = v;
    search->sparse = dense ? &search->inside : &search->whole;
    if (!piece_of_graph(&search->whole, graph))
        return false;
    int32_t *sides = dense ? calloc((size_t)graph->vertices, sizeof *sides) : NULL;
    for (int32_t i = 1; sides && i <= dense; i++)
        sides[end[-i]] = IN_SEPARATOR;
    bool done = !dense || (sides && piece_of_side(&search->inside, &search->whole, sides, 0));
    free(sides);
    /* As a border, they would bring the slowness back. */
    search->inside.border_edge_count = search->inside.border_vertices = 0;
    return done;
}

static double search_seconds(const struct ordering_search *search, enum ordering_work work)
{
    const struct graph *graph = &search->sparse->graph;
    return ordering_work_seconds(&search->prices, work, graph->vertices,
                                 graph->starts[graph->vertices]);
}

/* How many times wider it is than a cube of as many vertices. */
static double relative_width(const struct ordering_search *search)
{
    double vertices = search->sparse->graph.vertices, weight = (double)search->sparse->weight;
    return (double)search->levels.widest * vertices / weight / pow(vertices, 2.0 / 3);
}

/* A caller who does not say how many factorizations will come may have many, or little memory. */
static struct dissection_terms terms_for(const struct ordering_search *search,
                                         const accsplit_analysis_options *options)
{
    double vertices = search->sparse->graph.vertices, weight = (double)search->sparse->weight;
    double width = (double)search->levels.widest * vertices / weight;
    bool is_asked = options->ordering == ACCSPLIT_ORDERING_DISSECTION || !search->has_model;
    return (struct dissection_terms){.prices = &search->prices,
                                     .depth = is_asked                  ? TO_THE_BOTTOM
                                              : options->factorizations ? AS_DEEP_AS_REPAYS
                                                                        : DEEP_ENOUGH_FOR_MEMORY,
                                     .weight = weight,
                                     .exponent = clamp(log(width) / log(vertices + 1), 0.5, 0.7)};
}

static bool order_by_degree(struct ordering *ordering, struct ordering_search *search)
{
    ordering->predicted_seconds += search_seconds(search, ORDERING_MINIMUM_DEGREE);
    return piece_order(search->sparse, search->partitioners, ordering->order);
}

static bool order_by_dissection(struct ordering *ordering, struct ordering_search *search,
                                const struct dissection_terms *terms)
{
    struct dissected dissected =
        dissect(search->exec, &(struct dissection){search->partitioners, *terms, search->sparse,
                                                   &search->levels, ordering->order});
    ordering->predicted_seconds += dissected.seconds;
    ordering->levels = dissected.levels;
    return !dissected.has_failed;
}

static double elimination_seconds(const struct ordering_prices *prices, const struct elimination *e)
{
    struct factor_part whole = {e->flops, e->entries};
    return smaller(factor_part_seconds(prices, whole, false),
                   factor_part_seconds(prices, whole, true) + prices->start_up_seconds);
}

static bool leave_unordered(struct ordering *ordering)
{
    free(ordering->order);
    ordering->order = NULL;
    return true;
}

/* A vertex goes where the first of its columns does. */
static bool order_as_columns(struct ordering *ordering, const void *permutation, int index_bytes)
{
    const struct pattern_graph *pattern = &ordering->pattern;
    bool *is_taken = calloc((size_t)pattern->graph.vertices + 1, sizeof *is_taken);
    if (!is_taken)
        return false;
    for (int32_t k = 0, count = 0; k < pattern->columns; k++) {
        int32_t column = (int32_t)index_at(permutation, index_bytes, k);
        int32_t v =
            pattern->graph.vertices < pattern->columns ? pattern->vertex_of[column] : column;
        if (!is_taken[v])
            is_taken[ordering->order[count++] = v] = true;
    }
    free(is_taken);
    return true;
}

/* Minimum degree goes first. Where dissection wins, it saves about half. */
static bool order_both_ways(struct ordering *ordering, struct ordering_search *search,
                            const struct ordering_request *request)
{
    const struct graph *graph = &ordering->pattern.graph;
    const void *given = request->minimum_degree ? request->minimum_degree(request->context) : NULL;
    if (request->minimum_degree && !given)
        return leave_unordered(ordering);
    bool is_ordered = given ? order_as_columns(ordering, given, request->matrix->index_bytes)
                            : order_by_degree(ordering, search);
    struct elimination *by_degree = &ordering->elimination, dissected = {0};
    if (!is_ordered || !elimination_find(by_degree, graph, ordering->order))
        return false;
    /* A separator that is larger than its typical column would do no better. */
    double height = by_degree->flops / by_degree->entries;
    search->levels.widest = (int64_t)smaller((double)search->levels.widest, height);
    struct dissection_terms terms = terms_for(search, &request->options);
    double seconds = elimination_seconds(&search->prices, by_degree);
    struct experience none = {.separator = (double)search->levels.widest,
                              .way = ORDERING_COARSE_CUT};
    struct outlook outlook = outlook_for(&terms, search->sparse, &none);
    if (!outlook.repays || (!outlook.is_needed && outlook.ordering_seconds > seconds / 2))
        return true;
    bool done = order_by_dissection(ordering, search, &terms) &&
                elimination_find(&dissected, graph, ordering->order);
    bool wins = done && dissected.entries < by_degree->entries &&
                elimination_seconds(&search->prices, &dissected) < seconds;
    elimination_free(wins ? by_degree : &dissected);
    if (wins)
        *by_degree = dissected;
    else
        ordering->levels = 0;
    memcpy(ordering->order, by_degree->vertex, (size_t)graph->vertices * sizeof(int32_t));
    return done;
}

static bool search_ordering(struct ordering *ordering, struct ordering_search *search,
                            const struct ordering_request *request)
{
    /* A mesh with many neighbours for each vertex is three times as wide from a corner. */
    static const double widest_mesh = 3.1;
    accsplit_ordering asked = request->options.ordering;
    if (!set_dense_aside(search, &ordering->pattern.graph, ordering->order))
        return false;
    const struct graph_piece *piece = search->sparse;
    if (!levels_search(&search->levels, &piece->graph, 0))
        return false;
    ordering->predicted_seconds = ORDERING_PASSES * search_seconds(search, ORDERING_PASS);
    if ((double)(search->levels.widest + piece->border_weight) < request->least_width)
        return leave_unordered(ordering);
    if (asked == ACCSPLIT_ORDERING_MINIMUM_DEGREE || !piece->graph.starts[piece->graph.vertices])
        return order_by_degree(ordering, search);
    if (asked == ACCSPLIT_ORDERING_BEST && search->has_model &&
        relative_width(search) > widest_mesh)
        return order_both_ways(ordering, search, request);
    struct dissection_terms terms = terms_for(search, &request->options);
    return order_by_dissection(ordering, search, &terms);
}

static accsplit_status check_options(const accsplit_analysis_options *options,
                                     accsplit_error *error)
{
    if ((unsigned)options->ordering > ACCSPLIT_ORDERING_GIVEN)
        return FAIL(error, ACCSPLIT_INVALID, "there is no ordering %d", (int)options->ordering);
    if (options->factorizations < 0 || options->solves < 0)
        return FAIL(error, ACCSPLIT_INVALID, "there cannot be %d factorizations with %d solves",
                    options->factorizations, options->solves);
    return ACCSPLIT_OK;
}

accsplit_status ordering_find(struct ordering *ordering, accsplit_exec *exec,
                              const struct ordering_request *request, accsplit_error *error)
{
    const accsplit_analysis_options *options = &request->options;
    bool is_given = options->ordering == ACCSPLIT_ORDERING_GIVEN;
    *ordering = (struct ordering){.kind = ACCSPLIT_ORDERING_GIVEN};
    TRY(check_options(options, error));
    TRY(pattern_read(&ordering->pattern, request->matrix,
                     (options->unsymmetric ? PATTERN_BOTH_TRIANGLES : 0) |
                         (is_given ? 0 : PATTERN_MERGED),
                     error));
    if (!(ordering->order = indices_new(ordering->pattern.graph.vertices)))
        return FAIL_NO_MEMORY(error);
    if (is_given)
        return take_given(ordering, request->matrix, error);
    struct ordering_search search = {.exec = exec, .has_model = request->node.model};
    TRY(partitioners_load(&search.partitioners, error));
    TRY(ordering_prices_read(&search.prices, request->node, options, error));
    bool done = search_ordering(ordering, &search, request);
    ordering->kind =
        ordering->levels ? ACCSPLIT_ORDERING_DISSECTION : ACCSPLIT_ORDERING_MINIMUM_DEGREE;
    levels_free(&search.levels);
    piece_free(&search.inside);
    free(search.whole.labels);
    return done ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

void ordering_free(struct ordering *ordering)
{
    pattern_free(&ordering->pattern);
    elimination_free(&ordering->elimination);
    free(ordering->order);
}

int32_t *pattern_permutation(const struct pattern_graph *pattern, const int32_t *order)
{
    const struct graph *graph = &pattern->graph;
    int32_t *permutation = indices_new(pattern->columns);
    if (permutation && graph->vertices == pattern->columns)
        return memcpy(permutation, order, (size_t)pattern->columns * sizeof *order);
    int32_t *next = permutation ? indices_new(graph->vertices) : NULL;
    if (!next) {
        free(permutation);
        return NULL;
    }
    for (int32_t k = 0, place = 0; k < graph->vertices; place += graph->weights[order[k++]])
        next[order[k]] = place;
    for (int32_t column = 0; column < pattern->columns; column++)
        permutation[next[pattern->vertex_of[column]]++] = column;
    free(next);
    return permutation;
}
