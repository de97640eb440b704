/* A pool's state, and how its functions queue a command. */
#ifndef DEVICE_POOL_STATE_H
#define DEVICE_POOL_STATE_H

#include "device/device.h"
#include "device/host/panel.h"
#include "device/pool/queue.h"

struct event {
    long long commands; /* that have finished when it is reached */
    bool timed;
    double seconds;
};

struct pool {
    struct device device;
    struct pool_queue *queue;
    const struct blas *blas;
    struct panel_worker *panel_workers; /* one for each of the pool's */
    int panel_columns;                  /* that they have room for */
    struct event started, stopped;
};

static inline struct pool *pool_of(struct device *device)
{
    return (struct pool *)device;
}

#define POOL_QUEUE(device, run, argument)                                                          \
    do {                                                                                           \
        _Static_assert(sizeof *(argument) <= POOL_ARGUMENT_BYTES, "too large for a command");      \
        pool_queue_add(pool_of(device)->queue, run, argument, sizeof *(argument));                 \
    } while (0)

#endif
