/* The numbers that other solvers hard-code. Each rule is given its best settings for a workload. */
#include "evaluate/rivals/thresholds.h"

#include <stdlib.h>

#include "base/error.h"
#include "evaluate/rivals/thresholds_pastix.h"
#include "partition/update/blocks.h"
#include "partition/update/crossover.h"
#include "partition/update/policy.h"

enum way { CPU, ACC, TUNED, ROUNDTRIP_CPU, ROUNDTRIP_TUNED, WAYS };
enum { SIZE_STEPS = 27, K_STEPS = 10 };

/* SuperLU_DIST has no triangular update. */
static const accsplit_options superlu_options = {.mode = ACCSPLIT_ROUNDTRIP,
                                                 .end = ACCSPLIT_TRAILING};

/* One update, and its weighted time each way. */
struct item {
    struct point size; /* k, m, n */
    double seconds[WAYS], weight;
};

struct workload {
    const accsplit_model *model;
    accsplit_options options; /* the mode, and whether updates are triangular */
    struct item *items;
    struct either_side *sides;
    size_t count;
    /* Each U block that SuperLU_DIST may offload: the work up to and with it, and its update's time
     * when it is the host's last block and when it is the accelerator's first. */
    struct either_side *blocks;
    size_t block_count, block_capacity;
    double total[WAYS];
    struct thresholds *found;
};

static accsplit_status add_blocks(struct workload *w, const accsplit_update *update,
                                  const struct item *item, accsplit_error *error)
{
    struct decision most;
    TRY(policy_decide(&(struct policy){.kind = POLICY_SUPERLU}, w->model, update, &superlu_options,
                      &most, error));
    double before = item->seconds[ROUNDTRIP_CPU];
    for (int taken = 1; taken <= most.split.acc_blocks; taken++) {
        struct either_side *blocks =
            array_reserve(w->blocks, &w->block_capacity, w->block_count + 1, sizeof *blocks);
        if (!blocks)
            return FAIL_NO_MEMORY(error);
        w->blocks = blocks;
        accsplit_split split;
        accsplit_split_at(w->model, update, &superlu_options, taken, &split);
        double cols = blocks_before(&update->u, update->u.count - taken + 1);
        blocks[w->block_count++] = (struct either_side){cols * item->size.at[0] * item->size.at[1],
                                                        before, split.seconds * item->weight};
        before = split.seconds * item->weight;
    }
    return ACCSPLIT_OK;
}

static accsplit_status add_item(struct workload *w, const accsplit_update *update, bool even_out,
                                accsplit_error *error)
{
    static const enum policy_kind kinds[WAYS] = {POLICY_CPU, POLICY_ACC, POLICY_TUNED, POLICY_CPU,
                                                 POLICY_TUNED};
    struct item *item = &w->items[w->count++];
    item->size = (struct point){{update->k, blocks_total(&update->l), blocks_total(&update->u)}};
    for (int way = 0; way < WAYS; way++) {
        struct decision decision;
        accsplit_options options = way >= ROUNDTRIP_CPU ? superlu_options : w->options;
        TRY(policy_decide(&(struct policy){.kind = kinds[way]}, w->model, update, &options,
                          &decision, error));
        item->seconds[way] = decision.split.seconds;
    }
    item->weight = even_out ? 1 / item->seconds[TUNED] : 1;
    for (int way = 0; way < WAYS; way++)
        w->total[way] += item->seconds[way] *= item->weight;
    return add_blocks(w, update, item, error);
}

static void report(struct workload *w, const char *solver, const char *setting, double value,
                   double regret, double default_value, double default_regret)
{
    struct threshold *t = &w->found->items[w->found->count++];
    *t = (struct threshold){solver, "", value, regret, default_value, default_regret};
    TEXT_SET(t->setting, "%s", setting);
}

static double work_of(const struct item *item)
{
    return item->size.at[0] * item->size.at[1] * item->size.at[2];
}

static double best_work_threshold(struct workload *w)
{
    for (size_t i = 0; i < w->count; i++)
        w->sides[i] = (struct either_side){work_of(&w->items[i]), w->items[i].seconds[CPU],
                                           w->items[i].seconds[ACC]};
    return best_threshold(w->sides, w->count);
}

/* The host keeps its first block, and the leading ones that together are within `host_work`. */
static double superlu_regret(const struct workload *w, double host_work)
{
    double seconds = w->total[ROUNDTRIP_CPU];
    for (size_t i = 0; i < w->block_count; i++)
        if (w->blocks[i].flops > host_work)
            seconds += w->blocks[i].acc_seconds - w->blocks[i].cpu_seconds;
    return larger(seconds / w->total[ROUNDTRIP_TUNED] - 1, 0);
}

/* Its other limits stay as they are. The setting is an int, so it cannot keep the blocks beyond. */
static void find_superlu(struct workload *w)
{
    const double usual = 5000;
    size_t in_reach = 0;
    for (size_t i = 0; i < w->block_count; i++) {
        struct either_side block = w->blocks[i];
        if (block.flops <= INT32_MAX) {
            w->blocks[i] = w->blocks[in_reach];
            w->blocks[in_reach++] = block;
        }
    }
    double best = in_reach ? smaller(best_threshold(w->blocks, in_reach) - 1, INT32_MAX) : usual;
    if (superlu_regret(w, best) >= superlu_regret(w, usual))
        best = usual;
    report(w, "SuperLU_DIST", "SUPERLU_N_GEMM", best, superlu_regret(w, best), usual,
           superlu_regret(w, usual));
}

static double cholmod_regret(const struct workload *w, double rows, double cols)
{
    double halving = type_is_complex(w->model->type) ? 2 : 1;
    double seconds = 0;
    for (const struct item *item = w->items; item < w->items + w->count; item++)
        seconds +=
            item->seconds[item->size.at[1] * halving >= rows && item->size.at[0] * halving >= cols
                              ? ACC
                              : CPU];
    return seconds / w->total[TUNED] - 1;
}

static void find_cholmod(struct workload *w)
{
    const double usual[] = {256, 32};
    double best[] = {usual[0], usual[1]};
    double usual_regret = cholmod_regret(w, usual[0], usual[1]);
    double regret = usual_regret;
    for (int rows = 1; rows <= 1 << 16; rows += 1 + rows / 6) {
        for (int cols = 1; cols <= 1024; cols += 1 + cols / 3) {
            double tried = cholmod_regret(w, rows, cols);
            if (tried < regret) {
                regret = tried;
                best[0] = rows;
                best[1] = cols;
            }
        }
    }
    report(w, "CHOLMOD", "CHOLMOD_ND_ROW_LIMIT", best[0], regret, usual[0], usual_regret);
    report(w, "CHOLMOD", "CHOLMOD_ND_COL_LIMIT", best[1], regret, usual[1], usual_regret);
}

static accsplit_status find_pastix(struct workload *w, const struct samples *samples,
                                   accsplit_error *error)
{
    struct peers peers[2];
    for (int side = CPU; side <= ACC; side++)
        TRY(pastix_fit(w->model, samples, side == ACC, &peers[side], error));
    double seconds = 0;
    for (const struct item *item = w->items; item < w->items + w->count; item++) {
        /* Every core takes tasks, so the host works that many times as fast as one. */
        double host = peer_seconds(&peers[CPU], PEER_PASTIX, item->size) / w->model->threads;
        bool offload = peer_seconds(&peers[ACC], PEER_PASTIX, item->size) < host;
        seconds += item->seconds[offload ? ACC : CPU];
    }
    for (int i = 0; i < 2 * PEER_TERMS; i++) {
        const struct pastix_term *term = &pastix_terms[i % PEER_TERMS];
        char setting[48];
        TEXT_SET(setting, "PASTIX_MODELS_%s " PASTIX_GEMM " %s", i < PEER_TERMS ? "CPU" : "GPU",
                 term->name);
        report(w, "PaStiX", setting, peers[i / PEER_TERMS].coefficients[term->place],
               seconds / w->total[TUNED] - 1, NAN, NAN);
    }
    return ACCSPLIT_OK;
}

/* It offloads whole subtrees, which a trace does not show, so the workload is taken as one. A
 * subtree must repay the start-up, and hold at least one update that pays. */
static void find_spral(struct workload *w)
{
    const double usual_flops = 5e9;
    double flops = 0;
    for (const struct item *item = w->items; item < w->items + w->count; item++)
        flops += item->weight * gemm_flops(w->model->type, work_of(item), 1, 1) /
                 (w->options.triangular ? 2 : 1);
    double saved = w->total[CPU] - w->total[ACC];
    double least = saved > 0 ? larger(model_start_up_seconds(w->model, 0) * flops / saved,
                                      gemm_flops(w->model->type, best_work_threshold(w), 1, 1))
                             : 1e18;
    double regret = w->total[flops >= least ? ACC : CPU] / w->total[TUNED] - 1;
    double usual_regret = w->total[flops >= usual_flops ? ACC : CPU] / w->total[TUNED] - 1;
    report(w, "SPRAL SSIDS", "min_gpu_work", ceil(least), regret, usual_flops, usual_regret);
    report(w, "SPRAL SSIDS", "gpu_perf_coeff", w->total[CPU] / w->total[ACC], regret, 1,
           usual_regret);
}

static accsplit_status find_all(struct workload *w, const struct samples *samples,
                                const struct trace *trace, accsplit_error *error)
{
    TRY(model_require(w->model, (enum kernel[]){ACC_GEMM}, 1, error));
    for (size_t i = 0; trace && i < trace->count; i++)
        TRY(add_item(w, &trace->updates[i], false, error));
    for (int i = 0; !trace && i < SIZE_STEPS * K_STEPS; i++) {
        int32_t ends[CROSSOVER_MOST_BLOCKS];
        int half_octaves = i / K_STEPS;
        accsplit_update update =
            square_update(ends, (int)exp2(half_octaves / 2.0), 1 << i % K_STEPS);
        TRY(add_item(w, &update, true, error));
    }
    find_superlu(w);
    find_cholmod(w);
    TRY(find_pastix(w, samples, error));
    find_spral(w);
    return ACCSPLIT_OK;
}

accsplit_status thresholds_find(const accsplit_model *model, const struct samples *samples,
                                const struct trace *trace, const accsplit_options *options,
                                struct thresholds *found, accsplit_error *error)
{
    size_t count = trace ? trace->count : SIZE_STEPS * K_STEPS;
    struct workload w = {.model = model,
                         .options = *options,
                         .items = calloc(count, sizeof *w.items),
                         .sides = calloc(count, sizeof *w.sides),
                         .found = found};
    found->count = 0;
    accsplit_status status =
        w.items && w.sides ? find_all(&w, samples, trace, error) : FAIL_NO_MEMORY(error);
    free(w.items);
    free(w.sides);
    free(w.blocks);
    return status;
}
