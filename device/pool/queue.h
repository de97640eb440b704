/* A pool's threads, and the commands that they work through in order. Every worker does its part of
 * each command, and starts on the next only when all have finished. A worker
 * that has long been idle ends its thread, so that it keeps no process alive. */
#ifndef DEVICE_POOL_QUEUE_H
#define DEVICE_POOL_QUEUE_H

#include "accsplit.h"
#include "device/host/blas.h"

enum { POOL_ARGUMENT_BYTES = 176 };

struct pool_worker {
    int number, count;
    const struct blas *blas; /* on one thread */
    void *scratch;           /* TILE_BYTES of its own */
};

/* All workers get the same copy of the command's argument. */
typedef void pool_command(const struct pool_worker *worker, void *argument);

/* A worker's even share of `total` items. */
static inline size_t pool_first(const struct pool_worker *worker, size_t total)
{
    return total * (size_t)worker->number / (size_t)worker->count;
}

static inline size_t pool_end(const struct pool_worker *worker, size_t total)
{
    return total * (size_t)(worker->number + 1) / (size_t)worker->count;
}

struct pool_queue;

accsplit_status pool_queue_open(int workers, const int *cpus, const struct blas *blas,
                                struct pool_queue **opened, accsplit_error *error);
void pool_queue_close(struct pool_queue *queue);

/* The command runs in the caller's floating-point modes. The queue grows, so this waits only when
 * memory or threads have run out. */
void pool_queue_add(struct pool_queue *queue, pool_command *run, const void *argument,
                    size_t bytes);

/* How many commands have been added; and whether, or until, the first so many have finished. */
long long pool_queue_count(const struct pool_queue *queue);
bool pool_queue_has_finished(const struct pool_queue *queue, long long commands);
void pool_queue_await(const struct pool_queue *queue, long long commands);

#endif
