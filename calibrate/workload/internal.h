/* What the parts of the workload share. Each part calls only those before it, and workload.c comes
 * last. */
#ifndef CALIBRATE_WORKLOAD_INTERNAL_H
#define CALIBRATE_WORKLOAD_INTERNAL_H

#include "analysis/trial.h"
#include "calibrate/workload/layout.h"
#include "calibrate/workload/workload.h"
#include "exec/executor.h"
#include "partition/plan/grid_tree.h"

/* A prime number of floats, so that no matrix repeats along its rows or columns. */
enum { PATTERN_FLOATS = 262139 };
enum { SCRATCH_WIDTH = 512, SCRATCH_BYTES = SCRATCH_WIDTH * SCRATCH_WIDTH * 16 };
enum { MOST_COPIES = 8, MOST_PANEL_ROWS = 1 << 16 };

/* The destination of an update or a scatter, registered several times over. */
struct targets {
    struct layout layout;
    int copies;
    char *values;     /* of the first copy; the others follow */
    int32_t *indices; /* each copy's rows and then its columns */
    int32_t *ends;    /* of a scatter's blocks */
    accsplit_update blocks;
    struct share share; /* of the first copy, for a scatter */
    char *maps;         /* its indices on the accelerator */
    size_t map_bytes;
};

/* A grid's matrix, planned and ready to factor. */
struct grid_factorization {
    struct grid_tree grid;
    accsplit_matrix matrix; /* of the next two */
    int32_t *indices;
    void *values;
    accsplit_plan *plan;
    accsplit_cholesky *cholesky;
};

struct workload {
    struct machine machine;
    const struct blas *blas;
    struct device *device;
    accsplit_exec *exec; /* for the type in use */
    struct buffer_sizes sizes;
    char *buffer[SIDES][BUFFERS];
    char *scratch;                /* SCRATCH_BYTES for each thread */
    struct panel_worker *workers; /* one for each thread */
    float *pattern;               /* random numbers that fill every buffer */
    char filled_for;
    bool blas_has_team; /* the BLAS is set to use all the threads */
    /* Of the job that was last prepared. */
    struct targets targets;
    struct grid_factorization factorization;
    struct ordering_trial *ordering;
    double update_seconds; /* of one call, when it was last run */
    uint64_t turns;        /* to the destination, and new shapes, so far */
};

static inline struct workload *workload_of(struct machine *machine)
{
    return (struct workload *)machine;
}

/* ---- buffer_sizes.c ---- */

/* The bytes that a job needs of each buffer. */
struct buffer_sizes buffer_sizes_needed(const struct job *job, int threads);

/* ---- buffers.c ---- */

/* Call buffers_free whatever this returns. */
accsplit_status buffers_allocate(struct workload *workload, accsplit_error *error);
void buffers_free(struct workload *workload);

/* Where turn number `turn` finds so many bytes, within one of `parts` equal parts of the host's
 * destination. Turns in a row are far apart, so that it is cold in the cache and the TLB. */
char *cold_place(const struct workload *workload, size_t bytes, uint64_t turn, int part, int parts);

/* Fills the first `bytes` of a buffer with the pattern. */
accsplit_status workload_fill(struct workload *workload, enum side side, enum buffer buffer,
                              size_t bytes, accsplit_error *error);

accsplit_status buffers_fill_all(struct workload *workload, accsplit_error *error);

/* ---- threads.c ---- */

/* Lets the BLAS use all the threads, or holds each call to its caller's. */
void workload_thread_blas(struct workload *workload, bool on_team);

/* Every thread makes `calls` calls at the same time. Returns their mean time. */
typedef void busy_call(struct workload *workload, const struct job *job, int thread, int call);
double workload_on_busy_threads(struct workload *workload, const struct job *job, int calls,
                                busy_call *each);

/* ---- update.c: whole updates, scatters and shadows ---- */

/* Registers the destination of an update or a scatter. For a check there is one copy, at the start
 * of the buffer, and nothing has touched it. */
accsplit_status targets_prepare(struct workload *workload, const struct job *job, bool for_check,
                                accsplit_error *error);
accsplit_status targets_clear(struct workload *workload, accsplit_error *error);

accsplit_status time_update(struct workload *workload, const struct job *job, int calls,
                            double *seconds, accsplit_error *error);
void update_sides(struct machine *machine, const struct job *job, double seconds[SIDES]);
accsplit_status time_scatter(struct workload *workload, const struct job *job, int calls,
                             double *seconds, accsplit_error *error);
accsplit_status time_fetch(struct workload *workload, const struct job *job, int calls,
                           double *seconds, accsplit_error *error);

/* ---- panels.c: the parts of a planned factorization ---- */

accsplit_status panels_prepare(struct workload *workload, const struct job *job,
                               accsplit_error *error);
accsplit_status time_panels(struct workload *workload, const struct job *job, int calls,
                            double *seconds, accsplit_error *error);

/* ---- factorization.c: whole ones, whose factor lies in the host's destination ---- */

accsplit_status factorization_prepare(struct workload *workload, const struct job *job,
                                      accsplit_error *error);
void factorization_clear(struct workload *workload);
accsplit_status time_factorization(struct workload *workload, const struct job *job, int calls,
                                   double *seconds, accsplit_error *error);

/* ---- kernels.c ---- */

/* The GEMM of a product or an update, in one side's buffers. */
struct gemm_call workload_gemm(const struct workload *workload, enum side side,
                               const struct job *job);

accsplit_status workload_forget_job(struct workload *workload, accsplit_error *error);

/* Forgets the last job, and sets the variants and the BLAS's threads for this one. */
accsplit_status workload_reset(struct workload *workload, const struct job *job,
                               accsplit_error *error);
accsplit_status workload_prepare(struct machine *machine, const struct job *job,
                                 accsplit_error *error);
accsplit_status workload_run(struct machine *machine, const struct job *job, int calls,
                             double *seconds, accsplit_error *error);

/* ---- check.c ---- */

accsplit_status workload_check(struct machine *machine, const struct job *job,
                               accsplit_error *error);
accsplit_status workload_check_kernels(struct workload *workload, char type, accsplit_error *error);

#endif
