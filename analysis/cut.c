/* Judging a cut, and having METIS find or improve one. */
#include "analysis/cut.h"

#include <math.h>

#include "base/util.h"

void cut_weigh(struct cut *cut, const struct graph *graph)
{
    int32_t all = 0, second = 0, separator = 0;
    for (int32_t v = 0; v < graph->vertices; v++) {
        all += graph->weights[v];
        second += cut->sides[v] == 1 ? graph->weights[v] : 0;
        separator += cut->sides[v] == IN_SEPARATOR ? graph->weights[v] : 0;
    }
    cut->weights[0] = all - second - separator;
    cut->weights[1] = second;
    cut->weights[IN_SEPARATOR] = separator;
}

double cut_badness(const int64_t weights[3])
{
    enum { MOST_TIMES_LARGER = 9 };
    double left = (double)weights[0], right = (double)weights[1];
    if (!weights[0] || left > MOST_TIMES_LARGER * right || right > MOST_TIMES_LARGER * left)
        return INFINITY;
    return (double)weights[IN_SEPARATOR] / (left * right);
}

bool cut_by_metis(struct cut *cut, const struct partitioners *partitioners,
                  const struct graph *graph)
{
    if (!partitioners->separate(graph, cut->sides))
        return false;
    cut_weigh(cut, graph);
    return true;
}

/* A side may grow as far as METIS lets its own, which leaves room to thin a thick separator. */
bool cut_refine(struct cut *cut, const struct partitioners *partitioners, const struct graph *graph)
{
    static const double largest_share = 0.6, least_growth = 1.03;
    double left = (double)cut->weights[0], right = (double)cut->weights[1];
    double separator = (double)cut->weights[IN_SEPARATOR];
    if (separator == 0 || left + right == 0)
        return true;
    double growth = largest_share * (left + right + separator) / larger(left, right);
    if (!partitioners->refine(graph, (float)larger(growth, least_growth), cut->sides))
        return false;
    cut_weigh(cut, graph);
    return true;
}
