/* The numbers that other solvers hard-code. Each rule is given its best settings for a workload. */
#include "evaluate/thresholds.h"

#include <stdlib.h>

#include "base/error.h"
#include "evaluate/peers.h"
#include "partition/blocks.h"
#include "partition/crossover.h"
#include "partition/policy.h"

enum way { CPU, ACC, TUNED, ROUNDTRIP_CPU, ROUNDTRIP_SUPERLU, ROUNDTRIP_TUNED, WAYS };
enum { SIZE_STEPS = 27, K_STEPS = 10 };

/* One update, and its weighted time each way. */
struct item {
    struct point size; /* k, m, n */
    double seconds[WAYS], weight;
};

struct workload {
    const accsplit_model *model;
    accsplit_mode mode;
    struct item *items;
    struct either_side *sides;
    size_t count;
    double total[WAYS];
    struct thresholds *found;
};

static accsplit_status add_item(struct workload *w, const accsplit_update *update, bool even_out,
                                accsplit_error *error)
{
    static const enum policy_kind kinds[WAYS] = {POLICY_CPU, POLICY_ACC,     POLICY_TUNED,
                                                 POLICY_CPU, POLICY_SUPERLU, POLICY_TUNED};
    struct item *item = &w->items[w->count++];
    item->size = (struct point){{update->k, blocks_total(&update->l), blocks_total(&update->u)}};
    for (int way = 0; way < WAYS; way++) {
        struct decision decision;
        accsplit_options options = {.mode = way >= ROUNDTRIP_CPU ? ACCSPLIT_ROUNDTRIP : w->mode};
        TRY(policy_decide(&(struct policy){.kind = kinds[way]}, w->model, update, &options,
                          &decision, error));
        item->seconds[way] = decision.split.seconds;
    }
    item->weight = even_out ? 1 / item->seconds[TUNED] : 1;
    for (int way = 0; way < WAYS; way++)
        w->total[way] += item->seconds[way] *= item->weight;
    return ACCSPLIT_OK;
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

static double best_work_threshold(struct workload *w, enum way below, enum way above)
{
    for (size_t i = 0; i < w->count; i++)
        w->sides[i] = (struct either_side){work_of(&w->items[i]), w->items[i].seconds[below],
                                           w->items[i].seconds[above]};
    return best_threshold(w->sides, w->count);
}

static double superlu_regret(const struct workload *w, double least_work)
{
    double seconds = 0;
    for (const struct item *item = w->items; item < w->items + w->count; item++)
        seconds += item->seconds[work_of(item) >= least_work ? ROUNDTRIP_SUPERLU : ROUNDTRIP_CPU];
    return seconds / w->total[ROUNDTRIP_TUNED] - 1;
}

/* Its other limits stay as they are, and its setting is an int. */
static void find_superlu(struct workload *w)
{
    const double usual = 5000;
    double best = smaller(best_work_threshold(w, ROUNDTRIP_CPU, ROUNDTRIP_SUPERLU), INT32_MAX);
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
    static const char *const terms[PEER_TERMS] = {"1", "k", "m", "mk", "n", "nk", "mn", "mnk"};
    struct peers peers[2];
    for (int side = CPU; side <= ACC; side++) {
        size_t count = 0;
        enum kernel kernel = side == CPU ? CPU_GEMM : ACC_GEMM;
        struct datum *data = kernel_data(samples, kernel, w->model->type, &count);
        if (!data)
            return FAIL_NO_MEMORY(error);
        peers_fit(&peers[side], kernel, data, count);
        free(data);
    }
    double seconds = 0;
    for (const struct item *item = w->items; item < w->items + w->count; item++)
        seconds += item->seconds[peer_seconds(&peers[ACC], PEER_PASTIX, item->size) <
                                         peer_seconds(&peers[CPU], PEER_PASTIX, item->size)
                                     ? ACC
                                     : CPU];
    for (int i = 0; i < 2 * PEER_TERMS; i++) {
        char setting[48];
        TEXT_SET(setting, "PASTIX_MODELS_%s gemm %s", i < PEER_TERMS ? "CPU" : "GPU",
                 terms[i % PEER_TERMS]);
        report(w, "PaStiX", setting, peers[i / PEER_TERMS].coefficients[i % PEER_TERMS],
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
        flops += item->weight * gemm_flops(w->model->type, work_of(item), 1, 1);
    double saved = w->total[CPU] - w->total[ACC];
    double least = saved > 0
                       ? larger(model_start_up_seconds(w->model, 0) * flops / saved,
                                gemm_flops(w->model->type, best_work_threshold(w, CPU, ACC), 1, 1))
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
                                const struct trace *trace, accsplit_mode mode,
                                struct thresholds *found, accsplit_error *error)
{
    size_t count = trace ? trace->count : SIZE_STEPS * K_STEPS;
    struct workload w = {.model = model,
                         .mode = mode,
                         .items = calloc(count, sizeof *w.items),
                         .sides = calloc(count, sizeof *w.sides),
                         .found = found};
    found->count = 0;
    accsplit_status status =
        w.items && w.sides ? find_all(&w, samples, trace, error) : FAIL_NO_MEMORY(error);
    free(w.items);
    free(w.sides);
    return status;
}
