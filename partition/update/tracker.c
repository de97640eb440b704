/* Learns how much slower than calibrated each side runs, from the times that a solver reports.
 *
 * A side that is believed slow gets no work, and so is never seen to recover. It therefore earns a
 * small share of the time that passes as credit, and is made to look faster by as much as its
 * credit could pay for. What such a trial loses is charged to it. */
#include <math.h>
#include <string.h>

#include "accsplit.h"
#include "base/util.h"

enum { CPU, ACC, SIDES };

/* The share of its error that one of the largest updates removes. */
static const double gain = 0.3;
/* An error beyond this logarithm is a burst, or, if it comes twice, a change. */
static const double burst = 0.7;
/* The share of the time that trials may lose. */
static const double trial_share = 0.025;
/* What is left after each report of the largest update seen, and of the latest large one. */
static const double long_memory = 0.997, short_memory = 0.9;

static const double most_scale = 100;
/* For how many reports a side is held to account after it seemed to recover. */
enum { PROBATION = 2000 };

/* What a tracker keeps in its reserved bytes. */
struct trials {
    float credit_seconds[SIDES];
    float surprise[SIDES]; /* the last error, if that was beyond `burst` */
    int probation[SIDES];  /* reports left */
    float latest_seconds;  /* what the next update may take */
};

_Static_assert(sizeof(struct trials) <= sizeof((accsplit_tracker){0}).reserved, "they must fit");

static struct trials trials_of(const accsplit_tracker *tracker)
{
    struct trials trials;
    memcpy(&trials, tracker->reserved, sizeof trials);
    return trials;
}

/* By what factor a side's credit lets it look faster than it is believed to be. */
static double discount(const struct trials *trials, int side)
{
    double credit = trials->credit_seconds[side];
    return credit > 0 ? 1 + credit / trials->latest_seconds : 1;
}

void accsplit_tracker_apply(const accsplit_tracker *tracker, accsplit_options *options)
{
    if (!options)
        return;
    double cpu;
    double acc;
    accsplit_tracker_drift(tracker, &cpu, &acc);
    struct trials trials = tracker ? trials_of(tracker) : (struct trials){0};
    options->cpu_scale = larger(cpu / discount(&trials, CPU), smaller(cpu, 1));
    options->acc_scale = larger(acc / discount(&trials, ACC), smaller(acc, 1));
    /* On a very slow accelerator, the least update that would pay at full speed is too dear a
     * trial. A smaller one only goes there if the host looks slow. */
    if (acc > 1)
        options->cpu_scale =
            smaller(options->cpu_scale * clamp(discount(&trials, ACC) / acc, 1, acc * acc),
                    most_scale * 10);
}

/* One side's time in one update. */
struct timing {
    double predicted, scale, seen;
};

static void learn(accsplit_tracker *tracker, struct trials *trials, int side, struct timing timing)
{
    double believed = timing.predicted / timing.scale * exp(tracker->log_scale[side]);
    double error = log(timing.seen / believed);
    /* An update counts by its size beside the recent largest, so tiny ones hardly count. */
    double size = larger(believed, smaller(timing.seen, 4 * believed));
    double *recent = &tracker->recent_seconds[side];
    *recent = larger(*recent, size);
    double weight = smaller(4 * size / *recent, 1);
    *recent *= 1 - 0.1 * weight;

    double step = gain * clamp(error, -burst, burst);
    double before = trials->surprise[side];
    bool surprising = fabs(error) > burst;
    if (surprising && before * error > 0)
        step = fabs(before) < fabs(error) ? before : error;
    trials->surprise[side] = surprising ? (float)(error - weight * step) : 0;
    tracker->log_scale[side] =
        clamp(tracker->log_scale[side] + weight * step, -log(most_scale), log(most_scale));

    /* A trial that went well keeps its credit, so that the next one can confirm it. */
    float *credit = &trials->credit_seconds[side];
    if (error > -burst && *credit > 0)
        *credit *= (float)(1 - weight);
    double blamed =
        trials->probation[side] && surprising ? timing.seen : smaller(believed, timing.seen);
    *credit -= (float)larger(blamed - timing.predicted, 0);
    if (weight * step < -burst)
        trials->probation[side] = PROBATION;
}

/* Launching does not follow the host's scale, so a time that may be little else says nothing. */
static bool host_had_a_share(const accsplit_split *split)
{
    return split->acc_blocks == 0 ||
           (split->reason != ACCSPLIT_REASON_ACC_FASTER &&
            (split->reason != ACCSPLIT_REASON_AS_ASKED || split->cpu_seconds > split->acc_seconds));
}

accsplit_status accsplit_tracker_report_with(accsplit_tracker *tracker,
                                             const accsplit_options *options,
                                             const accsplit_split *split, double cpu_seconds,
                                             double acc_seconds)
{
    options = options ? options : &(const accsplit_options){0};
    if (!tracker || !split || !(cpu_seconds >= 0 && acc_seconds >= 0) ||
        !(options->cpu_scale >= 0 && options->acc_scale >= 0) ||
        !(cpu_seconds + acc_seconds + options->cpu_scale + options->acc_scale < ACCSPLIT_NEVER))
        return ACCSPLIT_INVALID;
    struct timing timings[SIDES] = {
        {host_had_a_share(split) ? split->cpu_seconds : 0, options->cpu_scale, cpu_seconds},
        {split->acc_seconds, options->acc_scale, acc_seconds}};
    struct trials trials = trials_of(tracker);
    double elapsed = larger(cpu_seconds, acc_seconds);
    double planned = smaller(larger(split->cpu_seconds, split->acc_seconds), elapsed);
    trials.latest_seconds =
        (float)larger(short_memory * trials.latest_seconds, larger(planned, 1e-9));
    for (int side = 0; side < SIDES; side++) {
        struct timing timing = timings[side];
        timing.scale = timing.scale > 0 ? timing.scale : 1;
        tracker->recent_seconds[side] *= long_memory;
        trials.probation[side] -= trials.probation[side] > 0;
        if (tracker->log_scale[side] > 0 && timing.predicted == 0)
            trials.credit_seconds[side] +=
                (float)(trial_share * elapsed * (1 - exp(-tracker->log_scale[side])));
        if (timing.predicted > 0 && timing.predicted < ACCSPLIT_NEVER && timing.seen > 0)
            learn(tracker, &trials, side, timing);
    }
    memcpy(tracker->reserved, &trials, sizeof trials);
    return ACCSPLIT_OK;
}

accsplit_status accsplit_tracker_report(accsplit_tracker *tracker, const accsplit_split *split,
                                        double cpu_seconds, double acc_seconds)
{
    accsplit_options applied = {0};
    accsplit_tracker_apply(tracker, &applied);
    return accsplit_tracker_report_with(tracker, &applied, split, cpu_seconds, acc_seconds);
}

int accsplit_tracker_drift(const accsplit_tracker *tracker, double *cpu_scale, double *acc_scale)
{
    tracker = tracker ? tracker : &(const accsplit_tracker){0};
    if (cpu_scale)
        *cpu_scale = exp(tracker->log_scale[CPU]);
    if (acc_scale)
        *acc_scale = exp(tracker->log_scale[ACC]);
    return larger(fabs(tracker->log_scale[CPU]), fabs(tracker->log_scale[ACC])) > log(1.25);
}
