/* Lookups at any point of any grid. */
#include "model/table.h"

#include "base/util.h"

struct point grid_point(struct grid grid, int knot)
{
    struct point point;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        point.at[axis] = (double)(UINT64_C(1) << (knot % grid.knots[axis]));
        knot /= grid.knots[axis];
    }
    return point;
}

int grid_corners(struct grid grid, struct point point, int knots[TABLE_CORNERS],
                 double weights[TABLE_CORNERS])
{
    int count = 1;
    knots[0] = 0;
    weights[0] = 1;
    for (int axis = 0; axis < AXES; axis++) {
        double size = larger(point.at[axis], 1);
        int last = grid.knots[axis] - 1;
        int cell = min_int(ilogb(size), last);
        double over = size / (double)(UINT64_C(1) << cell);
        bool between = cell < last && over > 1;
        for (int i = 0; i < count; i++) {
            knots[i] = knots[i] * grid.knots[axis] + cell;
            if (between) {
                knots[count + i] = knots[i] + 1;
                weights[count + i] = weights[i] * (over - 1);
            }
            weights[i] *= between ? 2 - over : over;
        }
        count += between ? count : 0;
    }
    return count;
}

double table_value(const float *table, struct grid grid, struct point point)
{
    int knots[TABLE_CORNERS];
    double weights[TABLE_CORNERS];
    int count = grid_corners(grid, point, knots, weights);
    double value = 0;
    for (int i = 0; i < count; i++)
        value += weights[i] * table[knots[i]];
    return value;
}
