/* Learns how much slower than calibrated each side runs, from the times that a solver reports. */
#include <math.h>

#include "accsplit.h"
#include "base/util.h"

enum { CPU, ACC, SIDES };

/* The share of its error that one of the largest updates removes. */
static const double gain = 0.3;
/* A side that gets no work is never seen to recover, so it is slowly given the benefit of doubt. */
static const double forgetting = 0.01;

void accsplit_tracker_apply(const accsplit_tracker *tracker, accsplit_options *options)
{
    if (options)
        accsplit_tracker_drift(tracker, &options->cpu_scale, &options->acc_scale);
}

accsplit_status accsplit_tracker_report(accsplit_tracker *tracker, const accsplit_split *split,
                                        double cpu_seconds, double acc_seconds)
{
    if (!tracker || !split || !(cpu_seconds >= 0 && acc_seconds >= 0) ||
        !isfinite(cpu_seconds + acc_seconds))
        return ACCSPLIT_INVALID;
    const double predicted[SIDES] = {split->cpu_seconds, split->acc_seconds};
    const double seen[SIDES] = {cpu_seconds, acc_seconds};
    double weights[SIDES] = {0};
    for (int side = 0; side < SIDES; side++) {
        if (!(predicted[side] > 0) || seen[side] == 0)
            continue;
        /* An update counts by its size beside the recent largest, so tiny ones hardly count. One
         * burst moves the scale by a quarter at most. */
        double *recent = &tracker->recent_seconds[side];
        *recent = larger(*recent, predicted[side]);
        weights[side] = smaller(4 * predicted[side] / *recent, 1);
        tracker->log_scale[side] +=
            gain * weights[side] * clamp(log(seen[side] / predicted[side]), -0.7, 0.7);
        tracker->log_scale[side] = clamp(tracker->log_scale[side], -log(100), log(100));
        *recent *= 1 - 0.1 * weights[side];
    }
    if (split->acc_blocks == 0)
        tracker->log_scale[ACC] *= 1 - forgetting * weights[CPU];
    return ACCSPLIT_OK;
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
