/* Bends tables by reweighted Gauss-Newton steps, each solved with conjugate gradients. */
#include "model/fit/smooth.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

enum { STEPS = 6, MOST_ITERATIONS = 40 };

/* The pull of each factor towards 1, relative to the stiffness. It settles which of two tables
 * takes a correction that either could explain. */
static const double anchor = 1e-3;

int smooth_add_coarse(struct smooth *fit, float *values, struct grid grid, struct grid factors)
{
    fit->table[fit->tables].values = values;
    fit->table[fit->tables].grid = grid;
    fit->table[fit->tables].factors = factors;
    fit->table[fit->tables].first = fit->knots;
    fit->knots += grid_size(factors);
    return fit->tables++;
}

int smooth_add_table(struct smooth *fit, float *values, struct grid grid)
{
    return smooth_add_coarse(fit, values, grid, grid);
}

int smooth_add_twin(struct smooth *fit, float *values)
{
    fit->table[fit->tables] = fit->table[fit->tables - 1];
    fit->table[fit->tables].values = values;
    fit->table[fit->tables].is_twin = true;
    return fit->tables++;
}

/* The place of a knot's factor among those of all the tables. */
static int factor_of(const struct smooth *fit, int table, int knot)
{
    struct grid grid = fit->table[table].grid;
    struct grid factors = fit->table[table].factors;
    int place = fit->table[table].first;
    if (grid_size(factors) == grid_size(grid))
        return place + knot;
    for (int axis = AXES - 1, stride = 1; axis >= 0; stride *= factors.knots[axis--]) {
        place += factors.knots[axis] > 1 ? knot % grid.knots[axis] * stride : 0;
        knot /= grid.knots[axis];
    }
    return place;
}

void smooth_observe(struct smooth *fit, double seconds, double importance)
{
    struct observation *grown =
        array_reserve(fit->observations, &fit->capacity, fit->count + 1, sizeof *grown);
    if (!grown) {
        fit->out_of_memory = true;
        return;
    }
    fit->observations = grown;
    grown[fit->count++] =
        (struct observation){.seconds = (float)seconds, .importance = (float)importance};
}

void smooth_term(struct smooth *fit, int table, struct point point, double times)
{
    if (fit->out_of_memory)
        return;
    struct observation *last = &fit->observations[fit->count - 1];
    int knots[TABLE_CORNERS];
    double weights[TABLE_CORNERS];
    int count = grid_corners(fit->table[table].grid, point, knots, weights);
    for (int i = 0; i < count; i++, last->terms++) {
        last->knot[last->terms] = (uint16_t)factor_of(fit, table, knots[i]);
        last->weight[last->terms] =
            (float)(times * weights[i] * fit->table[table].values[knots[i]]);
    }
}

struct solver {
    struct smooth *fit;
    double stiffness, least_typical_residual;
    /* For each knot. */
    double *log_factor, *factor, *diagonal, *gradient, *step, *direction, *image;
    /* For each observation. */
    double *residual, *pull, *scratch;
};

/* Rewrites each observation's weights as the shares of its prediction, after the last step. The
 * shares are also the derivatives of its logarithm. Returns the typical residual. */
static double linearise(struct solver *s)
{
    for (size_t i = 0; i < s->fit->count; i++) {
        struct observation *o = &s->fit->observations[i];
        double predicted = 0;
        for (int t = 0; t < o->terms; t++)
            predicted += o->weight[t] * s->factor[o->knot[t]];
        for (int t = 0; t < o->terms; t++)
            o->weight[t] = (float)(o->weight[t] * s->factor[o->knot[t]] / predicted);
        s->residual[i] -= log(predicted);
        s->scratch[i] = fabs(s->residual[i]);
    }
    return larger(quantile(s->scratch, s->fit->count, 0.5), s->least_typical_residual);
}

/* One row of knots along the last axis, and the four rows around it. Beyond an edge, a row or a
 * knot is its own neighbour. */
struct knot_row {
    const double *own, *next, *previous, *above, *below;
};

SPECIALIZED double knot_penalty(struct knot_row row, double stiffness, int at, int right, int left)
{
    double own = row.own[at];
    return anchor * stiffness * own + stiffness * (own - row.own[right]) +
           stiffness * (own - row.own[left]) + stiffness * (own - row.next[at]) +
           stiffness * (own - row.previous[at]) + stiffness * (own - row.above[at]) +
           stiffness * (own - row.below[at]);
}

static void penalise_table(struct grid grid, double stiffness, const double *restrict in,
                           double *restrict out)
{
    const int length = grid.knots[2], last = length - 1, plane = grid.knots[1] * length;
    for (int i = 0; i < grid.knots[0]; i++)
        for (int j = 0; j < grid.knots[1]; j++, in += length, out += length) {
            struct knot_row row = {in, j + 1 < grid.knots[1] ? in + length : in,
                                   j ? in - length : in, i + 1 < grid.knots[0] ? in + plane : in,
                                   i ? in - plane : in};
            out[0] = knot_penalty(row, stiffness, 0, last > 0, 0);
            for (int k = 1; k < last; k++)
                out[k] = knot_penalty(row, stiffness, k, k + 1, k - 1);
            out[last] = knot_penalty(row, stiffness, last, last, last - (last > 0));
        }
}

/* out = the penalty's matrix times `in`. */
static void apply_penalty(const struct solver *s, const double *in, double *out)
{
    for (int t = 0; t < s->fit->tables; t++)
        if (!s->fit->table[t].is_twin)
            penalise_table(s->fit->table[t].factors, s->stiffness, in + s->fit->table[t].first,
                           out + s->fit->table[t].first);
}

/* image = the normal equations' matrix times `direction`. */
static void apply_system(const struct solver *s)
{
    const double *restrict direction = s->direction;
    double *restrict image = s->image;
    apply_penalty(s, direction, image);
    for (size_t i = 0; i < s->fit->count; i++) {
        const struct observation *o = &s->fit->observations[i];
        const uint16_t *knot = o->knot;
        const float *weight = o->weight;
        const int terms = o->terms;
        double sum = 0;
        for (int t = 0; t < terms; t++)
            sum += weight[t] * direction[knot[t]];
        sum *= s->pull[i];
        for (int t = 0; t < terms; t++)
            image[knot[t]] += weight[t] * sum;
    }
}

static void set_up_system(struct solver *s, double typical)
{
    apply_penalty(s, s->log_factor, s->gradient);
    for (int t = 0; t < s->fit->tables; t++) {
        if (s->fit->table[t].is_twin)
            continue;
        struct grid grid = s->fit->table[t].factors;
        int neighbours = 2 * ((grid.knots[0] > 1) + (grid.knots[1] > 1) + (grid.knots[2] > 1));
        for (int i = s->fit->table[t].first, left = grid_size(grid); left > 0; i++, left--) {
            s->gradient[i] = -s->gradient[i];
            s->diagonal[i] = s->stiffness * (neighbours + anchor);
        }
    }
    for (size_t i = 0; i < s->fit->count; i++) {
        const struct observation *o = &s->fit->observations[i];
        s->pull[i] = o->importance * robust_weight(s->residual[i], typical);
        for (int t = 0; t < o->terms; t++) {
            s->gradient[o->knot[t]] += s->pull[i] * o->weight[t] * s->residual[i];
            s->diagonal[o->knot[t]] += s->pull[i] * o->weight[t] * o->weight[t];
        }
    }
}

static void solve_system(struct solver *s)
{
    const int knots = s->fit->knots;
    double *diagonal = s->diagonal, *gradient = s->gradient, *step = s->step;
    double *direction = s->direction, *image = s->image;
    double size = 0;
    for (int i = 0; i < knots; i++) {
        diagonal[i] = 1 / diagonal[i];
        step[i] = 0;
        direction[i] = gradient[i] * diagonal[i];
        size += gradient[i] * direction[i];
    }
    double enough = larger(1e-3 * size, 1e-14);
    for (int iteration = 0; iteration < MOST_ITERATIONS && size > enough; iteration++) {
        apply_system(s);
        double curvature = 0;
        for (int i = 0; i < knots; i++)
            curvature += direction[i] * image[i];
        double length = size / curvature;
        double next_size = 0;
        for (int i = 0; i < knots; i++) {
            step[i] += length * direction[i];
            gradient[i] -= length * image[i];
            next_size += gradient[i] * gradient[i] * diagonal[i];
        }
        double carry = next_size / size;
        for (int i = 0; i < knots; i++)
            direction[i] = gradient[i] * diagonal[i] + carry * direction[i];
        size = next_size;
    }
}

static void bend(struct solver *s)
{
    struct smooth *fit = s->fit;
    for (int i = 0; i < fit->knots; i++)
        s->factor[i] = 1;
    for (size_t i = 0; i < fit->count; i++)
        s->residual[i] = log((double)fit->observations[i].seconds);
    for (int step = 0; step < STEPS; step++) {
        /* The first steps are lenient, so that a region that the table misses as a whole is not
         * taken for a crowd of outliers. */
        set_up_system(s, larger(linearise(s), 0.3 * pow(0.45, step)));
        solve_system(s);
        for (int i = 0; i < fit->knots; i++) {
            double change = clamp(s->step[i], -1.5, 1.5);
            s->log_factor[i] += change;
            s->factor[i] = exp(change);
        }
    }
    for (int t = 0; t < fit->tables; t++) {
        float *values = fit->table[t].values;
        for (int i = 0; i < grid_size(fit->table[t].grid); i++)
            values[i] = (float)clamp(values[i] * exp(s->log_factor[factor_of(fit, t, i)]),
                                     TABLE_LEAST, TABLE_MOST);
    }
}

accsplit_status smooth_solve(struct smooth *fit, struct smoothing smoothing, accsplit_error *error)
{
    size_t knots = (size_t)fit->knots;
    double *memory = calloc(7 * knots + 3 * fit->count, sizeof *memory);
    bool failed = !memory || fit->out_of_memory;
    if (!failed && fit->count) {
        double *rows = memory + 7 * knots;
        bend(&(struct solver){.fit = fit,
                              .stiffness = smoothing.stiffness,
                              .least_typical_residual = smoothing.least_typical_residual,
                              .log_factor = memory,
                              .factor = memory + knots,
                              .diagonal = memory + 2 * knots,
                              .gradient = memory + 3 * knots,
                              .step = memory + 4 * knots,
                              .direction = memory + 5 * knots,
                              .image = memory + 6 * knots,
                              .residual = rows,
                              .pull = rows + fit->count,
                              .scratch = rows + 2 * fit->count});
    }
    free(memory);
    free(fit->observations);
    *fit = (struct smooth){0};
    return failed ? FAIL_NO_MEMORY(error) : ACCSPLIT_OK;
}
