/* Fits one kernel's table to its samples, and measures the fit on shapes that it has not seen. */
#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "model/fit/monotone.h"
#include "model/fit/smooth.h"
#include "model/fit/trend.h"
#include "model/kernel_model.h"

enum { OCTAVES = 96, FOLDS = 5, NO_FOLD = -1, ENOUGH_HELD_OUT = 400, FEWEST_HELD_OUT = 8 };

static const double usual_stiffness = 0.3;

struct fitting {
    struct kernel_model *model;
    enum kernel kernel;
    const struct datum *data;
    size_t count;
    bool distrust_powers_of_two;
    double rarity[OCTAVES]; /* of each octave of time, as a weight */
    float trend[KERNEL_KNOTS];
    size_t held_out;
    double *predicted, *ratio, *scratch; /* of the held-out samples; ratio is measured/predicted */
};

/* Repeats of a shape share a fold, or the fit would have seen what it is tested on. */
static int fold_of(struct point point)
{
    uint64_t hash = 0;
    for (int axis = 0; axis < AXES; axis++)
        hash = random_mix(hash + (uint64_t)point.at[axis]);
    return (int)(hash % FOLDS);
}

static bool is_on_knots(struct point point)
{
    for (int axis = 0; axis < AXES; axis++)
        if (__builtin_popcountll((uint64_t)point.at[axis]) != 1)
            return false;
    return true;
}

/* Powers of two are a BLAS's best or worst cases. They count for little beside other shapes. */
static bool is_distrusted(const struct fitting *f, const struct datum *datum)
{
    return f->distrust_powers_of_two && is_on_knots(datum->point);
}

static int octave_of(double seconds)
{
    return ilogb(seconds) + OCTAVES / 2;
}

static double importance_of(const struct fitting *f, const struct datum *datum)
{
    return (is_distrusted(f, datum) ? 0.1 : 1) * f->rarity[octave_of(datum->seconds)];
}

static accsplit_status bend_table(struct fitting *f, int fold, double stiffness,
                                  accsplit_error *error)
{
    struct smooth fit = {0};
    memcpy(f->model->table, f->trend, sizeof f->trend);
    int table = smooth_add_table(&fit, f->model->table, kernel_grid(f->model, f->kernel));
    for (const struct datum *d = f->data; d < f->data + f->count; d++) {
        if (fold_of(d->point) == fold)
            continue;
        double ripple = 1;
        for (int axis = 0; axis < AXES && kernel_has_ripple(f->kernel); axis++)
            ripple *= f->model->ripple[axis][ripple_class(d->point.at[axis])];
        smooth_observe(&fit, d->seconds, importance_of(f, d));
        smooth_term(&fit, table, d->point, ripple);
    }
    /* Exact data would otherwise make an outlier of every point that the first step misses. */
    return smooth_solve(
        &fit, (struct smoothing){.stiffness = stiffness, .least_typical_residual = 0.01}, error);
}

/* Moves each class's factor to the mean of what its samples still miss by, less where few do. */
static void fit_ripple(struct fitting *f, int fold, int axis)
{
    const double doubt_in_samples = 5;
    double sum[RIPPLE_CLASSES] = {0};
    double weight[RIPPLE_CLASSES] = {0};
    float *ripple = f->model->ripple[axis];
    for (const struct datum *d = f->data; d < f->data + f->count; d++) {
        if (fold_of(d->point) == fold)
            continue;
        int c = ripple_class(d->point.at[axis]);
        double residual = log(d->seconds / kernel_seconds(f->model, f->kernel, d->point));
        double pull = importance_of(f, d) * robust_weight(residual, 0.1);
        sum[c] += pull * (residual + log((double)ripple[c]));
        weight[c] += pull;
    }
    for (int c = 0; c < RIPPLE_CLASSES; c++)
        ripple[c] = (float)exp(sum[c] / (weight[c] + doubt_in_samples));
}

static void make_monotone(struct fitting *f, int fold)
{
    struct grid grid = kernel_grid(f->model, f->kernel);
    float support[KERNEL_KNOTS] = {0};
    for (const struct datum *d = f->data; d < f->data + f->count; d++) {
        int knots[TABLE_CORNERS];
        double weights[TABLE_CORNERS];
        int corners = fold_of(d->point) == fold ? 0 : grid_corners(grid, d->point, knots, weights);
        for (int i = 0; i < corners; i++)
            support[knots[i]] += (float)weights[i];
    }
    table_make_monotone(f->model->table, grid, support);
}

static accsplit_status fit_without(struct fitting *f, int fold, double stiffness,
                                   accsplit_error *error)
{
    for (int axis = 0; axis < AXES; axis++)
        for (int c = 0; c < RIPPLE_CLASSES; c++)
            f->model->ripple[axis][c] = 1;
    TRY(bend_table(f, fold, stiffness, error));
    if (kernel_has_ripple(f->kernel)) {
        for (int sweep = 0; sweep < 2 * AXES; sweep++)
            fit_ripple(f, fold, sweep % AXES);
        TRY(bend_table(f, fold, stiffness, error));
    }
    make_monotone(f, fold);
    return ACCSPLIT_OK;
}

/* Fits without one fold, and notes how that fold's samples are missed. */
static accsplit_status hold_out(struct fitting *f, int fold, double stiffness,
                                accsplit_error *error)
{
    TRY(fit_without(f, fold, stiffness, error));
    for (const struct datum *d = f->data; d < f->data + f->count; d++) {
        if (fold_of(d->point) != fold || is_distrusted(f, d))
            continue;
        f->predicted[f->held_out] = kernel_seconds(f->model, f->kernel, d->point);
        f->ratio[f->held_out] = d->seconds / f->predicted[f->held_out];
        f->held_out++;
    }
    return ACCSPLIT_OK;
}

static accsplit_status loss_with(struct fitting *f, double stiffness, double *loss,
                                 accsplit_error *error)
{
    TRY(hold_out(f, 0, stiffness, error));
    for (*loss = 0; f->held_out > 0; f->held_out--)
        *loss += smaller(fabs(log(f->ratio[f->held_out - 1])), 0.5);
    return ACCSPLIT_OK;
}

/* Noisy samples want a stiff table, and exact ones a supple one. It walks whichever way helps. */
static accsplit_status choose_stiffness(struct fitting *f, double *best, accsplit_error *error)
{
    enum { MOST_STEPS = 2 };
    const double factors[] = {1.0 / 6, 6};
    double best_loss = 0;
    TRY(loss_with(f, *best, &best_loss, error));
    for (int way = 0; way < COUNT(factors) && *best == usual_stiffness; way++) {
        for (int step = 0; step < MOST_STEPS; step++) {
            double loss = 0;
            TRY(loss_with(f, *best * factors[way], &loss, error));
            if (loss >= best_loss)
                break;
            best_loss = loss;
            *best *= factors[way];
        }
    }
    return ACCSPLIT_OK;
}

static void measure_bands(struct fitting *f)
{
    bool separate = f->held_out >= ENOUGH_HELD_OUT / 2;
    double shortest = 0;
    for (int b = 0; b < BANDS; b++) {
        memcpy(f->scratch, f->predicted, f->held_out * sizeof *f->scratch);
        double longest = quantile(f->scratch, f->held_out, (b + 1.0) / BANDS);
        size_t count = 0;
        for (size_t i = 0; i < f->held_out; i++)
            if (!separate || (f->predicted[i] >= shortest && f->predicted[i] <= longest))
                f->scratch[count++] = f->ratio[i];
        f->model->band[b][0] = (float)clamp(longest, TABLE_LEAST, TABLE_MOST);
        f->model->band[b][1] = (float)clamp(quantile(f->scratch, count, 0.05), 1e-3, 1);
        f->model->band[b][2] = (float)clamp(quantile(f->scratch, count, 0.95), 1, 1e3);
        shortest = longest;
    }
}

static accsplit_status measure_error(struct fitting *f, double stiffness, accsplit_error *error)
{
    if (kernel_has(f->kernel, HAS_MN | HAS_BYTES)) {
        /* A second fold costs a fit, and is needed only where the first holds few samples. */
        for (int fold = FOLDS - 1; fold >= 0 && f->held_out < ENOUGH_HELD_OUT; fold--)
            TRY(hold_out(f, fold, stiffness, error));
    } else {
        /* A constant has one shape, so each sample is held against the others' trend. */
        for (; f->held_out < f->count; f->held_out++) {
            f->predicted[f->held_out] = f->trend[0];
            f->ratio[f->held_out] = f->data[f->held_out].seconds / f->trend[0];
        }
    }
    if (f->held_out < FEWEST_HELD_OUT)
        return ACCSPLIT_OK;
    measure_bands(f);
    for (size_t i = 0; i < f->held_out; i++)
        f->scratch[i] = fabs(1 / f->ratio[i] - 1);
    f->model->held_out = (int)f->held_out;
    f->model->median_error = quantile(f->scratch, f->held_out, 0.5);
    f->model->p95_error = quantile(f->scratch, f->held_out, 0.95);
    return ACCSPLIT_OK;
}

static void note_range(struct fitting *f)
{
    size_t off_knots = 0;
    for (size_t i = 0; i < f->count; i++) {
        for (int axis = 0; axis <= AXES; axis++) {
            float size = range_size(f->data[i].point, axis);
            f->model->range[0][axis] = i ? fminf(f->model->range[0][axis], size) : size;
            f->model->range[1][axis] = fmaxf(f->model->range[1][axis], size);
        }
        off_knots += !is_on_knots(f->data[i].point);
    }
    while (f->model->extra_planes < MOST_EXTRA_PLANES &&
           f->model->range[1][0] > (float)(TABLE_TOP_PLANE << f->model->extra_planes))
        f->model->extra_planes++;
    for (int knot = 0; knot < TABLE_PLANE; knot++)
        f->model->sampled[knot] = 1;
    for (size_t i = 0; i < f->count; i++)
        kernel_note_sample(f->model, f->kernel, f->data[i].point);
    f->distrust_powers_of_two = kernel_has(f->kernel, HAS_K) && off_knots > f->count / 4;
}

/* Long times are costly to measure and so are few, yet they matter most and are the least noisy. */
static void note_rarity(struct fitting *f)
{
    const double most_weight = 8;
    double counts[OCTAVES] = {0};
    int commonest = 0;
    for (size_t i = 0; i < f->count; i++)
        if (++counts[octave_of(f->data[i].seconds)] > counts[commonest])
            commonest = octave_of(f->data[i].seconds);
    for (int octave = 0; octave < OCTAVES; octave++)
        f->rarity[octave] =
            octave > commonest
                ? smaller(sqrt(counts[commonest] / larger(counts[octave], 1)), most_weight)
                : 1;
}

static accsplit_status fit(struct fitting *f, bool validate, accsplit_error *error)
{
    note_range(f);
    note_rarity(f);
    trend_fill(f->trend, kernel_grid(f->model, f->kernel), f->kernel, f->data, f->count,
               f->scratch);
    /* Until it is measured, the interval is a factor of two either way. */
    for (int b = 0; b < BANDS; b++)
        memcpy(f->model->band[b], (float[]){1, 0.5F, 2}, sizeof f->model->band[b]);
    double stiffness = usual_stiffness;
    if (validate && f->count >= ENOUGH_HELD_OUT / 2)
        TRY(choose_stiffness(f, &stiffness, error));
    if (validate && f->count >= FEWEST_HELD_OUT)
        TRY(measure_error(f, stiffness, error));
    return fit_without(f, NO_FOLD, stiffness, error);
}

accsplit_status kernel_fit(struct kernel_model *model, enum kernel kernel, const struct datum *data,
                           size_t count, bool validate, accsplit_error *error)
{
    *model = (struct kernel_model){.samples = (int)count};
    if (count == 0)
        return ACCSPLIT_OK;
    double *memory = calloc(3 * count, sizeof *memory);
    if (!memory)
        return FAIL_NO_MEMORY(error);
    struct fitting f = {.model = model,
                        .kernel = kernel,
                        .data = data,
                        .count = count,
                        .predicted = memory,
                        .ratio = memory + count,
                        .scratch = memory + 2 * count};
    accsplit_status status = fit(&f, validate, error);
    free(memory);
    return status;
}
