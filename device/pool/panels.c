/* A pool's work on the panels of a planned factorization. Its workers share a panel by rows, and a
 * batch by targets. */
#include "device/pool/panels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

struct panel_command {
    const struct panel_worker *workers;
    union {
        struct panel_update_call update; /* POTRF and TRSM use its type and target */
        struct panel_batch_call batch;
    };
    atomic_int taken; /* of a batch's targets */
};

static void free_workers(struct panel_worker *workers, int count)
{
    for (int w = 0; workers && w < count; w++)
        panel_worker_close(&workers[w]);
    free(workers);
}

void pool_panels_free(struct pool *pool)
{
    free_workers(pool->panel_workers, pool->device.name.number);
}

static bool prepare(struct device *device, int columns)
{
    struct pool *pool = pool_of(device);
    if (pool->panel_workers && columns <= pool->panel_columns)
        return true;
    int count = device->name.number;
    struct panel_worker *workers = calloc((size_t)count, sizeof *workers);
    bool is_whole = workers;
    for (int w = 0; is_whole && w < count; w++)
        is_whole = panel_worker_open(&workers[w], pool->blas, columns);
    if (!is_whole) {
        free_workers(workers, count);
        return false;
    }
    pool_queue_await(pool->queue, pool_queue_count(pool->queue));
    pool_panels_free(pool);
    pool->panel_workers = workers;
    pool->panel_columns = columns;
    return true;
}

/* Where a worker's even share starts, if the rows above `from` are no work. */
static int row_of(const struct factor_panel *panel, int from, int worker, int workers)
{
    return max_int(from + (int)((int64_t)(panel->height - from) * worker / workers), panel->width);
}

static void run_update(const struct pool_worker *worker, void *argument)
{
    const struct panel_command *command = argument;
    const struct panel_worker *own = &command->workers[worker->number];
    const struct factor_panel *target = &command->update.target;
    int from = target->is_upper               ? target->width
               : command->update.source.upper ? 0
                                              : target->width / 2;
    int first = worker->number ? row_of(target, from, worker->number, worker->count) : 0;
    int end = row_of(target, from, worker->number + 1, worker->count);
    if (first == end)
        return;
    panel_map(own, target, first, end);
    panel_update(own, command->update.type, target, &command->update.source, first, end);
}

static void run_potrf(const struct pool_worker *worker, void *argument)
{
    const struct panel_command *command = argument;
    if (worker->number == 0)
        (void)panel_potrf(command->workers, command->update.type, &command->update.target);
}

static void run_trsm(const struct pool_worker *worker, void *argument)
{
    const struct panel_command *command = argument;
    const struct factor_panel *panel = &command->update.target;
    panel_trsm(&command->workers[worker->number], command->update.type, panel,
               row_of(panel, panel->width, worker->number, worker->count),
               row_of(panel, panel->width, worker->number + 1, worker->count));
}

static void run_batch(const struct pool_worker *worker, void *argument)
{
    struct panel_command *command = argument;
    for (int target; (target = atomic_fetch_add(&command->taken, 1)) < command->batch.count;)
        panel_batch_target(&command->workers[worker->number], &command->batch, target);
}

static void run_put(const struct pool_worker *worker, void *argument)
{
    const struct entries_call *call = argument;
    size_t bytes = type_bytes(call->type);
    size_t end = pool_end(worker, (size_t)call->count);
    for (size_t i = pool_first(worker, (size_t)call->count); i < end; i++)
        memcpy((char *)call->values + (size_t)call->places[i] * bytes,
               (const char *)call->entries + i * bytes, bytes);
}

static void queue(struct device *device, pool_command *run, const struct panel_update_call *call)
{
    struct panel_command command = {pool_of(device)->panel_workers, .update = *call};
    POOL_QUEUE(device, run, &command);
}

static void update(struct device *device, int stream, const struct panel_update_call *call)
{
    (void)stream;
    queue(device, run_update, call);
}

static void potrf(struct device *device, int stream, char type, const struct factor_panel *panel)
{
    (void)stream;
    queue(device, run_potrf, &(struct panel_update_call){.type = type, .target = *panel});
}

static void trsm(struct device *device, int stream, char type, const struct factor_panel *panel)
{
    (void)stream;
    queue(device, run_trsm, &(struct panel_update_call){.type = type, .target = *panel});
}

static void batch(struct device *device, int stream, const struct panel_batch_call *call)
{
    (void)stream;
    struct panel_command command = {pool_of(device)->panel_workers, .batch = *call};
    POOL_QUEUE(device, run_batch, &command);
}

static void put_entries(struct device *device, int stream, const struct entries_call *call)
{
    (void)stream;
    POOL_QUEUE(device, run_put, call);
}

const struct panel_ops pool_panel_ops = {.prepare = prepare,
                                         .update = update,
                                         .potrf = potrf,
                                         .trsm = trsm,
                                         .batch = batch,
                                         .put_entries = put_entries};
