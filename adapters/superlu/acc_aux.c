/* The estimates and partitions of acc_aux.h. */
#include "adapters/superlu/state.h"
#include "base/util.h"
#include "partition/update/tiny.h"

/* A running total is read in place as an int32_t, which is the low half of a 64-bit one. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half must come first");

static double never_unless_empty(int m, int n, int k)
{
    return m > 0 && n > 0 && k > 0 ? ACCSPLIT_NEVER : 0;
}

double get_acc_async_cost(void)
{
    if (superlu_state.settings.async_seconds >= 0)
        return superlu_state.settings.async_seconds;
    return superlu_state.model ? accsplit_async_seconds(superlu_state.model) : ACCSPLIT_NEVER;
}

double estimate_acc_time(int m, int n, int k)
{
    const accsplit_model *model = superlu_state.model;
    return model ? accsplit_acc_seconds(model, m, n, k) : never_unless_empty(m, n, k);
}

double estimate_acc_gemm_time(int m, int n, int k)
{
    const accsplit_model *model = superlu_state.model;
    return model ? accsplit_acc_gemm_seconds(model, m, n, k) : never_unless_empty(m, n, k);
}

double estimate_acc_scatter_time(int m, int n, int k)
{
    const accsplit_model *model = superlu_state.model;
    return model && k > 0 ? accsplit_acc_scatter_seconds(model, m, n) : never_unless_empty(m, n, k);
}

double estimate_cpu_time(int m, int n, int k)
{
    return superlu_state.model ? accsplit_cpu_seconds(superlu_state.model, m, n, k) : 0;
}

double acc_data_send_time(size_t sz)
{
    const accsplit_model *model = superlu_state.model;
    return model ? accsplit_send_seconds(model, sz) : never_unless_empty(sz > 0, 1, 1);
}

static inline bool fits_int(int_t size)
{
    return sizeof size == sizeof(int) || size == (int)size;
}

static inline accsplit_blocks u_blocks(const Ublock_info_t *u, int_t count)
{
    return (accsplit_blocks){(const int32_t *)&u->full_u_cols, (int)count,
                             sizeof *u / sizeof(int32_t)};
}

static inline bool can_offload(const Ublock_info_t *u, int_t num_u_blks, int_t m, int_t k)
{
    return superlu_state.offloads && u && num_u_blks > 0 && k > 0 && fits_int(num_u_blks) &&
           fits_int(m) && fits_int(k) && fits_int(u[num_u_blks - 1].full_u_cols);
}

int_t fixed_cpu_acc_partition(Ublock_info_t *u, int_t num_u_blks, int_t Rnbrow, int_t ldu)
{
    if (!can_offload(u, num_u_blks, Rnbrow, ldu))
        return 0;
    int32_t m = (int32_t)Rnbrow;
    accsplit_update update = {.l = {&m, 1, 1}, .u = u_blocks(u, num_u_blks), .k = (int)ldu};
    accsplit_split split;
    accsplit_split_fixed(superlu_state.model, &update, &superlu_state.settings.options,
                         superlu_state.settings.cpu_share, &split);
    return split.acc_blocks;
}

__attribute__((noinline)) static int_t search(int_t num_u_blks, const Ublock_info_t *u,
                                              const Remain_info_t *l, int_t RemainBlk,
                                              double cpu_time_0, int_t ldu)
{
    if (!l)
        return 0;
    accsplit_update update = {
        .l = {(const int32_t *)&l->FullRow, (int)RemainBlk, sizeof *l / sizeof(int32_t)},
        .u = u_blocks(u, num_u_blks),
        .k = (int)ldu};
    accsplit_options options = superlu_state.settings.options;
    options.host_busy_seconds = clamp(cpu_time_0, 0, ACCSPLIT_NEVER);
    accsplit_split split;
    accsplit_split_tuned(superlu_state.model, &update, &options, &split);
    return split.acc_blocks;
}

int_t tuned_partition(int_t num_u_blks, Ublock_info_t *u, Remain_info_t *l, int_t RemainBlk,
                      double cpu_time_0, int_t Rnbrow, int_t ldu)
{
    if (!can_offload(u, num_u_blks, Rnbrow, ldu) || RemainBlk <= 0 || !fits_int(RemainBlk))
        return 0;
    /* The library would say the same of a tiny update, but only after it had been described. */
    const accsplit_model *model = superlu_state.model;
    struct tiny tiny =
        tiny_price(model, ACCSPLIT_RESIDENT, (int)Rnbrow, (int)u[num_u_blks - 1].full_u_cols,
                   (int)ldu, (int)RemainBlk, (int)num_u_blks);
    if (tiny_stays_on_host(model, ACCSPLIT_RESIDENT, tiny, larger(cpu_time_0, 0)))
        return 0;
    return search(num_u_blks, u, l, RemainBlk, cpu_time_0, ldu);
}
