/* Prices a factorization's kernels from their own tables, or else from GEMM's. */
#include "partition/plan/prices.h"

#include "base/device_name.h"
#include "base/error.h"
#include "partition/plan/fixed_trees.h"

/* What is assumed of kernels that were not measured. A triangular kernel goes in strips of this
 * width; and a GPU works about so many targets at once, each at a quarter of its share of GEMM's
 * rate, since small products stay off its matrix units. */
enum { DERIVED_STRIP = 32, DERIVED_LANES = 128, DERIVED_LANE_SLOWDOWN = 4 };

/* Where the correction for small calls gives way to that for large ones. */
static const double middling_flops = 1e6;

static inline double look_up(const struct kernel_model *kernel, int m, int n, int k)
{
    if (table_covers(m, n, k))
        return table_at(kernel->table,
                        table_spot(__builtin_convertvector((ints4){k, m, n, 1}, floats4)));
    struct grid grid = {{TABLE_PLANES + kernel->extra_planes, TABLE_SIZES, TABLE_SIZES}};
    return table_value(kernel->table, grid, (struct point){{k, m, n}});
}

/* The host's table has one plane, and the accelerator's first is for the widest blocks. */
static inline double scatter_seconds(const struct side_prices *side, int m, int n)
{
    if (!side->scatter)
        return look_up(side->gemm, m, n, 1);
    if (!table_covers(m, n, 1))
        return table_value(side->scatter->table, GRID_2D, (struct point){{1, m, n}});
    struct spot spot = table_spot(__builtin_convertvector((ints4){1, m, n, 1}, floats4));
    return table_blend(table_cell(side->scatter->table + spot.in_plane), spot);
}

static inline double corrected(const struct side_prices *side, double seconds, double flops)
{
    double large = flops / (flops + middling_flops);
    return seconds * side->scale * (side->small + large * (side->large - side->small));
}

static double trapezoid_seconds(const struct side_prices *side, int m, int n, int k)
{
    if (!side->syrk || n <= DERIVED_STRIP)
        return look_up(side->gemm, m - max_int(n - DERIVED_STRIP, 0) / 2, n, k);
    return look_up(side->syrk, n, n, k) + (m > n ? look_up(side->gemm, m - n, n, k) : 0);
}

double price_update(const struct plan_prices *prices, enum plan_side on, int m, int n, int k,
                    bool direct)
{
    const struct side_prices *side = &prices->side[on];
    double seconds = side->update ? look_up(side->update, m - n + 1 + n / 2, n, k)
                                  : trapezoid_seconds(side, m, n, k);
    if (side->update && direct)
        seconds = larger(seconds - scatter_seconds(side, m - n / 2, n), seconds / 2);
    else if (!side->update && !direct)
        seconds += scatter_seconds(side, m - n / 2, n);
    return corrected(side, seconds, update_flops(m, n, k));
}

double price_repacking(const struct plan_prices *prices, int n, int k)
{
    const struct side_prices *side = &prices->side[ON_HOST];
    return side->scale * look_up(side->gemm, 1, n, k);
}

double price_team_share(const struct plan_prices *prices, int height, int width)
{
    const struct side_prices *side = &prices->side[ON_HOST];
    if (update_flops(height, width, width) < middling_flops || !model_has(prices->model, CPU_GEMM))
        return 1;
    return clamp(look_up(&prices->model->kernel[CPU_GEMM], height, width, width) /
                     (side->scale * look_up(side->gemm, height, width, width)),
                 1.0 / prices->model->threads, 1);
}

/* GEMM's time for so many flops, and a least call for each strip. */
static double triangular_seconds(const struct side_prices *side, int m, int n, int depth)
{
    int strips = (n - 1) / DERIVED_STRIP;
    return look_up(side->gemm, m, n, max_int(depth, 1)) +
           look_up(side->gemm, m, n, min_int(n, DERIVED_STRIP)) + strips * side->least_seconds;
}

double price_potrf(const struct plan_prices *prices, enum plan_side on, int n)
{
    const struct side_prices *side = &prices->side[on];
    return corrected(
        side, side->potrf ? look_up(side->potrf, n, n, n) : triangular_seconds(side, n, n, n / 6),
        factor_flops(n, n));
}

double price_trsm(const struct plan_prices *prices, enum plan_side on, int m, int n)
{
    const struct side_prices *side = &prices->side[on];
    if (m == 0)
        return 0;
    return corrected(
        side, side->trsm ? look_up(side->trsm, m, n, n) : triangular_seconds(side, m, n, n / 2),
        (double)m * n * n);
}

/* On a GPU, a lane also pays about a launch for each round of loads that it must wait for. */
static double gpu_lane_seconds(const struct plan_prices *prices, double flops, int rounds)
{
    const struct side_prices *side = &prices->side[ON_DEVICE];
    return prices->lane_factor * (flops * prices->lanes * DERIVED_LANE_SLOWDOWN / side->peak_flops +
                                  rounds * prices->launch_seconds);
}

double price_lane_update(const struct plan_prices *prices, int m, int n, int k)
{
    return prices->linked ? gpu_lane_seconds(prices, update_flops(m, n, k), 1)
                          : prices->lanes * price_update(prices, ON_DEVICE, m, n, k, false);
}

double price_lane_factor(const struct plan_prices *prices, int height, int width)
{
    return prices->linked ? gpu_lane_seconds(prices, factor_flops(height, width), 1 + width / 8)
                          : prices->lanes * price_factor(prices, ON_DEVICE, height, width);
}

static double by_bytes(const accsplit_model *model, enum kernel kernel, double bytes)
{
    uint64_t whole = (uint64_t)bytes | 1;
    int cell = min_int(63 - __builtin_clzll(whole), TABLE_BYTE_KNOTS - 2);
    const float *table = model->kernel[kernel].table + cell;
    double weight = (double)whole / (double)(UINT64_C(1) << cell) - 1;
    return weight <= 1 ? table[0] + weight * (table[1] - table[0]) : table[1] * (weight + 1) / 2;
}

double price_fill(const struct plan_prices *prices, double bytes)
{
    return model_has(prices->model, CPU_BLOCK_ZERO) ? by_bytes(prices->model, CPU_BLOCK_ZERO, bytes)
                                                    : bytes * prices->host_byte_seconds / 2;
}

double price_copy(const struct plan_prices *prices, double bytes)
{
    return model_has(prices->model, CPU_BLOCK_COPY) ? by_bytes(prices->model, CPU_BLOCK_COPY, bytes)
                                                    : bytes * prices->host_byte_seconds;
}

double price_transfer(const struct plan_prices *prices, bool to_device, double bytes)
{
    return by_bytes(prices->model, !to_device && model_has(prices->model, D2H) ? D2H : H2D, bytes);
}

/* ---- Choosing the tables ---- */

static const struct kernel_model *table_or(const accsplit_model *model, enum kernel kernel,
                                           const struct kernel_model *otherwise)
{
    return model_has(model, kernel) ? &model->kernel[kernel] : otherwise;
}

static double constant_or(const accsplit_model *model, enum kernel kernel, double otherwise)
{
    return model_has(model, kernel) ? model->kernel[kernel].table[0] : otherwise;
}

/* The best rate at any knot of the tables that large calls are priced from. */
static void find_extremes(struct side_prices *side)
{
    for (int k = 64; k <= TABLE_TOP_PLANE; k *= 2)
        for (int n = 128; n <= 2048; n *= 4)
            for (int m = n; m <= 8192; m *= 4) {
                double seconds = side->scale * look_up(side->gemm, m, n, k - 1);
                side->peak_flops = larger(side->peak_flops, 2.0 * m * n * (k - 1) / seconds);
                if (side->update)
                    side->peak_flops =
                        larger(side->peak_flops,
                               2.0 * m * n * (k - 1) / look_up(side->update, m, n, k - 1));
            }
    side->least_seconds = look_up(side->gemm, 1, 1, 1);
}

static void read_host(struct plan_prices *prices, const accsplit_model *model)
{
    const struct kernel_model *alone =
        table_or(model, CPU_BLOCK_GEMM_NT, table_or(model, CPU_BLOCK_GEMM, NULL));
    struct side_prices *side = &prices->side[ON_HOST];
    *side = (struct side_prices){.gemm = alone ? alone : &model->kernel[CPU_GEMM],
                                 .scatter = table_or(model, CPU_SCATTER, NULL),
                                 .syrk = table_or(model, CPU_BLOCK_SYRK, NULL),
                                 .update = table_or(model, CPU_PANEL_UPDATE, NULL),
                                 .potrf = table_or(model, CPU_BLOCK_POTRF, NULL),
                                 .trsm = table_or(model, CPU_BLOCK_TRSM, NULL),
                                 .scale = alone ? 1 : (float)model->threads,
                                 .small = 1,
                                 .large = 1};
    find_extremes(side);
    prices->host_byte_seconds = side->scale * scatter_seconds(side, DEFAULT_BLOCK, DEFAULT_BLOCK) /
                                (DEFAULT_BLOCK * DEFAULT_BLOCK * prices->entry_bytes);
    prices->wake_seconds = model->start[TEAM];
}

static void read_device(struct plan_prices *prices, const accsplit_model *model)
{
    struct side_prices *side = &prices->side[ON_DEVICE];
    *side = (struct side_prices){.gemm = table_or(model, ACC_GEMM_NT, &model->kernel[ACC_GEMM]),
                                 .scatter = table_or(model, ACC_SCATTER, NULL),
                                 .syrk = table_or(model, ACC_SYRK, NULL),
                                 .update = table_or(model, ACC_PANEL_UPDATE, NULL),
                                 .potrf = table_or(model, ACC_POTRF, NULL),
                                 .trsm = table_or(model, ACC_TRSM, NULL),
                                 .scale = 1,
                                 .small = 1,
                                 .large = 1};
    find_extremes(side);
    struct device_name name = {0};
    prices->linked = device_name_parse(model->text[ACCSPLIT_FIELD_DEVICE], &name, NULL) ||
                     name.kind != DEVICE_POOL;
    prices->lanes = prices->linked ? DERIVED_LANES : name.number;
    prices->wait_seconds = model->async_seconds;
    prices->launch_seconds = constant_or(model, ACC_LAUNCH, prices->wait_seconds / 2);
}

/* ---- Correcting the sum of the parts ---- */

static double tree_seconds(const struct plan_prices *prices, enum plan_side on,
                           const struct fixed_tree *tree, bool in_batches)
{
    double seconds = 0;
    for (int level = 0; level < tree->levels; level++) {
        int width = tree->width[level];
        int height = 0;
        for (int distance = 0; distance <= FIXED_REACH; distance++)
            height += fixed_rows(tree, level, distance);
        double one = in_batches ? price_lane_factor(prices, height, width)
                                : price_factor(prices, on, height, width);
        for (int distance = 1; distance <= min_int(level, FIXED_REACH); distance++) {
            int source = level - distance;
            int n = fixed_rows(tree, source, distance);
            int m = 0;
            for (int further = distance; further <= FIXED_REACH; further++)
                m += fixed_rows(tree, source, further);
            one += (1 << distance) *
                   (in_batches ? price_lane_update(prices, m, n, tree->width[source])
                               : price_update(prices, on, m, n, tree->width[source], false));
        }
        double all = one * (1 << (tree->levels - 1 - level));
        seconds += in_batches ? price_batch(prices, all, one) : all;
    }
    return seconds;
}

/* Each factor moves its own tree most, so a few rounds settle both. A GPU's batches cluster kernels
 * of their own, which say nothing of its small calls. */
static void correct_side(struct plan_prices *prices, enum plan_side on, enum kernel small,
                         enum kernel large)
{
    enum { ROUNDS = 4 };
    const accsplit_model *model = prices->model;
    struct side_prices *side = &prices->side[on];
    bool is_gpu = on == ON_DEVICE && prices->linked;
    for (int round = 0; round < ROUNDS && model_has(model, small) && model_has(model, large);
         round++) {
        float *factor = is_gpu ? &prices->lane_factor : &side->small;
        double miss =
            model->kernel[small].table[0] / tree_seconds(prices, on, &small_tree, on == ON_DEVICE);
        *factor = (float)clamp(*factor * miss, is_gpu ? 0.01 : 0.25, is_gpu ? 100 : 4);
        miss = model->kernel[large].table[0] / tree_seconds(prices, on, &large_tree, false);
        side->large = (float)clamp(side->large * miss, 0.25, 4);
        side->small = is_gpu ? side->large : side->small;
    }
}

static bool lacks_panels(const struct side_prices *side)
{
    return !side->potrf || !side->trsm || !(side->update || side->syrk);
}

accsplit_status plan_prices_read(struct plan_prices *prices, const accsplit_model *model,
                                 accsplit_error *error)
{
    if (!model_has(model, CPU_GEMM))
        TRY(model_require(model, &(enum kernel){CPU_BLOCK_GEMM}, 1, error));
    *prices = (struct plan_prices){
        .model = model,
        .has_device = model_has(model, ACC_GEMM) && model_has(model, H2D),
        .entry_bytes = (double)model->element_bytes,
        .lanes = 1,
        .lane_factor = 1,
    };
    read_host(prices, model);
    correct_side(prices, ON_HOST, CPU_SMALL_TREE, CPU_LARGE_TREE);
    if (prices->has_device) {
        read_device(prices, model);
        correct_side(prices, ON_DEVICE, ACC_SMALL_TREE, ACC_LARGE_TREE);
    }
    static const char *const derived[2][2] = {
        {"", "the accelerator's POTRF, TRSM and SYRK are priced from its GEMM"},
        {"the host's POTRF, TRSM and SYRK are priced from its GEMM",
         "POTRF, TRSM and SYRK are priced from GEMM on both sides"}};
    prices->derived = derived[lacks_panels(&prices->side[ON_HOST])]
                             [prices->has_device && lacks_panels(&prices->side[ON_DEVICE])];
    return ACCSPLIT_OK;
}
