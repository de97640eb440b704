/* Prices an update that is too small to offload from its mean block, in constant time. */
#ifndef PARTITION_UPDATE_TINY_H
#define PARTITION_UPDATE_TINY_H

#include "model/model.h"
#include "partition/update/curve.h"

/* The host's time for the whole update. A mean block gives a sum over the blocks well, but not the
 * longest of them, so in resident mode only the time on one thread shows that an update is tiny. */
struct tiny {
    float at_most, seconds;
    int threads;
};

HOT float gemm_and_scatter(const float *gemm, const float *scatter, struct spot spot,
                           struct spot fine)
{
    return table_blend(table_slice(gemm, spot) + table_slice(scatter, fine), spot);
}

HOT struct tiny tiny_roundtrip(const accsplit_model *model, floats4 sizes, float l_blocks)
{
    struct spot spot = table_spot(sizes);
    struct spot fine = table_spot_in_plane(spot, row_fineness(sizes[1], l_blocks));
    float seconds = gemm_and_scatter(model->team_gemm, model->host_scatter, spot, fine);
    return (struct tiny){seconds, seconds, model->threads};
}

/* This one is exact at any size, since tiles do not depend on where the blocks end. */
HOT struct tiny tiny_tiles(const accsplit_model *model, floats4 sizes, float pairs)
{
    struct spot spot = table_spot(sizes);
    struct spot fine = table_spot_in_plane(spot, pair_fineness(sizes[1], sizes[2], pairs));
    const struct tile_tables *tiles = model->tiles;
    float alone =
        model->start[ALONE] + gemm_and_scatter(tiles[ALONE].gemm, tiles[ALONE].scatter, spot, fine);
    if (__builtin_expect(alone <= model->start[TEAM], true) || model->threads == 1)
        return (struct tiny){alone, alone, 1};
    float team =
        model->start[TEAM] + gemm_and_scatter(tiles[TEAM].gemm, tiles[TEAM].scatter, spot, fine);
    return team < alone ? (struct tiny){team, team, model->threads}
                        : (struct tiny){alone, alone, 1};
}

/* The counts and k are 1 or more. */
HOT struct tiny tiny_price(const accsplit_model *model, accsplit_mode mode, int m, int n, int k,
                           int l_blocks, int u_blocks)
{
    if (!table_covers(m, n, k) || m < l_blocks || n < u_blocks)
        return (struct tiny){INFINITY, INFINITY, 0};
    int pairs = l_blocks * u_blocks;
    floats4 sizes = __builtin_convertvector((ints4){k, m, n, k}, floats4);
    if (model->is_tiled)
        return tiny_tiles(model, sizes, (float)pairs);
    if (mode == ACCSPLIT_ROUNDTRIP)
        return tiny_roundtrip(model, sizes, (float)l_blocks);
    struct spot spot =
        table_spot(sizes / __builtin_convertvector((ints4){1, l_blocks, u_blocks, 1}, floats4));
    float alone = model->start[ALONE] + (float)pairs * table_at(model->pair[ALONE], spot);
    if (__builtin_expect(alone <= model->start[TEAM], true) || model->threads == 1 ||
        !team_rule_allows(&model->team_rule, (float)m * (float)n, (float)k))
        return (struct tiny){alone, alone, 1};
    int rounds = (pairs - 1) / model->threads + 1;
    float team = model->start[TEAM] + (float)rounds * table_at(model->pair[TEAM], spot);
    return team < alone ? (struct tiny){alone, team, model->threads}
                        : (struct tiny){alone, alone, 1};
}

/* Whether no split can beat the host, even with `busy` seconds of other work to do first. */
HOT bool tiny_stays_on_host(const accsplit_model *model, accsplit_mode mode, struct tiny tiny,
                            double busy)
{
    const struct overlap *overlap = &model->mode[mode].overlap;
    return busy + tiny.at_most < overlap->floor || tiny.at_most < overlap->launch;
}

#endif
