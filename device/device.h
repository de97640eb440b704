/* An accelerator: the table of functions that every back end fills. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "base/device_name.h"
#include "device/host/blas.h"
#include "device/panel_ops.h"
#include "device/panel_view.h"
#include "model/variant.h"

/* Where streams compete for the device, the diagonal blocks' goes first. */
enum { STREAM_WORK, STREAM_SEND, STREAM_RETURN, STREAM_DIAGONAL, MOST_STREAMS };

enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED };

struct device;
struct event;
struct memory;

/* One thread at a time uses a device, and no call changes that thread's current GPU. Work is queued
 * on a stream and runs in order on it; it may not start until it is waited or asked for. After a
 * failure, queued work is dropped, every event is reached, and whatever returns a status returns
 * that failure. */
struct device_ops {
    /* NULL when there is no room, which is no failure of the device. */
    void *(*allocate)(struct device *device, enum memory_kind kind, size_t bytes);
    void (*release)(struct device *device, enum memory_kind kind, void *memory);
    void (*send)(struct device *device, int stream, const struct copy_call *call);
    void (*receive)(struct device *device, int stream, const struct copy_call *call);
    void (*gemm)(struct device *device, int stream, const struct gemm_call *call);
    void (*zero)(struct device *device, int stream, void *memory, size_t bytes);
    /* Subtracts a product from its destination, all of it in the device's memory. */
    void (*scatter_into)(struct device *device, int stream, const struct destination *to,
                         const void *product, int ld);
    /* GEMM and scatter at once, without a C. NULL where the product has to pass through memory. */
    void (*update)(struct device *device, int stream, const struct gemm_call *call,
                   const struct destination *to);
    /* An event marks a point of a stream, and may be recorded again once it is reached. Only timed
     * ones can be given to `between`. NULL when out of memory. */
    struct event *(*event_new)(struct device *device, bool timed);
    void (*event_free)(struct device *device, struct event *event);
    void (*record)(struct device *device, int stream, struct event *event);
    /* What `stream` is given from now on waits for the event. */
    void (*follow)(struct device *device, int stream, struct event *event);
    /* Does not wait. Once it is true, `await` returns at once, with the device's status. */
    bool (*reached)(struct device *device, struct event *event);
    accsplit_status (*await)(struct device *device, struct event *event, accsplit_error *error);
    /* Seconds from one reached event to another; 0 after a failure. */
    double (*between)(struct device *device, struct event *first, struct event *second);
    /* y -= x over `count` doubles on stream 0: the ceiling that scatter is held against. */
    void (*subtract)(struct device *device, double *y, const double *x, int count);
    /* Queues work that does nothing on stream 0. */
    void (*launch_empty)(struct device *device);
    accsplit_status (*wait)(struct device *device, accsplit_error *error);
    /* The device's own time for what stream 0 is given between these two. The second waits. */
    void (*clock_start)(struct device *device);
    accsplit_status (*clock_stop)(struct device *device, double *seconds, accsplit_error *error);
    /* Opens a named range for a profiler, or with NULL closes the last. */
    void (*range)(struct device *device, const char *name);
    void (*close)(struct device *device);
    /* Its memory, for the memory benchmark, to be closed first. NULL if it shares the host's. */
    accsplit_status (*open_memory)(struct device *device, struct memory **memory,
                                   accsplit_error *error);
};

struct device {
    const struct device_ops *ops;
    const struct panel_ops *panels;
    struct device_name name;
    struct device_traits traits;
    double cache_bytes; /* its last level; 0 when it shares the host's */
    char model[320], uuid[64], driver[64], bus_id[32]; /* empty for a pool */
    double free_bytes;                                 /* 0 when it shares the host's memory */
    double context_seconds, handle_seconds;            /* what opening it took */
    double solver_seconds;                             /* and readying it for panels */
    const char *const *scatter_variants; /* their names, the default first, then NULL */
    const char *const *batch_variants;   /* likewise, in the order of enum batch_variant */
};

static inline struct copy_call copy_of(void *to, const void *from, size_t bytes)
{
    return (struct copy_call){.to = to, .from = from, .bytes = bytes, .columns = 1};
}

/* Opens "cuda:N" or "pool:N"; otherwise the message says why there is no such device. A pool calls
 * `blas`, and binds a worker to each of `cpus` unless that is NULL. */
accsplit_status device_open(struct device_name name, const struct blas *blas, const int *cpus,
                            struct device **device, accsplit_error *error);

/* Starts `workers` threads. `cpus` has a CPU for each to be bound to, or is NULL. */
accsplit_status pool_open(int workers, const int *cpus, const struct blas *blas,
                          struct device **device, accsplit_error *error);

/* Loads the CUDA module and opens a GPU. Otherwise the message says why there is none. */
accsplit_status cuda_load(int index, struct device **device, accsplit_error *error);

/* The module's entry point. */
typedef accsplit_status cuda_open_function(int index, struct device **device,
                                           accsplit_error *error);
ACCSPLIT_API cuda_open_function accsplit_cuda_open;

#endif
