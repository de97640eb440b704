/* Prices the splits of a lower-triangular update, in one pass over its blocks.
 *
 * It starts from the tables of a full update, which whole updates have corrected, and scales them
 * by what the transposed GEMM and the rank-k update take beside a plain GEMM. */
#include "partition/scan.h"

/* A side's plain GEMM, and its two kernels for triangles. */
struct family {
    enum kernel plain, transposed, rank_k;
};

static const struct family on_team = {CPU_GEMM, CPU_GEMM_NT, CPU_SYRK};
static const struct family per_block = {CPU_BLOCK_GEMM, CPU_BLOCK_GEMM_NT, CPU_BLOCK_SYRK};
static const struct family on_device = {ACC_GEMM, ACC_GEMM_NT, ACC_SYRK};

static double at(const float *table, double plane, double rows, double cols)
{
    return rows > 0 && cols > 0 ? table_value(table, GRID_3D, (struct point){{plane, rows, cols}})
                                : 0;
}

static double plain_seconds(const struct problem *p, const struct family *f, double rows,
                            double cols)
{
    return at(p->model->kernel[f->plain].table, p->update->k, rows, cols);
}

/* These kernels have few long samples, so from a quarter of the largest on they follow the plain
 * GEMM, at the ratio that they had there but at no better a rate. */
static double beside_plain(const struct problem *p, const struct family *f, enum kernel kernel,
                           double rows, double cols)
{
    const struct kernel_model *own = &p->model->kernel[kernel];
    double trusted = own->range[1][AXES] / 4;
    double work = rows * cols * p->update->k;
    if (work <= trusted)
        return at(own->table, p->update->k, rows, cols);
    double shrink = sqrt(trusted / work);
    double ratio = at(own->table, p->update->k, shrink * rows, shrink * cols) /
                   plain_seconds(p, f, shrink * rows, shrink * cols);
    double flop_share = kernel_has(kernel, RANK_K) ? 0.5 : 1;
    return larger(ratio, flop_share) * plain_seconds(p, f, rows, cols);
}

/* Where a profile lacks a kernel, a plain GEMM with as many flops stands in for it. */
static double transposed_seconds(const struct problem *p, const struct family *f, double rows,
                                 double cols)
{
    return model_has(p->model, f->transposed) ? beside_plain(p, f, f->transposed, rows, cols)
                                              : plain_seconds(p, f, rows, cols);
}

static double rank_k_seconds(const struct problem *p, const struct family *f, double width)
{
    return model_has(p->model, f->rank_k) ? beside_plain(p, f, f->rank_k, width, width)
                                          : transposed_seconds(p, f, width, (width + 1) / 2);
}

/* The columns of a run of U blocks, from the diagonal down. */
struct trapezoid {
    double rows, cols, area;
};

static double trapezoid_seconds(const struct problem *p, const struct family *f, struct trapezoid t)
{
    return rank_k_seconds(p, f, t.cols) + transposed_seconds(p, f, t.rows - t.cols, t.cols);
}

static double scatter_seconds(const struct problem *p, struct trapezoid t)
{
    return at(p->model->mode[p->options->mode].scatter, fineness_of(p), t.area / larger(t.cols, 1),
              t.cols);
}

/* All of L goes over, and U is part of it. */
static double acc_seconds(const struct problem *p, struct trapezoid t)
{
    const accsplit_model *model = p->model;
    double row_bytes = (double)model->element_bytes * p->update->k;
    double others = model->async_seconds;
    if (p->options->mode == ACCSPLIT_ROUNDTRIP)
        others +=
            table_value(model->kernel[D2H].table, GRID_BYTES,
                        (struct point){{1, 1, (double)model->element_bytes * t.rows * t.cols}});
    double sent[3];
    for (int i = 0; i < COUNT(sent); i++)
        sent[i] =
            table_value(model->kernel[H2D].table, GRID_BYTES,
                        (struct point){{1, 1, row_bytes * (double[]){p->m, t.rows, t.cols}[i]}});
    return at(model->mode[p->options->mode].acc, p->update->k, t.rows, t.cols) *
           (others + sent[0] + trapezoid_seconds(p, &on_device, t)) /
           (others + sent[1] + sent[2] + plain_seconds(p, &on_device, t.rows, t.cols));
}

/* The host's share so far. */
struct load {
    double area;
    /* Resident: for each crew, the time of the pairs below the next block's diagonal one, over the
     * knots of its width; and the sums so far. */
    double below[CREWS][TABLE_SIZES], sum[CREWS];
    double pairs, longest;
    int tallest; /* of the L blocks counted so far */
    double transposed_factor, rank_k_factor;
};

static int block_size(const accsplit_blocks *blocks, int i)
{
    return blocks_before(blocks, i + 1) - blocks_before(blocks, i);
}

static void count_rows(const struct problem *p, struct load *load, int l_block, double sign)
{
    int rows = block_size(&p->update->l, l_block);
    load->tallest = max_int(load->tallest, rows);
    for (int crew = 0; crew < CREWS && rows > 0; crew++) {
        float knots[TABLE_SIZES] = {0};
        knots_add(knots, p->model->pair[crew], span_of((float)p->update->k, TABLE_PLANES - 1),
                  span_of((float)rows, LAST_CELL));
        for (int i = 0; i < TABLE_SIZES; i++)
            load->below[crew][i] += sign * knots[i];
    }
}

static void start_pairs(const struct problem *p, struct load *load)
{
    double width = larger((double)p->m / p->update->l.count, 1);
    double scatter = table_value(p->model->kernel[CPU_SCATTER].table, GRID_2D,
                                 (struct point){{1, width, width}});
    double plain = scatter + plain_seconds(p, &per_block, width, width);
    load->transposed_factor = (scatter + transposed_seconds(p, &per_block, width, width)) / plain;
    load->rank_k_factor = (scatter + rank_k_seconds(p, &per_block, width)) / plain;
    for (int i = p->options->end == ACCSPLIT_LEADING ? p->update->u.count : 0;
         i < p->update->l.count; i++)
        count_rows(p, load, i, 1);
}

static void load_pairs(const struct problem *p, struct load *load, int block)
{
    int cols = block_size(&p->update->u, block);
    struct span across = span_of((float)max_int(cols, 1), LAST_CELL);
    if (p->options->end == ACCSPLIT_TRAILING)
        count_rows(p, load, block, -1);
    for (int crew = 0; crew < CREWS && cols > 0; crew++) {
        const double *below = load->below[crew] + across.cell;
        load->sum[crew] +=
            load->transposed_factor * larger(across.near * below[0] + across.far * below[1], 0) +
            load->rank_k_factor * at(p->model->pair[crew], p->update->k, cols, cols);
    }
    const float *team = p->model->pair[TEAM];
    load->longest =
        larger(load->longest,
               larger(load->rank_k_factor * at(team, p->update->k, cols, cols),
                      load->transposed_factor * at(team, p->update->k, load->tallest, cols)));
    load->pairs += cols > 0 ? p->update->l.count - block : 0;
    if (p->options->end == ACCSPLIT_LEADING)
        count_rows(p, load, block, 1);
}

static double pairs_seconds(const struct problem *p, const struct load *load, int *threads)
{
    const accsplit_model *model = p->model;
    double idle = rounds_of(load->pairs, model->threads) * model->threads - load->pairs;
    double alone = model->start[ALONE] + load->sum[ALONE];
    double team =
        model->start[TEAM] + makespan((float)load->sum[TEAM], (float)load->pairs, (float)idle,
                                      (float)load->longest, 1 / (float)model->threads);
    *threads = team < alone ? model->threads : 1;
    return (*threads > 1 ? team : alone) *
           at(model->mode[ACCSPLIT_RESIDENT].host, min_int(p->update->k, TABLE_TOP_PLANE),
              min_int(p->m, TABLE_TOP_SIZE), min_int(p->n, TABLE_TOP_SIZE));
}

static accsplit_split price(const struct problem *p, const struct load *load, double area,
                            int blocks)
{
    const accsplit_options *options = p->options;
    const struct mode_tables *tables = &p->model->mode[options->mode];
    bool leading = options->end == ACCSPLIT_LEADING;
    bool resident = options->mode == ACCSPLIT_RESIDENT;
    int cols = blocks_run(&p->update->u, options->end, blocks);
    struct trapezoid taken = {leading ? p->m : p->m - (p->n - cols), cols, area - load->area};
    struct trapezoid kept = {leading ? p->m - cols : p->m, p->n - cols, load->area};
    accsplit_split split = {.acc_blocks = cols ? blocks : 0,
                            .acc_cols = cols,
                            .host_threads = resident ? 1 : p->model->threads};
    float host = 0;
    if (kept.cols > 0 && resident)
        host = (float)pairs_seconds(p, load, &split.host_threads);
    else if (kept.cols > 0)
        host = (float)(scatter_seconds(p, kept) +
                       at(tables->host, p->update->k, kept.rows, kept.cols) *
                           trapezoid_seconds(p, &on_team, kept) /
                           plain_seconds(p, &on_team, kept.rows, kept.cols));
    host *= p->cpu_scale;
    if (!cols) {
        split.cpu_seconds = host;
        split.seconds = options->host_busy_seconds + host;
        return split;
    }
    double scatter = scatter_seconds(p, taken);
    double after = resident ? 0 : p->cpu_scale * scatter;
    float acc = p->acc_scale * (float)(acc_seconds(p, taken) + (resident ? scatter : 0));
    overlap_apply(&tables->overlap, &host, &acc);
    split.cpu_seconds = host + after;
    split.acc_seconds = acc;
    split.seconds =
        larger(options->host_busy_seconds + host, options->acc_queued_seconds + acc) + after;
    return split;
}

static double area_of(const struct problem *p, int block)
{
    return (double)block_size(&p->update->u, block) * (p->m - blocks_before(&p->update->u, block));
}

bool scan_triangle(const struct problem *p, int fewest, int most, accsplit_split *best)
{
    const accsplit_update *update = p->update;
    if (blocks_largest(&update->l) < 0 || !blocks_begin_with(&update->l, &update->u))
        return false;
    bool resident = p->options->mode == ACCSPLIT_RESIDENT;
    double area = 0;
    for (int block = 0; block < update->u.count; block++)
        area += area_of(p, block);
    struct load load = {0};
    if (resident)
        start_pairs(p, &load);
    *best = (accsplit_split){.seconds = INFINITY};
    for (int blocks = update->u.count;; blocks--) {
        if (blocks <= most) {
            accsplit_split split = price(p, &load, area, blocks);
            *best = split.seconds <= best->seconds ? split : *best;
        }
        if (blocks == fewest)
            return true;
        int block = p->options->end == ACCSPLIT_LEADING ? blocks - 1 : update->u.count - blocks;
        load.area += area_of(p, block);
        if (resident)
            load_pairs(p, &load, block);
    }
}
