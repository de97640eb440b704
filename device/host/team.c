/* The host's share of an update, under OpenMP. */
#include "device/host/team.h"

#include <omp.h>

#include "base/util.h"
#include "device/host/scatter.h"

void team_set_blas_threads(struct team *team, int threads)
{
    if (team->blas_threads == threads)
        return;
    team->blas_threads = threads;
    omp_set_num_threads(threads);
    if (team->blas->set_threads)
        team->blas->set_threads(threads);
}

void team_gemm(struct team *team, const struct gemm_call *call)
{
    team_set_blas_threads(team, team->threads);
    blas_gemm(team->blas, call);
}

struct loop {
    const struct team *team;
    const struct gemm_call *whole; /* NULL when the product exists already */
    const struct scatter_call *call;
};

static void run_pair(const struct loop *loop, int thread, int l_block, int u_block)
{
    const struct index_maps *maps = &loop->call->maps;
    int end_row = maps->row_start[l_block + 1];
    int end_col = maps->col_start[u_block + 1];
    if (loop->call->lower && l_block < u_block)
        return;
    if (!loop->whole) {
        scatter_pair(loop->call, l_block, maps->col_start[u_block], end_col);
        return;
    }
    for (int col = maps->col_start[u_block]; col < end_col; col += SCRATCH_WIDTH) {
        struct gemm_call columns =
            gemm_columns(loop->whole, col, col + min_int(SCRATCH_WIDTH, end_col - col));
        int top = columns.lower ? col : 0;
        for (int row = max_int(maps->row_start[l_block], top); row < end_row;
             row += SCRATCH_WIDTH) {
            struct gemm_call tile =
                gemm_rows(&columns, row - top, row - top + min_int(SCRATCH_WIDTH, end_row - row));
            tile.c = loop->team->scratch + (size_t)thread * SCRATCH_BYTES;
            tile.ldc = tile.m;
            blas_gemm(loop->team->blas, &tile);
            scatter_block(loop->call,
                          &(struct block){row, tile.m, col, tile.n, tile.c, (size_t)tile.ldc});
        }
    }
}

static void run_pairs(const struct loop *loop, bool all_threads)
{
    const struct scatter_call *call = loop->call;
    int threads = loop->team->threads;
    if (!all_threads || threads == 1) {
        for (int j = call->first_block; j < call->end_block; j++)
            for (int i = 0; i < call->l_blocks; i++)
                run_pair(loop, 0, i, j);
        return;
    }
    /* Many small pairs are taken in chunks, or the threads would queue at the shared counter. */
    int64_t pairs = (int64_t)call->l_blocks * (call->end_block - call->first_block);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 1 + pairs / threads / 32)
    for (int64_t pair = 0; pair < pairs; pair++)
        run_pair(loop, omp_get_thread_num(), (int)(pair % call->l_blocks),
                 call->first_block + (int)(pair / call->l_blocks));
}

void team_scatter(const struct team *team, bool all_threads, const struct scatter_call *call)
{
    run_pairs(&(struct loop){team, NULL, call}, all_threads);
}

void team_update_pairs(struct team *team, bool all_threads, const struct gemm_call *whole,
                       const struct scatter_call *call)
{
    team_set_blas_threads(team, 1);
    run_pairs(&(struct loop){team, whole, call}, all_threads);
}

void team_wake(const struct team *team)
{
#pragma omp parallel for num_threads(team->threads) schedule(dynamic)
    for (int i = 0; i < team->threads; i++)
        __asm__ volatile("" ::: "memory");
}
