/* Host threads that work beside the caller. */
#include "device/host/threads.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

enum { CACHE_LINE = 64, TURNS_BEFORE_YIELD = 64 };

/* Waking a sleeper costs tens of microseconds, so a thread stays awake over short gaps. */
static const double awake_seconds = 1e-3;

struct team_member {
    alignas(CACHE_LINE) atomic_uint rounds; /* that it has been called for */
    struct thread_team *team;
    int number;
    enum { ABSENT, RUNNING, GONE /* idle, and detached */ } state; /* under the team's mutex */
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
    atomic_bool is_in_use;
    femode_t arithmetic;       /* the caller's rounding, and its other modes */
    void (*work)(void *, int); /* NULL: quit */
    void *argument;
    alignas(CACHE_LINE) atomic_int working;
    struct team_member members[];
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

/* A yield to a busy thread loses a whole time slice, whereas a sleeper soon gets its CPU back. A
 * nap is too slow for a CPU that we have to ourselves, though. So a thread naps only after a slow
 * yield, for long enough that the next one costs a small share. */
static void give_way(unsigned turns)
{
    enum { TURNS_BEFORE_NAP = 8 * TURNS_BEFORE_YIELD, NAPPING_OVER_LOST = 20 };
    static _Thread_local double napping_until;
    double now = clock_seconds();
    if (now >= napping_until) {
        sched_yield();
        double lost = clock_seconds() - now;
        if (lost > awake_seconds / 2)
            napping_until = now + smaller(NAPPING_OVER_LOST * lost, IDLE_SECONDS);
    } else if (turns % TURNS_BEFORE_NAP == 0) {
        /* The C library's would be a point of cancellation. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1}, NULL);
    }
}

void spin_turn(unsigned *turns)
{
    if (++*turns % TURNS_BEFORE_YIELD == 0)
        give_way(*turns);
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

/* False if the thread is to leave. It then still counts as a sleeper, so that the caller looks. */
static bool sleep_until_called(struct team_member *self, unsigned done)
{
    struct thread_team *team = self->team;
    pthread_mutex_lock(&team->mutex);
    atomic_fetch_add(&team->sleepers, 1);
    while (self->state == RUNNING && atomic_load(&self->rounds) == done) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += IDLE_SECONDS;
        if (pthread_cond_timedwait(&team->wake, &team->mutex, &deadline) == ETIMEDOUT &&
            !atomic_load(&team->is_in_use))
            self->state = GONE;
    }
    bool stays = self->state == RUNNING;
    if (!stays)
        pthread_detach(pthread_self());
    atomic_fetch_sub(&team->sleepers, stays);
    pthread_mutex_unlock(&team->mutex);
    return stays;
}

static bool await_round(struct team_member *self, unsigned done)
{
    double since = clock_seconds();
    for (unsigned turns = 0; atomic_load(&self->rounds) == done;) {
        spin_turn(&turns);
        if (turns % TURNS_BEFORE_YIELD == 0 && clock_seconds() - since >= awake_seconds)
            return sleep_until_called(self, done);
    }
    return true;
}

static void work_as(struct thread_team *team, int number)
{
    struct blas_thread saved;
    blas_enter(team->blas, &saved);
    team->work(team->argument, number);
    blas_leave(team->blas, &saved);
}

static void *serve(void *argument)
{
    struct team_member *self = argument;
    struct thread_team *team = self->team;
    for (unsigned done = 0; await_round(self, done) && team->work; done++) {
        fesetmode(&team->arithmetic);
        work_as(team, self->number);
        atomic_fetch_sub(&team->working, 1);
    }
    return NULL;
}

static void call_members(struct thread_team *team, int threads, void (*work)(void *, int),
                         void *argument)
{
    team->work = work;
    team->argument = argument;
    fegetmode(&team->arithmetic);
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
    atomic_init(&team->is_in_use, false);
    for (int i = 0; i < team->most; i++)
        team->members[i] = (struct team_member){.team = team, .number = i};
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

static void end_threads(struct thread_team *team)
{
    if (team->generation == generation) {
        atomic_store(&team->is_in_use, true);
        call_members(team, team->most, NULL, NULL);
        for (int i = 1; i < team->most; i++) {
            pthread_mutex_lock(&team->mutex);
            bool runs = team->members[i].state == RUNNING;
            pthread_mutex_unlock(&team->mutex);
            if (runs)
                pthread_join(team->members[i].thread, NULL);
        }
    }
    forget_threads(team);
}

void thread_team_free(struct thread_team *team)
{
    if (team)
        end_threads(team);
    free(team);
}

void thread_team_move(struct thread_team *team, const cpu_set_t *cpus)
{
    if (team->has_cpus && CPU_EQUAL(cpus, &team->cpus))
        return;
    end_threads(team);
    team->cpus = *cpus;
    team->has_cpus = true;
}

static bool start_member(struct thread_team *team, struct team_member *member)
{
    if (member->state == GONE)
        atomic_fetch_sub(&team->sleepers, 1);
    atomic_store(&member->rounds, 0);
    bool runs = !thread_start(&member->thread, team->has_cpus ? &team->cpus : NULL, serve, member);
    member->state = runs ? RUNNING : ABSENT;
    return runs;
}

/* No member leaves while the team is in use. */
static int begin_use(struct thread_team *team, int threads)
{
    if (team->generation != generation)
        forget_threads(team);
    atomic_store(&team->is_in_use, true);
    threads = max_int(1, min_int(threads, team->most));
    if (threads <= team->started && !atomic_load(&team->sleepers))
        return threads;
    pthread_mutex_lock(&team->mutex);
    int ready = 1;
    while (ready < threads &&
           (team->members[ready].state == RUNNING || start_member(team, &team->members[ready])))
        ready++;
    team->started = ready;
    pthread_mutex_unlock(&team->mutex);
    return ready;
}

int thread_team_reserve(struct thread_team *team, int threads)
{
    threads = begin_use(team, threads);
    atomic_store(&team->is_in_use, false);
    return threads;
}

void thread_team_run(struct thread_team *team, int threads, void (*work)(void *, int),
                     void *argument)
{
    call_members(team, begin_use(team, threads), work, argument);
    work_as(team, 0);
    for (unsigned turns = 0; atomic_load(&team->working);)
        spin_turn(&turns);
    atomic_store_explicit(&team->is_in_use, false, memory_order_release);
}
