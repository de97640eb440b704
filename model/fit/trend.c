/* The broad trend of a kernel's time, by robust non-negative least squares. */
#include "model/fit/trend.h"

#include "base/util.h"
#include "model/fit/smooth.h"

/* Bit 0 of a term's number stands for the plane axis, bit 1 for m and bit 2 for n. */
enum { TERMS = 8, TERM_N = 4, TERM_MN = 6, TERM_MNK = 7, ROUNDS = 4, SWEEPS = 1500 };

static void terms_at(enum kernel kernel, struct point point, double terms[TERMS])
{
    /* The number of block pairs goes with the square of the fineness. */
    double plane = kernel == ACC_SCATTER ? point.at[0] * point.at[0] : point.at[0];
    for (int t = 0; t < TERMS; t++)
        terms[t] = (t & 1 ? plane : 1) * (t & 2 ? point.at[1] : 1) * (t & 4 ? point.at[2] : 1);
}

static double trend_at(enum kernel kernel, const double coefficients[TERMS], struct point point)
{
    double terms[TERMS];
    terms_at(kernel, point, terms);
    double seconds = 0;
    for (int t = 0; t < TERMS; t++)
        seconds += coefficients[t] * terms[t];
    return seconds;
}

struct normal_equations {
    double matrix[TERMS][TERMS], right[TERMS];
};

static void add_row(struct normal_equations *system, enum kernel kernel, const struct datum *datum,
                    double weight)
{
    double terms[TERMS];
    terms_at(kernel, datum->point, terms);
    for (int a = 0; a < TERMS; a++) {
        system->right[a] += weight * terms[a] * datum->seconds;
        for (int b = 0; b < TERMS; b++)
            system->matrix[a][b] += weight * terms[a] * terms[b];
    }
}

/* Multiplicative updates keep the coefficients positive, and share a cost evenly among terms that
 * the data cannot tell apart, such as m and n when every shape is square. */
static void solve(const struct normal_equations system, double coefficients[TERMS])
{
    double least[TERMS];
    for (int a = 0; a < TERMS; a++) {
        double alone = system.right[a] / system.matrix[a][a];
        least[a] = 1e-9 * alone;
        coefficients[a] = larger(coefficients[a], 1e-2 * alone);
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double image[TERMS] = {0};
#pragma GCC unroll 8
        for (int b = 0; b < TERMS; b++)
#pragma GCC unroll 8
            for (int a = 0; a < TERMS; a++)
                image[a] += system.matrix[b][a] * coefficients[b];
#pragma GCC unroll 8
        for (int a = 0; a < TERMS; a++)
            coefficients[a] = larger(coefficients[a] * system.right[a] / image[a], least[a]);
    }
}

/* Small shapes alone can leave the leading term at zero, as if work were free. No shape is taken
 * to run more than four times as fast as the best rate that was seen. */
static void bound_rate(enum kernel kernel, const struct datum *data, size_t count,
                       double coefficients[TERMS])
{
    int leading = kernel == ACC_SCATTER ? TERM_MN : TERM_MNK;
    double best = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double terms[TERMS];
        terms_at(kernel, data[i].point, terms);
        best = smaller(best, data[i].seconds / terms[leading]);
    }
    if (kernel_has(kernel, HAS_K | HAS_BLOCK | PANEL))
        coefficients[leading] = larger(coefficients[leading], best / 4);
    else /* Without a plane axis, the last two terms are the same product. */
        coefficients[leading] = larger(coefficients[leading], best / 16);
}

/* Large copies alone cannot tell a latency from a rate. They are given a common link's latency. */
static void bound_latency(enum kernel kernel, const struct datum *data, size_t count,
                          double coefficients[TERMS])
{
    const double common_latency_seconds = 5e-6;
    const double large_bytes = 0x1p20;
    double smallest = INFINITY;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        smallest = smaller(smallest, data[i].point.at[2]);
        largest = larger(largest, data[i].point.at[2]);
    }
    if (!kernel_has(kernel, HAS_BYTES) ||
        smallest < large_bytes / (largest < 2 * smallest ? 16 : 1))
        return;
    double latency = trend_at(kernel, coefficients, (struct point){{1, 1, 0}});
    if (latency <= common_latency_seconds)
        return;
    for (int t = 0; t < TERM_N; t++)
        coefficients[t] *= common_latency_seconds / latency;
    coefficients[TERM_N] += (latency - common_latency_seconds) / sqrt(smallest * largest);
}

void trend_fill(float *table, struct grid grid, enum kernel kernel, const struct datum *data,
                size_t count, double *scratch)
{
    double coefficients[TERMS] = {0};
    double typical = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct normal_equations system = {0};
        for (size_t i = 0; i < count; i++) {
            /* Relative to the measured time at first, where a slow outlier weighs next to nothing.
             */
            double scale = round ? trend_at(kernel, coefficients, data[i].point) : data[i].seconds;
            double miss = data[i].seconds / scale;
            double weight = round ? robust_weight(larger(miss, 1 / miss) - 1, typical) : 1;
            add_row(&system, kernel, &data[i], weight / (scale * scale));
        }
        solve(system, coefficients);
        for (size_t i = 0; i < count; i++) {
            double miss = data[i].seconds / trend_at(kernel, coefficients, data[i].point);
            scratch[i] = larger(miss, 1 / miss) - 1;
        }
        typical = larger(quantile(scratch, count, 0.5), 0.1);
    }
    bound_rate(kernel, data, count, coefficients);
    bound_latency(kernel, data, count, coefficients);
    for (size_t i = 0; i < count; i++)
        scratch[i] = data[i].seconds / trend_at(kernel, coefficients, data[i].point);
    double centre = quantile(scratch, count, 0.5);
    for (int knot = 0; knot < grid_size(grid); knot++)
        table[knot] = (float)clamp(centre * trend_at(kernel, coefficients, grid_point(grid, knot)),
                                   TABLE_LEAST, TABLE_MOST);
}
