/* Host threads that work beside the caller. */
#include "device/host/threads.h"

#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"

enum { CACHE_LINE = 64, TURNS_BEFORE_YIELD = 64 };

/* Waking a sleeper costs tens of microseconds, so a thread stays awake over short gaps. */
static const double awake_seconds = 1e-3;

struct member {
    alignas(CACHE_LINE) atomic_uint rounds; /* that it has been called for */
    struct thread_team *team;
    int number;
    pthread_t thread;
};

struct thread_team {
    const struct blas *blas;
    cpu_set_t cpus;
    bool has_cpus;
    int most, started; /* both count the caller */
    unsigned generation;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_int sleepers;
    void (*work)(void *, int); /* NULL: quit */
    void *argument;
    alignas(CACHE_LINE) atomic_int working;
    struct member members[];
};

static unsigned generation;

static void note_fork(void)
{
    generation++;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

unsigned process_generation(void)
{
    return generation;
}

void spin_turn(unsigned *turns)
{
    if (++*turns % TURNS_BEFORE_YIELD == 0)
        sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

int thread_start(pthread_t *thread, const cpu_set_t *cpus, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    /* A fault that is blocked would end the process without the program's own handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    for (int i = 0; i < COUNT(faults); i++)
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    /* If the CPUs have been taken away since, the thread works where it is. */
    if (!cause && cpus)
        pthread_setaffinity_np(*thread, sizeof *cpus, cpus);
    return cause;
}

static void await_round(struct member *self, unsigned done)
{
    struct thread_team *team = self->team;
    double since = clock_seconds();
    for (unsigned turns = 0; atomic_load(&self->rounds) == done;) {
        spin_turn(&turns);
        if (turns % TURNS_BEFORE_YIELD || clock_seconds() - since < awake_seconds)
            continue;
        pthread_mutex_lock(&team->mutex);
        atomic_fetch_add(&team->sleepers, 1);
        while (atomic_load(&self->rounds) == done)
            pthread_cond_wait(&team->wake, &team->mutex);
        atomic_fetch_sub(&team->sleepers, 1);
        pthread_mutex_unlock(&team->mutex);
    }
}

static void *serve(void *argument)
{
    struct member *self = argument;
    struct thread_team *team = self->team;
    (void)blas_enter(team->blas);
    for (unsigned done = 0;; done++) {
        await_round(self, done);
        if (!team->work)
            return NULL;
        team->work(team->argument, self->number);
        atomic_fetch_sub(&team->working, 1);
    }
}

static void call_members(struct thread_team *team, int threads, void (*work)(void *, int),
                         void *argument)
{
    team->work = work;
    team->argument = argument;
    atomic_store(&team->working, threads - 1);
    for (int i = 1; i < threads; i++)
        atomic_fetch_add(&team->members[i].rounds, 1);
    if (threads > 1 && atomic_load(&team->sleepers)) {
        pthread_mutex_lock(&team->mutex);
        pthread_cond_broadcast(&team->wake);
        pthread_mutex_unlock(&team->mutex);
    }
}

static void forget_threads(struct thread_team *team)
{
    team->started = 1;
    team->generation = generation;
    team->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    team->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    atomic_init(&team->sleepers, 0);
}

struct thread_team *thread_team_new(int most, const cpu_set_t *cpus, const struct blas *blas)
{
    most = max_int(most, 1);
    struct thread_team *team =
        aligned_alloc(CACHE_LINE, sizeof *team + (size_t)most * sizeof team->members[0]);
    if (!team)
        return NULL;
    *team = (struct thread_team){.blas = blas, .has_cpus = cpus, .most = most};
    if (cpus)
        team->cpus = *cpus;
    forget_threads(team);
    return team;
}

void thread_team_free(struct thread_team *team)
{
    if (team && team->generation == generation) {
        call_members(team, team->started, NULL, NULL);
        for (int i = 1; i < team->started; i++)
            pthread_join(team->members[i].thread, NULL);
    }
    free(team);
}

int thread_team_reserve(struct thread_team *team, int threads)
{
    if (team->generation != generation)
        forget_threads(team);
    for (; team->started < min_int(threads, team->most); team->started++) {
        struct member *member = &team->members[team->started];
        *member = (struct member){.team = team, .number = team->started};
        if (thread_start(&member->thread, team->has_cpus ? &team->cpus : NULL, serve, member))
            break;
    }
    return max_int(1, min_int(threads, team->started));
}

void thread_team_run(struct thread_team *team, int threads, void (*work)(void *, int),
                     void *argument)
{
    call_members(team, thread_team_reserve(team, threads), work, argument);
    struct blas_thread saved = blas_enter(team->blas);
    work(argument, 0);
    blas_leave(team->blas, saved);
    for (unsigned turns = 0; atomic_load(&team->working);)
        spin_turn(&turns);
}
