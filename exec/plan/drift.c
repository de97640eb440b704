/* Notices when a kept plan's prices are wrong, and says at which prices to plan again. */
#include "exec/plan/drift.h"

#include "base/util.h"

static const double tolerated = 1.25;
static const double share_for_trials = 0.04;

static bool is_off_twice(double before, double now)
{
    return (before > tolerated && now > tolerated) ||
           (before > 0 && before < 1 / tolerated && now < 1 / tolerated);
}

/* A side with next to nothing to do says nothing about its rate. */
static double host_ratio(const accsplit_plan *plan, const accsplit_factored *factored)
{
    const accsplit_plan_summary *summary = &plan->summary;
    bool tells = larger(summary->host_busy_seconds, factored->host_busy_seconds) >
                 0.1 * summary->threads * summary->seconds;
    return tells ? factored->host_busy_seconds / summary->host_busy_seconds : 1;
}

static bool start_anew(struct drift *drift)
{
    drift->runs = 0;
    drift->lost_seconds = drift->last_ratio[ON_HOST] = drift->last_ratio[ON_DEVICE] = 0;
    return true;
}

static bool follow_both(accsplit_exec *exec, struct drift *drift, const accsplit_plan *plan,
                        const accsplit_factored *factored)
{
    if (drift->runs == 1)
        drift->busy_seconds = plan_occupied_seconds(plan);
    if (!(drift->busy_seconds > 0 && factored->acc_busy_seconds > 0))
        return false;
    const double ratio[PLAN_SIDES] = {[ON_HOST] = host_ratio(plan, factored),
                                      [ON_DEVICE] =
                                          factored->acc_busy_seconds / drift->busy_seconds};
    double host_only = plan->summary.host_only_seconds * ratio[ON_HOST];
    drift->lost_seconds += larger(factored->seconds - host_only, 0);
    drift->is_trial &= drift->runs <= 2;
    bool is_off = false;
    for (int side = 0; side < PLAN_SIDES; side++) {
        is_off |= is_off_twice(drift->last_ratio[side], ratio[side]);
        drift->last_ratio[side] = ratio[side];
    }
    if (!is_off)
        return false;
    for (int side = 0; side < PLAN_SIDES; side++)
        drift->scale[side] *= ratio[side];
    drift->trial_seconds = larger(drift->lost_seconds, host_only);
    drift->credit_seconds -= drift->is_trial ? drift->lost_seconds : 0;
    drift->is_trial = false;
    if (ratio[ON_DEVICE] > 1) {
        drift->probe = probe_within(exec, share_for_trials / 2 * host_only /
                                              larger(drift->scale[ON_DEVICE], 1));
        drift->probe_ratio = probe_run(exec, &drift->probe);
    }
    return start_anew(drift);
}

/* A small factorization shows whether the accelerator has recovered. It may be blind to what was
 * slow, so a whole one is tried too, once the credit covers what the last one lost. */
static bool try_accelerator(accsplit_exec *exec, struct drift *drift, double seconds)
{
    drift->credit_seconds += share_for_trials * seconds;
    if (drift->credit_seconds < drift->probe.seconds)
        return false;
    double ratio = probe_run(exec, &drift->probe);
    if (!(ratio > 0))
        return false;
    double change = smaller(ratio / drift->probe_ratio, 1);
    bool has_recovered = is_off_twice(drift->last_ratio[ON_DEVICE], change);
    drift->last_ratio[ON_DEVICE] = change;
    drift->credit_seconds -= drift->probe.seconds;
    if (!has_recovered && drift->credit_seconds < drift->trial_seconds)
        return false;
    drift->credit_seconds = 0;
    drift->scale[ON_DEVICE] = drift->probe_ratio = ratio;
    drift->is_trial = true;
    return start_anew(drift);
}

bool drift_note(accsplit_exec *exec, struct drift *drift, const accsplit_plan *plan,
                const accsplit_factored *factored)
{
    drift->runs++;
    drift->is_followed |= plan->summary.devices > 0;
    if (plan->summary.devices)
        return follow_both(exec, drift, plan, factored);
    if (!drift->is_followed)
        return false;
    double ratio = host_ratio(plan, factored);
    bool has_slowed = ratio > 1 && is_off_twice(drift->last_ratio[ON_HOST], ratio);
    drift->last_ratio[ON_HOST] = ratio;
    drift->scale[ON_HOST] *= has_slowed ? ratio : 1;
    return has_slowed ? start_anew(drift) : try_accelerator(exec, drift, factored->seconds);
}
