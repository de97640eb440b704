/* A pool's threads and commands. The commands lie in a ring of pages, which grows when full. */
#include "device/pool/queue.h"

#include <fenv.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
    pool_command *run;
    femode_t modes;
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
    struct page *page; /* of the last command that it took */
    cpu_set_t cpus;
    bool has_cpus;
    /* Under the mutex. A worker that is away has no thread at work, and counts as a sleeper. */
    bool is_away, has_thread;
    pthread_t thread;
};

struct pool_queue {
    int count;
    struct page *first;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_int sleepers;
    atomic_bool is_closing;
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

/* False if the worker is now away. */
static bool sleep_until_queued(struct worker *self, long long commands)
{
    struct pool_queue *queue = self->queue;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    pthread_mutex_lock(&queue->mutex);
    atomic_fetch_add(&queue->sleepers, 1);
    for (int cause = 0;
         !cause && atomic_load(&queue->queued) < commands && !atomic_load(&queue->is_closing);)
        cause = pthread_cond_timedwait(&queue->wake, &queue->mutex, &deadline);
    bool has_work = atomic_load(&queue->queued) >= commands;
    self->is_away = !has_work;
    if (self->is_away && !atomic_load(&queue->is_closing)) {
        pthread_detach(pthread_self());
        self->has_thread = false;
    }
    atomic_fetch_sub(&queue->sleepers, has_work);
    pthread_mutex_unlock(&queue->mutex);
    return has_work;
}

/* Until so many commands have been queued. False if the worker is away instead. */
static bool await_queued(struct worker *self, long long commands)
{
    double since = 0;
    for (unsigned turns = 0; atomic_load(&self->queue->queued) < commands;) {
        spin_turn(&turns);
        if (turns % TURNS_BETWEEN_CLOCKS)
            continue;
        since = since > 0 ? since : clock_seconds();
        if (clock_seconds() - since >= awake_seconds || atomic_load(&self->queue->is_closing))
            return sleep_until_queued(self, commands);
    }
    return true;
}

/* Works the commands that are queued by now. Each line that another core has written costs a long
 * miss, so `queued` is read once, and the next command is fetched ahead. */
static void work_queued(struct worker *self)
{
    struct pool_queue *queue = self->queue;
    const long long known = atomic_load(&queue->queued);
    for (long long next = atomic_load(&self->finished); next < known; next++) {
        if (next && next % PAGE_COMMANDS == 0)
            self->page = self->page->next;
        struct command *command = &self->page->commands[next % PAGE_COMMANDS];
        for (size_t at = 0; next + 1 < known && at < sizeof *command; at += CACHE_LINE)
            __builtin_prefetch((const char *)(command + 1) + at);
        if (queue->count > 1)
            pool_queue_await(queue, next);
        fesetmode(&command->modes);
        command->run(&self->facts, command->argument);
        atomic_store_explicit(&self->finished, next + 1, memory_order_release);
    }
}

static void *work(void *argument)
{
    struct worker *self = argument;
    blas_enter(self->facts.blas, &(struct blas_thread){0});
    while (await_queued(self, atomic_load(&self->finished) + 1))
        work_queued(self);
    return NULL;
}

/* Under the mutex, for a worker that is away. Returns 0 or an errno. */
static int start_thread(struct worker *worker)
{
    int cause =
        thread_start(&worker->thread, worker->has_cpus ? &worker->cpus : NULL, work, worker);
    worker->is_away = cause;
    worker->has_thread = !cause;
    atomic_fetch_sub(&worker->queue->sleepers, !cause);
    return cause;
}

/* The caller does the part of a worker whose thread does not start. */
static void wake_workers(struct pool_queue *queue)
{
    for (int w = 0; w < queue->count; w++) {
        struct worker *worker = &queue->workers[w];
        pthread_mutex_lock(&queue->mutex);
        if (w == 0)
            pthread_cond_broadcast(&queue->wake);
        bool is_missing = worker->is_away && start_thread(worker);
        pthread_mutex_unlock(&queue->mutex);
        if (!is_missing)
            continue;
        struct blas_thread saved;
        blas_enter(worker->facts.blas, &saved);
        work_queued(worker);
        blas_leave(worker->facts.blas, &saved);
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
    fegetmode(&command->modes);
    memcpy(command->argument, argument, bytes);
    atomic_store(&queue->queued, next + 1);
    if (atomic_load(&queue->sleepers))
        wake_workers(queue);
}

void pool_queue_close(struct pool_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    atomic_store(&queue->is_closing, true);
    pthread_cond_broadcast(&queue->wake);
    pthread_mutex_unlock(&queue->mutex);
    for (int w = 0; w < queue->count; w++) {
        if (queue->workers[w].has_thread)
            pthread_join(queue->workers[w].thread, NULL);
        free(queue->workers[w].facts.scratch);
    }
    pthread_cond_destroy(&queue->wake);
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
    *worker =
        (struct worker){.facts = facts, .queue = queue, .page = queue->first, .has_cpus = cpus};
    queue->count++; /* no worker reads it before the first command */
    worker->facts.scratch = pages_allocate(TILE_BYTES);
    if (!worker->facts.scratch)
        return FAIL_NO_MEMORY(error);
    if (cpus)
        CPU_SET(cpus[facts.number], &worker->cpus);
    pthread_mutex_lock(&queue->mutex);
    int cause = start_thread(worker);
    pthread_mutex_unlock(&queue->mutex);
    if (cause)
        return FAIL(error, ACCSPLIT_DEVICE, "cannot start the pool's threads: %s", strerror(cause));
    return ACCSPLIT_OK;
}

accsplit_status pool_queue_open(int workers, const int *cpus, const struct blas *blas,
                                struct pool_queue **opened, accsplit_error *error)
{
    struct pool_queue *queue =
        aligned_alloc(CACHE_LINE, sizeof *queue + (size_t)workers * sizeof queue->workers[0]);
    if (!queue)
        return FAIL_NO_MEMORY(error);
    *queue = (struct pool_queue){.mutex = PTHREAD_MUTEX_INITIALIZER, .sleepers = workers};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->wake, &steady);
    pthread_condattr_destroy(&steady);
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
