/* The ways to run a trace's factorization: its updates split by a policy, and its panels on the
 * host, as SuperLU_DIST has them. */
#include "base/error.h"
#include "evaluate/advice/advice.h"
#include "model/call.h"
#include "partition/update/blocks.h"
#include "partition/update/totals.h"

static const enum policy_kind policies[] = {POLICY_TUNED, POLICY_CPU, POLICY_ACC, POLICY_SUPERLU,
                                            POLICY_THRESHOLD};
_Static_assert(COUNT(policies) * MODES <= MOST_WAYS, "each policy has a way in each mode");

/* What does not depend on the policy. */
struct trace_panels {
    double seconds, send_seconds, bytes;
    struct confidence confidence;
    bool is_derived;
};

/* Adds calls that the team shares as well as it shares a GEMM of the same sizes. */
static void add_panel_calls(struct trace_panels *panels, const accsplit_model *model,
                            struct call call, int count)
{
    enum kernel kernel = call_kernel(ON_HOST, call.kind);
    double team = kernel_price(model, CPU_GEMM, call.m, call.n, call.n);
    double alone = kernel_price(model, CPU_BLOCK_GEMM, call.m, call.n, call.n);
    double seconds =
        count * call_seconds(model, ON_HOST, call) * (team > 0 ? smaller(team / alone, 1) : 1);
    panels->is_derived |= !model_has(model, kernel);
    panels->seconds += seconds;
    confidence_add(&panels->confidence, model,
                   model_has(model, kernel) || !(team > 0 && team < alone) ? kernel : CPU_GEMM,
                   call_sample_shape(call), seconds);
}

static struct trace_panels price_panels(const accsplit_model *model, const struct trace *trace,
                                        bool triangular)
{
    struct trace_panels panels = {0};
    for (const accsplit_update *u = trace->updates; u < trace->updates + trace->count; u++) {
        int k = u->k;
        int sizes[2] = {blocks_total(&u->l), triangular ? 0 : blocks_total(&u->u)};
        if (!k)
            continue;
        /* LU's diagonal block has twice the flops of Cholesky's. */
        add_panel_calls(&panels, model, (struct call){.kind = ACCSPLIT_CALL_POTRF, .m = k, .n = k},
                        triangular ? 1 : 2);
        for (int i = 0; i < COUNT(sizes); i++)
            if (sizes[i])
                add_panel_calls(&panels, model,
                                (struct call){.kind = ACCSPLIT_CALL_TRSM, .m = sizes[i], .n = k},
                                1);
        double bytes = (double)model->element_bytes * k * ((double)k + sizes[0] + sizes[1]);
        panels.bytes += bytes;
        panels.send_seconds += model_has(model, H2D)
                                   ? accsplit_send_seconds(model, (size_t)smaller(bytes, 0x1p62))
                                   : NAN;
    }
    return panels;
}

static accsplit_status price_way(struct way *way, const accsplit_model *model,
                                 const struct trace *trace, const struct trace_panels *panels,
                                 struct policy policy, const accsplit_options *options,
                                 accsplit_error *error)
{
    struct totals totals;
    TRY(policy_totals(&policy, model, trace->updates, trace->count, options, &totals, error));
    bool holds_factors = options->mode == ACCSPLIT_RESIDENT && totals.offloaded;
    *way = (struct way){.mode = mode_name(options->mode),
                        .is_candidate = policy.kind == POLICY_TUNED,
                        .seconds = totals.seconds,
                        .panel_seconds = panels->seconds,
                        .first_transfer_seconds = holds_factors ? panels->send_seconds : 0,
                        .return_seconds = totals.return_seconds,
                        .flops = totals.flops,
                        .acc_flops = totals.acc_flops,
                        .device_bytes = totals.buffer_bytes + (holds_factors ? panels->bytes : 0),
                        .start_up_seconds = model_has(model, ACC_CONTEXT)
                                                ? model_start_up_seconds(model, totals.buffer_bytes)
                                                : NAN,
                        .confidence = panels->confidence};
    TEXT_SET(way->policy, "%s", policy.name);
    way->total_seconds = way->seconds + way->panel_seconds +
                         larger(way->first_transfer_seconds, 0) + larger(way->return_seconds, 0);
    return confidence_add_updates(&way->confidence, model, trace, &policy, options, error);
}

accsplit_status advise_on_trace(const accsplit_model *model, const struct trace *trace,
                                bool triangular, double capacity_bytes, struct advice *advice,
                                accsplit_error *error)
{
    struct trace_panels panels = price_panels(model, trace, triangular);
    *advice = (struct advice){
        .is_cholesky = triangular,
        .derived = panels.is_derived
                       ? "the panels are priced from GEMM, since the profile lacks their kernels"
                       : "",
        .factor_bytes = panels.bytes,
        .capacity_bytes = capacity_bytes,
        .is_timed_whole = true};
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++) {
        accsplit_options options = {.mode = mode, .triangular = triangular};
        struct way *ways = advice->ways + advice->count;
        for (int p = 0; p < COUNT(policies); p++)
            TRY(price_way(&ways[p], model, trace, &panels, policy_of(policies[p]), &options,
                          error));
        for (struct way *way = ways; way < ways + COUNT(policies); way++) {
            double saved = ways[POLICY_CPU].seconds - way->seconds - larger(way->return_seconds, 0);
            way->factorizations = saved > 0 ? ceil(way->start_up_seconds / saved) : NAN;
        }
        advice->count += COUNT(policies);
        advice->is_timed_whole &= model_timed_updates(model, mode);
    }
    advice_judge(advice, model);
    return ACCSPLIT_OK;
}
