/* Prices each side of a split as the sum of its kernels. */
#include "base/util.h"
#include "model/fit/modes.h"
#include "model/tiling.h"

/* Three transfers or copies, a GEMM and a scatter, or two of each in a round trip. */
enum { LAUNCHES_PER_UPDATE = 5 };

static double kernel_at(const accsplit_model *model, enum kernel kernel, double plane, double m,
                        double n)
{
    return kernel_smooth_seconds(&model->kernel[kernel], kernel, (struct point){{plane, m, n}});
}

static double constant_or(const accsplit_model *model, enum kernel kernel, double otherwise)
{
    return model_has(model, kernel) ? model->kernel[kernel].table[0] : otherwise;
}

static float bounded(double seconds)
{
    return (float)clamp(seconds, TABLE_LEAST, TABLE_MOST);
}

double model_host_scatter_seconds(const accsplit_model *model, double m, double n, double pairs,
                                  enum threading *threading)
{
    /* The blocks are square, unless the product is thinner than that. */
    double area = m * n / pairs;
    double rows = clamp(sqrt(area), area / n, m);
    double one = kernel_at(model, CPU_SCATTER, 1, rows, area / rows);
    double alone = pairs * one;
    double team = model->start[TEAM] + rounds_of(pairs, model->threads) * one;
    *threading = team < alone ? TEAM : ALONE;
    return smaller(alone, team);
}

static double acc_side(const accsplit_model *model, accsplit_mode mode, struct point point)
{
    double k = point.at[0];
    double m = point.at[1];
    double n = point.at[2];
    double element = (double)model->element_bytes;
    double last = mode == ACCSPLIT_RESIDENT
                      ? kernel_at(model, H2D, 1, 1, sizeof(int32_t) * m + sizeof(int64_t) * n)
                      : kernel_at(model, D2H, 1, 1, element * m * n);
    return constant_or(model, ACC_SYNC, 0) + kernel_at(model, H2D, 1, 1, element * m * k) +
           kernel_at(model, H2D, 1, 1, element * k * n) + kernel_at(model, ACC_GEMM, k, m, n) +
           last;
}

/* A team shares the tiles evenly but for the last, which on average is half a tile late. */
static void compose_tiles(accsplit_model *model, int knot, struct point point)
{
    double m = point.at[1];
    double n = point.at[2];
    double block = larger(256 / point.at[0], 1);
    for (int threading = 0; threading < THREADINGS; threading++) {
        int threads = threading == TEAM ? model->threads : 1;
        struct tile_size tile = tile_for((int)m, (int)n, threads);
        double area = (double)tile.height * tile.width;
        double rounds = larger((m * n / area + (threads - 1) / 2.0) / threads, 1);
        double rows = smaller(larger(block, block * block / n), m);
        double cols = smaller(block * block / rows, tile.width);
        rows = smaller(rows, tile.height);
        model->tiles[threading].gemm[knot] = bounded(
            rounds * kernel_at(model, CPU_BLOCK_GEMM, point.at[0], tile.height, tile.width));
        model->tiles[threading].scatter[knot] =
            bounded(rounds * area / (rows * cols) * kernel_at(model, CPU_SCATTER, 1, rows, cols));
    }
}

static void compose_resident(accsplit_model *model, int knot, struct point point)
{
    if (!model->is_tiled) {
        model->pair[ALONE][knot] = model->pair[TEAM][knot] =
            bounded(model->kernel[CPU_BLOCK_GEMM].table[knot] +
                    model->kernel[CPU_SCATTER].table[knot % TABLE_PLANE]);
        model->size_factor[knot] = 1;
    }
    if (model->has_device) {
        model->mode[ACCSPLIT_RESIDENT].acc[knot] =
            bounded(acc_side(model, ACCSPLIT_RESIDENT, point));
        model->shadow_scatter[knot] = model->kernel[ACC_SCATTER].table[knot];
    }
}

static void compose_roundtrip(accsplit_model *model, int knot, struct point point)
{
    double rows = clamp(256 / point.at[0], 1, point.at[1]);
    double pairs = point.at[1] / rows * larger(point.at[2] / rows, 1);
    enum threading threading;
    model->host_scatter[knot] =
        bounded(model_host_scatter_seconds(model, point.at[1], point.at[2], pairs, &threading));
    if (!model->is_tiled)
        model->team_gemm[knot] = model->kernel[CPU_GEMM].table[knot];
    if (model->has_device)
        model->mode[ACCSPLIT_ROUNDTRIP].acc[knot] =
            bounded(acc_side(model, ACCSPLIT_ROUNDTRIP, point));
}

static void compose_default_scatters(accsplit_model *model)
{
    for (int knot = 0; knot < TABLE_PLANE; knot++) {
        struct point point = grid_point(GRID_2D, knot);
        accsplit_shape shape = {.m = (int)point.at[1], .n = (int)point.at[2]};
        double pairs =
            (double)(ceil_div(shape.m, DEFAULT_BLOCK) * ceil_div(shape.n, DEFAULT_BLOCK));
        enum threading threading;
        if (model_has(model, CPU_SCATTER))
            model->cpu_scatter[knot] =
                bounded(model_host_scatter_seconds(model, shape.m, shape.n, pairs, &threading));
        if (model_has(model, ACC_SCATTER))
            model->acc_scatter[knot] = bounded(kernel_smooth_seconds(
                &model->kernel[ACC_SCATTER], ACC_SCATTER, kernel_point(ACC_SCATTER, &shape)));
    }
}

void modes_compose(accsplit_model *model)
{
    /* Where an import lacks the cost of waking the team, it is taken as a tree of wake-ups of a
     * microsecond each. Whole updates correct it. */
    model->start[TEAM] = bounded(constant_or(model, CPU_WAKE, 1e-6 * log2(2.0 * model->threads)));
    model->start[ALONE] = bounded(constant_or(model, CPU_SCATTER, 0) / 2);
    model->async_seconds = bounded(constant_or(model, ACC_SYNC, constant_or(model, H2D, 0)));
    model->team_rule = NO_TEAM_RULE;
    compose_default_scatters(model);
    for (int knot = 0; knot < TABLE_KNOTS; knot++) {
        struct point point = grid_point(GRID_3D, knot);
        double operands = (double)model->element_bytes * point.at[0] * (point.at[1] + point.at[2]);
        if (model_stages(model))
            model->staging[knot] = bounded(kernel_at(model, CPU_COPY, 1, 1, operands));
        if (model->is_tiled)
            compose_tiles(model, knot, point);
        if (model->can_split[ACCSPLIT_RESIDENT])
            compose_resident(model, knot, point);
        if (model->can_split[ACCSPLIT_ROUNDTRIP])
            compose_roundtrip(model, knot, point);
    }
    /* Without a measured launch, queueing an update is taken to cost one round trip. */
    double launch = constant_or(model, ACC_LAUNCH, model->async_seconds / LAUNCHES_PER_UPDATE);
    for (int mode = 0; mode < MODES; mode++)
        if (model->has_device && model->can_split[mode])
            model->mode[mode].overlap =
                (struct overlap){.launch = bounded(LAUNCHES_PER_UPDATE * launch),
                                 .host_stretch = 1,
                                 .acc_stretch = 1};
}
