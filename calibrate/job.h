/* Something to time: a kernel at a size, or a whole update at a split. */
#ifndef CALIBRATE_JOB_H
#define CALIBRATE_JOB_H

#include "partition/update/policy.h"

enum job_kind {
    JOB_PRODUCT, /* a GEMM or SYRK */
    JOB_SCATTER,
    JOB_BYTES, /* moving or pinning memory, or cutting a graph */
    JOB_CALL,  /* a fixed cost, which has no size */
    JOB_PANEL, /* a part of a planned factorization */
    JOB_PLAN,  /* a whole one, of a grid */
    JOB_UPDATE
};

struct update_job {
    accsplit_update blocks; /* whose totals must outlive the job */
    accsplit_mode mode;
    accsplit_end end;
    bool triangular;
    int acc_blocks, host_threads;
};

struct job {
    enum job_kind kind;
    enum kernel kernel; /* what its time is stored as */
    char type;
    const char *variant; /* that a trial tries; else NULL */
    union {
        struct {
            int m, n, k;
        } product;
        struct {
            int m, n, block; /* with a block of 0 it is one block */
        } scatter;
        int64_t bytes;
        accsplit_shape panel;
        struct {
            accsplit_shape grid;
            const accsplit_model *model; /* to plan with */
        } plan;
        struct update_job update;
    };
};

/* Any kernel but a whole update. It takes the sizes that apply to it. A plan still needs its
 * model. */
struct job job_of_kernel(enum kernel kernel, char type, accsplit_shape shape);

struct job job_of_update(char type, const accsplit_update *update, accsplit_mode mode,
                         const struct decision *decision);

/* How the job is stored when a machine of `threads` has run it. The time is left 0. */
struct sample job_sample(const struct job *job, int threads);

bool job_uses_device(const struct job *job);
double job_flops(const struct job *job);

#endif
