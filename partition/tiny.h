/* Prices an update that is too small to offload from its mean block, in constant time. */
#ifndef PARTITION_TINY_H
#define PARTITION_TINY_H

#include "model/model.h"
#include "partition/curve.h"

/* The host's time for the whole update. A mean block gives a sum over the blocks well, but not the
 * longest of them, so in resident mode only the time on one thread shows that an update is tiny. */
struct tiny {
    float at_most, seconds;
    int threads;
};

HOT struct tiny tiny_roundtrip(const accsplit_model *model, floats4 sizes, float l_blocks)
{
    const struct mode_tables *tables = &model->mode[ACCSPLIT_ROUNDTRIP];
    struct spot spot = table_spot(sizes);
    floats4 gemm = table_slice(tables->host, spot);
    sizes[0] = host_fineness(sizes[1], l_blocks);
    float seconds = table_blend(gemm + table_slice(tables->scatter, table_spot(sizes)), spot);
    return (struct tiny){seconds, seconds, model->threads};
}

/* The counts and k are 1 or more. */
HOT struct tiny tiny_price(const accsplit_model *model, accsplit_mode mode, int m, int n, int k,
                           int l_blocks, int u_blocks)
{
    if (!table_covers(m, n, k) || m < l_blocks || n < u_blocks)
        return (struct tiny){INFINITY, INFINITY, 0};
    int pairs = l_blocks * u_blocks;
    floats4 sizes = __builtin_convertvector((ints4){k, m, n, k}, floats4);
    if (mode == ACCSPLIT_ROUNDTRIP)
        return tiny_roundtrip(model, sizes, (float)l_blocks);
    struct spot spot =
        table_spot(sizes / __builtin_convertvector((ints4){1, l_blocks, u_blocks, 1}, floats4));
    float alone = model->start[ALONE] + (float)pairs * table_at(model->pair[ALONE], spot);
    if (__builtin_expect(alone <= model->start[TEAM], true) || model->threads == 1 ||
        team_rule_work(&model->team_rule, (float)m, (float)n, (float)k) < model->team_rule.least)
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
