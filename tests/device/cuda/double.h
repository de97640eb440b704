/* A test double of the CUDA runtime and cuBLAS, for the back end's real host code and kernels.
 *
 * Queued work runs only during a wait or a query, with streams and a kernel's threads in a random
 * order. New memory is poisoned. The double prints the cause and aborts when:
 *  - a stream, event, handle or device memory is used while another device is current;
 *  - a copy, call or kernel leaves its allocation, or the host touches device memory;
 *  - two accesses to the same bytes, one a write, are not ordered by a stream, an event or a wait.
 *    That covers two threads of one kernel, which only a barrier of their block orders, and the
 *    host's accesses to pinned memory that is being copied;
 *  - a block's threads do not all meet at the same barrier, or one reads shared memory that none
 *    has written;
 *  - a thread that is capturing a graph waits, allocates, or uses pageable memory or an event that
 *    is not external.
 * What one host thread has waited for counts for all of them. Shared memory has a fixed size. The
 * double never ships, and none of its times is ever stored. */
#ifndef TESTS_DEVICE_CUDA_DOUBLE_H
#define TESTS_DEVICE_CUDA_DOUBLE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum double_fault_kind {
    FAULT_NONE,
    FAULT_ENTRY,    /* one entry x of the result, drawn by the seed, moves by size (1 + |x|) */
    FAULT_CONJUGATE /* all of the result is conjugated */
};

/* A wrong result that nothing reports, in one call of cuBLAS or cuSOLVER, or one kernel. */
struct double_fault {
    enum double_fault_kind kind;
    char type; /* of the entries */
    double size;
    /* Part of the call's name, such as "gemm", "syrk", "herk", "trsm" or "potrf". A kernel goes by
     * its argument's struct, such as "scatter" or "batch". NULL is any. */
    const char *call;
    long number;         /* among such calls, counted from 1 as they are queued; 0 is none */
    long seen;           /* such calls so far */
    const char *planted; /* the call's name, once it has run and a value has changed */
};

struct double_counts {
    long enqueued;     /* calls that gave a stream work, an event, a wait or a whole graph */
    long graphs;       /* launched, among those */
    size_t link_bytes; /* copied either way, or touched in pinned memory by a kernel */
    long threads;      /* that have run in the watched kernels */
    long writers;      /* among those, that have stored a result */
};

/* A test may change these between calls. */
struct double_state {
    int driver_version, gpus;
    size_t memory_bytes; /* of each GPU; 0 is 1 GiB */
    uint64_t seed;       /* of the orders; it moves on with each draw */
    /* Queued work does not run. Queries say so, and a call that may wait for it aborts. */
    bool held;
    long calls, failing_call; /* counted from 1; 0 fails none */
    const char *failed;       /* the name of the call that was made to fail */
    int live_objects;         /* allocations, streams, events and handles */
    size_t peak_bytes;        /* the most that any one GPU has held */
    unsigned contexts;        /* a bit for each GPU that has been started */
    struct double_fault fault;
    const char *uncapturable; /* part of the name of calls that spoil a capture, or NULL */
    const char *watched;      /* part of the name of the kernels whose threads are counted */
    /* Above 0, work is only counted, and one block in so many of the watched kernels runs. Nothing
     * else is computed or poisoned, and all that comes back is a small positive number. */
    int sampling;
    struct double_counts counts;
};

extern struct double_state cuda_double;

#ifdef __cplusplus
}
#endif

#endif
