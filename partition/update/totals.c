/* What the model predicts for a whole trace under a policy. */
#include "partition/update/totals.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "model/price.h"
#include "partition/update/blocks.h"

static accsplit_status find_threshold(struct policy *policy, const accsplit_model *model,
                                      const accsplit_update *updates, size_t count,
                                      const accsplit_options *options, accsplit_error *error)
{
    struct either_side *sides = calloc(count + 1, sizeof *sides);
    if (!sides)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        accsplit_split host;
        accsplit_split acc;
        accsplit_split_at(model, &updates[i], options, 0, &host);
        accsplit_split_fixed(model, &updates[i], options, 0, &acc);
        sides[i] =
            (struct either_side){update_flops(model->type, &updates[i]), host.seconds, acc.seconds};
    }
    policy->flops = best_threshold(sides, count);
    free(sides);
    return ACCSPLIT_OK;
}

double flops_of_run(char type, const accsplit_update *update, bool triangular, accsplit_end end,
                    double cols)
{
    double first = end == ACCSPLIT_LEADING ? 0 : blocks_total(&update->u) - cols;
    double rows = blocks_total(&update->l) - (triangular ? first + (cols - 1) / 2 : 0);
    return gemm_flops(type, rows, cols, update->k);
}

bool shadow_chain_next(struct shadow_chain *chain, const accsplit_update *update, bool offloads)
{
    int width = max_int(blocks_total(&update->l), blocks_total(&update->u));
    bool is_parent = chain->touched_width > 0 && chain->touched_width - update->k <= width;
    chain->touched_width = offloads || is_parent ? width : 0;
    return offloads || is_parent;
}

accsplit_status policy_totals(struct policy *policy, const accsplit_model *model,
                              const accsplit_update *updates, size_t count,
                              const accsplit_options *options, struct totals *totals,
                              accsplit_error *error)
{
    *totals = (struct totals){0};
    struct shadow_chain chain = {0};
    if (policy->kind == POLICY_THRESHOLD)
        TRY(find_threshold(policy, model, updates, count, options, error));
    for (const accsplit_update *update = updates; update < updates + count; update++) {
        struct decision decision;
        TRY(policy_decide(policy, model, update, options, &decision, error));
        double m = blocks_total(&update->l);
        double cols = decision.split.acc_cols;
        double flops = flops_of_run(model->type, update, options->triangular, decision.end,
                                    blocks_total(&update->u));
        totals->seconds += decision.split.seconds;
        totals->flops += flops;
        if (shadow_chain_next(&chain, update, cols > 0) && options->mode == ACCSPLIT_RESIDENT)
            totals->return_seconds += price_fetch(model, panel_bytes(model->type, update));
        if (cols > 0) {
            totals->offloaded++;
            totals->acc_flops +=
                flops_of_run(model->type, update, options->triangular, decision.end, cols);
            totals->buffer_bytes =
                larger(totals->buffer_bytes,
                       (double)model->element_bytes * (m * cols + update->k * (m + cols)));
        }
    }
    return ACCSPLIT_OK;
}
