/* The memory benchmark: what is asked, how the memory is cut up, and what was measured. */
#ifndef INSTRUMENTS_MEMBENCH_MEMBENCH_H
#define INSTRUMENTS_MEMBENCH_MEMBENCH_H

#include "calibrate/machine.h"
#include "db/results.h"
#include "device/membench.h"

#define GIB 0x1p30
#define MOST_GIB 1e6

/* Names in the order of their enums. */
#define MEMBENCH_TESTS "read|write|copy|random-read|random-write|random-copy"
#define MEMBENCH_MODES "sequential|concurrent|distributed"
#define MEMBENCH_POOLS "single|multi|all|manual"
#define MEMBENCH_DTYPES "int8|int32|uint64|int128"

enum memory_test {
    TEST_READ,
    TEST_WRITE,
    TEST_COPY,
    TEST_RANDOM_READ,
    TEST_RANDOM_WRITE,
    TEST_RANDOM_COPY,
    MEMORY_TESTS,
    TEST_REFERENCE = MEMORY_TESTS
};

enum block_pool { POOL_SINGLE, POOL_MULTI, POOL_ALL, POOL_MANUAL, BLOCK_POOLS };

enum { CHUNK_ALIGNMENT = 4096, MOST_CHUNKS = 16384, MOST_MANUAL_BLOCKS = 65535 };

struct chunk {
    uint64_t start, bytes;
};

struct membench_options {
    unsigned tests, modes, pools, dtypes;           /* a bit for each */
    const char *chunks;                             /* "START:SIZE,..." in GiB, or NULL */
    double chunk_gib, reserve_gib, memory_fraction; /* 0 is the default */
    double thread_fraction;
    int block_threads, blocks; /* -1 is as many as fill the device */
    int launches, repeats, streams;
    int prime; /* 0 has one chosen */
};

/* O2's defaults. */
struct membench_options membench_defaults(void);

struct membench_plan {
    struct membench_options options;
    uint64_t reserved_bytes, chunked_bytes, prime;
    struct chunk *chunks;
    int count;
    int full_blocks, block_threads;
};

/* Checks the options against the memory, of which it reserves none. Fails with ACCSPLIT_INVALID for
 * what cannot be run as asked. Free plan->chunks whatever this returns. */
accsplit_status membench_plan(const struct membench_options *options, const struct memory *memory,
                              struct membench_plan *plan, accsplit_error *error);

/* The elements that a test visits in a chunk. A copy goes from one half of it to the other. */
uint64_t membench_elements(struct chunk chunk, enum memory_test test, enum element element);

/* Reserves the memory, and runs, times and verifies every test. The rows so far are kept after a
 * failure; free rows->items. */
accsplit_status membench_run(const struct membench_plan *plan, struct memory *memory,
                             const struct progress *progress, struct membench_rows *rows,
                             accsplit_error *error);

/* Marks the rows of one test that are much slower than those of chunks like theirs. */
accsplit_status membench_mark_slow(struct membench_row *rows, int count, accsplit_error *error);

#endif
