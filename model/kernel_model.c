/* Reading the fitted model of one kernel. */
#include "model/kernel_model.h"

#include <limits.h>
#include <stdlib.h>

#include "base/util.h"

struct grid kernel_grid(const struct kernel_model *model, enum kernel kernel)
{
    if (kernel_has(kernel, HAS_K | HAS_BLOCK | PANEL))
        return (struct grid){{TABLE_PLANES + model->extra_planes, TABLE_SIZES, TABLE_SIZES}};
    if (kernel_has(kernel, HAS_MN))
        return GRID_2D;
    return kernel_has(kernel, HAS_BYTES) ? GRID_BYTES : GRID_CONSTANT;
}

struct point kernel_point(enum kernel kernel, const accsplit_shape *shape)
{
    if (!kernel_has(kernel, HAS_MN))
        return (struct point){{1, 1, kernel_has(kernel, HAS_BYTES) ? (double)shape->bytes : 1}};
    struct point point = {{kernel_has(kernel, HAS_K) ? shape->k : 1, shape->m, shape->n}};
    if (kernel_has(kernel, PANEL))
        point.at[0] = shape->n;
    if (kernel_has(kernel, SQUARE))
        point.at[1] = shape->n;
    /* A trapezoid goes by its mean height, in which its time is linear. */
    if (kernel == CPU_PANEL_UPDATE || kernel == ACC_PANEL_UPDATE)
        point.at[1] += floor(shape->n / 2.0);
    if (kernel == ACC_SCATTER) {
        int block = shape->block ? shape->block : DEFAULT_BLOCK;
        float pairs = (float)(ceil_div(shape->m, block) * ceil_div(shape->n, block));
        point.at[0] = pair_fineness((float)shape->m, (float)shape->n, pairs);
    }
    return point;
}

/* Each size under 32 is a class. Above, a class is an octave and a remainder by 16; multiples of
 * 128, whose columns collide in the cache, are one more. */
int ripple_class(double size)
{
    int64_t whole = (int64_t)size;
    if (whole < 32)
        return (int)whole;
    if (whole % 128 == 0)
        return RIPPLE_CLASSES - 1;
    return 32 + 16 * ((whole >= 64) + (whole >= 128)) + (int)(whole % 16);
}

double kernel_smooth_seconds(const struct kernel_model *model, enum kernel kernel,
                             struct point point)
{
    return table_value(model->table, kernel_grid(model, kernel), point);
}

double kernel_seconds(const struct kernel_model *model, enum kernel kernel, struct point point)
{
    double seconds = kernel_smooth_seconds(model, kernel, point);
    for (int axis = 0; axis < AXES && kernel_has_ripple(kernel); axis++)
        seconds *= model->ripple[axis][ripple_class(point.at[axis])];
    return seconds;
}

float range_size(struct point point, int axis)
{
    double size = axis < AXES ? point.at[axis] : point.at[0] * point.at[1] * point.at[2];
    return (float)smaller(size, TABLE_MOST);
}

static bool was_measured(const struct kernel_model *model, struct point point)
{
    for (int axis = 0; axis <= AXES; axis++) {
        float size = range_size(point, axis);
        if (size < model->range[0][axis] || size > model->range[1][axis])
            return false;
    }
    return true;
}

struct knot {
    int plane, row, column;
};

static struct knot nearest_knot(struct grid grid, struct point point)
{
    int at[AXES];
    for (int axis = 0; axis < AXES; axis++)
        at[axis] = min_int(ilogb(M_SQRT2 * larger(point.at[axis], 1)), grid.knots[axis] - 1);
    return (struct knot){at[0], at[1], at[2]};
}

static unsigned sampled_planes(float stored)
{
    return (unsigned)clamp(stored - 1, 0, UINT16_MAX);
}

void kernel_note_sample(struct kernel_model *model, enum kernel kernel, struct point point)
{
    struct grid grid = kernel_grid(model, kernel);
    struct knot knot = nearest_knot(grid, point);
    float *stored = &model->sampled[knot.row * grid.knots[2] + knot.column];
    *stored = (float)((sampled_planes(*stored) | 1U << knot.plane) + 1);
}

/* In octaves, from knot to knot; 0 if the model does not know where its samples are. */
static double distance_to_samples(const struct kernel_model *model, enum kernel kernel,
                                  struct point point)
{
    struct grid grid = kernel_grid(model, kernel);
    struct knot from = nearest_knot(grid, point);
    if (sampled_planes(model->sampled[from.row * grid.knots[2] + from.column]) >> from.plane & 1)
        return 0;
    int least = INT_MAX;
    for (int row = 0; row < grid.knots[1]; row++) {
        for (int column = 0; column < grid.knots[2]; column++) {
            int across = (row - from.row) * (row - from.row) +
                         (column - from.column) * (column - from.column);
            unsigned planes =
                across < least ? sampled_planes(model->sampled[row * grid.knots[2] + column]) : 0;
            for (; planes; planes &= planes - 1) {
                int apart = __builtin_ctz(planes) - from.plane;
                least = min_int(least, across + apart * apart);
            }
        }
    }
    return least < INT_MAX ? sqrt(least) : 0;
}

accsplit_estimate kernel_estimate(const struct kernel_model *model, enum kernel kernel,
                                  struct point point)
{
    double seconds = kernel_seconds(model, kernel, point);
    int band = 0;
    while (band < BANDS - 1 && seconds > model->band[band][0])
        band++;
    const double near_octaves = 2;
    double distance = distance_to_samples(model, kernel, point);
    bool in_range = was_measured(model, point);
    bool extrapolated = !in_range || distance > near_octaves;
    /* Held-out errors say nothing of shapes far from the samples, so the interval is widened. */
    double doubt = (in_range ? 1 : 1.5) * (distance > near_octaves ? pow(1.1, distance) : 1);
    return (accsplit_estimate){.seconds = seconds,
                               .low = seconds * model->band[band][1] / doubt,
                               .high = seconds * model->band[band][2] * doubt,
                               .extrapolated = extrapolated};
}

struct datum *kernel_data(const struct samples *samples, enum kernel kernel, char type,
                          size_t *count)
{
    struct datum *data = calloc(samples->count + 1, sizeof *data);
    int threads = 0;
    *count = 0;
    for (size_t i = 0; data && i < samples->count; i++) {
        const struct sample *s = &samples->items[i];
        if (s->kernel == kernel && (!s->type || s->type == type))
            threads = max_int(threads, s->threads);
    }
    for (size_t i = 0; data && i < samples->count; i++) {
        const struct sample *s = &samples->items[i];
        if (s->kernel == kernel && (!s->type || s->type == type) &&
            (!s->threads || s->threads == threads))
            data[(*count)++] = (struct datum){kernel_point(kernel, &s->shape), s->seconds};
    }
    return data;
}
