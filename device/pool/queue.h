/* A pool's threads, and the commands that they work through in order. Every worker does its part of
 * each command, and starts on the next only when all have finished. */
#ifndef DEVICE_POOL_QUEUE_H
#define DEVICE_POOL_QUEUE_H

#include "device/device.h"

enum { POOL_ARGUMENT_BYTES = 184 };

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
struct pool_queue *pool_queue_of(struct device *device);

/* The queue grows, so this waits only when memory has run out. */
void pool_queue_add(struct pool_queue *queue, pool_command *run, const void *argument,
                    size_t bytes);

#define POOL_QUEUE(device, run, argument)                                                          \
    do {                                                                                           \
        _Static_assert(sizeof *(argument) <= POOL_ARGUMENT_BYTES, "too large for a command");      \
        pool_queue_add(pool_queue_of(device), run, argument, sizeof *(argument));                  \
    } while (0)

/* How many commands have been added; and whether, or until, the first so many have finished. */
long long pool_queue_count(const struct pool_queue *queue);
bool pool_queue_has_finished(const struct pool_queue *queue, long long commands);
void pool_queue_await(const struct pool_queue *queue, long long commands);

#endif
