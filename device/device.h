/* An accelerator: the table of functions that every back end fills. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "base/device_name.h"
#include "device/host/blas.h"
#include "model/variant.h"

enum { MOST_STREAMS = 4 };

enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED };

struct device;
struct memory;

/* One thread at a time uses a device. Work is queued on a stream and runs in order on it; it may
 * not start before `wait`. After a failure, queued work is dropped and `wait` and `clock_stop`
 * return that failure. */
struct device_ops {
    /* NULL when there is no room, which is no failure of the device. */
    void *(*allocate)(struct device *device, enum memory_kind kind, size_t bytes);
    void (*release)(struct device *device, enum memory_kind kind, void *memory);
    void (*send)(struct device *device, int stream, const struct copy_call *call);
    void (*receive)(struct device *device, int stream, const struct copy_call *call);
    void (*gemm)(struct device *device, int stream, const struct gemm_call *call);
    void (*scatter)(struct device *device, int stream, const struct scatter_call *call);
    /* y -= x over `count` doubles on stream 0: the ceiling that scatter is held against. */
    void (*subtract)(struct device *device, double *y, const double *x, int count);
    /* Queues work that does nothing on stream 0. */
    void (*launch_empty)(struct device *device);
    /* Makes streams 1 to `streams` - 1 wait for what stream 0 has been given so far. */
    void (*fork)(struct device *device, int streams);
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
    struct device_name name;
    char model[320], uuid[64], driver[64], bus_id[32]; /* empty for a pool */
    double free_bytes;                                 /* 0 when it shares the host's memory */
    double context_seconds, handle_seconds;            /* what opening it took */
    int streams;                                       /* that can run side by side */
    const char *const *scatter_variants; /* their names, the default first, then NULL */
};

static inline struct copy_call copy_of(void *to, const void *from, size_t bytes)
{
    return (struct copy_call){.to = to, .from = from, .bytes = bytes, .columns = 1};
}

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
