/* The thread counts of a BLAS: reading them, holding them to one, and putting them back. */
#include <limits.h>
#include <pthread.h>

#include "base/util.h"
#include "device/host/blas.h"
#include "device/host/modules.h"

/* ---- One library's count ---- */

static struct blas_count read_count(const struct threaded_library *library)
{
    struct blas_count count = {.threads = library->get_threads()};
    for (int i = 0; library->set_ways && i < BLIS_LOOPS; i++)
        count.ways[i] = library->get_ways[i]();
    return count;
}

static int ways_of(const struct blas_count *count)
{
    int product = 1;
    for (int i = 0; i < BLIS_LOOPS; i++)
        product *= max_int(count->ways[i], 1);
    return product;
}

static bool is_threaded(const struct blas_count *count)
{
    /* An older BLIS has -1 until it is told, and then follows OpenMP's variable. */
    return count->threads > 1 || ways_of(count) > 1;
}

static void set_to_one(const struct threaded_library *library, const struct blas_count *before)
{
    if (ways_of(before) > 1)
        library->set_ways(1, 1, 1, 1, 1);
    if (is_threaded(before))
        library->set_threads(1);
}

static void put_back(const struct threaded_library *library, const struct blas_count *count)
{
    const int *ways = count->ways;
    if (is_threaded(count))
        library->set_threads(count->threads);
    if (ways_of(count) > 1)
        library->set_ways(ways[0], ways[1], ways[2], ways[3], ways[4]);
}

static bool is_of_process(const struct threaded_library *library)
{
    return library->scope == COUNT_OF_PROCESS ||
           (library->leaves_openmp && *library->leaves_openmp);
}

/* ---- Counts of the process ---- */

/* The setting belongs to the process, so the count of its users must too. */
static struct hold {
    struct threaded_library library;
    struct blas_count before;
    int users;
} holds[sizeof(unsigned) * CHAR_BIT];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Any other count than 1 is one that the program has set meanwhile. */
static void end_hold(struct hold *hold)
{
    hold->users = 0;
    if (hold->library.get_threads() == 1)
        put_back(&hold->library, &hold->before);
}

static void end_holds_in_child(void)
{
    for (struct hold *hold = holds; hold < holds + COUNT(holds); hold++)
        if (hold->users)
            end_hold(hold);
    unlock();
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(lock, unlock, end_holds_in_child);
}

/* The library's hold, or a free one. */
static struct hold *hold_of(const struct threaded_library *library)
{
    struct hold *hold = holds;
    while (hold < holds + COUNT(holds) - 1 && hold->library.set_threads &&
           hold->library.set_threads != library->set_threads)
        hold++;
    return hold;
}

unsigned blas_hold(const struct blas *blas)
{
    unsigned held = 0;
    for (int i = 0; i < blas->controls.count; i++) {
        const struct threaded_library *library = &blas->controls.libraries[i];
        if (!is_of_process(library))
            continue;
        lock();
        struct hold *hold = hold_of(library);
        if (hold->users++ == 0) {
            hold->library = *library;
            hold->before = read_count(library);
            set_to_one(library, &hold->before);
        }
        held |= 1U << (hold - holds);
        unlock();
    }
    return held;
}

void blas_release(unsigned held)
{
    for (; held; held &= held - 1) {
        struct hold *hold = &holds[__builtin_ctz(held)];
        lock();
        if (hold->users == 1)
            end_hold(hold);
        else if (hold->users)
            hold->users--;
        unlock();
    }
}

/* ---- Counts of the calling thread ---- */

static _Thread_local bool entered;

void blas_enter(const struct blas *blas, struct blas_thread *saved)
{
    const struct blas_controls *controls = &blas->controls;
    saved->was_entered = entered;
    entered = true;
    saved->openmp = controls->openmp.set_num_threads ? controls->openmp.get_max_threads() : 1;
    if (saved->openmp != 1)
        controls->openmp.set_num_threads(1);
    for (int i = 0; i < controls->count; i++) {
        const struct threaded_library *library = &controls->libraries[i];
        if (library->swap_threads) {
            saved->counts[i].threads = library->swap_threads(1);
        } else if (library->scope == COUNT_OF_THREAD) {
            saved->counts[i] = read_count(library);
            set_to_one(library, &saved->counts[i]);
        }
    }
}

void blas_leave(const struct blas *blas, const struct blas_thread *saved)
{
    const struct blas_controls *controls = &blas->controls;
    for (int i = controls->count - 1; i >= 0; i--) {
        const struct threaded_library *library = &controls->libraries[i];
        if (library->swap_threads)
            library->swap_threads(saved->counts[i].threads);
        else if (library->scope == COUNT_OF_THREAD)
            put_back(library, &saved->counts[i]);
    }
    if (saved->openmp != 1)
        controls->openmp.set_num_threads(saved->openmp);
    entered = saved->was_entered;
}

bool blas_is_entered(void)
{
    return entered;
}

/* ---- What the program allows ---- */

static int allowed_by(const struct threaded_library *library)
{
    if (library->scope == COUNT_OF_OPENMP && !is_of_process(library))
        return INT_MAX;
    lock();
    const struct hold *hold = hold_of(library);
    struct blas_count count =
        is_of_process(library) && hold->users ? hold->before : read_count(library);
    unlock();
    int threads = ways_of(&count) > 1 ? ways_of(&count) : count.threads;
    bool is_serial =
        threads == 1 && (library->starts_at_one ||
                         (library->kind == LIBRARY_MKL && modules_include("mkl_sequential")));
    return threads < 1 || is_serial ? INT_MAX : threads;
}

int blas_allowed_threads(const struct blas *blas)
{
    int threads = INT_MAX;
    for (int i = 0; i < blas->controls.count; i++)
        threads = min_int(threads, allowed_by(&blas->controls.libraries[i]));
    return threads;
}

int openmp_allowed_threads(const struct blas *blas)
{
    const struct openmp_runtime *openmp = &blas->controls.openmp;
    if (!openmp->set_num_threads)
        return INT_MAX;
    bool may_nest = openmp->get_active_level() < openmp->get_max_active_levels();
    return may_nest ? min_int(openmp->get_max_threads(), openmp->get_thread_limit()) : 1;
}

void blas_set_threads(const struct blas *blas, int threads)
{
    const struct blas_controls *controls = &blas->controls;
    for (int i = 0; i < controls->count; i++) {
        const struct threaded_library *library = &controls->libraries[i];
        if (is_of_process(library) || library->kind == LIBRARY_BLIS)
            library->set_threads(threads);
    }
    if (controls->openmp.set_num_threads)
        controls->openmp.set_num_threads(threads);
}

void openmp_end_team(const struct blas *blas)
{
    enum { PAUSE_SOFT = 1 };
    if (blas->controls.openmp.pause_resource_all)
        blas->controls.openmp.pause_resource_all(PAUSE_SOFT);
}
