/* A memory under test: the table of functions that the host and the CUDA back end each fill. */
#ifndef DEVICE_MEMBENCH_H
#define DEVICE_MEMBENCH_H

#include <stdbool.h>

#include "accsplit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The widest is two 64-bit words that move as one. */
enum element { ELEMENT_INT8, ELEMENT_INT32, ELEMENT_UINT64, ELEMENT_INT128, ELEMENTS };

static inline uint64_t element_bytes(enum element element)
{
    return element == ELEMENT_INT8 ? 1 : UINT64_C(2) << element;
}

/* In the pattern of a seed, word i holds seed + i, cut to the word's width. */
enum memory_action {
    ACTION_READ,     /* adds up the words at `from` */
    ACTION_WRITE,    /* puts the pattern at `to` */
    ACTION_COPY,     /* from `from` to `to` */
    ACTION_CHECK,    /* counts what differs from the pattern at `from` */
    ACTION_REFERENCE /* copies with cudaMemcpy or a STREAM-style loop, whatever the launch shape */
};

enum memory_mode { MEMORY_SEQUENTIAL, MEMORY_CONCURRENT, MEMORY_DISTRIBUTED, MEMORY_MODES };

/* What a pass does in one chunk. */
struct memory_span {
    uint64_t from, to; /* bytes into the reservation, in multiples of 256 */
    uint64_t elements; /* a multiple of 64 */
    int blocks;
    /* Results, over all the launches. A distributed pass has no time for each span. */
    uint64_t sum;
    double seconds;
};

struct memory_pass {
    enum memory_action action;
    enum element element;
    enum memory_mode mode; /* a sequential pass has one span */
    uint64_t seed;
    uint64_t stride; /* under 2^31; visit i goes to element i * stride modulo their number */
    int block_threads, launches;
    struct memory_span *spans;
    int count;
};

struct memory;

struct memory_ops {
    /* Once, before any pass. No pass has more spans than `spans`. */
    accsplit_status (*reserve)(struct memory *memory, uint64_t bytes, int spans, int streams,
                               accsplit_error *error);
    /* Returns when the pass is over, with the time of all its launches. */
    accsplit_status (*run)(struct memory *memory, const struct memory_pass *pass, double *seconds,
                           accsplit_error *error);
    void (*close)(struct memory *memory);
};

struct memory {
    const struct memory_ops *ops;
    bool is_gpu;
    double free_bytes;
    /* On the host a block is one thread, and the device is full with one block for each. */
    int full_blocks, most_block_threads;
};

/* The host's memory, under a team of OpenMP threads. */
accsplit_status host_memory_open(int threads, struct memory **memory, accsplit_error *error);

#ifdef __cplusplus
}
#endif

#endif
