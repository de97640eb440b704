/* Has two executors find the BLAS that it is linked with. It prints the threads that they use,
 * those that were started from within their work, and the BLAS's own count while both work, after
 * one has finished, and after both have. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "accsplit_exec.h"

#ifdef BLIS
#define get_count bli_thread_get_num_threads
#define set_count bli_thread_set_num_threads
#else
#define get_count openblas_get_num_threads
#define set_count openblas_set_num_threads
#endif
int get_count(void);
void set_count(long threads);

static atomic_int nested;

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    nested += accsplit_exec_is_working();
    return ((__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(thread, attr,
                                                                              start_routine, arg);
}

enum { SIDE = 600, DEPTH = 40 };

static double panels[2][SIDE * SIDE], factor[SIDE * DEPTH];
static int32_t rows[SIDE];
static accsplit_error error;

static void check(int failed)
{
    if (failed) {
        fprintf(stderr, "failed: %s\n", error.message);
        _exit(1);
    }
}

static void submit(accsplit_exec *exec)
{
    accsplit_blocks blocks = {(int32_t[]){SIDE / 2, SIDE}, 2, 0};
    accsplit_task task = {{blocks, blocks, DEPTH},
                          rows,
                          rows,
                          factor,
                          factor,
                          SIDE,
                          DEPTH,
                          .split = &(accsplit_split){.acc_blocks = 1}};
    check(accsplit_exec_submit(exec, &task, NULL, &error));
}

static void finish(accsplit_exec *exec, const double *panel, int updates)
{
    check(accsplit_exec_finish(exec, &error));
    for (int i = 0; i < SIDE * SIDE; i++)
        check(panel[i] != -4.0 * DEPTH * updates);
}

int main(void)
{
    for (int i = 0; i < SIDE * DEPTH; i++) {
        factor[i] = 2;
        rows[i % SIDE] = i % SIDE;
    }
    set_count(2);
    accsplit_exec *execs[2];
    for (int i = 0; i < 2; i++) {
        accsplit_panel panel = {ACCSPLIT_PANEL_L, 0, SIDE, SIDE, rows, .values = panels[i]};
        check(accsplit_exec_open(&(accsplit_exec_settings){.device = "pool:1", .threads = 3},
                                 &execs[i], &error) ||
              accsplit_exec_register(execs[i], &panel, &error));
        submit(execs[i]);
    }
    int during = get_count();
    finish(execs[0], panels[0], 1);
    int between = get_count();
    finish(execs[1], panels[1], 1);

    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        submit(execs[0]);
        finish(execs[0], panels[0], 2);
        _exit(0);
    }
    int status = 1;
    check(waitpid(child, &status, 0) < 0 || status);
    accsplit_exec_totals totals;
    accsplit_exec_report(execs[0], &totals);
    printf("threads %d, offloaded %d, nested %d, counts %d %d %d\n", totals.threads,
           (int)totals.offloaded, nested, during, between, get_count());
    accsplit_exec_close(execs[0]);
    accsplit_exec_close(execs[1]);
    return 0;
}
