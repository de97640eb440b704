/* Keeps more work from being much faster, unless the samples insist. */
#include "model/fit/monotone.h"

#include "base/util.h"

static const double most_fall = 1.15; /* from a knot to the next one up */
static const double insistent = 3;    /* a knot with this much support stays where it is */

/* Closes the gap between two knots. The one with less support moves further. */
static bool mend(float *table, const float *support, int near, int far)
{
    double excess = table[near] / (most_fall * table[far]);
    double near_give = larger(insistent - support[near], 0);
    double far_give = larger(insistent - support[far], 0);
    if (excess < 1.001 || near_give + far_give == 0)
        return false;
    near_give /= 0.01 + support[near];
    far_give /= 0.01 + support[far];
    double share = near_give / (near_give + far_give);
    table[near] = (float)clamp(table[near] / pow(excess, share), TABLE_LEAST, TABLE_MOST);
    table[far] = (float)clamp(table[far] * pow(excess, 1 - share), TABLE_LEAST, TABLE_MOST);
    return true;
}

void table_make_monotone(float *table, struct grid grid, const float *support)
{
    enum { MOST_SWEEPS = 30 };
    bool changed = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && changed; sweep++) {
        changed = false;
        for (int axis = AXES - 1, stride = 1; axis >= 0; stride *= grid.knots[axis--])
            for (int knot = grid_size(grid) - 1; knot >= 0; knot--)
                if (knot / stride % grid.knots[axis] > 0)
                    changed |= mend(table, support, knot - stride, knot);
    }
}
