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

/* A profile fails when it is wrong by clearly more than both the noise now and its own error when
 * it was fitted, by enough to move a split, and so that most times leave their intervals. */
static bool still_holds(const struct kernel_model *fitted, const struct verdict *verdict)
{
    const double least_that_matters = 0.2;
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
    verdict->model = errors_of(ratios, count);
    for (size_t i = 0; i < count; i++)
        ratios[i] = shapes[i].seconds / shapes[i].seconds_again;
    verdict->noise = errors_of(ratios, count);
    verdict->holds = still_holds(&model->kernel[kernel], verdict);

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

struct run {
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

static void report(const struct run *run, const char *phase)
{
    progress_report(&run->validation->progress, phase,
                    (machine_now(run->machine) - run->start) / run->validation->budget_seconds);
}

static bool is_validated(const struct run *run, enum kernel kernel)
{
    return kernel_has(kernel, HAS_MN | HAS_BYTES) && model_has(run->validation->model, kernel) &&
           calibration_measures(run->machine, kernel);
}

/* A random one of a kernel's stored samples, unless that is too long for the budget. */
static accsplit_status time_stored(struct run *run, enum kernel kernel, accsplit_error *error)
{
    const struct samples *samples = run->validation->samples;
    const struct sample *stored = NULL;
    for (int tries = 0; tries < 50 * TABLE_KERNELS && !stored; tries++) {
        stored = &samples->items[random_below(&run->sampler.random, (int)samples->count)];
        if (stored->kernel != kernel || (stored->type && stored->type != run->sampler.type) ||
            stored->seconds > run->sampler.most_seconds)
            stored = NULL;
    }
    if (!stored)
        return ACCSPLIT_OK;
    struct job job = job_of_kernel(kernel, run->sampler.type, stored->shape);
    struct sample again;
    if (!run->machine->ops->fits(run->machine, &job))
        return ACCSPLIT_OK;
    TRY(time_job(run->machine, &job, &run->limits, NULL, &again, error));
    again.seconds /= stored->seconds;
    return samples_add(&run->stored, &again, error);
}

/* The kernels take turns until over half the time is gone, and each has had a few. */
static accsplit_status first_pass(struct run *run, accsplit_error *error)
{
    enum { LEAST_TURNS = 12, TURNS_PER_STORED = 3 };
    double end = run->start + 0.54 * run->validation->budget_seconds;
    for (int turn = 0; turn < LEAST_TURNS || machine_now(run->machine) < end; turn++) {
        size_t before = run->first.count;
        report(run, "first pass");
        for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
            struct job job;
            if (!is_validated(run, kernel) || !sampler_job(&run->sampler, kernel, &job))
                continue;
            struct sample sample;
            TRY(time_job(run->machine, &job, &run->limits, NULL, &sample, error));
            TRY(samples_add(&run->first, &sample, error));
            if (turn % TURNS_PER_STORED == 0)
                TRY(time_stored(run, kernel, error));
        }
        if (run->first.count == before)
            return FAIL(error, ACCSPLIT_NO_KERNEL,
                        "the profile has no kernel that can be timed on this node");
    }
    return ACCSPLIT_OK;
}

static accsplit_status second_pass(struct run *run, int *order, accsplit_error *error)
{
    int count = (int)run->first.count;
    for (int i = 0; i < count; i++)
        order[i] = i;
    random_shuffle(&run->sampler.random, order, count);
    for (int i = 0; i < count; i++) {
        struct sample sample = run->first.items[order[i]];
        struct job job = job_of_kernel(sample.kernel, run->sampler.type, sample.shape);
        report(run, "second pass");
        TRY(time_job(run->machine, &job, &run->limits, NULL, &sample, error));
        run->again[order[i]] = sample.seconds;
    }
    return ACCSPLIT_OK;
}

static accsplit_status judge(struct run *run, struct twice_timed *shapes, accsplit_error *error)
{
    struct validation *v = run->validation;
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        size_t count = 0;
        for (size_t i = 0; i < run->first.count; i++) {
            const struct sample *s = &run->first.items[i];
            if (s->kernel == kernel)
                shapes[count++] = (struct twice_timed){kernel_point(kernel, &s->shape), s->seconds,
                                                       run->again[i]};
        }
        if (count)
            TRY(validate_kernel(v->model, v->samples, kernel, shapes, count, &v->verdicts[kernel],
                                error));
        count = 0;
        for (size_t i = 0; i < run->stored.count; i++)
            if (run->stored.items[i].kernel == kernel)
                run->again[run->first.count + count++] = run->stored.items[i].seconds;
        v->verdicts[kernel].drift =
            count ? quantile(run->again + run->first.count, count, 0.5) - 1 : NAN;
        v->verdicts[kernel].repeated = errors_of(run->again + run->first.count, count);
    }
    return ACCSPLIT_OK;
}

accsplit_status validate(struct machine *machine, struct validation *validation,
                         accsplit_error *error)
{
    const accsplit_model *model = validation->model;
    struct run run = {.machine = machine,
                      .validation = validation,
                      .limits = calibration_limits(60),
                      .start = machine_now(machine)};
    run.sampler = (struct sampler){.machine = machine,
                                   .model = model,
                                   .random = validation->seed,
                                   .type = model->type,
                                   .cheap_seconds = run.limits.most_seconds / 2,
                                   .most_seconds = larger(validation->budget_seconds / 200, 5e-3)};
    machine->choices = model->choices;
    accsplit_status status = machine->ops->use_type(machine, model->type, error);
    if (!status)
        status = first_pass(&run, error);
    int *order = calloc(run.first.count + 1, sizeof *order);
    struct twice_timed *shapes = calloc(run.first.count + 1, sizeof *shapes);
    run.again = calloc(run.first.count + run.stored.count + 1, sizeof *run.again);
    if (!status)
        status =
            order && shapes && run.again ? second_pass(&run, order, error) : FAIL_NO_MEMORY(error);
    if (!status)
        status = judge(&run, shapes, error);
    free(order);
    free(shapes);
    free(run.again);
    samples_free(&run.first);
    samples_free(&run.stored);
    return status;
}
