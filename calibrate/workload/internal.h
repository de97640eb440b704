/* What the parts of the workload share. */
#ifndef CALIBRATE_WORKLOAD_INTERNAL_H
#define CALIBRATE_WORKLOAD_INTERNAL_H

#include "calibrate/workload/workload.h"

/* A prime number of floats, so that no matrix repeats along its rows or columns. */
enum { PATTERN_FLOATS = 262139 };

/* A job's blocks and destination. */
struct layout {
    struct index_maps maps[SIDES];
    size_t map_bytes;
    int l_blocks, u_blocks;
    size_t ld, dest_bytes; /* the destination is a matrix with this leading dimension */
};

struct workload {
    struct machine machine;
    struct team team;
    struct device *device;
    size_t bytes[SIDES][BUFFERS];
    char *buffer[SIDES][BUFFERS];
    float *pattern; /* random numbers that fill every buffer */
    char filled_for;
    struct layout layout;
    uint64_t turns;  /* to the destination so far */
    bool hold_still; /* every turn takes its start, so that a check can find the result */
};

static inline struct workload *workload_of(struct machine *machine)
{
    return (struct workload *)machine;
}

/* ---- layout.c ---- */

/* The bytes that a job needs of each buffer. */
struct room layout_needs(const struct job *job);

/* Writes the job's index maps to the host's buffer, and describes them in workload->layout. */
void layout_prepare(struct workload *workload, const struct job *job);

/* Where turn number `turn` finds the destination, within one of `parts` equal parts of the
 * buffer. Turns in a row are far apart, so that it is cold in the cache and the TLB. */
void *layout_dest(const struct workload *workload, enum side side, uint64_t turn, int part,
                  int parts);

/* The GEMM of a whole job, in one side's buffers. */
struct gemm_call layout_gemm(const struct workload *workload, enum side side,
                             const struct job *job);

/* The scatter of U blocks `first` to `end` on one side, to the destination of this turn. */
struct scatter_call layout_scatter(const struct workload *workload, enum side side,
                                   const struct job *job, int first, int end);

/* ---- update.c ---- */

/* The U blocks that each side takes of a whole update. */
struct shares {
    int first[SIDES], end[SIDES];
};

bool job_is_update(const struct job *job);
accsplit_mode job_mode(const struct job *job);
struct shares job_shares(const struct workload *workload, const struct job *job);
accsplit_status workload_run_update(struct workload *workload, const struct job *job,
                                    accsplit_error *error);

/* ---- kernels.c ---- */

accsplit_status workload_run(struct machine *machine, const struct job *job, int calls,
                             double *seconds, accsplit_error *error);

/* ---- check.c ---- */

accsplit_status workload_check(struct machine *machine, const struct job *job,
                               accsplit_error *error);
accsplit_status workload_check_kernels(struct workload *workload, char type, accsplit_error *error);

/* ---- workload.c ---- */

/* Fills the first `bytes` of a buffer with the pattern. */
accsplit_status workload_fill(struct workload *workload, enum side side, enum buffer buffer,
                              size_t bytes, accsplit_error *error);

#endif
