/* The rules that price an update at a split.
 *
 * A triangular update is priced from the tables of a full one, which whole updates have corrected,
 * scaled by what the transposed GEMM and the rank-k update take beside a plain GEMM. */
#include "model/price.h"

#include "model/call.h"
#include "model/pairs.h"
#include "model/tiling.h"

double term_seconds(const struct term *term)
{
    return term->times * table_value(term->table, term->grid, term->point);
}

double cost_seconds(struct cost cost)
{
    double seconds = 0;
    for (int i = 0; i < cost.count; i++)
        seconds += term_seconds(&cost.terms[i]);
    return seconds;
}

static struct term gemm_term(const struct outline *u, const float *table, struct portion portion,
                             double times)
{
    return (struct term){table, GRID_3D, {{u->k, portion.rows, portion.cols}}, times};
}

static struct term scatter_term(const struct outline *u, const float *table, struct portion portion)
{
    float fineness = scatter_fineness(u->model, u->mode, u->m, u->n, u->l_blocks, u->u_blocks);
    return (struct term){
        table, GRID_3D, {{fineness, portion.area / portion.cols, portion.cols}}, 1};
}

/* ---- Triangles ---- */

/* A side's plain GEMM, and its two kernels for triangles. */
struct gemm_family {
    enum kernel plain, transposed, rank_k;
};

static const struct gemm_family on_team = {CPU_GEMM, CPU_GEMM_NT, CPU_SYRK};
static const struct gemm_family per_block = {CPU_BLOCK_GEMM, CPU_BLOCK_GEMM_NT, CPU_BLOCK_SYRK};
static const struct gemm_family on_device = {ACC_GEMM, ACC_GEMM_NT, ACC_SYRK};

static double plain_seconds(const struct outline *u, const struct gemm_family *f, double rows,
                            double cols)
{
    return kernel_price(u->model, f->plain, rows, cols, u->k);
}

/* These kernels have few long samples, so from a quarter of the largest on they follow the plain
 * GEMM, at the ratio that they had there but at no better a rate. */
static double beside_plain(const struct outline *u, const struct gemm_family *f, enum kernel kernel,
                           double rows, double cols)
{
    double trusted = u->model->kernel[kernel].range[1][AXES] / 4;
    double work = rows * cols * u->k;
    if (work <= trusted || !model_has(u->model, kernel))
        return kernel_price(u->model, kernel, rows, cols, u->k);
    double shrink = sqrt(trusted / work);
    double ratio = kernel_price(u->model, kernel, shrink * rows, shrink * cols, u->k) /
                   plain_seconds(u, f, shrink * rows, shrink * cols);
    double flop_share = kernel_has(kernel, RANK_K) ? 0.5 : 1;
    return larger(ratio, flop_share) * plain_seconds(u, f, rows, cols);
}

static double transposed_seconds(const struct outline *u, const struct gemm_family *f, double rows,
                                 double cols)
{
    return beside_plain(u, f, f->transposed, rows, cols);
}

static double rank_k_seconds(const struct outline *u, const struct gemm_family *f, double width)
{
    return beside_plain(u, f, f->rank_k, width, width);
}

double triangular_block_seconds(const struct outline *u, enum kernel kernel, double width)
{
    return beside_plain(u, &per_block, kernel, width, width);
}

static double trapezoid_seconds(const struct outline *u, const struct gemm_family *f,
                                struct portion p)
{
    return rank_k_seconds(u, f, p.cols) + transposed_seconds(u, f, p.rows - p.cols, p.cols);
}

/* Each strip of tiles starts with a rank-k update on the diagonal. */
static double tiles_over_plain(const struct outline *u, struct portion p)
{
    double strips = ceil(p.cols / TILE_COLS);
    double width = p.cols / strips;
    double height = smaller(p.rows, TILE_ROWS);
    double below = p.rows - (p.cols + width) / 2;
    return (rank_k_seconds(u, &per_block, width) +
            below / height * transposed_seconds(u, &per_block, height, width)) /
           (p.rows / height * plain_seconds(u, &per_block, height, width));
}

/* All of L goes over, and U is part of it. */
static double acc_over_plain(const struct outline *u, struct portion p)
{
    const accsplit_model *model = u->model;
    double element = (double)model->element_bytes;
    double others = model->async_seconds;
    if (u->mode == ACCSPLIT_ROUNDTRIP)
        others += kernel_bytes_price(model, D2H, element * p.rows * p.cols);
    double sent_rows = model->is_tiled ? p.rows : u->m;
    return (others + kernel_bytes_price(model, H2D, element * u->k * sent_rows) +
            trapezoid_seconds(u, &on_device, p)) /
           (others + kernel_bytes_price(model, H2D, element * u->k * p.rows) +
            kernel_bytes_price(model, H2D, element * u->k * p.cols) +
            plain_seconds(u, &on_device, p.rows, p.cols));
}

/* Timed triangular updates correct a side's whole cost by one factor. */
static struct cost as_timed(const struct outline *u, struct cost cost, float factor)
{
    for (int i = 0; i < cost.count && u->triangular; i++)
        cost.terms[i].times *= factor;
    return cost;
}

/* ---- The host's share ---- */

struct cost host_cost(const struct outline *u, struct portion p, enum threading threading)
{
    const accsplit_model *model = u->model;
    const struct mode_tables *tables = &model->mode[u->mode];
    if (p.cols <= 0)
        return (struct cost){0};
    if (prices_pairs(model, u->mode))
        return pairs_cost(u, p, threading);
    if (model->is_tiled) {
        const struct tile_tables *tiles = &model->tiles[threading];
        double shape = u->triangular ? tiles_over_plain(u, p) : 1;
        struct cost cost = {3,
                            {gemm_term(u, tiles->gemm, p, shape),
                             scatter_term(u, tiles->scatter, p), start_term(u, threading)}};
        return as_timed(u, cost, tables->triangle.host);
    }
    double shape = u->triangular ? trapezoid_seconds(u, &on_team, p) /
                                       plain_seconds(u, &on_team, p.rows, p.cols)
                                 : 1;
    struct cost cost = {
        2, {gemm_term(u, model->team_gemm, p, shape), scatter_term(u, model->host_scatter, p)}};
    return as_timed(u, cost, tables->triangle.host);
}

enum threading threading_for(const struct outline *u, double area, const double seconds[THREADINGS])
{
    const accsplit_model *model = u->model;
    if (u->mode == ACCSPLIT_ROUNDTRIP && !model->is_tiled)
        return TEAM;
    return model->threads > 1 && seconds[TEAM] < seconds[ALONE] &&
                   team_rule_allows(&model->team_rule, (float)area, (float)u->k)
               ? TEAM
               : ALONE;
}

/* ---- The accelerator's share ---- */

struct cost staging_cost(const struct outline *u, struct portion p)
{
    if (!model_stages(u->model))
        return (struct cost){0};
    p.cols = u->triangular ? 1 : p.cols;
    return (struct cost){1, {gemm_term(u, u->model->staging, p, 1)}};
}

struct cost acc_cost(const struct outline *u, struct portion p)
{
    const struct mode_tables *tables = &u->model->mode[u->mode];
    struct cost cost = {1,
                        {gemm_term(u, tables->acc, p, u->triangular ? acc_over_plain(u, p) : 1)}};
    if (u->mode == ACCSPLIT_RESIDENT)
        cost.terms[cost.count++] = scatter_term(u, u->model->shadow_scatter, p);
    return as_timed(u, cost, tables->triangle.acc);
}

struct cost return_cost(const struct outline *u, struct portion p)
{
    if (u->mode == ACCSPLIT_RESIDENT)
        return (struct cost){0};
    return (struct cost){1, {scatter_term(u, u->model->host_scatter, p)}};
}

struct stages offload_stages(const struct outline *u, struct portion p)
{
    return (struct stages){
        .staging = (float)cost_seconds(staging_cost(u, p)),
        .acc = (float)cost_seconds(acc_cost(u, p)),
        .returned = (float)cost_seconds(return_cost(u, p)),
        .piece = u->mode == ACCSPLIT_RESIDENT ? 1 : piece_of(u->model, p.rows * p.cols)};
}

double price_fetch(const accsplit_model *model, double bytes)
{
    if (model_has(model, SHADOW_FETCH))
        return kernel_bytes_price(model, SHADOW_FETCH, bytes);
    if (!model_has(model, D2H) || !model_has(model, CPU_SCATTER))
        return NAN;
    /* Adding is taken to cost what scattering blocks without gaps does. */
    double elements = bytes / (double)model->element_bytes;
    double rows = smaller(elements, FULL_BLOCK);
    enum threading threading;
    return kernel_bytes_price(model, D2H, bytes) +
           (bytes > 0
                ? model_host_scatter_seconds(model, rows, elements / rows,
                                             ceil(elements / (FULL_BLOCK * FULL_BLOCK)), &threading)
                : 0);
}
