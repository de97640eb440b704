/* The one timing routine. */
#include "calibrate/timing.h"

#include "base/error.h"
#include "base/util.h"

enum { MOST_REPEATS = 15, MOST_CALLS = 4096 };

static const double settled_spread = 0.01;
/* Under any clock's resolution, which can report no time at all. */
static const double least_seconds = 1e-10;

static void range(const struct timed *timed, const char *name)
{
    if (timed->range)
        timed->range(timed->context, name);
}

struct warmth {
    int calls;      /* that fill a batch */
    double seconds; /* of a batch */
    bool kept;      /* the one call so far counts as a timing */
};

/* Runs a batch, and sizes the next by it. What a job reports may be a small part of what it takes,
 * as when that is the difference of two times, so the caller's clock also limits the batch. */
static accsplit_status size_batch(const struct timed *timed, const struct timing_limits *limits,
                                  int *calls, double *each, accsplit_error *error)
{
    const double most_overhead = 10;
    double before = timed->now ? timed->now(timed->context) : 0;
    TRY(timed->run(timed->context, *calls, each, error));
    double elapsed = timed->now ? timed->now(timed->context) - before : 0;
    double pace = larger(larger(*each, elapsed / most_overhead) / *calls, least_seconds);
    *each /= *calls;
    *calls = (int)clamp(limits->batch_seconds / pace, 1, MOST_CALLS);
    return ACCSPLIT_OK;
}

static accsplit_status warm_up(const struct timed *timed, const struct timing_limits *limits,
                               struct warmth *warmth, accsplit_error *error)
{
    double each = 0;
    *warmth = (struct warmth){.calls = 1};
    TRY(size_batch(timed, limits, &warmth->calls, &each, error));
    warmth->kept = each >= SELF_WARMING_SECONDS && !timed->loads_lazily;
    /* Once more, because the first call was cold and made the job look longer than it is. */
    if (each < limits->batch_seconds)
        TRY(size_batch(timed, limits, &warmth->calls, &each, error));
    warmth->seconds = each * warmth->calls;
    return ACCSPLIT_OK;
}

static void summarise(double *times, struct timing *timing)
{
    double deviations[MOST_REPEATS];
    /* Noise only adds time, so of two middle values the lower is the likelier. */
    quantile(times, (size_t)timing->repeats, 0);
    timing->seconds = times[(timing->repeats - 1) / 2];
    for (int i = 0; i < timing->repeats; i++)
        deviations[i] = fabs(times[i] / timing->seconds - 1);
    timing->spread = quantile(deviations, (size_t)timing->repeats, 0.5);
}

static accsplit_status repeat(const struct timed *timed, const struct timing_limits *limits,
                              struct warmth warmth, struct timing *timing, accsplit_error *error)
{
    const int calls = warmth.calls;
    const double kept = warmth.kept ? warmth.seconds : 0;
    double times[MOST_REPEATS] = {kept};
    double fastest = warmth.seconds;
    /* Time is counted at the fastest pace seen, so that a burst cannot end a measurement early. */
    *timing = (struct timing){.seconds = kept, .repeats = kept > 0};
    while (!timing->repeats ||
           (timing->repeats < MOST_REPEATS && timing->repeats * fastest < limits->most_seconds &&
            (timing->repeats < limits->least_repeats || timing->spread > settled_spread))) {
        double seconds = 0;
        TRY(timed->run(timed->context, calls, &seconds, error));
        fastest = smaller(fastest, seconds);
        times[timing->repeats++] = larger(seconds / calls, least_seconds);
        summarise(times, timing);
    }
    return ACCSPLIT_OK;
}

accsplit_status timing_run(const struct timed *timed, const struct timing_limits *limits,
                           struct timing *timing, accsplit_error *error)
{
    struct warmth warmth;
    range(timed, timed->name);
    range(timed, "warm-up");
    accsplit_status status = warm_up(timed, limits, &warmth, error);
    range(timed, NULL);
    range(timed, "timed");
    if (!status)
        status = repeat(timed, limits, warmth, timing, error);
    range(timed, NULL);
    range(timed, NULL);
    return status;
}

struct job_on_machine {
    struct machine *machine;
    const struct job *job;
    accsplit_meter *meter;
};

static accsplit_status run_job(void *context, int calls, double *seconds, accsplit_error *error)
{
    const struct job_on_machine *it = context;
    accsplit_meter_start(it->meter);
    accsplit_status status = it->machine->ops->run(it->machine, it->job, calls, seconds, error);
    accsplit_meter_stop(it->meter);
    accsplit_meter_add_flops(it->meter, (uint64_t)(calls * job_flops(it->job)));
    return status;
}

static void range_on_machine(void *context, const char *name)
{
    const struct job_on_machine *it = context;
    it->machine->ops->range(it->machine, name);
}

static double now_on_machine(void *context)
{
    const struct job_on_machine *it = context;
    return machine_now(it->machine);
}

accsplit_status time_job(struct machine *machine, const struct job *job,
                         const struct timing_limits *limits, accsplit_meter *meter,
                         struct sample *sample, accsplit_error *error)
{
    struct timed timed = {.run = run_job,
                          .range = range_on_machine,
                          .now = now_on_machine,
                          .context = &(struct job_on_machine){machine, job, meter},
                          .name = kernel_name(job->kernel),
                          .loads_lazily = job->kind == JOB_PLAN ||
                                          (machine->traits.is_gpu && job_uses_device(job))};
    struct timing timing;
    TRY(machine->ops->prepare(machine, job, error));
    TRY(timing_run(&timed, limits, &timing, error));
    *sample = job_sample(job, machine->threads);
    sample->seconds = timing.seconds;
    sample->spread = timing.spread;
    sample->repeats = timing.repeats;
    return ACCSPLIT_OK;
}
