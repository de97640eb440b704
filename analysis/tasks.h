/* Fork and join on the executor's threads. */
#ifndef ANALYSIS_TASKS_H
#define ANALYSIS_TASKS_H

#include <pthread.h>
#include <stdbool.h>

#include "accsplit_exec.h"

struct forked_task {
    void (*run)(void *argument);
    void *argument;
    int depth; /* more than that of the task that forks it */
    /* The rest starts from zero. */
    struct forked_task *next;
    bool is_taken, is_done;
};

struct task_pool {
    pthread_mutex_t lock;
    pthread_cond_t change;
    struct forked_task *root, *waiting;
};

/* Returns when the root has, which joins what it forks. */
void tasks_run(struct task_pool *pool, accsplit_exec *exec, int most_threads,
               struct forked_task *root);

void task_fork(struct task_pool *pool, struct forked_task *task);

/* Runs the task unless another thread has taken it. While it waits for that one, it takes others
 * that are deeper, which bounds its stack. */
void task_join(struct task_pool *pool, struct forked_task *task);

#endif
