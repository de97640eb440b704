/* Reads the prices that an ordering is chosen by. */
#include "analysis/prices.h"

#include "analysis/coarse.h"
#include "base/error.h"
#include "exec/executor.h"
#include "partition/plan/prices.h"
#include "partition/plan/solve_prices.h"

/* The sizes at which rates are read. */
enum { TYPICAL_BYTES = 4 << 20, TYPICAL_ENTRIES = 1 << 24, WIDEST_PANEL = 256 };

/* Supernodes hold a third more than the factor's entries, and the first write to a page costs
 * several later ones. */
static const double stored_share = 1.3, first_touch_fills = 6;

/* In a factor whose columns are this tall, the typical update is by a quarter as many. */
static double side_flop_seconds(const struct plan_prices *plan, enum plan_side side, int height)
{
    int width = max_int(min_int(height / 4, WIDEST_PANEL), 1);
    struct work_shape shape = {.m = height, .n = width, .k = width, .scatters = true};
    return price_work(plan, side, WORK_UPDATE, shape) / form_flops(plan->form, WORK_UPDATE, shape);
}

struct priced_node priced_node_of(const accsplit_exec *exec)
{
    return (struct priced_node){exec->model, exec->threads, exec->local.name.kind != DEVICE_NONE};
}

accsplit_status ordering_prices_read(struct ordering_prices *prices, struct priced_node node,
                                     const accsplit_analysis_options *options,
                                     accsplit_error *error)
{
    const accsplit_model *model = node.model;
    *prices = (struct ordering_prices){.threads = node.threads};
    if (!model)
        return ACCSPLIT_OK;
    struct plan_prices plan;
    TRY(plan_prices_read(&plan, model, &cholesky_form, error));
    double factorizations = max_int(options->factorizations, 1);
    double triangles = options->unsymmetric ? 2 : 1, bytes = TYPICAL_ENTRIES * plan.entry_bytes;
    double fill = triangles * price_fill(&plan, bytes) / node.threads;
    double solves = max_int(options->solves, 1) *
                    solve_seconds_about(model, node.threads, TYPICAL_ENTRIES, 0, 1);
    prices->byte_seconds = kernel_bytes_price(model, CPU_ORDERING, TYPICAL_BYTES) / TYPICAL_BYTES;
    prices->entry_seconds = stored_share / TYPICAL_ENTRIES *
                            (first_touch_fills * fill + factorizations * (fill + solves));
    bool has_device = plan.has_device && node.has_device;
    prices->start_up_seconds = has_device ? model_start_up_seconds(model, 0) : 0;
    double link = has_device ? 2 * price_transfer(&plan, true, bytes) / TYPICAL_ENTRIES : 0;
    for (int i = 0; i < PRICED_HEIGHTS; i++) {
        double host = side_flop_seconds(&plan, ON_HOST, 1 << i) / node.threads;
        double device =
            has_device ? side_flop_seconds(&plan, ON_DEVICE, 1 << i) + link / (1 << i) : INFINITY;
        prices->flop_seconds[0][i] = factorizations * triangles * host;
        prices->flop_seconds[1][i] = factorizations * triangles / (1 / host + 1 / device);
    }
    return ACCSPLIT_OK;
}

double factor_part_seconds(const struct ordering_prices *prices, struct factor_part part,
                           bool on_device)
{
    double place =
        clamp(log2(larger(part.flops, 1) / larger(part.entries, 1)), 0, PRICED_HEIGHTS - 1.001);
    const double *rate = prices->flop_seconds[on_device] + (int)place;
    return part.flops * (rate[0] + (place - (int)place) * (rate[1] - rate[0])) +
           part.entries * prices->entry_seconds;
}

bool factor_repays_device(const struct ordering_prices *prices, struct factor_part whole)
{
    return factor_part_seconds(prices, whole, true) + prices->start_up_seconds <
           factor_part_seconds(prices, whole, false);
}

/* All of this work chases indices through the same graph, so its times keep about these ratios to
 * the one that is measured. */
double ordering_work_seconds(const struct ordering_prices *prices, enum ordering_work work,
                             double vertices, double edge_ends)
{
    static const double shares[] = {[ORDERING_PASS] = 0.05,
                                    [ORDERING_LEVEL_CUT] = 0.12,
                                    [ORDERING_COARSE_CUT] = 0.18,
                                    [ORDERING_METIS_CUT] = 1,
                                    [ORDERING_MINIMUM_DEGREE] = 0.45};
    double share = shares[work];
    if (work == ORDERING_COARSE_CUT)
        share = smaller(share + COARSE_LEAST_VERTICES / 2.0 / vertices, 1);
    /* Its lists grow with the piece, and leave the caches. */
    if (work == ORDERING_MINIMUM_DEGREE)
        share *= 1 + log2(larger(vertices / 4096, 1)) / 5;
    return share * prices->byte_seconds * ordering_bytes(vertices, edge_ends);
}
