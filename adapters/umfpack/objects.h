/* Our Symbolic and Numeric, and what the files of the module's part share. */
#ifndef ADAPTERS_UMFPACK_OBJECTS_H
#define ADAPTERS_UMFPACK_OBJECTS_H

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "accsplit/analysis.h"
#include "adapters/umfpack/library.h"

/* UMFPACK's own object for one of ours. The first call that needs it makes it. */
struct their_object {
    pthread_mutex_t lock;
    void *object;
    double control[CONTROL_ENTRIES]; /* that ours was made with */
};

struct umf_symbolic {
    atomic_int holders; /* the program, and each Numeric */
    struct umf_library library;
    accsplit_matrix pattern; /* a copy, with the analysis's permutation and no values */
    int64_t entries;
    uint64_t checksum;
    bool had_values;
    accsplit_analysis *analysis;
    struct their_object theirs;
};

struct umf_factor {
    accsplit_plan *plan;
    accsplit_factor storage;
    double *divisors; /* of the matrix's rows */
    /* Its pivots meet the caller's tolerances. Otherwise it only serves checked, full solves. */
    bool is_whole;
};

struct umf_numeric {
    struct umf_symbolic *symbolic;
    accsplit_matrix matrix; /* that pattern, with a packed copy of the values */
    /* The factor is freed by the last of its users. The object itself is one, until it is left to
     * UMFPACK. */
    struct umf_factor factor;
    atomic_int users;
    atomic_bool is_left;
    struct their_object theirs;
};

static inline int umf_parts(const struct umf_symbolic *symbolic)
{
    return symbolic->library.type == 'z' ? 2 : 1;
}

/* ---- symbolic.c ---- */

void their_object_open(struct their_object *theirs, const double *control);
__typeof__(*accsplit_umfpack_calls.analyse) umf_analyse;
__typeof__(*accsplit_umfpack_calls.original_symbolic) umf_original_symbolic;
__typeof__(*accsplit_umfpack_calls.free_symbolic) umf_free_symbolic;
bool umf_has_pattern(const struct umf_symbolic *symbolic, const accsplit_matrix *a);

/* ---- numeric.c ---- */

__typeof__(*accsplit_umfpack_calls.factor) umf_factorize;
__typeof__(*accsplit_umfpack_calls.original_numeric) umf_original_numeric;
__typeof__(*accsplit_umfpack_calls.free_numeric) umf_free_numeric;

/* The factor may be read between these two, if the first returns true. */
bool umf_use_factor(struct umf_numeric *numeric);
void umf_release_factor(struct umf_numeric *numeric);

/* From now on UMFPACK answers for this object. True for the first such call. */
bool umf_leave_factor(struct umf_numeric *numeric);

/* ---- refine.c ---- */

struct refinement {
    accsplit_transpose transpose;
    bool is_wanted; /* even if the first solution is as good as one without usually is */
    int most_steps;
    /* The answer. */
    int taken, attempted;
    double omega[2];
};

enum solve_outcome { SOLVE_DONE, SOLVE_MISSED, SOLVE_NO_MEMORY };

/* Solves for packed vectors, until the backward error is at the level of rounding. */
enum solve_outcome umf_solve_refined(const struct umf_numeric *numeric, const double *b, double *x,
                                     struct refinement *refinement);

/* ---- info.c ---- */

void umf_describe_analysis(const struct umf_symbolic *symbolic, struct pattern_counts counts,
                           double seconds, double *info);
void umf_describe_factor(const struct umf_numeric *numeric, const accsplit_factored *factored,
                         int scaling, double seconds, double *info);
void umf_describe_solve(const struct umf_numeric *numeric, const struct refinement *refinement,
                        double seconds, double *info);

#endif
