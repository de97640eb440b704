/* The tasks are few and long, so one lock serves. */
#include "analysis/tasks.h"

#include "exec/executor.h"

/* The awaited task itself, or else the shallowest from `least_depth` on, which is the largest. */
static struct forked_task *take_task(struct task_pool *pool, const struct forked_task *awaited,
                                     int least_depth)
{
    struct forked_task **best = NULL;
    for (struct forked_task **link = &pool->waiting; *link; link = &(*link)->next)
        if (awaited->is_taken
                ? (*link)->depth >= least_depth && (!best || (*link)->depth <= (*best)->depth)
                : *link == awaited)
            best = link;
    struct forked_task *task = best ? *best : NULL;
    if (task) {
        *best = task->next;
        task->is_taken = true;
    }
    return task;
}

void task_join(struct task_pool *pool, struct forked_task *task)
{
    pthread_mutex_lock(&pool->lock);
    while (!task->is_done) {
        struct forked_task *taken = take_task(pool, task, task->depth + 1);
        if (!taken) {
            pthread_cond_wait(&pool->change, &pool->lock);
            continue;
        }
        pthread_mutex_unlock(&pool->lock);
        taken->run(taken->argument);
        pthread_mutex_lock(&pool->lock);
        taken->is_done = true;
        pthread_cond_broadcast(&pool->change);
    }
    pthread_mutex_unlock(&pool->lock);
}

void task_fork(struct task_pool *pool, struct forked_task *task)
{
    pthread_mutex_lock(&pool->lock);
    task->next = pool->waiting;
    pool->waiting = task;
    pthread_cond_broadcast(&pool->change);
    pthread_mutex_unlock(&pool->lock);
}

static void join_root(void *argument, int thread)
{
    (void)thread;
    struct task_pool *pool = argument;
    task_join(pool, pool->root);
}

void tasks_run(struct task_pool *pool, accsplit_exec *exec, int most_threads,
               struct forked_task *root)
{
    *pool = (struct task_pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, root, root};
    executor_run(exec, most_threads, join_root, pool);
    pthread_cond_destroy(&pool->change);
    pthread_mutex_destroy(&pool->lock);
}
