/* Prices a run of splits in one pass over the blocks. */
#include "partition/scan.h"

#include "partition/prices.h"

/* The host's share so far. */
struct load {
    float sum[CREWS]; /* over its pairs, in resident mode */
    float widest;     /* the team's dearest U block */
    float pairs;
    int idle; /* threads without a pair in the last round */
};

/* What the scan needs of the model and the options, where no store can change it. */
struct terms {
    struct overlap overlap;
    float start[CREWS];
    float per_thread, l_blocks;
    int threads, left_over; /* pairs of one U block, modulo the threads */
    int team_from_cols;
    /* Work that comes first on each side, less the larger of the two, so that it does not swamp
     * the update in a float. */
    float host_head, acc_head;
};

HOT void load_block(struct load *load, const struct prices *prices, const struct terms *terms,
                    bool team, int cols)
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

HOT float alone_seconds(const struct load *load, const struct terms *terms)
{
    return terms->start[ALONE] + load->sum[ALONE];
}

HOT float team_seconds(const struct load *load, const struct prices *prices,
                       const struct terms *terms)
{
    return terms->start[TEAM] + makespan(load->sum[TEAM], load->pairs, (float)load->idle,
                                         load->widest * prices->tallest_share, terms->per_thread);
}

/* No larger share of the pairs takes the host less than this. */
HOT float least_host_seconds(const struct load *load, const struct prices *prices,
                             const struct terms *terms, bool team)
{
    float alone = load->sum[ALONE];
    return prices->factor *
           (team ? smaller_float(alone, load->sum[TEAM] * terms->per_thread) : alone);
}

/* One side's or both sides' times at one split. */
struct offer {
    float finish, host, acc, after;
    bool on_team;
};

/* The host's time for `cols` columns, one or more, whose pairs are loaded. */
HOT void price_host(struct offer *offer, const struct load *load, const struct prices *prices,
                    const struct terms *terms, bool resident, bool team, int cols)
{
    if (!resident) {
        offer->host = curve_at(&prices->host[0], cols);
        return;
    }
    float alone = alone_seconds(load, terms);
    float together =
        team && cols >= terms->team_from_cols ? team_seconds(load, prices, terms) : alone;
    offer->on_team = together < alone;
    offer->host = prices->factor * smaller_float(together, alone);
}

HOT void price_both(struct offer *offer, const struct prices *prices, const struct terms *terms,
                    bool resident, int acc_cols)
{
    offer->acc = curve_at(&prices->acc, acc_cols);
    offer->after = resident ? 0 : curve_at(&prices->host[1], acc_cols);
    overlap_apply(&terms->overlap, &offer->host, &offer->acc);
    offer->finish = larger_float(terms->host_head + offer->host, terms->acc_head + offer->acc);
    if (!resident)
        offer->finish += offer->after;
}

HOT int team_from_cols(const struct problem *p)
{
    const struct team_rule *rule = &p->model->team_rule;
    float cols = rule->least / team_rule_work(rule, (float)p->m, 1, (float)p->update->k);
    return (int)smaller_float(cols + 0.999F, 1e9F);
}

HOT struct terms terms_of(const struct problem *p, bool team)
{
    const accsplit_model *model = p->model;
    double lead = p->options->host_busy_seconds - p->options->acc_queued_seconds;
    return (struct terms){.overlap = model->mode[p->options->mode].overlap,
                          .start = {model->start[ALONE], model->start[TEAM]},
                          .per_thread = 1 / (float)model->threads,
                          .l_blocks = (float)p->update->l.count,
                          .threads = model->threads,
                          .left_over = team ? p->update->l.count % model->threads : 0,
                          .team_from_cols = team ? team_from_cols(p) : 0,
                          .host_head = (float)smaller(lead, 0),
                          .acc_head = (float)smaller(-lead, 0)};
}

HOT bool is_tiny(const struct problem *p)
{
    return p->tiny.at_most < p->model->mode[p->options->mode].overlap.floor;
}

HOT accsplit_split split_of(const struct problem *p, const struct offer *offer, int blocks)
{
    const accsplit_options *options = p->options;
    bool on_team = offer->on_team || options->mode == ACCSPLIT_ROUNDTRIP;
    accsplit_split split = {.acc_blocks = blocks,
                            .acc_cols = blocks_run(&p->update->u, options->end, blocks),
                            .host_threads = on_team ? p->model->threads : 1,
                            .cpu_seconds = (double)offer->host + offer->after,
                            .acc_seconds = offer->acc};
    if (blocks) {
        split.seconds = larger(options->host_busy_seconds + offer->host,
                               options->acc_queued_seconds + offer->acc) +
                        offer->after;
        return split;
    }
    if (is_tiny(p)) {
        split.cpu_seconds = p->tiny.seconds;
        split.host_threads = p->tiny.threads;
    }
    split.seconds = options->host_busy_seconds + split.cpu_seconds;
    return split;
}

/* Hands the host one block after another, from its own end. */
HOT bool scan(const struct problem *p, bool resident, bool team, int fewest, int most,
              accsplit_split *result)
{
    struct prices prices;
    if (!price_update(p, resident, team, &prices))
        return false;
    const struct terms terms = terms_of(p, team);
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
        price_both(&best, &prices, &terms, resident, n);
        best_blocks = u->count;
    }
    for (int blocks = u->count - 1; blocks >= fewest; blocks--) {
        boundary += step;
        unsigned left = blocks ? (unsigned)read_total(u->ends + boundary) : 0;
        left = leading || !blocks ? left : (unsigned)n - left;
        if (left > (unsigned)acc_cols)
            return false;
        if (resident && left < (unsigned)acc_cols)
            load_block(&load, &prices, &terms, team, acc_cols - (int)left);
        acc_cols = (int)left;
        if (acc_cols == 0)
            break;
        struct offer offer = {0};
        if (acc_cols < n)
            price_host(&offer, &load, &prices, &terms, resident, team, n - acc_cols);
        price_both(&offer, &prices, &terms, resident, acc_cols);
        if (offer.finish <= best.finish && blocks <= most) {
            best = offer;
            best_blocks = blocks;
        } else if (resident &&
                   terms.host_head + least_host_seconds(&load, &prices, &terms, team) >
                       best.finish &&
                   !is_tiny(p)) {
            break; /* the host is too slow already, and only gets more */
        }
    }
    if (acc_cols > 0 && blocks_largest(u) < 0)
        return false;
    *result = best_blocks ? split_of(p, &best, best_blocks) : (accsplit_split){.seconds = INFINITY};
    if (acc_cols == 0) {
        struct offer offer = {0};
        price_host(&offer, &load, &prices, &terms, resident, team, n);
        accsplit_split all_host = split_of(p, &offer, 0);
        if (all_host.seconds <= result->seconds)
            *result = all_host;
    }
    return true;
}

HOT bool scan_any(const struct problem *p, int fewest, int most, accsplit_split *best)
{
    if (p->options->mode == ACCSPLIT_ROUNDTRIP)
        return scan(p, false, false, fewest, most, best);
    if (p->model->threads > 1)
        return scan(p, true, true, fewest, most, best);
    return scan(p, true, false, fewest, most, best);
}

#if defined(__x86_64__)
/* The same arithmetic in wider vectors. Fused multiply-adds would change the bits, and are off. */
__attribute__((target("avx2"))) static bool scan_wide(const struct problem *p, int fewest, int most,
                                                      accsplit_split *best)
{
    return scan_any(p, fewest, most, best);
}
#endif

bool scan_splits(const struct problem *p, int fewest, int most, accsplit_split *best)
{
#if defined(__x86_64__)
    if (p->model->wide_vectors)
        return scan_wide(p, fewest, most, best);
#endif
    return scan_any(p, fewest, most, best);
}
