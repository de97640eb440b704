/* Parts of an update, and running work on the host's threads. */
#include <string.h>

#include "base/util.h"
#include "device/host/tiles.h"
#include "exec/executor.h"

struct share share_part(const struct share *whole, int row, int end_row, int col, int end_col)
{
    struct share part = *whole;
    part.to = destination_part(&whole->to, row, end_row, col, end_col);
    row += destination_top(&part.to);
    part.to = destination_part(&whole->to, row, end_row, col, end_col);
    struct gemm_call *gemm = &part.gemm;
    size_t element = type_bytes(gemm->type);
    gemm->m = part.to.m;
    gemm->n = part.to.n;
    gemm->lower = gemm->lower && row == col && gemm->m >= gemm->n;
    gemm->a = (const char *)gemm->a + (size_t)row * element;
    gemm->b = (const char *)gemm->b +
              (size_t)col * element * (size_t)(gemm->trans_b == 'N' ? gemm->ldb : 1);
    return part;
}

double share_flops(const struct share *share)
{
    double n = share->to.n;
    double entries = share->to.m * n - (share->to.lower ? n * (n - 1) / 2 : 0);
    return (type_is_complex(share->to.type) ? 8 : 2) * entries * share->gemm.k;
}

struct lent_call {
    const struct blas *blas;
    void (*work)(void *, int);
    void *argument;
    int threads;
    atomic_int arrived;
};

static void on_lent_thread(void *argument)
{
    struct lent_call *call = argument;
    int number = atomic_fetch_add(&call->arrived, 1);
    if (number >= call->threads)
        return;
    struct blas_thread saved;
    blas_enter(call->blas, &saved);
    call->work(call->argument, number);
    blas_leave(call->blas, &saved);
}

void executor_run(accsplit_exec *exec, int threads, void (*work)(void *, int), void *argument)
{
    struct lent_call call = {&exec->blas, work, argument, min_int(threads, exec->threads), 0};
    if (call.threads == 1)
        on_lent_thread(&call);
    else if (exec->run_team)
        exec->run_team(call.threads, on_lent_thread, &call);
    else
        thread_team_run(exec->team, call.threads, work, argument);
}

struct host_update {
    accsplit_exec *exec;
    struct tiled_update tiles;
};

static void update_tiles(void *argument, int number)
{
    struct host_update *update = argument;
    tiles_run(&update->exec->blas, &update->tiles,
              update->exec->scratch + (size_t)number * TILE_BYTES);
}

void share_run(accsplit_exec *exec, const struct share *share, int threads)
{
    if (share->to.m == 0 || share->to.n == 0)
        return;
    if (threads == 1 && share->gemm.a && share->to.m <= TILE_ROWS && share->to.n <= TILE_COLS) {
        struct blas_thread saved;
        blas_enter(&exec->blas, &saved);
        tile_update(&exec->blas, &share->gemm, &share->to, exec->scratch);
        blas_leave(&exec->blas, &saved);
        return;
    }
    struct host_update update = {exec, {.gemm = share->gemm, .to = share->to, .threads = threads}};
    executor_run(exec, threads, update_tiles, &update);
}

struct item_loop {
    void (*each)(void *argument, size_t first, size_t end);
    void *argument;
    size_t count, step;
    atomic_size_t taken;
};

static void take_items(void *argument, int number)
{
    struct item_loop *loop = argument;
    (void)number;
    for (size_t first; (first = atomic_fetch_add(&loop->taken, loop->step)) < loop->count;)
        loop->each(loop->argument, first,
                   loop->count - first > loop->step ? first + loop->step : loop->count);
}

enum { STEP_BYTES = 1 << 17 };

int executor_threads_for(const accsplit_exec *exec, size_t bytes)
{
    return (int)clamp((double)bytes / STEP_BYTES, 1, exec->threads);
}

void executor_for(accsplit_exec *exec, size_t count, size_t item_bytes,
                  void (*each)(void *argument, size_t first, size_t end), void *argument)
{
    struct item_loop loop = {each, argument, count, STEP_BYTES / item_bytes + 1, 0};
    int threads = executor_threads_for(exec, count * item_bytes);
    if (threads > 1)
        executor_run(exec, threads, take_items, &loop);
    else
        each(argument, 0, count);
}

static void copy_columns(void *argument, size_t first, size_t end)
{
    const struct copy_call *call = argument;
    for (size_t j = first; j < end; j++)
        memcpy((char *)call->to + j * call->to_pitch,
               (const char *)call->from + j * call->from_pitch, call->bytes);
}

void executor_copy(accsplit_exec *exec, const struct copy_call *call)
{
    if (call->bytes)
        executor_for(exec, call->columns, call->bytes, copy_columns, (void *)call);
}
