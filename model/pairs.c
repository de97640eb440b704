/* The price of an update's pairs of blocks. */
#include "model/pairs.h"

#include "model/call.h"

struct pair_factors pair_factors(const struct outline *u)
{
    if (!u->triangular)
        return (struct pair_factors){1, 1};
    double width = larger((double)u->m / u->l_blocks, 1);
    double scatter = kernel_price(u->model, CPU_SCATTER, width, width, 1);
    double plain = scatter + kernel_price(u->model, CPU_BLOCK_GEMM, width, width, u->k);
    double timed = u->model->mode[u->mode].triangle.host;
    return (struct pair_factors){
        timed * (scatter + triangular_block_seconds(u, CPU_BLOCK_GEMM_NT, width)) / plain,
        timed * (scatter + triangular_block_seconds(u, CPU_BLOCK_SYRK, width)) / plain};
}

struct cost pairs_cost(const struct outline *u, struct portion p, enum threading threading)
{
    struct point pair = {{u->k, (double)u->m / u->l_blocks, p.cols / p.blocks}};
    double pairs = larger(round(p.area / (pair.at[1] * pair.at[2])), 1);
    struct pair_factors factors = pair_factors(u);
    double mean = factors.below + (factors.diagonal - factors.below) * p.blocks / pairs;
    double rounds = threading == TEAM ? rounds_of(pairs, u->model->threads) : pairs;
    return (struct cost){
        2, {{u->model->pair[threading], GRID_3D, pair, rounds * mean}, start_term(u, threading)}};
}

double size_factor(const struct outline *u)
{
    if (!prices_pairs(u->model, u->mode))
        return 1;
    /* A factor does not grow past the last knots, as a time would. */
    return table_value(
        u->model->size_factor, GRID_3D,
        (struct point){{min_int(u->k, TABLE_TOP_PLANE - 1), min_int(u->m, TABLE_TOP_SIZE - 1),
                        min_int(u->n, TABLE_TOP_SIZE - 1)}});
}
