/* Looks down a piece's levels of dissection, as if every cut were even. */
#include "analysis/outlook.h"

#include <math.h>

/* Minimum degree leaves ragged separators. On meshes in a plane and in space, cutting one level
 * deeper saves about this share of that level's own flops and entries. */
static const double saved_share = 0.5;

/* Minimum degree is as good on fewer vertices. */
enum { LEAST_VERTICES = 128 };

struct outlook outlook_for(const struct dissection_terms *terms, const struct graph_piece *piece,
                           double separator, enum ordering_work cut)
{
    const struct ordering_prices *prices = terms->prices;
    double vertices = piece->graph.vertices, ends = piece->graph.starts[piece->graph.vertices];
    double weight = (double)piece->weight, border = (double)piece->border_weight;
    double by_degree = ordering_work_seconds(prices, ORDERING_MINIMUM_DEGREE, vertices, ends);
    double uncut = by_degree * waiting_share(terms, weight), cutting = 0, saved = 0, least = uncut;
    double shrinking = pow(0.5, terms->exponent);
    struct outlook outlook = {.ordering_seconds = uncut};
    for (int64_t count = 1; weight >= 1; count *= 2) {
        double pieces = (double)count;
        separator = smaller(separator, weight);
        struct factor_part part = separator_part(separator, border);
        double seconds = pieces * factor_part_seconds(prices, part, terms->on_device);
        outlook.whole.flops += pieces * part.flops;
        outlook.whole.entries += pieces * part.entries;
        outlook.seconds += seconds;
        if (vertices / pieces >= LEAST_VERTICES && ends > 0) {
            cutting += pieces * waiting_share(terms, weight) *
                       ordering_work_seconds(prices, cut, vertices / pieces, ends / pieces);
            saved += saved_share * seconds;
            double ordering = cutting + by_degree * waiting_share(terms, weight / 2);
            if (ordering - saved < least ||
                saved_share * part.entries > terms->most_excess * weight) {
                least = ordering - saved;
                outlook.repays = true;
                outlook.ordering_seconds = ordering;
            }
        }
        weight = (weight - separator) / 2;
        border = border / 2 + separator;
        separator *= shrinking;
    }
    return outlook;
}
