/* Prices a form's work from its calls, as whole plans have corrected them. */
#include "partition/plan/prices.h"

#include "base/error.h"

static inline double weighed(const struct plan_correction *correction, int term, double amount,
                             double *terms)
{
    if (terms)
        terms[term] += amount;
    return correction->weight[term] * amount;
}

__attribute__((always_inline)) static inline double
weigh_call(const struct plan_prices *prices, enum plan_side on, struct call call, double *terms)
{
    const struct plan_correction *by = &prices->correction[on];
    if (call.m <= 0)
        return 0;
    double seconds = call_seconds(prices->model, on, call);
    struct correction_knot knot = correction_knot_at(call_flops(call));
    seconds = weighed(by, knot.term, seconds * (1 - knot.above), terms) +
              weighed(by, knot.term + 1, seconds * knot.above, terms);
    if (!call_is_product(call))
        return seconds + weighed(by, TERM_PANELS, call.kind != ACCSPLIT_CALL_TRSM, terms);
    double source_bytes = (double)prices->model->element_bytes * call.m * call.k;
    return seconds + weighed(by, TERM_UPDATES, 1, terms) + weighed(by, TERM_ROWS, call.m, terms) +
           weighed(by, TERM_SOURCE_BYTES, source_bytes, terms);
}

double tally_call(const struct plan_prices *prices, enum plan_side on, struct call call,
                  double *terms)
{
    return weigh_call(prices, on, call, terms);
}

double price_work(const struct plan_prices *prices, enum plan_side on, enum panel_work work,
                  struct work_shape shape)
{
    double seconds = 0;
    for (int i = 0; i < prices->form->work[work].count; i++)
        seconds += weigh_call(prices, on, form_call_at(prices->form, work, i, shape), NULL);
    return seconds;
}

double tally_fill(const struct plan_prices *prices, double bytes, double *terms)
{
    const struct plan_correction *by = &prices->correction[ON_HOST];
    return weighed(by, TERM_FILL, kernel_bytes_price(prices->model, CPU_BLOCK_ZERO, bytes), terms) +
           weighed(by, TERM_ENTRIES, bytes / (double)prices->model->element_bytes, terms);
}

double price_team_share(const struct plan_prices *prices, int height, int width)
{
    const double least_shared_multiplies = 5e5;
    const accsplit_model *model = prices->model;
    if ((double)height * width * width < least_shared_multiplies || !model_has(model, CPU_GEMM))
        return 1;
    return clamp(kernel_price(model, CPU_GEMM, height, width, width) /
                     kernel_price(model, CPU_BLOCK_GEMM_NT, height, width, width),
                 1.0 / model->threads, 1);
}

/* Zeroing there is no dearer than a scatter of as many entries, which also reads them. */
double price_assembly(const struct plan_prices *prices, double panel_bytes, double entry_bytes)
{
    double side = ceil(sqrt(panel_bytes / (double)prices->model->element_bytes));
    return prices->scale[ON_DEVICE] * kernel_price(prices->model, ACC_SCATTER, side, side, 1) +
           price_transfer(prices, true, entry_bytes);
}

/* The best rate at any knot of the tables that large calls are priced from. */
static double peak_flops(const accsplit_model *model, enum plan_side side)
{
    double peak = 0;
    for (int k = 128; k <= 4096; k *= 2)
        for (int n = 128; n <= 2048; n *= 4)
            for (int m = n; m <= 8192; m *= 4) {
                struct call call = {ACCSPLIT_CALL_GEMM, m, n, k - 1, false};
                peak = larger(peak, call_flops(call) / call_seconds(model, side, call));
                call.kind = ACCSPLIT_CALL_TRAPEZOID;
                peak = larger(peak, call_flops(call) / call_seconds(model, side, call));
            }
    return peak;
}

static void read_device(struct plan_prices *prices, const accsplit_model *model)
{
    prices->linked = !model->traits.shares_memory;
    prices->lanes = model->traits.lanes;
    prices->peak_flops[ON_DEVICE] = peak_flops(model, ON_DEVICE);
    prices->least_device_seconds = plan_correction_least(&prices->correction[ON_DEVICE]) *
                                   kernel_price(model, ACC_GEMM_NT, 1, 1, 1);
    prices->wait_seconds = model->async_seconds;
    prices->launch_seconds = model_has(model, ACC_LAUNCH) ? model->kernel[ACC_LAUNCH].table[0]
                                                          : prices->wait_seconds / 2;
    prices->enqueue_seconds = prices->launch_seconds;
}

static bool lacks_panels(const accsplit_model *model, const struct form *form, enum plan_side side)
{
    for (const struct form_calls *work = form->work; work < form->work + PANEL_WORKS; work++)
        for (int i = 0; i < work->count; i++)
            if (!model_has(model, call_kernel(side, work->calls[i].kind)))
                return true;
    return false;
}

accsplit_status plan_prices_read(struct plan_prices *prices, const accsplit_model *model,
                                 const struct form *form, accsplit_error *error)
{
    if (!model_has(model, CPU_GEMM))
        TRY(model_require(model, &(enum kernel){CPU_BLOCK_GEMM}, 1, error));
    *prices = (struct plan_prices){
        .model = model,
        .form = form,
        .correction = {model->correction[ON_HOST], model->correction[ON_DEVICE]},
        .peak_flops = {peak_flops(model, ON_HOST)},
        .has_device = model_has(model, ACC_GEMM) && model_has(model, H2D),
        .entry_bytes = (double)form_entry_bytes(form, model->type),
        .lanes = 1,
        .scale = {1, 1},
        .wake_seconds = model->start[TEAM],
    };
    if (prices->has_device)
        read_device(prices, model);
    prices->derived = form->derived[lacks_panels(model, form, ON_HOST)]
                                   [prices->has_device && lacks_panels(model, form, ON_DEVICE)];
    if (!*prices->derived && (!model_has(model, CPU_BLOCK_ZERO) ||
                              (prices->linked && !model_has(model, CPU_BLOCK_COPY))))
        prices->derived = "filling and packing panels are priced from other kernels";
    return ACCSPLIT_OK;
}

void plan_prices_scale(struct plan_prices *prices, const double scale[PLAN_SIDES])
{
    prices->least_device_seconds *= scale[ON_DEVICE];
    prices->enqueue_seconds *= scale[ON_DEVICE];
    prices->wait_seconds *= scale[ON_DEVICE];
    for (enum plan_side side = 0; side < PLAN_SIDES; side++) {
        prices->scale[side] = scale[side];
        for (int term = 0; term < PLAN_TERMS; term++)
            prices->correction[side].weight[term] *= (float)scale[side];
    }
}
