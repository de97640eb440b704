/* Reading the fitted model of one kernel. */
#include "model/kernel_model.h"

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

accsplit_estimate kernel_estimate(const struct kernel_model *model, enum kernel kernel,
                                  struct point point)
{
    double seconds = kernel_seconds(model, kernel, point);
    int band = 0;
    while (band < BANDS - 1 && seconds > model->band[band][0])
        band++;
    bool extrapolated = !was_measured(model, point);
    /* Held-out errors say nothing of shapes beyond the samples, so the interval is widened. */
    double doubt = extrapolated ? 1.5 : 1;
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
