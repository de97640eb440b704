/* The fast path of walk.c: it reduces the tables to curves first, and then reads only those. */
#include "partition/update/scan.h"

#include "partition/update/prices.h"

/* The host's share so far. */
struct load {
    float sum[THREADINGS]; /* over its pairs, in resident mode */
    float widest;          /* the team's dearest U block */
    float pairs;
    int idle; /* threads without a pair in the last round */
};

/* What the scan needs of the model and the options, where no store can change it. */
struct scan_constants {
    struct overlap overlap;
    float start[THREADINGS];
    float per_thread, l_blocks;
    int threads, left_over; /* pairs of one U block, modulo the threads */
    int team_from_cols;
    struct lead lead;
    float first_call, cpu_scale;
};

HOT void load_block(struct load *load, const struct update_curves *prices,
                    const struct scan_constants *terms, bool team, int cols)
{
    load->sum[ALONE] += curve_at(&prices->host[ALONE], cols);
    if (!team)
        return;
    float seconds = curve_at(&prices->host[TEAM], cols);
    load->sum[TEAM] += seconds;
    load->widest = larger_float(load->widest, seconds);
    load->pairs += terms->l_blocks;
    load->idle -= terms->left_over;
    load->idle += load->idle < 0 ? terms->threads : 0;
}

HOT float alone_seconds(const struct load *load, const struct scan_constants *terms)
{
    return terms->start[ALONE] + load->sum[ALONE];
}

HOT float team_seconds(const struct load *load, const struct update_curves *prices,
                       const struct scan_constants *terms)
{
    return terms->start[TEAM] + makespan(load->sum[TEAM], load->pairs, (float)load->idle,
                                         load->widest * prices->tallest_share, terms->per_thread);
}

/* No larger share of the pairs takes the host less than this. */
HOT float least_host_seconds(const struct load *load, const struct update_curves *prices,
                             const struct scan_constants *terms, bool team)
{
    float alone = load->sum[ALONE];
    return prices->factor *
           (team ? smaller_float(alone, load->sum[TEAM] * terms->per_thread) : alone);
}

/* One split. */
struct offer {
    struct stages stages;
    float finish;
    bool on_team;
};

/* What is the same for all the splits of an update, and known when the scan is compiled. */
struct kind {
    enum host_pricing pricing;
    bool resident, team;
};

/* The host's time for `cols` columns, one or more, whose pairs are loaded. */
HOT void price_host(struct offer *offer, const struct load *load,
                    const struct update_curves *prices, const struct scan_constants *terms,
                    struct kind kind, int cols)
{
    if (kind.pricing == BY_GEMM) {
        offer->stages.host = curve_at(&prices->host[TEAM], cols);
        return;
    }
    bool by_pairs = kind.pricing == BY_PAIRS;
    float alone =
        by_pairs ? alone_seconds(load, terms)
                 : terms->cpu_scale * terms->start[ALONE] + curve_at(&prices->host[ALONE], cols);
    float together = alone;
    if (kind.team && cols >= terms->team_from_cols)
        together =
            by_pairs ? team_seconds(load, prices, terms)
                     : terms->cpu_scale * terms->start[TEAM] + curve_at(&prices->host[TEAM], cols);
    offer->on_team = together < alone;
    offer->stages.host = (by_pairs ? prices->factor : 1) * smaller_float(together, alone);
}

HOT void price_both(struct offer *offer, const struct split_request *p,
                    const struct update_curves *prices, const struct scan_constants *terms,
                    struct kind kind, int acc_cols)
{
    struct stages *stages = &offer->stages;
    bool by_tiles = kind.pricing == BY_TILES;
    stages->staging =
        by_tiles ? terms->first_call + curve_at(&prices->staging, acc_cols) : terms->first_call;
    stages->acc = curve_at(&prices->acc, acc_cols);
    stages->returned = kind.resident ? 0 : curve_at(&prices->returned, acc_cols);
    stages->piece = by_tiles && !kind.resident ? piece_of(p->model, (double)p->m * acc_cols) : 1;
    overlap_apply(&terms->overlap, stages);
    offer->finish = finish_time(stages, terms->lead);
}

HOT int team_from_cols(const struct split_request *p)
{
    float cols = team_rule_area(&p->model->team_rule, (float)p->update->k) / (float)p->m;
    return (int)smaller_float(cols + 0.999F, 1e9F);
}

HOT struct scan_constants terms_of(const struct split_request *p, struct kind kind)
{
    const accsplit_model *model = p->model;
    bool shares_pairs = kind.team && kind.pricing == BY_PAIRS;
    return (struct scan_constants){
        .overlap = model->mode[p->options->mode].overlap,
        .start = {model->start[ALONE], model->start[TEAM]},
        .per_thread = 1 / (float)model->threads,
        .l_blocks = (float)p->update->l.count,
        .threads = model->threads,
        .left_over = shares_pairs ? p->update->l.count % model->threads : 0,
        .team_from_cols = shares_pairs ? team_from_cols(p) : 0,
        .lead = lead_of(p->options->host_busy_seconds, p->options->acc_queued_seconds),
        .first_call = first_call_seconds(model),
        .cpu_scale = p->cpu_scale};
}

HOT bool is_tiny(const struct split_request *p)
{
    return p->tiny.at_most < p->model->mode[p->options->mode].overlap.floor;
}

/* Hands the host one block after another, from its own end. */
HOT bool scan(const struct split_request *p, struct kind kind, int fewest, int most,
              accsplit_split *result)
{
    struct update_curves prices;
    if (!reduce_to_curves(p, kind.pricing, kind.resident, kind.team, &prices))
        return false;
    const struct scan_constants terms = terms_of(p, kind);
    const accsplit_blocks *u = &p->update->u;
    const int n = p->n;
    /* The boundary between the sides walks along the totals. From the leading end a total is the
     * accelerator's columns, and from the trailing end the host's. */
    const bool leading = p->options->end == ACCSPLIT_LEADING;
    const ptrdiff_t step = leading ? -blocks_stride(u) : blocks_stride(u);
    ptrdiff_t boundary = leading ? (u->count - 1) * -step : -step;

    struct load load = {0};
    struct offer best = {.finish = INFINITY};
    int best_blocks = 0;
    int acc_cols = n;
    if (u->count <= most) {
        price_both(&best, p, &prices, &terms, kind, n);
        best_blocks = u->count;
    }
    for (int blocks = u->count - 1; blocks >= fewest; blocks--) {
        boundary += step;
        unsigned left = blocks ? (unsigned)read_total(u->ends + boundary) : 0;
        left = leading || !blocks ? left : (unsigned)n - left;
        if (left > (unsigned)acc_cols)
            return false;
        if (kind.pricing == BY_PAIRS && left < (unsigned)acc_cols)
            load_block(&load, &prices, &terms, kind.team, acc_cols - (int)left);
        acc_cols = (int)left;
        if (acc_cols == 0)
            break;
        struct offer offer = {0};
        if (acc_cols < n)
            price_host(&offer, &load, &prices, &terms, kind, n - acc_cols);
        price_both(&offer, p, &prices, &terms, kind, acc_cols);
        if (offer.finish <= best.finish && blocks <= most) {
            best = offer;
            best_blocks = blocks;
        } else if (kind.pricing == BY_PAIRS &&
                   terms.lead.host + least_host_seconds(&load, &prices, &terms, kind.team) >
                       best.finish &&
                   !is_tiny(p)) {
            break; /* the host is too slow already, and only gets more */
        }
    }
    if (acc_cols > 0 && blocks_largest(u) < 0)
        return false;
    const bool always_team = kind.pricing == BY_GEMM;
    *result = best_blocks
                  ? offloading_split(p, &best.stages, best_blocks, best.on_team || always_team)
                  : (accsplit_split){.seconds = INFINITY};
    if (acc_cols == 0) {
        struct offer offer = {0};
        price_host(&offer, &load, &prices, &terms, kind, n);
        accsplit_split all_host =
            is_tiny(p) ? host_split(p, p->tiny.seconds, p->tiny.threads)
                       : host_split(p, offer.stages.host,
                                    offer.on_team || always_team ? p->model->threads : 1);
        if (all_host.seconds <= result->seconds)
            *result = all_host;
    }
    return true;
}

HOT bool scan_any(const struct split_request *p, int fewest, int most, accsplit_split *best)
{
    bool resident = p->options->mode == ACCSPLIT_RESIDENT;
    bool team = p->model->threads > 1;
    if (p->model->is_tiled && resident)
        return scan(p, (struct kind){BY_TILES, true, team}, fewest, most, best);
    if (p->model->is_tiled)
        return scan(p, (struct kind){BY_TILES, false, team}, fewest, most, best);
    if (!resident)
        return scan(p, (struct kind){BY_GEMM, false, false}, fewest, most, best);
    if (team)
        return scan(p, (struct kind){BY_PAIRS, true, true}, fewest, most, best);
    return scan(p, (struct kind){BY_PAIRS, true, false}, fewest, most, best);
}

#if defined(__x86_64__)
/* The same arithmetic in wider vectors. Fused multiply-adds would change the bits, and are off. */
__attribute__((target("avx2"))) static bool scan_wide(const struct split_request *p, int fewest,
                                                      int most, accsplit_split *best)
{
    return scan_any(p, fewest, most, best);
}
#endif

bool scan_splits(const struct split_request *p, int fewest, int most, accsplit_split *best)
{
#if defined(__x86_64__)
    if (p->model->wide_vectors)
        return scan_wide(p, fewest, most, best);
#endif
    return scan_any(p, fewest, most, best);
}
