/* Host threads that work beside the caller. They are POSIX threads, since an OpenMP runtime would
 * clash with the program's own, and may hang after a fork. */
#ifndef DEVICE_HOST_THREADS_H
#define DEVICE_HOST_THREADS_H

#include <pthread.h>
#include <sched.h>

#include "device/host/blas.h"

/* A thread with nothing to do leaves after this long, since a process ends only with its last. */
enum { IDLE_SECONDS = 1 };

/* Starts a thread that takes no signal but its own faults, on `cpus` unless that is NULL. Returns 0
 * or an errno. */
int thread_start(pthread_t *thread, const cpu_set_t *cpus, void *(*run)(void *), void *argument);

/* Differs in the child of a fork, where the parent's threads and devices are gone. */
unsigned process_generation(void);

/* One turn of a loop that waits for another thread. It gives up the CPU now and then. */
void spin_turn(unsigned *turns);

struct thread_team;

/* A team of at most `most` threads, the caller among them, whose others stay on `cpus` (NULL: the
 * caller's). No thread starts yet. NULL when out of memory. */
struct thread_team *thread_team_new(int most, const cpu_set_t *cpus, const struct blas *blas);
void thread_team_free(struct thread_team *team);

/* Its threads stay on these CPUs from now on. */
void thread_team_move(struct thread_team *team, const cpu_set_t *cpus);

/* Starts threads as needed, and returns how many of `threads` can run side by side: at least 1. */
int thread_team_reserve(struct thread_team *team, int threads);

/* Calls work(argument, number) on as many threads as thread_team_reserve returns, each within
 * blas_enter and with the caller's rounding, and returns when all have. The caller is number 0. */
void thread_team_run(struct thread_team *team, int threads, void (*work)(void *, int),
                     void *argument);

#endif
