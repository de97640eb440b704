/* Uses CHOLMOD in legal but unusual ways. Each case prints what it saw.
 *
 *   guest threads [openmp|blas|affinity|nthreads_max]   threads started within a limit, and after
 *   guest mixed|repeat|rounding|patterns|leave|fork|race|cancel */
#include <cholmod.h>
#include <dlfcn.h>
#include <fenv.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"

#define EITHER(grid, function, ...)                                                                \
    ((grid)->wide ? cholmod_l_##function(__VA_ARGS__, &(grid)->common)                             \
                  : cholmod_##function(__VA_ARGS__, &(grid)->common))

struct grid {
    bool wide;
    cholmod_common common;
    cholmod_sparse *a;
    cholmod_factor *l;
};

static void put_index(const struct grid *grid, void *array, size_t at, int value)
{
    if (grid->wide)
        ((int64_t *)array)[at] = value;
    else
        ((int32_t *)array)[at] = value;
}

static void grid_start(struct grid *grid, int side, bool wide, int xtype)
{
    int n = side * side * side;
    grid->wide = wide;
    (wide ? cholmod_l_start : cholmod_start)(&grid->common);
    grid->common.nmethods = 1;
    grid->common.method[0].ordering = CHOLMOD_AMD;
    cholmod_triplet *t = EITHER(grid, allocate_triplet, n, n, 4 * (size_t)n, 1, xtype);
    for (int j = 0; j < n; j++) {
        const int steps[] = {0, 1, side, side * side};
        for (int k = 0; k < 4; k++) {
            if (k && j / steps[k] % side == 0)
                continue;
            double *value = (double *)t->x + t->nnz * (xtype == CHOLMOD_REAL ? 1 : 2);
            value[0] = k ? -0.8 : 6.5;
            if (xtype != CHOLMOD_REAL)
                value[1] = k ? 0.6 : 0;
            put_index(grid, t->i, t->nnz, j - steps[k]);
            put_index(grid, t->j, t->nnz++, j);
        }
    }
    grid->a = EITHER(grid, triplet_to_sparse, t, 0);
    grid->l = EITHER(grid, analyze, grid->a);
    EITHER(grid, free_triplet, &t);
}

static void grid_finish(struct grid *grid)
{
    EITHER(grid, free_factor, &grid->l);
    EITHER(grid, free_sparse, &grid->a);
    (grid->wide ? cholmod_l_finish : cholmod_finish)(&grid->common);
}

static bool factors_rightly(struct grid *grid)
{
    EITHER(grid, factorize, grid->a, grid->l);
    cholmod_dense *b = EITHER(grid, ones, grid->a->nrow, 1, grid->a->xtype);
    cholmod_dense *x = EITHER(grid, solve, CHOLMOD_A, grid->l, b);
    double one[2] = {1, 0};
    double minus_one[2] = {-1, 0};
    bool is_right = EITHER(grid, sdmult, grid->a, 0, minus_one, one, x, b) &&
                    EITHER(grid, norm_dense, b, 0) < 1e-10 && grid->l->minor == grid->l->n;
    EITHER(grid, free_dense, &b);
    EITHER(grid, free_dense, &x);
    return is_right;
}

static struct grid shared;

/* ---- Limits on threads ---- */

static atomic_int started;

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    started++;
    return ((__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(thread, attr,
                                                                              start_routine, arg);
}

static void set_count(const char *function, int threads)
{
    ((void (*)(int))dlsym(RTLD_DEFAULT, function))(threads);
}

static int blas_count(void)
{
    return ((int (*)(void))dlsym(RTLD_DEFAULT, "openblas_get_num_threads"))();
}

static void set_limit(const char *kind, int threads, const cpu_set_t *all)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (strcmp(kind, "openmp") == 0)
        set_count("omp_set_num_threads", threads);
    else if (strcmp(kind, "blas") == 0)
        set_count("openblas_set_num_threads", threads);
    else if (strcmp(kind, "affinity") == 0)
        sched_setaffinity(0, sizeof one, threads == 1 ? &one : all);
#if CHOLMOD_MAIN_VERSION >= 5
    else if (strcmp(kind, "nthreads_max") == 0)
        shared.common.nthreads_max = threads;
#endif
}

static void count_threads(const char *kind)
{
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    printf("started");
    for (int threads = 1; threads <= 2; threads++) {
        set_limit(kind, threads, &all);
        started = 0;
        cholmod_factorize(shared.a, shared.l, &shared.common);
        printf(" %d", started);
    }
    printf("\n");
}

/* ---- One call after another ---- */

static void mix_kinds(void)
{
    uint64_t random = 1;
    int right = 0;
    for (int i = 0; i < 24; i++) {
        struct grid grid;
        grid_start(&grid, 13 + random_below(&random, 2), random_below(&random, 2),
                   random_below(&random, 3) ? CHOLMOD_REAL : CHOLMOD_COMPLEX);
        right += factors_rightly(&grid);
        grid_finish(&grid);
    }
    printf("%d of 24 right\n", right);
}

static void repeat(void)
{
    int right = 0;
    for (int i = 0; i < 6; i++)
        right += factors_rightly(&shared);
    printf("%d of 6 right\n", right);
}

static uint64_t bits_when(int rounding)
{
    uint64_t hash = 0;
    fesetround(rounding);
    cholmod_factorize(shared.a, shared.l, &shared.common);
    fesetround(FE_TONEAREST);
    for (size_t i = 0; i < shared.l->xsize; i++)
        hash = random_mix(hash ^ ((const uint64_t *)shared.l->x)[i]);
    return hash;
}

/* A worker with its first mode would give neither of the two results that one thread gives. */
static void change_rounding(void)
{
    const int roundings[] = {FE_UPWARD, FE_TONEAREST};
    uint64_t first[2];
    int same = 0;
    for (int i = 0; i < 10; i++) {
        uint64_t bits = bits_when(roundings[i % 2]);
        first[i % 2] = i < 2 ? bits : first[i % 2];
        same += i >= 2 && bits == first[i % 2] && first[0] != first[1];
    }
    printf("%d of 8 the same\n", same);
}

static void go_through_patterns(void)
{
    for (int side = 13; side < 22; side++) {
        struct grid grid;
        grid_start(&grid, side, false, CHOLMOD_REAL);
        cholmod_factorize(grid.a, grid.l, &grid.common);
        grid_finish(&grid);
        struct mallinfo2 heap = mallinfo2();
        printf("%zu\n", (heap.uordblks + heap.hblkhd) >> 20);
    }
}

/* ---- Beside another thread's factorization ---- */

static atomic_bool is_inside, may_go_on;

/* The first call waits, so that the main thread acts while a factorization runs. */
void dpotrf_(void *triangle, void *n, void *a, void *lda, void *info, size_t length);
void dpotrf_(void *triangle, void *n, void *a, void *lda, void *info, size_t length)
{
    for (is_inside = true; !may_go_on;)
        usleep(1000);
    ((__typeof__(dpotrf_) *)dlsym(RTLD_NEXT, "dpotrf_"))(triangle, n, a, lda, info, length);
}

static void *factor_shared(void *unused)
{
    cholmod_factorize(shared.a, shared.l, &shared.common);
    return unused;
}

static void act_meanwhile(const char *action)
{
    pthread_t thread;
    int status = 0;
    may_go_on = false;
    pthread_create(&thread, NULL, factor_shared, NULL);
    while (!is_inside)
        usleep(1000);
    int during = blas_count();
    if (strcmp(action, "race") == 0)
        set_count("openblas_set_num_threads", 3);
    else if (strcmp(action, "cancel") == 0)
        pthread_cancel(thread);
    else if (fork() == 0)
        _exit(blas_count());
    else
        wait(&status);
    may_go_on = true;
    pthread_join(thread, NULL);
    printf("during %d, child %d, after %d\n", during, WEXITSTATUS(status), blas_count());
    repeat();
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    may_go_on = true;
    grid_start(&shared, 16, false, CHOLMOD_REAL);
    if (strcmp(name, "threads") == 0)
        count_threads(argc > 2 ? argv[2] : "");
    else if (strcmp(name, "mixed") == 0)
        mix_kinds();
    else if (strcmp(name, "repeat") == 0)
        repeat();
    else if (strcmp(name, "rounding") == 0)
        change_rounding();
    else if (strcmp(name, "patterns") == 0)
        go_through_patterns();
    else if (strcmp(name, "leave") == 0)
        pthread_exit(factor_shared(NULL));
    else
        act_meanwhile(name);
    grid_finish(&shared);
    return 0;
}
