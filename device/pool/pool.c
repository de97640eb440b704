/* An accelerator made of host threads, with buffers of its own.
 *
 * Commands go through one ring, in order. Every worker does its slice of each command, and starts
 * on the next only when all have finished. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "device/device.h"
#include "device/host/scatter.h"

enum { RING = 256, FETCH_AHEAD = 4, CACHE_LINE = 64, SPINS_BEFORE_YIELD = 4096 };

/* A GPU needs no waking, so a worker stays awake across the gaps between updates. */
static const double awake_seconds = 0.05;

enum verb { NOTHING, COPY, GEMM, SCATTER, SUBTRACT, STAMP, QUIT };

struct command {
    alignas(CACHE_LINE) enum verb verb;
    union {
        struct copy_call copy; /* for SUBTRACT too */
        struct gemm_call gemm;
        struct scatter_call scatter;
        double *stamp;
    };
};

struct worker {
    alignas(CACHE_LINE) atomic_llong finished; /* commands */
    alignas(CACHE_LINE) struct pool *pool;
    int number, cpu;
    pthread_t thread;
};

struct pool {
    struct device device;
    const struct blas *blas;
    int count;
    struct worker *workers;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_int sleepers;
    alignas(CACHE_LINE) double started, stopped;
    alignas(CACHE_LINE) atomic_llong queued;
    alignas(CACHE_LINE) long long known_finished; /* by the thread that queues */
    struct command ring[RING];
};

static struct pool *pool_of(struct device *device)
{
    return (struct pool *)device;
}

static void await_finished(const struct pool *pool, long long commands)
{
    for (int w = 0; w < pool->count; w++)
        for (unsigned spins = 1; atomic_load(&pool->workers[w].finished) < commands; spins++)
            if (spins % SPINS_BEFORE_YIELD == 0)
                sched_yield();
}

/* Returns how many commands have been queued, once that is at least `commands`. */
static long long await_queued(struct pool *pool, long long commands)
{
    double since = 0;
    for (unsigned spins = 1; atomic_load(&pool->queued) < commands; spins++) {
        if (spins % SPINS_BEFORE_YIELD)
            continue;
        sched_yield();
        since = since > 0 ? since : clock_seconds();
        if (clock_seconds() - since < awake_seconds)
            continue;
        pthread_mutex_lock(&pool->mutex);
        atomic_fetch_add(&pool->sleepers, 1);
        while (atomic_load(&pool->queued) < commands)
            pthread_cond_wait(&pool->wake, &pool->mutex);
        atomic_fetch_sub(&pool->sleepers, 1);
        pthread_mutex_unlock(&pool->mutex);
    }
    return atomic_load(&pool->queued);
}

/* Where worker `number` starts on `total` items; with number + 1, where it ends. */
static size_t slice(const struct pool *pool, int number, size_t total)
{
    return total * (size_t)number / (size_t)pool->count;
}

static void run_copy(const struct pool *pool, int number, const struct copy_call *call)
{
    bool dense = call->to_pitch == call->bytes && call->from_pitch == call->bytes;
    size_t bytes = dense ? call->bytes * call->columns : call->bytes;
    size_t first = slice(pool, number, bytes);
    size_t end = slice(pool, number + 1, bytes);
    for (size_t column = 0; column < (dense ? 1 : call->columns); column++)
        memcpy((char *)call->to + column * call->to_pitch + first,
               (const char *)call->from + column * call->from_pitch + first, end - first);
}

static void run_subtract(const struct pool *pool, int number, const struct copy_call *call)
{
    double *y = call->to;
    const double *x = call->from;
    size_t end = slice(pool, number + 1, call->bytes / sizeof *y);
#pragma omp simd
    for (size_t i = slice(pool, number, call->bytes / sizeof *y); i < end; i++)
        y[i] -= x[i];
}

static void run_gemm(const struct pool *pool, int number, const struct gemm_call *call)
{
    bool by_rows = call->m > call->n && !call->lower;
    int first = (int)slice(pool, number, (size_t)(by_rows ? call->m : call->n));
    int end = (int)slice(pool, number + 1, (size_t)(by_rows ? call->m : call->n));
    struct gemm_call part = (by_rows ? gemm_rows : gemm_columns)(call, first, end);
    if (first < end)
        blas_gemm(pool->blas, &part);
}

/* The host's variants, and one for a whole product. */
enum { VARIANT_COLUMNS = HOST_VARIANTS };
static const char *const scatter_variants[] = {HOST_VARIANT_NAMES, "columns", NULL};

static void run_scatter(const struct pool *pool, int number, const struct scatter_call *call)
{
    size_t cols = (size_t)(call->end_col - call->first_col);
    int first = call->first_col + (int)slice(pool, number, cols);
    int end = call->first_col + (int)slice(pool, number + 1, cols);
    bool by_columns = call->variants[scatter_class(call->m / call->l_blocks)] == VARIANT_COLUMNS;
    if (by_columns && !call->lower) {
        scatter_columns(call, 0, first, end);
        return;
    }
    for (int j = call->first_block; j < call->end_block; j++) {
        int from = max_int(first, call->maps.col_start[j]);
        int to = min_int(end, call->maps.col_start[j + 1]);
        if (by_columns && from < to)
            scatter_columns(call, j, from, to);
        for (int i = call->lower ? j : 0; i < call->l_blocks && from < to && !by_columns; i++)
            scatter_pair(call, i, from, to);
    }
}

static void *work(void *argument)
{
    struct worker *self = argument;
    struct pool *pool = self->pool;
    if (self->cpu >= 0) {
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(self->cpu, &own);
        sched_setaffinity(0, sizeof own, &own);
    }
    /* Or the BLAS starts a team from this thread. It is looked up, so that a pool brings no OpenMP
     * runtime into a program that has none. */
    void (*set_threads)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    if (set_threads)
        set_threads(1);
    /* Each line that another core has written costs a long miss, so `queued` is read only when
     * the commands known of are done, and those are fetched ahead. */
    for (long long next = 0, known = 0;; next++) {
        if (next == known)
            known = await_queued(pool, next + 1);
        for (long long ahead = next + 1; ahead < known && ahead <= next + FETCH_AHEAD; ahead++)
            for (size_t at = 0; at < sizeof(struct command); at += CACHE_LINE)
                __builtin_prefetch((const char *)&pool->ring[ahead % RING] + at);
        if (pool->count > 1)
            await_finished(pool, next);
        const struct command *command = &pool->ring[next % RING];
        enum verb verb = command->verb;
        if (verb == COPY)
            run_copy(pool, self->number, &command->copy);
        else if (verb == GEMM)
            run_gemm(pool, self->number, &command->gemm);
        else if (verb == SCATTER)
            run_scatter(pool, self->number, &command->scatter);
        else if (verb == SUBTRACT)
            run_subtract(pool, self->number, &command->copy);
        else if (verb == STAMP && self->number == 0)
            *command->stamp = clock_seconds();
        else if (verb == QUIT)
            return NULL;
        atomic_store_explicit(&self->finished, next + 1, memory_order_release);
    }
}

static void queue(struct device *device, const struct command *command)
{
    struct pool *pool = pool_of(device);
    long long next = atomic_load_explicit(&pool->queued, memory_order_relaxed);
    if (next - pool->known_finished >= RING) {
        pool->known_finished = next - RING / 2;
        await_finished(pool, pool->known_finished);
    }
    pool->ring[next % RING] = *command;
    atomic_store(&pool->queued, next + 1);
    if (atomic_load(&pool->sleepers)) {
        pthread_mutex_lock(&pool->mutex);
        pthread_cond_broadcast(&pool->wake);
        pthread_mutex_unlock(&pool->mutex);
    }
}

static void *allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    (void)device, (void)kind;
    return pages_allocate(bytes);
}

static void release(struct device *device, enum memory_kind kind, void *memory)
{
    (void)device, (void)kind;
    free(memory);
}

static void copy(struct device *device, int stream, const struct copy_call *call)
{
    (void)stream;
    queue(device, &(struct command){.verb = COPY, .copy = *call});
}

static void gemm(struct device *device, int stream, const struct gemm_call *call)
{
    (void)stream;
    queue(device, &(struct command){.verb = GEMM, .gemm = *call});
}

static void scatter(struct device *device, int stream, const struct scatter_call *call)
{
    (void)stream;
    queue(device, &(struct command){.verb = SCATTER, .scatter = *call});
}

static void subtract(struct device *device, double *y, const double *x, int count)
{
    queue(device,
          &(struct command){.verb = SUBTRACT, .copy = copy_of(y, x, (size_t)count * sizeof *y)});
}

static void launch_empty(struct device *device)
{
    queue(device, &(struct command){.verb = NOTHING});
}

/* All streams are one queue, so each already follows the others. */
static void fork_streams(struct device *device, int streams)
{
    (void)device, (void)streams;
}

static accsplit_status wait_for_all(struct device *device, accsplit_error *error)
{
    (void)error;
    struct pool *pool = pool_of(device);
    pool->known_finished = atomic_load(&pool->queued);
    await_finished(pool, pool->known_finished);
    return ACCSPLIT_OK;
}

static void clock_start(struct device *device)
{
    queue(device, &(struct command){.verb = STAMP, .stamp = &pool_of(device)->started});
}

static accsplit_status clock_stop(struct device *device, double *seconds, accsplit_error *error)
{
    struct pool *pool = pool_of(device);
    queue(device, &(struct command){.verb = STAMP, .stamp = &pool->stopped});
    TRY(wait_for_all(device, error));
    *seconds = pool->stopped - pool->started;
    return ACCSPLIT_OK;
}

/* Profiler ranges belong to CUDA. */
static void range(struct device *device, const char *name)
{
    (void)device, (void)name;
}

static void close_pool(struct device *device)
{
    struct pool *pool = pool_of(device);
    queue(device, &(struct command){.verb = QUIT});
    for (int w = 0; w < pool->count; w++)
        pthread_join(pool->workers[w].thread, NULL);
    free(pool->workers);
    free(pool);
}

static const struct device_ops ops = {.allocate = allocate,
                                      .release = release,
                                      .send = copy,
                                      .receive = copy,
                                      .gemm = gemm,
                                      .scatter = scatter,
                                      .subtract = subtract,
                                      .launch_empty = launch_empty,
                                      .fork = fork_streams,
                                      .wait = wait_for_all,
                                      .clock_start = clock_start,
                                      .clock_stop = clock_stop,
                                      .range = range,
                                      .close = close_pool};

accsplit_status pool_open(int workers, const int *cpus, const struct blas *blas,
                          struct device **device, accsplit_error *error)
{
    double start = clock_seconds();
    struct pool *pool = aligned_alloc(CACHE_LINE, sizeof *pool);
    struct worker *crew = aligned_alloc(CACHE_LINE, (size_t)workers * sizeof *crew);
    if (!pool || !crew) {
        free(pool);
        free(crew);
        return FAIL_NO_MEMORY(error);
    }
    *pool = (struct pool){.device = {.ops = &ops,
                                     .name = {DEVICE_POOL, workers},
                                     .streams = 1,
                                     .scatter_variants = scatter_variants},
                          .blas = blas,
                          .workers = crew,
                          .mutex = PTHREAD_MUTEX_INITIALIZER,
                          .wake = PTHREAD_COND_INITIALIZER};
    /* No worker reads the count before the first command. */
    for (; pool->count < workers; pool->count++) {
        struct worker *worker = &crew[pool->count];
        *worker = (struct worker){
            .pool = pool, .number = pool->count, .cpu = cpus ? cpus[pool->count] : -1};
        int cause = pthread_create(&worker->thread, NULL, work, worker);
        if (cause) {
            close_pool(&pool->device);
            return FAIL(error, ACCSPLIT_DEVICE, "cannot start the pool's threads: %s",
                        strerror(cause));
        }
    }
    *device = &pool->device;
    launch_empty(*device);
    wait_for_all(*device, NULL);
    pool->device.context_seconds = clock_seconds() - start;
    return ACCSPLIT_OK;
}
