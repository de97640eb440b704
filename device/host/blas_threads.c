/* Holding a BLAS to one thread for each call, and putting its settings back afterwards. */
#include <pthread.h>

#include "device/host/blas.h"

enum { MOST_LIBRARIES = 16 };

/* The setting belongs to the process, so the count of its users must too. */
static struct hold {
    void (*set_threads)(int64_t threads);
    int users, threads_before;
} holds[MOST_LIBRARIES];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool entered;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void guard_against_fork(void)
{
    pthread_atfork(lock, unlock, unlock);
}

static void count_users(const struct blas *blas, int change)
{
    if (!blas->set_threads || !blas->get_threads)
        return;
    lock();
    struct hold *hold = holds;
    while (hold < holds + MOST_LIBRARIES - 1 && hold->set_threads &&
           hold->set_threads != blas->set_threads)
        hold++;
    hold->set_threads = blas->set_threads;
    if (hold->users == 0)
        hold->threads_before = blas->get_threads();
    hold->users += change;
    if (hold->threads_before != 1 && hold->users == (change > 0))
        blas->set_threads(hold->users ? 1 : hold->threads_before);
    unlock();
}

void blas_hold(const struct blas *blas)
{
    count_users(blas, 1);
}

void blas_release(const struct blas *blas)
{
    count_users(blas, -1);
}

struct blas_thread blas_enter(const struct blas *blas)
{
    struct blas_thread saved = {.openmp = 1, .was_entered = entered};
    entered = true;
    if (blas->get_openmp_threads && blas->set_openmp_threads)
        saved.openmp = blas->get_openmp_threads();
    if (saved.openmp != 1)
        blas->set_openmp_threads(1);
    if (blas->swap_mkl_threads)
        saved.mkl = blas->swap_mkl_threads(1);
    return saved;
}

void blas_leave(const struct blas *blas, struct blas_thread saved)
{
    if (blas->swap_mkl_threads)
        blas->swap_mkl_threads(saved.mkl);
    if (saved.openmp != 1)
        blas->set_openmp_threads(saved.openmp);
    entered = saved.was_entered;
}

bool blas_is_entered(void)
{
    return entered;
}
