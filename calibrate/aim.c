/* Picks the calls that hold the time of a matrix's plans. */
#include "calibrate/aim.h"

#include "base/error.h"
#include "partition/plan/calls.h"

/* A first pass only adds up the totals. */
struct call_picker {
    const accsplit_model *model;
    enum plan_side side;
    double passed[TABLE_KERNELS], total[TABLE_KERNELS];
    struct aimed_calls *calls;
};

static void pick_call(void *context, struct call call, int supernode, int batch)
{
    struct call_picker *picker = context;
    enum kernel kernel = call_kernel(picker->side, call.kind);
    int *count = &picker->calls->count[kernel];
    (void)supernode;
    if (batch) /* which no table prices */
        return;
    picker->passed[kernel] += call_seconds(picker->model, picker->side, call);
    while (picker->total[kernel] > 0 && *count < AIMED_CALLS &&
           (*count + 0.5) * picker->total[kernel] < AIMED_CALLS * picker->passed[kernel])
        picker->calls->shapes[kernel][(*count)++] = call_sample_shape(call);
}

static void pick_calls(const accsplit_plan *plan, struct call_picker picker)
{
    const struct schedule *schedule = &plan->schedule;
    for (int pass = 0; pass < 2; pass++) {
        memcpy(picker.total, picker.passed, sizeof picker.total);
        memset(picker.passed, 0, sizeof picker.passed);
        for (size_t i = 0; i < schedule->step_count; i++)
            if (step_is_queued(&schedule->steps[i]) == (picker.side == ON_DEVICE))
                step_each_call(plan, &schedule->steps[i], pick_call, &picker);
    }
}

accsplit_status aimed_calls_list(const accsplit_structure *structure, const accsplit_model *model,
                                 struct aimed_calls *calls, accsplit_error *error)
{
    memset(calls->count, 0, sizeof calls->count);
    for (enum plan_side side = 0; side <= (model->has_device ? ON_DEVICE : ON_HOST); side++) {
        accsplit_plan_options options = {.policy = side == ON_HOST ? ACCSPLIT_PLAN_CPU
                                                                   : ACCSPLIT_PLAN_ACC};
        accsplit_plan *plan;
        TRY(accsplit_plan_make(model, structure, &options, &plan, error));
        pick_calls(plan, (struct call_picker){.model = model, .side = side, .calls = calls});
        accsplit_plan_free(plan);
    }
    return ACCSPLIT_OK;
}
