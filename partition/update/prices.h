/* Reduces the model's tables to curves for one update: everything but where it is split. */
#ifndef PARTITION_UPDATE_PRICES_H
#define PARTITION_UPDATE_PRICES_H

#include "partition/update/pairs.h"

/* How the host's share is priced. */
enum host_pricing {
    BY_PAIRS, /* another program's resident update */
    BY_GEMM,  /* another program's round trip */
    BY_TILES  /* the executor's, in either mode */
};

/* An update's place in the tables, but for its columns. */
struct spans {
    struct span k, m, fineness;
};

HOT struct spans spans_of(const struct split_request *p)
{
    float fineness = scatter_fineness(p->model, p->options->mode, p->m, p->n, p->update->l.count,
                                      p->update->u.count);
    return (struct spans){span_of((float)p->update->k, TABLE_PLANES - 1),
                          span_of((float)p->m, LAST_CELL), span_of(fineness, TABLE_PLANES - 1)};
}

HOT void price_tiles(const struct split_request *p, bool team, struct spans at,
                     struct update_curves *prices)
{
    for (int threading = ALONE; threading <= (team ? TEAM : ALONE); threading++) {
        float knots[TABLE_SIZES + 1] = {0};
        knots_add(knots, p->model->tiles[threading].gemm, at.k, at.m);
        knots_add(knots, p->model->tiles[threading].scatter, at.fineness, at.m);
        curve_through(&prices->host[threading], knots, p->cpu_scale);
    }
    float knots[TABLE_SIZES + 1] = {0};
    knots_add(knots, p->model->staging, at.k, at.m);
    curve_through(&prices->staging, knots, 1);
}

HOT bool reduce_to_curves(const struct split_request *p, enum host_pricing pricing, bool resident,
                          bool team, struct update_curves *prices)
{
    const accsplit_model *model = p->model;
    struct spans at = spans_of(p);
    float knots[TABLE_SIZES + 1] = {0};
    knots_add(knots, resident ? model->shadow_scatter : model->host_scatter, at.fineness, at.m);
    if (!resident) {
        if (pricing == BY_GEMM && !allow_for_unequal_pairs(p, knots))
            return false;
        curve_through(&prices->returned, knots, p->cpu_scale);
        if (pricing == BY_GEMM) {
            knots_add(knots, model->team_gemm, at.k, at.m);
            curve_through(&prices->host[TEAM], knots, p->cpu_scale);
        }
        memset(knots, 0, sizeof knots);
    }
    knots_add(knots, model->mode[p->options->mode].acc, at.k, at.m);
    curve_through(&prices->acc, knots, p->acc_scale);
    if (pricing == BY_TILES) {
        price_tiles(p, team, at, prices);
        return blocks_largest(&p->update->l) >= 0;
    }
    return pricing == BY_GEMM || price_pairs(p, team, at.k, prices);
}

#endif
