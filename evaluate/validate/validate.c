/* Validation: holds a model against fresh shapes, each timed twice. */
#include "evaluate/validate/validate.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "calibrate/calibrate.h"
#include "calibrate/sampler.h"

static struct errors errors_of(double *ratios, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ratios[i] = fabs(ratios[i] - 1);
    return (struct errors){quantile(ratios, count, 0.5), quantile(ratios, count, 0.95)};
}

/* By what factor, either way, the middle one of some ascending ratios is from 1. */
static double median_factor_of(const double *ratios, size_t count)
{
    double factor = 1;
    for (size_t low = 0, high = count; high - low > count / 2;)
        factor = 1 / ratios[low] > ratios[high - 1] ? 1 / ratios[low++] : ratios[--high];
    return factor;
}

/* A profile fails when it is wrong by clearly more than both the noise now and its own error when
 * it was fitted, by enough to move a split, and so that most times leave their intervals. No
 * noise and no interval excuses estimates of which most are several times too long or short. */
static bool still_holds(const struct kernel_model *fitted, const struct verdict *verdict,
                        double median_factor)
{
    const double least_that_matters = 0.2;
    const double most_factor = 3;
    if (median_factor > most_factor)
        return false;
    double expected = 2.5 * larger(verdict->noise.median, fitted->median_error);
    double shift = larger(1 + verdict->bias, 1 / (1 + verdict->bias)) - 1;
    return verdict->coverage >= 0.5 ||
           larger(verdict->model.median, shift) <= larger(expected, least_that_matters);
}

accsplit_status validate_kernel(const accsplit_model *model, const struct samples *samples,
                                enum kernel kernel, const struct twice_timed *shapes, size_t count,
                                struct verdict *verdict, accsplit_error *error)
{
    size_t data_count = 0;
    struct datum *data = kernel_data(samples, kernel, model->type, &data_count);
    double *ratios = calloc(count + 1, sizeof *ratios);
    if (!data || !ratios) {
        free(data);
        free(ratios);
        return FAIL_NO_MEMORY(error);
    }
    *verdict = (struct verdict){.shapes = count};
    for (size_t i = 0; i < count; i++) {
        accsplit_estimate estimate =
            kernel_estimate(&model->kernel[kernel], kernel, shapes[i].point);
        ratios[i] = estimate.seconds / shapes[i].seconds;
        if (shapes[i].seconds >= estimate.low && shapes[i].seconds <= estimate.high)
            verdict->coverage += 1 / (double)count;
    }
    verdict->bias = 1 / quantile(ratios, count, 0.5) - 1;
    double median_factor = median_factor_of(ratios, count);
    verdict->model = errors_of(ratios, count);
    for (size_t i = 0; i < count; i++)
        ratios[i] = shapes[i].seconds / shapes[i].seconds_again;
    verdict->noise = errors_of(ratios, count);
    verdict->holds = still_holds(&model->kernel[kernel], verdict, median_factor);

    struct peers peers;
    peers_fit(&peers, kernel, data, data_count);
    for (enum peer peer = 0; peer < PEERS; peer++) {
        for (size_t i = 0; i < count; i++)
            ratios[i] = peer_seconds(&peers, peer, shapes[i].point) / shapes[i].seconds;
        verdict->peer[peer] = errors_of(ratios, count);
    }
    free(data);
    free(ratios);
    return ACCSPLIT_OK;
}

struct validator {
    struct machine *machine;
    struct validation *validation;
    struct timing_limits limits;
    struct sampler sampler;
    struct samples first;
    /* Stored samples that were timed again, each with its new time over its stored one. */
    struct samples stored;
    double *again; /* for each of `first`, and then scratch for each of `stored` */
    double start;
};

static void report(const struct validator *state, const char *phase)
{
    progress_report(&state->validation->progress, phase,
                    (machine_now(state->machine) - state->start) /
                        state->validation->budget_seconds);
}

static bool is_validated(const struct validator *state, enum kernel kernel)
{
    return kernel_has(kernel, HAS_MN | HAS_BYTES) && model_has(state->validation->model, kernel) &&
           calibration_measures(state->machine, kernel);
}

/* A random one of a kernel's stored samples, unless that is too long for the budget. */
static accsplit_status time_stored(struct validator *state, enum kernel kernel,
                                   accsplit_error *error)
{
    const struct samples *samples = state->validation->samples;
    const struct sample *stored = NULL;
    for (int tries = 0; tries < 50 * TABLE_KERNELS && !stored; tries++) {
        stored = &samples->items[random_below(&state->sampler.random, (int)samples->count)];
        if (stored->kernel != kernel || (stored->type && stored->type != state->sampler.type) ||
            stored->seconds > state->sampler.most_seconds)
            stored = NULL;
    }
    if (!stored)
        return ACCSPLIT_OK;
    struct job job = job_of_kernel(kernel, state->sampler.type, stored->shape);
    struct sample again;
    if (!state->machine->ops->fits(state->machine, &job))
        return ACCSPLIT_OK;
    TRY(time_job(state->machine, &job, &state->limits, NULL, &again, error));
    again.seconds /= stored->seconds;
    return samples_add(&state->stored, &again, error);
}

/* The kernels take turns until over half the time is gone, and each has had a few. */
static accsplit_status first_pass(struct validator *state, accsplit_error *error)
{
    enum { LEAST_TURNS = 12, TURNS_PER_STORED = 3 };
    double end = state->start + 0.54 * state->validation->budget_seconds;
    for (int turn = 0; turn < LEAST_TURNS || machine_now(state->machine) < end; turn++) {
        size_t before = state->first.count;
        report(state, "first pass");
        for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
            struct job job;
            if (!is_validated(state, kernel) || !sampler_job(&state->sampler, kernel, &job))
                continue;
            struct sample sample;
            TRY(time_job(state->machine, &job, &state->limits, NULL, &sample, error));
            TRY(samples_add(&state->first, &sample, error));
            if (turn % TURNS_PER_STORED == 0)
                TRY(time_stored(state, kernel, error));
        }
        if (state->first.count == before)
            return FAIL(error, ACCSPLIT_NO_KERNEL,
                        "the profile has no kernel that can be timed on this node");
    }
    return ACCSPLIT_OK;
}

static accsplit_status second_pass(struct validator *state, int *order, accsplit_error *error)
{
    int count = (int)state->first.count;
    for (int i = 0; i < count; i++)
        order[i] = i;
    random_shuffle(&state->sampler.random, order, count);
    for (int i = 0; i < count; i++) {
        struct sample sample = state->first.items[order[i]];
        struct job job = job_of_kernel(sample.kernel, state->sampler.type, sample.shape);
        report(state, "second pass");
        TRY(time_job(state->machine, &job, &state->limits, NULL, &sample, error));
        state->again[order[i]] = sample.seconds;
    }
    return ACCSPLIT_OK;
}

static accsplit_status judge(struct validator *state, struct twice_timed *shapes,
                             accsplit_error *error)
{
    struct validation *v = state->validation;
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        size_t count = 0;
        for (size_t i = 0; i < state->first.count; i++) {
            const struct sample *s = &state->first.items[i];
            if (s->kernel == kernel)
                shapes[count++] = (struct twice_timed){kernel_point(kernel, &s->shape), s->seconds,
                                                       state->again[i]};
        }
        if (count)
            TRY(validate_kernel(v->model, v->samples, kernel, shapes, count, &v->verdicts[kernel],
                                error));
        count = 0;
        for (size_t i = 0; i < state->stored.count; i++)
            if (state->stored.items[i].kernel == kernel)
                state->again[state->first.count + count++] = state->stored.items[i].seconds;
        v->verdicts[kernel].drift =
            count ? quantile(state->again + state->first.count, count, 0.5) - 1 : NAN;
        v->verdicts[kernel].repeated = errors_of(state->again + state->first.count, count);
    }
    return ACCSPLIT_OK;
}

accsplit_status validate(struct machine *machine, struct validation *validation,
                         accsplit_error *error)
{
    const accsplit_model *model = validation->model;
    struct validator state = {.machine = machine,
                              .validation = validation,
                              .limits = calibration_limits(60),
                              .start = machine_now(machine)};
    state.sampler =
        (struct sampler){.machine = machine,
                         .model = model,
                         .random = validation->seed,
                         .type = model->type,
                         .cheap_seconds = state.limits.most_seconds / 2,
                         .most_seconds = larger(validation->budget_seconds / 200, 5e-3)};
    machine->choices = model->choices;
    accsplit_status status = machine->ops->use_type(machine, model->type, error);
    if (!status)
        status = first_pass(&state, error);
    int *order = calloc(state.first.count + 1, sizeof *order);
    struct twice_timed *shapes = calloc(state.first.count + 1, sizeof *shapes);
    state.again = calloc(state.first.count + state.stored.count + 1, sizeof *state.again);
    if (!status)
        status = order && shapes && state.again ? second_pass(&state, order, error)
                                                : FAIL_NO_MEMORY(error);
    if (!status)
        status = judge(&state, shapes, error);
    free(order);
    free(shapes);
    free(state.again);
    samples_free(&state.first);
    samples_free(&state.stored);
    return status;
}
