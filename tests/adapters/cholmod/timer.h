/* What the programs that time solvers share. */
#ifndef TESTS_ADAPTERS_CHOLMOD_TIMER_H
#define TESTS_ADAPTERS_CHOLMOD_TIMER_H

#include <cholmod.h>
#include <stdlib.h>

#define need(condition) ((condition) ? (void)0 : stop(#condition))

__attribute__((noreturn)) static inline void stop(const char *condition)
{
    fprintf(stderr, "timer: not true: %s\n", condition);
    exit(1);
}

/* The upper triangle that `timer prepare` saved, whose rows sum to one, and METIS's order of it. */
static inline cholmod_sparse *read_prepared(const char *path, int **order, cholmod_common *common)
{
    FILE *file = fopen(path, "rb");
    size_t sizes[2];
    need(file && fread(sizes, sizeof *sizes, 2, file) == 2);
    size_t n = sizes[0];
    cholmod_sparse *a = cholmod_allocate_sparse(n, n, sizes[1], 1, 1, 1, CHOLMOD_REAL, common);
    *order = calloc(n, sizeof **order);
    need(a && *order && fread(a->p, sizeof(int), n + 1, file) == n + 1);
    need(fread(a->i, sizeof(int), sizes[1], file) == sizes[1]);
    need(fread(a->x, sizeof(double), sizes[1], file) == sizes[1]);
    need(fread(*order, sizeof(int), n, file) == n);
    fclose(file);
    return a;
}

#endif
