/* Compares two profiles' fits of a kernel. They rarely share a shape, so both fits are read at the
 * shapes of both. */
#include "model/compare.h"

#include <stdlib.h>

#include "base/error.h"

enum { LEAST_SHAPES = 6, THIRDS = 3, STRETCHES = 6 };

/* A node drifts by about this much between runs, which no single run's samples can show. */
static const double least_noise = 0.1;

struct reading {
    double seconds, log_ratio;
};

struct evidence {
    struct datum *data[2];
    size_t counts[2];
    struct reading *readings;
    double *scratch;
};

/* How far a profile's own samples typically lie from its fit. */
static double typical_miss(const struct kernel_model *fit, enum kernel kernel,
                           const struct datum *data, size_t count, double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = fabs(log(data[i].seconds / kernel_seconds(fit, kernel, data[i].point)));
    return larger(quantile(scratch, count, 0.5), fit->held_out ? log1p(fit->median_error) : 0);
}

/* How far the node's speed strayed during one calibration. Samples are stored in order of time. */
static double drift(const struct kernel_model *fit, enum kernel kernel, const struct datum *data,
                    size_t count, double *scratch)
{
    double most = 0;
    size_t length = count / STRETCHES;
    for (size_t stretch = 0; length >= LEAST_SHAPES && stretch < STRETCHES; stretch++) {
        for (size_t i = 0; i < length; i++) {
            const struct datum *datum = &data[stretch * length + i];
            scratch[i] = log(datum->seconds / kernel_seconds(fit, kernel, datum->point));
        }
        most = larger(most, fabs(quantile(scratch, length, 0.5)));
    }
    return most;
}

static int by_seconds(const void *left, const void *right)
{
    const struct reading *a = left;
    const struct reading *b = right;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

static size_t take_readings(const struct compared pair[2], enum kernel kernel, struct evidence *e)
{
    size_t count = 0;
    for (int which = 0; which < 2; which++) {
        for (size_t i = 0; i < e->counts[which]; i++) {
            struct point point = e->data[which][i].point;
            accsplit_estimate a = kernel_estimate(&pair[0].model->kernel[kernel], kernel, point);
            accsplit_estimate b = kernel_estimate(&pair[1].model->kernel[kernel], kernel, point);
            if (!a.extrapolated && !b.extrapolated)
                e->readings[count++] =
                    (struct reading){a.seconds * b.seconds, log(b.seconds / a.seconds)};
        }
    }
    qsort(e->readings, count, sizeof *e->readings, by_seconds);
    return count;
}

static double median_change(const struct evidence *e, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        e->scratch[i - first] = e->readings[i].log_ratio;
    return end > first ? quantile(e->scratch, end - first, 0.5) : NAN;
}

/* Noise comes in bursts, and a fit errs alike on neighbouring shapes. Many samples average neither
 * away, so this does not shrink with their number. */
static double noise_of(const struct compared pair[2], enum kernel kernel, const struct evidence *e)
{
    double miss[2];
    double drifts = 0;
    for (int which = 0; which < 2; which++) {
        const struct kernel_model *fit = &pair[which].model->kernel[kernel];
        miss[which] = typical_miss(fit, kernel, e->data[which], e->counts[which], e->scratch);
        drifts += drift(fit, kernel, e->data[which], e->counts[which], e->scratch);
    }
    return larger(log1p(least_noise), larger(hypot(miss[0], miss[1]) / 2, drifts));
}

/* A third of the sizes has fewer samples behind it, and must change by twice the noise. */
static void judge(const struct compared pair[2], enum kernel kernel, struct evidence *e,
                  struct difference *d)
{
    d->shapes = take_readings(pair, kernel, e);
    d->change = expm1(median_change(e, 0, d->shapes));
    d->verdict = TOO_FEW;
    if (d->shapes < LEAST_SHAPES)
        return;
    double noise = noise_of(pair, kernel, e);
    double thirds[THIRDS];
    bool slower = log1p(d->change) > noise;
    bool faster = log1p(d->change) < -noise;
    for (size_t i = 0; i < THIRDS; i++) {
        thirds[i] = median_change(e, d->shapes * i / THIRDS, d->shapes * (i + 1) / THIRDS);
        slower |= thirds[i] > 2 * noise;
        faster |= thirds[i] < -2 * noise;
    }
    d->small_change = expm1(thirds[0]);
    d->large_change = expm1(thirds[THIRDS - 1]);
    d->noise = expm1(noise);
    d->verdict = slower ? (faster ? MIXED : SLOWER) : (faster ? FASTER : SAME);
}

accsplit_status kernel_compare(const struct compared pair[2], enum kernel kernel,
                               struct difference *difference, accsplit_error *error)
{
    bool in_first = model_has(pair[0].model, kernel);
    bool in_second = model_has(pair[1].model, kernel);
    *difference =
        (struct difference){.change = NAN, .small_change = NAN, .large_change = NAN, .noise = NAN};
    if (!in_first || !in_second) {
        difference->verdict = in_first ? ONLY_FIRST : in_second ? ONLY_SECOND : IN_NEITHER;
        return ACCSPLIT_OK;
    }
    struct evidence e = {0};
    for (int which = 0; which < 2; which++)
        e.data[which] =
            kernel_data(pair[which].samples, kernel, pair[which].model->type, &e.counts[which]);
    e.readings = calloc(e.counts[0] + e.counts[1] + 1, sizeof *e.readings);
    e.scratch = calloc(e.counts[0] + e.counts[1] + 1, sizeof *e.scratch);
    bool has_room = e.data[0] && e.data[1] && e.readings && e.scratch;
    if (has_room)
        judge(pair, kernel, &e, difference);
    free(e.data[0]);
    free(e.data[1]);
    free(e.readings);
    free(e.scratch);
    return has_room ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}
