/* Prices substitution from the host's copy, GEMM and scatter, which are what bounds it. */
#include "partition/plan/solve_prices.h"

#include "model/call.h"

struct solve_prices solve_prices_read(const accsplit_model *model, double entries)
{
    enum { ROWS = 256, DEPTH = 32 };
    int block = solve_block_columns(model->type);
    entries = larger(entries, 1);
    double copy =
        kernel_bytes_price(model, CPU_BLOCK_COPY, entries * (double)model->element_bytes) / entries;
    return (struct solve_prices){
        .read = copy / 2,
        .multiply =
            kernel_price(model, CPU_BLOCK_GEMM, ROWS, block, DEPTH) / (ROWS * block * DEPTH),
        .scatter = kernel_price(model, CPU_SCATTER, ROWS, block, 1) / (ROWS * block),
        .copy = copy,
        .call = kernel_price(model, CPU_BLOCK_GEMM, 1, 1, 1),
        .wake = model->start[TEAM],
        .block_columns = block};
}

double solve_load_seconds(const struct solve_prices *prices, struct solve_load load,
                          int64_t columns)
{
    /* In, out, and through the memory once for each substitution. */
    enum { COPIES = 4 };
    double blocks = (double)ceil_div(columns, prices->block_columns);
    double substitution =
        load.entries * larger(blocks * prices->read, (double)columns * prices->multiply) +
        load.rows * (double)columns * prices->scatter + load.supernodes * blocks * prices->call;
    return 2 * substitution + COPIES * load.columns * (double)columns * prices->copy;
}

double solve_seconds_about(const accsplit_model *model, int threads, double entries, double order,
                           int64_t columns)
{
    /* What relaxed supernodes of meshes have, for each column. */
    const struct solve_load load = {order / 8, order, 6 * order, entries};
    struct solve_prices prices = solve_prices_read(model, entries);
    double alone = solve_load_seconds(&prices, load, columns);
    return smaller(alone, alone / max_int(threads, 1) + prices.wake);
}
