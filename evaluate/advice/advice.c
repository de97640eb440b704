/* The verdict on whether the accelerator pays, and the ways of a planned factorization. */
#include "evaluate/advice/advice.h"

#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "device/device.h"

/* A smaller gain is not worth a second kind of hardware. */
static const double LEAST_SPEEDUP = 1 / 0.95;

const char *factorization_name(const struct advice *advice)
{
    return advice->is_cholesky ? "cholesky" : "lu";
}

const char *verdict_name(enum verdict verdict)
{
    return verdict == PAYS ? "pays" : verdict == MAY_PAY ? "unsure" : "does_not_pay";
}

double advice_capacity_bytes(const char *device_text)
{
    struct device_name name;
    struct device *device;
    if (device_name_parse(device_text, &name, NULL))
        return NAN;
    if (device_traits_of(name).shares_memory)
        return quota_available_bytes(node_root());
    if (!device_traits_of(name).is_gpu || device_open(name, NULL, NULL, &device, NULL))
        return NAN;
    double bytes = device->free_bytes;
    device->ops->close(device);
    return bytes;
}

static bool offloads_and_fits(const struct advice *advice, const struct way *way)
{
    return way->acc_flops > 0 && !(way->device_bytes > advice->capacity_bytes);
}

static void rank_ways(struct advice *advice)
{
    struct way *end = advice->ways + advice->count;
    for (const struct way *way = advice->ways; way < end; way++) {
        const struct way **first = way->acc_flops > 0 ? &advice->best : &advice->host;
        if ((first == &advice->host || (way->is_candidate && offloads_and_fits(advice, way))) &&
            (!*first || way->total_seconds < (*first)->total_seconds))
            *first = way;
    }
    for (struct way *way = advice->ways; way < end; way++) {
        way->speedup =
            way->total_seconds > 0 ? advice->host->total_seconds / way->total_seconds : 1;
        way->speedup_low = way->speedup_high = way->speedup;
        if (way->acc_flops > 0)
            confidence_ratio_range(&advice->host->confidence, &way->confidence, way->speedup,
                                   &way->speedup_low, &way->speedup_high);
        if (offloads_and_fits(advice, way) &&
            (!advice->nearest || way->speedup_high > advice->nearest->speedup_high))
            advice->nearest = way;
    }
}

static void add_doubt(struct advice *advice, bool applies, const char *doubt)
{
    if (applies)
        TEXT_ADD(advice->doubts, "%s%s", *advice->doubts ? "; " : "", doubt);
}

/* A cost that the profile lacks can only make the accelerator slower, so it puts a gain in doubt,
 * but not a loss. A price that is a guess puts both in doubt. */
void advice_judge(struct advice *advice, const accsplit_model *model)
{
    rank_ways(advice);
    const struct way *best = advice->best;
    bool gains = best && best->speedup >= LEAST_SPEEDUP;
    bool could_gain = false;
    bool is_guessed = false;
    for (const struct way *way = advice->ways; way < advice->ways + advice->count; way++) {
        if (!offloads_and_fits(advice, way))
            continue;
        /* Only the far end of its range would not be worth buying hardware on. */
        could_gain |= way->acc_flops > way->flops / 2 &&
                      sqrt(way->speedup * way->speedup_high) >= LEAST_SPEEDUP;
        is_guessed |= confidence_is_low(&advice->host->confidence);
        if (way == best || (!gains && way->speedup_high >= LEAST_SPEEDUP))
            is_guessed |= confidence_is_low(&way->confidence);
    }
    add_doubt(advice, gains ? best->speedup_low < LEAST_SPEEDUP : could_gain,
              "the difference is within the prices' error");
    add_doubt(advice, is_guessed, "most of the time is extrapolated, or priced from a few samples");
    add_doubt(advice, gains && isnan(best->start_up_seconds),
              "the profile lacks the cost of start-up");
    add_doubt(advice, gains && !(model_has(model, H2D) && model_has(model, D2H)),
              "it lacks the cost of transfers");
    add_doubt(advice, gains && !advice->is_timed_whole, "whole updates were never timed");
    advice->verdict = *advice->doubts ? MAY_PAY : gains ? PAYS : DOES_NOT_PAY;
    advice->advised = gains ? best : advice->host;
    advice->pays_from =
        gains ? ceil(best->start_up_seconds / (advice->host->total_seconds - best->total_seconds))
              : NAN;
}

static struct way way_of_plan(const accsplit_model *model, const struct plan_set *set, int policy)
{
    const accsplit_plan_summary *plan = plan_set_summary(set, policy);
    double saved = plan_set_summary(set, ACCSPLIT_PLAN_CPU)->seconds - plan->seconds;
    struct way way = {.mode = "plan",
                      .is_candidate = policy == ACCSPLIT_PLAN_BEST,
                      .seconds = plan->seconds,
                      .total_seconds = plan->seconds,
                      .flops = plan->flops,
                      .acc_flops = plan->device->flops,
                      .device_bytes = (double)plan->device->peak_bytes,
                      .start_up_seconds =
                          model_has(model, ACC_CONTEXT) ? plan->device->start_up_seconds : NAN,
                      .confidence = confidence_of_plan(model, set->plan[policy])};
    TEXT_SET(way.policy, "%s", plan_policy_name(policy));
    way.factorizations = saved > 0 ? ceil(way.start_up_seconds / saved) : NAN;
    return way;
}

double advice_whole_speedup(const struct advice *advice, double speedup)
{
    double host = advice->host->total_seconds;
    return whole_solve_seconds(&advice->whole, host) /
           whole_solve_seconds(&advice->whole, host / speedup);
}

/* The analysis and the solves stay on the host, so they can only shrink a gain. */
static enum verdict judge_whole(const struct advice *advice)
{
    const struct way *best = advice->best;
    if (!best || advice->verdict == DOES_NOT_PAY)
        return advice->verdict;
    if (advice_whole_speedup(advice, best->speedup_low) >= LEAST_SPEEDUP)
        return advice->verdict;
    return advice_whole_speedup(advice, best->speedup_high) >= LEAST_SPEEDUP ? MAY_PAY
                                                                             : DOES_NOT_PAY;
}

accsplit_status advise_on_supernodes(const accsplit_model *model, const struct analysis *matrix,
                                     int factorizations, double capacity_bytes,
                                     struct advice *advice, accsplit_error *error)
{
    accsplit_structure structure = analysis_structure(matrix);
    *advice = (struct advice){.is_cholesky = !matrix->is_lu,
                              .is_planned = true,
                              .capacity_bytes = capacity_bytes,
                              .is_timed_whole = plan_is_timed_whole(model)};
    struct plan_set set;
    accsplit_plan_options options = {.device_bytes = plan_device_bytes(capacity_bytes)};
    accsplit_status status = plan_set_make(model, &structure, options, &set, error);
    if (!status) {
        advice->factor_bytes = plan_set_summary(&set, ACCSPLIT_PLAN_BEST)->factor_bytes;
        advice->derived = plan_set_summary(&set, ACCSPLIT_PLAN_BEST)->derived;
        /* The other solvers' rules are for Cholesky. */
        for (int policy = 0; policy < (matrix->is_lu ? ACCSPLIT_PLAN_CHOLMOD : PLAN_POLICIES);
             policy++)
            advice->ways[advice->count++] = way_of_plan(model, &set, policy);
        advice_judge(advice, model);
        advice->whole = whole_solve_of(matrix, set.plan[ACCSPLIT_PLAN_BEST], factorizations);
        advice->whole_verdict = judge_whole(advice);
    }
    plan_set_free(&set);
    return status;
}
