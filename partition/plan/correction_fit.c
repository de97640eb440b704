/* Makes each timed plan again, takes its price apart into terms, and finds their weights by robust
 * least squares on the relative misses. */
#include "partition/plan/correction_fit.h"

#include <stdlib.h>

#include "base/error.h"
#include "model/fit/smooth.h"
#include "partition/plan/calls.h"
#include "partition/plan/grid_tree.h"

/* These bound the time of a fit, whatever was imported. */
enum { MOST_PLANS = 128, MOST_POINTS_IN_ALL = 16 * MOST_GRID_POINTS };

enum { ROUNDS = 5, SWEEPS = 300 };

/* Beside their own weights, the terms that are seconds have one in common. */
enum { ALL_TIMED = PLAN_TERMS, UNKNOWNS };

static bool is_timed(int term)
{
    return term == ALL_TIMED || PLAN_UNCORRECTED.weight[term] == 1;
}

/* All as shares of the plan's measured time. */
struct plan_miss {
    double slope[UNKNOWNS]; /* what a unit of each weight adds */
    double left;            /* that the price, at the weights so far, does not explain */
    double trust;
};

static accsplit_status take_apart(const accsplit_model *model, const accsplit_plan *plan,
                                  enum plan_side side, double seconds, struct plan_miss *miss,
                                  accsplit_error *error)
{
    double terms[PLAN_SIDES][PLAN_TERMS];
    TRY(plan_tally(plan, model, terms, error));
    double busy = 0;
    for (int t = 0; t < PLAN_TERMS; t++)
        busy += model->correction[side].weight[t] * terms[side][t];
    /* Workers that are busy side by side share what is added. */
    double share = plan->summary.seconds / larger(busy, plan->summary.seconds);
    *miss = (struct plan_miss){.left = 1 - plan->summary.seconds / seconds, .trust = 1};
    for (int t = 0; t < PLAN_TERMS; t++) {
        miss->slope[t] = share * terms[side][t] / seconds;
        miss->slope[ALL_TIMED] += is_timed(t) ? miss->slope[t] : 0;
    }
    return ACCSPLIT_OK;
}

static accsplit_status find_miss(const accsplit_model *model, const struct sample *sample,
                                 enum plan_side side, struct plan_miss *miss, accsplit_error *error)
{
    accsplit_plan_options options = {.policy =
                                         side == ON_HOST ? ACCSPLIT_PLAN_CPU : ACCSPLIT_PLAN_ACC};
    struct grid_tree grid;
    accsplit_plan *plan = NULL;
    accsplit_status status = grid_tree_make(grid_shape_of(sample->shape), &grid, error);
    if (!status)
        status = accsplit_plan_make(model, &grid.structure, &options, &plan, error);
    if (!status)
        status = take_apart(model, plan, side, sample->seconds, miss, error);
    accsplit_plan_free(plan);
    grid_tree_free(&grid);
    return status;
}

/* Plans that are missed by far more than most were disturbed. Returns what most are missed by. */
static double weigh_misses(struct plan_miss *misses, int count)
{
    const double least_typical = 0.03;
    double sizes[MOST_PLANS];
    for (int i = 0; i < count; i++)
        sizes[i] = fabs(misses[i].left);
    double typical = larger(quantile(sizes, (size_t)count, 0.5), least_typical);
    for (int i = 0; i < count; i++)
        misses[i].trust = robust_weight(misses[i].left, typical);
    return typical;
}

/* How far a weight is likely to move; for a count, as a share of a plan's time. The tables are
 * nearly right for large calls. A small one's price is mostly overhead, which a plan has otherwise.
 */
static double leeway_of(int term)
{
    static const double of_calls[CORRECTION_KNOTS] = {0.5, 0.3, 0.15, 0.05};
    const double in_common = 0.1;
    const double of_others = 0.2;
    if (term == ALL_TIMED)
        return in_common;
    return term < TERM_CALLS + CORRECTION_KNOTS ? of_calls[term - TERM_CALLS] : of_others;
}

/* Moves one weight to its best value for the others. It is held to where it started as if by one
 * more plan, which is missed by `typical` when the weight has moved by its `leeway`. So terms that
 * the plans cannot tell apart share a miss, and a term that they hardly have keeps its weight. */
static void move_weight(struct plan_miss *misses, int count, int term, double typical,
                        double *moved)
{
    const double least_move = -0.8;
    double steepest = 0;
    double pull = 0;
    double firmness = 0;
    for (const struct plan_miss *miss = misses; miss < misses + count; miss++) {
        steepest = larger(steepest, miss->slope[term]);
        pull += miss->trust * miss->slope[term] * (miss->left + miss->slope[term] * *moved);
        firmness += miss->trust * miss->slope[term] * miss->slope[term];
    }
    if (steepest == 0)
        return;
    double leeway = leeway_of(term) / (is_timed(term) ? 1 : steepest);
    double best = larger(pull / (firmness + typical * typical / (leeway * leeway)),
                         is_timed(term) ? least_move : 0);
    for (struct plan_miss *miss = misses; miss < misses + count; miss++)
        miss->left -= miss->slope[term] * (best - *moved);
    *moved = best;
}

static void fit_weights(struct plan_correction *correction, struct plan_miss *misses, int count)
{
    const double first_typical = 0.1;
    const double least_factor = 0.1;
    double moved[UNKNOWNS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        double typical = round ? weigh_misses(misses, count) : first_typical;
        for (int turn = 0; turn < SWEEPS * UNKNOWNS; turn++)
            move_weight(misses, count, turn % UNKNOWNS, typical, &moved[turn % UNKNOWNS]);
    }
    for (int t = 0; t < PLAN_TERMS; t++)
        correction->weight[t] =
            (float)clamp(correction->weight[t] + moved[t] + (is_timed(t) ? moved[ALL_TIMED] : 0),
                         is_timed(t) ? least_factor : TABLE_LEAST, TABLE_MOST);
    correction->plans = (float)count + 1;
}

/* The newest samples come first. */
static accsplit_status correct_side(accsplit_model *model, const struct samples *samples,
                                    enum plan_side side, struct plan_miss *misses,
                                    accsplit_error *error)
{
    int count = 0;
    double points_left = MOST_POINTS_IN_ALL;
    for (size_t i = samples->count; i-- && count < MOST_PLANS;) {
        const struct sample *sample = &samples->items[i];
        double points = grid_points(grid_shape_of(sample->shape));
        if (sample->kernel != (side == ON_HOST ? CPU_PLAN : ACC_PLAN) ||
            sample->type != model->type || sample->threads != model->threads ||
            points > smaller(points_left, MOST_GRID_POINTS))
            continue;
        points_left -= points;
        accsplit_error cause;
        accsplit_status status = find_miss(model, sample, side, &misses[count], &cause);
        if (status == ACCSPLIT_NO_MEMORY)
            return FAIL_NO_MEMORY(error);
        count += !status; /* an import may lack the kernels to plan with */
    }
    if (count)
        fit_weights(&model->correction[side], misses, count);
    return ACCSPLIT_OK;
}

/* The host comes first, since it has its part in the accelerator's plans. */
accsplit_status plan_correction_fit(accsplit_model *model, const struct samples *samples,
                                    accsplit_error *error)
{
    struct plan_miss *misses = calloc(MOST_PLANS, sizeof *misses);
    if (!misses)
        return FAIL_NO_MEMORY(error);
    accsplit_status status = correct_side(model, samples, ON_HOST, misses, error);
    if (!status && model->has_device)
        status = correct_side(model, samples, ON_DEVICE, misses, error);
    free(misses);
    return status;
}
