/* Prices substitution by what bounds it: reading the factor, or the host's GEMM and scatter. */
#include "partition/plan/solve_prices.h"

#include "model/call.h"

struct solve_prices solve_prices_read(const accsplit_model *model, double entries)
{
    enum { ROWS = 256, DEPTH = 32 };
    int block = solve_block_columns(model->type);
    entries = larger(entries, 1);
    double bytes = entries * (double)model->element_bytes / max_int(model->threads, 1);
    double read = kernel_bytes_price(model, CPU_BLOCK_SOLVE, bytes) / bytes;
    return (struct solve_prices){
        .read = read * (double)model->element_bytes,
        .multiply =
            kernel_price(model, CPU_BLOCK_GEMM, ROWS, block, DEPTH) / (ROWS * block * DEPTH),
        .scatter = kernel_price(model, CPU_SCATTER, ROWS, block, 1) / (ROWS * block),
        .call = kernel_price(model, CPU_BLOCK_GEMM, 1, 1, 1),
        .wake = model->start[TEAM],
        .block_columns = block};
}

/* What either way does to the right-hand sides. Each is read and written when it is copied in, and
 * again when it is copied out. */
static double moving_seconds(const struct solve_prices *prices, struct solve_load load,
                             int64_t columns)
{
    return (double)columns * (2 * load.rows * prices->scatter + 4 * load.columns * prices->read);
}

double solve_load_seconds(const struct solve_prices *prices, struct solve_load load,
                          int64_t columns)
{
    double blocks = (double)ceil_div(columns, prices->block_columns);
    double substitution =
        load.entries * larger(blocks * prices->read, (double)columns * prices->multiply) +
        load.supernodes * blocks * prices->call;
    return 2 * substitution + moving_seconds(prices, load, columns);
}

double solve_load_blas_seconds(const accsplit_model *model, const struct solve_prices *prices,
                               struct solve_load load, int64_t columns, int threads)
{
    if (load.supernodes == 0)
        return 0;
    double m = load.entries / load.columns;
    double k = load.columns / load.supernodes;
    double alone = kernel_price(model, CPU_BLOCK_GEMM, m, (double)columns, k);
    double team = kernel_price(model, CPU_GEMM, m, (double)columns, k);
    double share = team > 0 ? clamp(team / alone, 1.0 / threads, 1) : 1;
    /* The tables are of operands in the cache, and the BLAS waits for the factor as it packs it. */
    double substitution = share * (load.supernodes * alone + load.entries * prices->read) +
                          load.supernodes * prices->call;
    return 2 * substitution + moving_seconds(prices, load, columns);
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
