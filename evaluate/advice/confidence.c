/* How far a predicted total can be trusted. A kernel's errors are taken to lean the same way in all
 * its calls, since a bad fit or a drifting node moves them together. */
#include "evaluate/advice/confidence.h"

#include "base/error.h"
#include "model/tiling.h"
#include "partition/plan/calls.h"
#include "partition/update/blocks.h"

void confidence_add(struct confidence *sum, const accsplit_model *model, enum kernel kernel,
                    accsplit_shape shape, double seconds)
{
    kernel = kernel_stand_in(model, kernel);
    const struct kernel_model *fit = &model->kernel[kernel];
    if (!model_has(model, kernel) || !(seconds > 0))
        return;
    accsplit_estimate estimate = kernel_estimate(fit, kernel, kernel_point(kernel, &shape));
    sum->seconds += seconds;
    sum->extrapolated_seconds += estimate.extrapolated ? seconds : 0;
    sum->unchecked_seconds += fit->held_out ? 0 : seconds;
    sum->low_seconds += seconds * estimate.low / estimate.seconds;
    sum->high_seconds += seconds * estimate.high / estimate.seconds;
}

/* Each side's part of an update is as uncertain as its GEMM. */
accsplit_status confidence_add_updates(struct confidence *sum, const accsplit_model *model,
                                       const struct trace *trace, const struct policy *policy,
                                       const accsplit_options *options, accsplit_error *error)
{
    for (const accsplit_update *u = trace->updates; u < trace->updates + trace->count; u++) {
        struct decision decision;
        TRY(policy_decide(policy, model, u, options, &decision, error));
        const accsplit_split *split = &decision.split;
        int m = blocks_total(&u->l);
        int n = blocks_total(&u->u);
        if (!m || !n || !u->k)
            continue;
        accsplit_shape block = {
            .m = max_int(m / u->l.count, 1), .n = max_int(n / u->u.count, 1), .k = u->k};
        accsplit_shape kept = {.m = m, .n = n - split->acc_cols, .k = u->k};
        bool in_blocks = options->mode == ACCSPLIT_RESIDENT || model->is_tiled;
        if (model->is_tiled)
            block = (accsplit_shape){
                .m = min_int(m, TILE_ROWS), .n = min_int(kept.n, TILE_COLS), .k = u->k};
        if (kept.n)
            confidence_add(sum, model, in_blocks ? CPU_BLOCK_GEMM : CPU_GEMM,
                           in_blocks ? block : kept, split->cpu_seconds);
        if (split->acc_cols)
            confidence_add(sum, model, ACC_GEMM,
                           (accsplit_shape){.m = m, .n = split->acc_cols, .k = u->k},
                           split->acc_seconds);
    }
    return ACCSPLIT_OK;
}

struct step_sum {
    const accsplit_model *model;
    enum plan_side side;
    struct confidence calls;
};

static void add_call(void *context, struct call call, int supernode, int batch)
{
    struct step_sum *step = context;
    (void)supernode, (void)batch;
    confidence_add(&step->calls, step->model, call_kernel(step->side, call.kind),
                   call_sample_shape(call), call_seconds(step->model, step->side, call));
}

struct confidence confidence_of_plan(const accsplit_model *model, const accsplit_plan *plan)
{
    struct confidence sum = {0};
    int threads = accsplit_plan_summarize(plan)->threads;
    const accsplit_step *step;
    for (int64_t i = 0; (step = accsplit_plan_step(plan, i)); i++) {
        struct step_sum own = {.model = model,
                               .side = step->worker == ACCSPLIT_WORKER_HOST ? ON_HOST : ON_DEVICE};
        /* One of many threads holds the whole up for only its share of the time. */
        double seconds =
            (step->end_seconds - step->start_seconds) / (own.side == ON_HOST ? threads : 1);
        if (step->kind == ACCSPLIT_STEP_SEND || step->kind == ACCSPLIT_STEP_RECEIVE)
            confidence_add(&sum, model, step->kind == ACCSPLIT_STEP_SEND ? H2D : D2H,
                           (accsplit_shape){.bytes = (int64_t)larger(step->bytes, 1)}, seconds);
        step_each_call(plan, &plan->schedule.steps[i], add_call, &own);
        double scale = own.calls.seconds > 0 ? seconds / own.calls.seconds : 0;
        sum.seconds += scale * own.calls.seconds;
        sum.extrapolated_seconds += scale * own.calls.extrapolated_seconds;
        sum.unchecked_seconds += scale * own.calls.unchecked_seconds;
        sum.low_seconds += scale * own.calls.low_seconds;
        sum.high_seconds += scale * own.calls.high_seconds;
    }
    return sum;
}

double confidence_extrapolated_share(const struct confidence *confidence)
{
    return confidence->seconds > 0 ? confidence->extrapolated_seconds / confidence->seconds : 0;
}

bool confidence_is_low(const struct confidence *confidence)
{
    return larger(confidence->extrapolated_seconds, confidence->unchecked_seconds) >
           confidence->seconds / 2;
}

static double log_factor(const struct confidence *confidence, double bound_seconds)
{
    return confidence->seconds > 0 ? log(bound_seconds / confidence->seconds) : 0;
}

void confidence_ratio_range(const struct confidence *above, const struct confidence *below,
                            double ratio, double *low, double *high)
{
    *low = ratio / exp(hypot(log_factor(above, above->low_seconds),
                             log_factor(below, below->high_seconds)));
    *high = ratio * exp(hypot(log_factor(above, above->high_seconds),
                              log_factor(below, below->low_seconds)));
}
