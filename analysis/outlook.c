/* Looks down a piece's levels of dissection, as if every cut were even. */
#include "analysis/outlook.h"

#include <math.h>

/* Minimum degree is as good on fewer vertices. */
enum { LEAST_VERTICES = 128, MOST_LEVELS = 32 };

/* A factor is heavy if its columns are this tall. It is then cut wherever that saves this share of
 * its entries; the levels below save about twice as much in all. */
static const double heavy_height = 200, excess_share = 0.025;

/* Minimum degree leaves ragged separators, the more so the larger a piece is. On meshes in a plane
 * and in space, cutting one level deeper saves about this share of that level's own work. */
static double saved_share(double vertices)
{
    return smaller(log2(vertices / LEAST_VERTICES) / 12, 0.7);
}

struct imagined_tree {
    int levels;
    struct factor_part level[MOST_LEVELS]; /* of all the separators at each */
    struct factor_part whole;              /* of a graph that is like this piece throughout */
};

static void imagine_tree(struct imagined_tree *tree, const struct dissection_terms *terms,
                         const struct graph_piece *piece, const struct experience *experience)
{
    double weight = (double)piece->weight, border = (double)piece->border_weight;
    double separator = experience->separator, shrinking = pow(0.5, terms->exponent);
    double times = terms->weight / larger(weight, 1);
    tree->whole = (struct factor_part){terms->weight * experience->above.flops,
                                       terms->weight * experience->above.entries};
    for (tree->levels = 0; weight >= 1 && tree->levels < MOST_LEVELS; tree->levels++) {
        separator = smaller(separator, weight);
        struct factor_part *part = &tree->level[tree->levels];
        *part = separator_part(separator, border);
        part->flops = ldexp(part->flops, tree->levels);
        part->entries = ldexp(part->entries, tree->levels);
        tree->whole.flops += times * part->flops;
        tree->whole.entries += times * part->entries;
        weight = (weight - separator) / 2;
        border = border / 2 + separator;
        separator *= shrinking;
    }
}

/* How many of the piece's entries a cut may leave unsaved. */
static double allowed_excess(const struct dissection_terms *terms, const struct graph_piece *piece,
                             struct factor_part whole)
{
    if (terms->depth == TO_THE_BOTTOM)
        return -1;
    if (terms->depth == AS_DEEP_AS_REPAYS || whole.flops < heavy_height * whole.entries)
        return INFINITY;
    return excess_share * whole.entries * (double)piece->weight / terms->weight;
}

/* Near the top, the other threads wait for the one that has a piece. */
double level_seconds(const struct dissection_terms *terms, const struct graph_piece *piece,
                     enum ordering_work work, int level)
{
    const struct graph *graph = &piece->graph;
    double pieces = ldexp(1, level), threads = terms->prices->threads;
    double waiting = (threads - 1) * (double)piece->weight / pieces / terms->weight;
    return pieces * (1 + waiting) / threads *
           ordering_work_seconds(terms->prices, work, graph->vertices / pieces,
                                 graph->starts[graph->vertices] / pieces);
}

struct outlook outlook_for(const struct dissection_terms *terms, const struct graph_piece *piece,
                           const struct experience *experience)
{
    const struct ordering_prices *prices = terms->prices;
    struct imagined_tree tree;
    imagine_tree(&tree, terms, piece, experience);
    bool on_device = factor_repays_device(prices, tree.whole);
    double allowed = allowed_excess(terms, piece, tree.whole);
    double least = level_seconds(terms, piece, ORDERING_MINIMUM_DEGREE, 0), cutting = 0, saved = 0;
    struct outlook outlook = {.ordering_seconds = least};
    for (int level = 0; level < tree.levels; level++) {
        double vertices = ldexp(piece->graph.vertices, -level);
        double seconds = factor_part_seconds(prices, tree.level[level], on_device);
        outlook.seconds += seconds;
        if (vertices <= LEAST_VERTICES || !piece->graph.starts[piece->graph.vertices])
            continue;
        double share = saved_share(vertices);
        cutting += level_seconds(terms, piece, experience->way, level);
        saved += share * seconds;
        double ordering = cutting + level_seconds(terms, piece, ORDERING_MINIMUM_DEGREE, level + 1);
        bool is_needed = share * tree.level[level].entries > allowed;
        if (is_needed || ordering - saved < least) {
            least = ordering - saved;
            outlook.repays = true;
            outlook.is_needed |= is_needed;
            outlook.ordering_seconds = ordering;
        }
    }
    return outlook;
}
