/* What the parts of the rig share. */
#ifndef CALIBRATE_RIG_INTERNAL_H
#define CALIBRATE_RIG_INTERNAL_H

#include "calibrate/rig/rig.h"

/* A prime number of floats, so that no matrix repeats along its rows or columns. */
enum { PATTERN_FLOATS = 262139 };

/* A job's blocks and destination. */
struct layout {
    struct index_maps maps[SIDES];
    size_t map_bytes;
    int l_blocks, u_blocks;
    size_t ld, dest_bytes; /* the destination is a matrix with this leading dimension */
};

struct rig {
    struct machine machine;
    struct team team;
    struct device *device;
    size_t bytes[SIDES][BUFFERS];
    char *buffer[SIDES][BUFFERS];
    float *pattern; /* random numbers that fill every buffer */
    char filled_for;
    struct layout layout;
    uint64_t visits; /* to the destination so far */
    bool hold_still; /* every visit is to its start, so that a check can find the result */
};

static inline struct rig *rig_of(struct machine *machine)
{
    return (struct rig *)machine;
}

/* ---- layout.c ---- */

/* The bytes that a job needs of each buffer. */
struct room layout_needs(const struct job *job);

/* Writes the job's index maps to the host's buffer, and describes them in rig->layout. */
void layout_prepare(struct rig *rig, const struct job *job);

/* Where visit number `visit` finds the destination, within one of `parts` equal parts of the
 * buffer. Visits in a row are far apart, so that it is cold in the cache and the TLB. */
void *layout_dest(const struct rig *rig, enum side side, uint64_t visit, int part, int parts);

/* The GEMM of a whole job, in one side's buffers. */
struct gemm_call layout_gemm(const struct rig *rig, enum side side, const struct job *job);

/* The scatter of U blocks `first` to `end` on one side, to the destination of this visit. */
struct scatter_call layout_scatter(const struct rig *rig, enum side side, const struct job *job,
                                   int first, int end);

/* ---- update.c ---- */

/* The U blocks that each side takes of a whole update. */
struct shares {
    int first[SIDES], end[SIDES];
};

bool job_is_update(const struct job *job);
accsplit_mode job_mode(const struct job *job);
struct shares job_shares(const struct rig *rig, const struct job *job);
accsplit_status rig_run_update(struct rig *rig, const struct job *job, accsplit_error *error);

/* ---- kernels.c ---- */

accsplit_status rig_run(struct machine *machine, const struct job *job, int calls, double *seconds,
                        accsplit_error *error);

/* ---- check.c ---- */

accsplit_status rig_check(struct machine *machine, const struct job *job, accsplit_error *error);
accsplit_status rig_check_kernels(struct rig *rig, char type, accsplit_error *error);

/* ---- rig.c ---- */

/* Fills the first `bytes` of a buffer with the pattern. */
accsplit_status rig_fill(struct rig *rig, enum side side, enum buffer buffer, size_t bytes,
                         accsplit_error *error);

#endif
