/* The thread counts of a BLAS: reading them, holding them to one, and putting them back. */
#ifndef DEVICE_HOST_BLAS_THREADS_H
#define DEVICE_HOST_BLAS_THREADS_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_BLAS_LIBRARIES = 4, BLIS_LOOPS = 5 };

/* A threaded library that our calls may end up in. */
struct threaded_library {
    enum { LIBRARY_OPENBLAS, LIBRARY_BLIS, LIBRARY_MKL } kind;
    enum {
        COUNT_OF_PROCESS,
        COUNT_OF_THREAD,
        COUNT_OF_OPENMP /* unless `leaves_openmp` is set, and then of the process */
    } scope;
    int (*get_threads)(void);
    void (*set_threads)(int64_t threads);
    const volatile int *leaves_openmp;
    int (*swap_threads)(int threads); /* MKL's way, in which 0 is the process's count */
    /* BLIS may have a count for each of its loops instead. */
    int (*get_ways[BLIS_LOOPS])(void);
    void (*set_ways)(int64_t jc, int64_t pc, int64_t ic, int64_t jr, int64_t ir);
    bool starts_at_one; /* so a count of 1 need not be the user's */
};

struct openmp_runtime {
    void (*set_num_threads)(int threads);
    int (*get_max_threads)(void), (*get_thread_limit)(void);
    int (*get_active_level)(void), (*get_max_active_levels)(void);
    int (*pause_resource_all)(int kind);
};

struct blas_controls {
    unsigned long long modules; /* that had been loaded when these were found */
    int count;
    struct threaded_library libraries[MOST_BLAS_LIBRARIES];
    struct openmp_runtime openmp; /* without a runtime, all NULL */
};

struct blas;

/* A count for the whole process is 1 from the first hold until the last release, which is given
 * what the hold returned. */
unsigned blas_hold(const struct blas *blas);
void blas_release(unsigned held);

struct blas_count {
    int threads, ways[BLIS_LOOPS];
};

struct blas_thread {
    struct blas_count counts[MOST_BLAS_LIBRARIES];
    int openmp;
    bool was_entered;
};

/* Between these two, and during a hold, the calling thread's calls run on that thread alone. */
void blas_enter(const struct blas *blas, struct blas_thread *saved);
void blas_leave(const struct blas *blas, const struct blas_thread *saved);
bool blas_is_entered(void);

/* The fewest threads that the program has allowed a threaded BLAS, and OpenMP, for the calling
 * thread; INT_MAX if it has set nothing. */
int blas_allowed_threads(const struct blas *blas);
int openmp_allowed_threads(const struct blas *blas);

/* Sets every count for good, for timing the BLAS's own team. */
void blas_set_threads(const struct blas *blas, int threads);

/* Ends the calling thread's idle OpenMP team. */
void openmp_end_team(const struct blas *blas);

#endif
