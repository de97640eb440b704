/* Prices the splits of any update by the model's rules, in one pass over its blocks. */
#include "partition/update/prices.h"

/* The host's share so far. */
struct load {
    double area;
    /* Where pairs are priced: for each threading, the time of the next U block's plain pairs, over
     * the knots of its width; and the sums so far. */
    double below[THREADINGS][TABLE_SIZES], sum[THREADINGS];
    double pairs, longest;
    int tallest; /* of the L blocks counted so far */
    struct pair_factors factors;
};

struct walk {
    const struct split_request *p;
    struct outline update;
    bool leading;
    double area;
    struct load load;
};

static int block_size(const accsplit_blocks *blocks, int i)
{
    return blocks_before(blocks, i + 1) - blocks_before(blocks, i);
}

static double pair_at(const struct walk *w, enum threading threading, double rows, double cols)
{
    return rows > 0 ? table_value(w->update.model->pair[threading], GRID_3D,
                                  (struct point){{w->update.k, rows, cols}})
                    : 0;
}

static void count_rows(struct walk *w, int l_block, double sign)
{
    int rows = block_size(&w->p->update->l, l_block);
    w->load.tallest = max_int(w->load.tallest, rows);
    for (int threading = 0; threading < THREADINGS && rows > 0; threading++) {
        float knots[TABLE_SIZES] = {0};
        knots_add(knots, w->update.model->pair[threading],
                  span_of((float)w->update.k, TABLE_PLANES - 1), span_of((float)rows, LAST_CELL));
        for (int i = 0; i < TABLE_SIZES; i++)
            w->load.below[threading][i] += sign * knots[i];
    }
}

static void start_pairs(struct walk *w)
{
    w->load.factors = pair_factors(&w->update);
    for (int i = w->update.triangular && w->leading ? w->update.u_blocks : 0;
         i < w->update.l_blocks; i++)
        count_rows(w, i, 1);
}

static void load_pairs(struct walk *w, int block)
{
    struct load *load = &w->load;
    bool triangular = w->update.triangular;
    int cols = block_size(&w->p->update->u, block);
    if (triangular && !w->leading)
        count_rows(w, block, -1);
    struct span across = span_of((float)max_int(cols, 1), LAST_CELL);
    for (int threading = 0; threading < THREADINGS && cols > 0; threading++) {
        const double *below = load->below[threading] + across.cell;
        double diagonal =
            triangular ? load->factors.diagonal * pair_at(w, threading, cols, cols) : 0;
        load->sum[threading] +=
            load->factors.below * larger(across.near * below[0] + across.far * below[1], 0) +
            diagonal;
        if (threading == TEAM)
            load->longest = larger(larger(load->longest, diagonal),
                                   load->factors.below * pair_at(w, TEAM, load->tallest, cols));
    }
    load->pairs += cols > 0 ? w->update.l_blocks - (triangular ? block : 0) : 0;
    if (triangular && w->leading)
        count_rows(w, block, 1);
}

/* What unequal blocks add to the scatter of another program's round trip. */
static double late_scatter_seconds(const struct walk *w, int cols)
{
    const struct outline *u = &w->update;
    if (u->model->is_tiled || u->mode == ACCSPLIT_RESIDENT || u->triangular)
        return 0;
    float knots[TABLE_SIZES + 1] = {0};
    struct spans at = spans_of(w->p);
    struct curve even;
    struct curve late;
    knots_add(knots, u->model->host_scatter, at.fineness, at.m);
    curve_through(&even, knots, 1);
    allow_for_unequal_pairs(w->p, knots);
    curve_through(&late, knots, 1);
    return curve_at(&late, cols) - curve_at(&even, cols);
}

static double host_seconds(const struct walk *w, struct portion kept, enum threading *threading)
{
    const accsplit_model *model = w->update.model;
    const struct load *load = &w->load;
    double seconds[THREADINGS];
    if (prices_pairs(model, w->update.mode)) {
        double idle = rounds_of(load->pairs, model->threads) * model->threads - load->pairs;
        seconds[ALONE] = model->start[ALONE] + load->sum[ALONE];
        seconds[TEAM] =
            model->start[TEAM] + makespan((float)load->sum[TEAM], (float)load->pairs, (float)idle,
                                          (float)load->longest, 1 / (float)model->threads);
    } else {
        seconds[ALONE] = cost_seconds(host_cost(&w->update, kept, ALONE));
        seconds[TEAM] =
            model->threads > 1 ? cost_seconds(host_cost(&w->update, kept, TEAM)) : seconds[ALONE];
    }
    *threading = threading_for(&w->update, kept.area, seconds);
    return seconds[*threading] * size_factor(&w->update) + late_scatter_seconds(w, (int)kept.cols);
}

static accsplit_split price(const struct walk *w, int blocks)
{
    const struct split_request *p = w->p;
    int cols = blocks_run(&p->update->u, p->options->end, blocks);
    struct portion taken = {p->m, cols, w->area - w->load.area, blocks};
    struct portion kept = {p->m, p->n - cols, w->load.area, w->update.u_blocks - blocks};
    if (w->update.triangular && w->leading)
        kept.rows -= taken.cols;
    else if (w->update.triangular)
        taken.rows -= kept.cols;
    enum threading threading = threading_for(&w->update, 0, (double[THREADINGS]){0});
    float host = kept.cols > 0 ? p->cpu_scale * (float)host_seconds(w, kept, &threading) : 0;
    if (!cols)
        return host_split(p, host, threading == TEAM ? p->model->threads : 1);
    struct stages stages = offload_stages(&w->update, taken);
    stages.staging += first_call_seconds(p->model);
    stages.host = host;
    stages.acc *= p->acc_scale;
    stages.returned = p->cpu_scale * (stages.returned + (float)late_scatter_seconds(w, cols));
    overlap_apply(&p->model->mode[w->update.mode].overlap, &stages);
    return offloading_split(p, &stages, blocks, threading == TEAM);
}

static double area_of(const struct walk *w, int block)
{
    const accsplit_blocks *u = &w->p->update->u;
    return (double)block_size(u, block) *
           (w->update.m - (w->update.triangular ? blocks_before(u, block) : 0));
}

static bool walk(const struct split_request *p, int fewest, int most, accsplit_split *best,
                 accsplit_split *each)
{
    const accsplit_update *update = p->update;
    struct walk w = {.p = p,
                     .update = {p->model, p->options->mode, p->options->triangular, update->k, p->m,
                                p->n, update->l.count, update->u.count},
                     .leading = p->options->end == ACCSPLIT_LEADING};
    if (blocks_largest(&update->l) < 0 || blocks_largest(&update->u) < 0 ||
        (w.update.triangular && !blocks_begin_with(&update->l, &update->u)))
        return false;
    bool by_pairs = prices_pairs(p->model, w.update.mode);
    for (int block = 0; block < update->u.count; block++)
        w.area += area_of(&w, block);
    if (by_pairs)
        start_pairs(&w);
    *best = (accsplit_split){.seconds = INFINITY};
    for (int blocks = update->u.count;; blocks--) {
        if (blocks <= most) {
            accsplit_split split = price(&w, blocks);
            *best = split.seconds <= best->seconds ? split : *best;
            if (each)
                each[blocks] = split;
        }
        if (blocks == fewest)
            return true;
        int block = w.leading ? blocks - 1 : update->u.count - blocks;
        w.load.area += area_of(&w, block);
        if (by_pairs)
            load_pairs(&w, block);
    }
}

bool walk_splits(const struct split_request *p, int fewest, int most, accsplit_split *best)
{
    return walk(p, fewest, most, best, NULL);
}

bool walk_every_split(const struct split_request *p, int most, accsplit_split *each)
{
    accsplit_split best;
    return walk(p, 0, most, &best, each);
}
