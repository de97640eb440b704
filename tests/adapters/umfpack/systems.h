/* Test matrices for one variant of UMFPACK, which -DIS_COMPLEX and -DIS_WIDE choose, and calls of
 * the adapter or of the original behind it. */
#ifndef TESTS_ADAPTERS_UMFPACK_SYSTEMS_H
#define TESTS_ADAPTERS_UMFPACK_SYSTEMS_H

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <umfpack.h>

#if defined(IS_COMPLEX) && defined(IS_WIDE)
#define UMF(job) umfpack_zl_##job
#elif defined(IS_COMPLEX)
#define UMF(job) umfpack_zi_##job
#elif defined(IS_WIDE)
#define UMF(job) umfpack_dl_##job
#else
#define UMF(job) umfpack_di_##job
#endif

#ifdef IS_WIDE
typedef int64_t integer;
#else
typedef int32_t integer;
#endif

/* An array as arguments. If `split` is not 0, the imaginary parts lie so far behind the real ones.
 */
#ifdef IS_COMPLEX
enum { PARTS = 2 };
#define ARRAY(values, split) (values), (split) > 0 ? (values) + (split) : NULL
#define NO_ARRAY NULL, NULL
#else
enum { PARTS = 1 };
#define ARRAY(values, split) (values)
#define NO_ARRAY NULL
#endif

#define NAME_OF(function) #function
#define LOOKED_UP(function) ((__typeof__(function) *)original_function(NAME_OF(function)))
#define LOOKED_UP_AS(function) LOOKED_UP(function)
/* A function as the program reaches it, or with `ours` false, UMFPACK's own. */
#define BY(ours, job) ((ours) ? UMF(job) : LOOKED_UP_AS(UMF(job)))
void *original_function(const char *name);

#define EXPECT(condition, ...)                                                                     \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: not %s: ", __FILE__, __LINE__, #condition),            \
                    fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(1)))

void *allocated(size_t count, size_t bytes);

enum hardship {
    EASY,
    TINY_DIAGONALS,
    ZERO_DIAGONALS,
    BAD_SCALING,
    GROWTH,
    INDEFINITE,
    NEARLY_SINGULAR,
    HARDSHIPS
};

struct system {
    integer order, entries;
    integer *starts, *rows;
    double *values, *b; /* packed, unless `is_split` */
    bool is_split;
};

/* A grid's stencil with some entries missing. Each seed gives another pattern. */
struct system system_new(uint64_t seed, int side, enum hardship hardship);
void system_split(struct system *a);
void system_free(struct system *a);

/* The sum of Arioli, Demmel and Duff's two backward errors, in extended precision. */
double backward_error(const struct system *a, int transposition, const double *x);

/* A factorization, by the program's UMFPACK or the original. */
struct solver {
    bool ours;
    int status;
    void *symbolic, *numeric;
    double control[UMFPACK_CONTROL], info[UMFPACK_INFO];
};

struct solver solver_new(bool ours);
void solver_factor(struct solver *solver, const struct system *a);
/* Returns x, for the caller to free. */
double *solver_solve(struct solver *solver, const struct system *a, int which);
void solver_free(struct solver *solver);

/* Whether a Symbolic or Numeric is the adapter's. */
bool is_taken(const void *object);

#endif
