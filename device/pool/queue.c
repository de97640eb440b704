/* A pool's threads and commands. The commands lie in a ring of pages, which grows when full. */
#include "device/pool/queue.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "device/host/threads.h"
#include "device/host/tiles.h"

enum { PAGE_COMMANDS = 128, CACHE_LINE = 64, TURNS_BETWEEN_CLOCKS = 256 };

/* A GPU needs no waking, so a worker stays awake across the gaps between updates. */
static const double awake_seconds = 0.05;

struct command {
    alignas(CACHE_LINE) char argument[POOL_ARGUMENT_BYTES];
    pool_command *run; /* NULL: quit */
};

struct page {
    struct command commands[PAGE_COMMANDS];
    struct page *next;
    long long free_after; /* this many commands: by then no worker reads it or its `next` */
};

struct worker {
    alignas(CACHE_LINE) atomic_llong finished; /* commands */
    alignas(CACHE_LINE) struct pool_worker facts;
    struct pool_queue *queue;
    pthread_t thread;
};

struct pool_queue {
    int count;
    struct page *first;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_int sleepers;
    alignas(CACHE_LINE) atomic_llong queued;
    alignas(CACHE_LINE) struct page *filling;
    struct worker workers[];
};

long long pool_queue_count(const struct pool_queue *queue)
{
    return atomic_load(&queue->queued);
}

bool pool_queue_has_finished(const struct pool_queue *queue, long long commands)
{
    for (int w = 0; w < queue->count; w++)
        if (atomic_load(&queue->workers[w].finished) < commands)
            return false;
    return true;
}

void pool_queue_await(const struct pool_queue *queue, long long commands)
{
    for (unsigned turns = 0; !pool_queue_has_finished(queue, commands);)
        spin_turn(&turns);
}

/* Returns how many commands have been queued, once that is at least `commands`. */
static long long await_queued(struct pool_queue *queue, long long commands)
{
    double since = 0;
    for (unsigned turns = 0; atomic_load(&queue->queued) < commands;) {
        spin_turn(&turns);
        if (turns % TURNS_BETWEEN_CLOCKS)
            continue;
        since = since > 0 ? since : clock_seconds();
        if (clock_seconds() - since < awake_seconds)
            continue;
        pthread_mutex_lock(&queue->mutex);
        atomic_fetch_add(&queue->sleepers, 1);
        while (atomic_load(&queue->queued) < commands)
            pthread_cond_wait(&queue->wake, &queue->mutex);
        atomic_fetch_sub(&queue->sleepers, 1);
        pthread_mutex_unlock(&queue->mutex);
    }
    return atomic_load(&queue->queued);
}

static void *work(void *argument)
{
    struct worker *self = argument;
    struct pool_queue *queue = self->queue;
    struct page *page = queue->first;
    (void)blas_enter(self->facts.blas);
    /* Each line that another core has written costs a long miss, so `queued` is read only when
     * the commands known of are done, and the next of those is fetched ahead. */
    for (long long next = 0, known = 0;; next++) {
        if (next == known)
            known = await_queued(queue, next + 1);
        if (next && next % PAGE_COMMANDS == 0)
            page = page->next;
        struct command *command = &page->commands[next % PAGE_COMMANDS];
        for (size_t at = 0; next + 1 < known && at < sizeof *command; at += CACHE_LINE)
            __builtin_prefetch((const char *)(command + 1) + at);
        if (queue->count > 1)
            pool_queue_await(queue, next);
        if (!command->run)
            return NULL;
        command->run(&self->facts, command->argument);
        atomic_store_explicit(&self->finished, next + 1, memory_order_release);
    }
}

/* Links a page into the ring after another, or with NULL makes it a ring of its own. */
static struct page *page_after(struct page *before)
{
    struct page *page = aligned_alloc(CACHE_LINE, sizeof *page);
    if (!page)
        return NULL;
    page->free_after = 0;
    page->next = before ? before->next : page;
    if (before)
        before->next = page;
    return page;
}

void pool_queue_add(struct pool_queue *queue, pool_command *run, const void *argument, size_t bytes)
{
    long long next = atomic_load_explicit(&queue->queued, memory_order_relaxed);
    if (next && next % PAGE_COMMANDS == 0) {
        struct page *full = queue->filling;
        full->free_after = next + 1;
        if (!pool_queue_has_finished(queue, full->next->free_after) && !page_after(full))
            pool_queue_await(queue, full->next->free_after);
        queue->filling = full->next;
    }
    struct command *command = &queue->filling->commands[next % PAGE_COMMANDS];
    command->run = run;
    memcpy(command->argument, argument, bytes);
    atomic_store(&queue->queued, next + 1);
    if (atomic_load(&queue->sleepers)) {
        pthread_mutex_lock(&queue->mutex);
        pthread_cond_broadcast(&queue->wake);
        pthread_mutex_unlock(&queue->mutex);
    }
}

void pool_queue_close(struct pool_queue *queue)
{
    if (queue->count)
        pool_queue_add(queue, NULL, "", 0);
    for (int w = 0; w < queue->count; w++) {
        pthread_join(queue->workers[w].thread, NULL);
        free(queue->workers[w].facts.scratch);
    }
    while (queue->first && queue->first->next != queue->first) {
        struct page *page = queue->first->next;
        queue->first->next = page->next;
        free(page);
    }
    free(queue->first);
    free(queue);
}

static accsplit_status add_worker(struct pool_queue *queue, struct pool_worker facts,
                                  const int *cpus, accsplit_error *error)
{
    struct worker *worker = &queue->workers[facts.number];
    *worker = (struct worker){.facts = facts, .queue = queue};
    worker->facts.scratch = pages_allocate(TILE_BYTES);
    if (!worker->facts.scratch)
        return FAIL_NO_MEMORY(error);
    cpu_set_t own;
    CPU_ZERO(&own);
    if (cpus)
        CPU_SET(cpus[facts.number], &own);
    int cause = thread_start(&worker->thread, cpus ? &own : NULL, work, worker);
    if (cause) {
        free(worker->facts.scratch);
        return FAIL(error, ACCSPLIT_DEVICE, "cannot start the pool's threads: %s", strerror(cause));
    }
    queue->count++; /* no worker reads it before the first command */
    return ACCSPLIT_OK;
}

accsplit_status pool_queue_open(int workers, const int *cpus, const struct blas *blas,
                                struct pool_queue **opened, accsplit_error *error)
{
    struct pool_queue *queue =
        aligned_alloc(CACHE_LINE, sizeof *queue + (size_t)workers * sizeof queue->workers[0]);
    if (!queue)
        return FAIL_NO_MEMORY(error);
    *queue =
        (struct pool_queue){.mutex = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    queue->filling = queue->first = page_after(NULL);
    accsplit_status status =
        queue->first && page_after(queue->first) ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
    for (int w = 0; w < workers && !status; w++)
        status = add_worker(queue, (struct pool_worker){w, workers, blas, NULL}, cpus, error);
    if (status)
        pool_queue_close(queue);
    else
        *opened = queue;
    return status;
}
