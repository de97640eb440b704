/* accsplit's executor: runs a solver's updates on the host and an accelerator, as the model splits
 * them. These are the kernels that `accsplit calibrate` times.
 *
 * The caller owns its panels. It registers them, submits updates, and fetches each panel before it
 * reads it. One thread at a time uses an executor, and a process may have several. No call changes
 * the caller's current GPU, OpenMP settings, affinity or signal mask. Start every struct that you
 * pass in from zero; zero is always the default. Matrix indices count from 0. */
#ifndef ACCSPLIT_EXEC_H
#define ACCSPLIT_EXEC_H

#include "accsplit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Opening ---- */

typedef struct accsplit_exec accsplit_exec;

/* Routines of the executor's type, by their Fortran interface, with 32-bit or 64-bit integers. */
typedef struct accsplit_blas {
    void (*gemm)(void);
    void (*syrk)(void);                 /* HERK for a complex type; may be NULL */
    void (*trsm)(void), (*potrf)(void); /* only a planned factorization needs these */
} accsplit_blas;

typedef struct accsplit_exec_settings {
    /* It must outlive the executor. Without one, only a split that is asked for leaves the host. */
    const accsplit_model *model;
    /* "cuda:N", "pool:N" or "none". NULL is the model's kind; of several GPUs, this rank's. */
    const char *device;
    char type;            /* 's', 'd', 'c' or 'z'; 0 is the model's, else 'd' */
    int threads;          /* 0: the model's, within the CPUs that this process may use */
    size_t device_bytes;  /* the most to hold there; 0: most of this rank's share of what is free */
    const int *pool_cpus; /* one for each of a pool's workers; NULL: this process's last ones */
    /* Without a `gemm`, the program's own BLAS and LAPACK are found. Where those are not in the
     * global scope, `caller` is any address in the module that links them. */
    accsplit_blas blas;
    const void *caller;
    /* Lends the solver's own threads for the host's share of an update: it calls work(argument) on
     * up to `threads` threads, and returns when all have. NULL: the executor starts its own. */
    void (*run_team)(int threads, void (*work)(void *argument), void *argument);
    /* The most to keep by pattern, in plans, orderings and their buffers; 0 is 256 MiB. What
     * belongs to the latest pattern is kept in any case. */
    size_t cache_bytes;
    void *reserved[3];
} accsplit_exec_settings;

/* Makes an executor, to be freed with accsplit_exec_close. It starts no thread and no device.
 * `settings` may be NULL. On failure *exec is NULL. */
ACCSPLIT_API accsplit_status accsplit_exec_open(const accsplit_exec_settings *settings,
                                                accsplit_exec **exec, accsplit_error *error);

/* Starts the accelerator now. Otherwise it starts once the savings that were passed up would have
 * paid for that, or for a split that is asked for. After a failure here the executor still works,
 * on the host. */
ACCSPLIT_API accsplit_status accsplit_exec_start(accsplit_exec *exec, accsplit_error *error);

/* Drops what was not fetched. NULL is ignored. */
ACCSPLIT_API void accsplit_exec_close(accsplit_exec *exec);

/* ---- Panels ---- */

typedef enum accsplit_panel_kind {
    /* A supernode's columns, from its diagonal block down: a column-major rectangle. */
    ACCSPLIT_PANEL_L = 0,
    /* A supernode's rows, to the right of its diagonal block: one column after another. */
    ACCSPLIT_PANEL_U = 1
} accsplit_panel_kind;

typedef struct accsplit_panel {
    accsplit_panel_kind kind;
    int first, width;       /* the matrix columns (L) or rows (U) that it owns */
    int count;              /* of indices */
    const int32_t *indices; /* the matrix rows (L) or columns (U) that it holds, in any order */
    void *values;
    int ld; /* between columns; 0: no gaps */
    /* A skyline U: each column starts at its own matrix row, and the next follows without a gap.
     * An empty column starts at first + width. NULL: all start at `first`. */
    const int32_t *first_rows;
    void *reserved[2];
} accsplit_panel;

/* Registers a panel. The indices are copied, and the values must stay where they are. It fails with
 * ACCSPLIT_INVALID, and changes nothing, if an index repeats or lies on the wrong side of the
 * diagonal, or if another panel owns the same columns or rows. A supernode's L and U panels have
 * the same `first` and `width`. Panels may be added while updates are in flight. */
ACCSPLIT_API accsplit_status accsplit_exec_register(accsplit_exec *exec,
                                                    const accsplit_panel *panel,
                                                    accsplit_error *error);

/* Completes the panel that owns matrix column (L) or row (U) `index`, with every update submitted
 * so far. It waits only for those that touch it, and does nothing if there is no such panel. */
ACCSPLIT_API accsplit_status accsplit_exec_fetch(accsplit_exec *exec, accsplit_panel_kind kind,
                                                 int index, accsplit_error *error);

/* Fetches every panel. A BLAS with one thread count for the whole process is held to one thread
 * from the first update until this call. */
ACCSPLIT_API accsplit_status accsplit_exec_finish(accsplit_exec *exec, accsplit_error *error);

/* Finishes, and then forgets the panels. The device, its buffers and the tracker stay. */
ACCSPLIT_API accsplit_status accsplit_exec_clear(accsplit_exec *exec, accsplit_error *error);

/* ---- Updates ---- */

typedef enum accsplit_form {
    ACCSPLIT_FORM_LU = 0, /* A -= L U, with U k by n */
    /* The others are triangular. U's blocks are L's first ones, in ascending order, and entries
     * above the diagonal are left alone. `cols` is not read. */
    ACCSPLIT_FORM_CHOLESKY = 1, /* A -= L L^H; `u` is not read */
    ACCSPLIT_FORM_LDLT = 2,     /* A -= L W^T, where `u` is W = L D, n by k */
    ACCSPLIT_FORM_LDLH = 3      /* A -= L W^H */
} accsplit_form;

/* An update with its numbers. A block's rows or columns belong to one supernode, and come in any
 * order. An entry goes to the L panel that owns its column if it lies in or below that panel's
 * diagonal block, and else to the U panel that owns its row. */
typedef struct accsplit_task {
    accsplit_update update;
    const int32_t *rows, *cols; /* the matrix row of each row of L, and column of each of U */
    const void *l, *u;          /* column-major */
    int ldl, ldu;
    accsplit_form form;
    accsplit_mode mode;
    /* Leading blocks of L and of U whose panels are needed next. They stay on the host, and the
     * rest is split. A triangular update reads only the second. */
    int next_l_blocks, next_u_blocks;
    double host_busy_seconds; /* what the caller goes on to do before it needs the accelerator */
    /* NULL: the tuned split. Else its acc_blocks, counted among the U blocks past the next ones,
     * and its host_threads (0: as the model says) are followed. */
    const accsplit_split *split;
    int from_leading;    /* the accelerator takes leading blocks, not trailing ones */
    size_t buffer_bytes; /* as in accsplit_options, for the tuned split */
    double reserved[4];
} accsplit_task;

/* Splits an update and runs it. It does not wait for the accelerator. When it returns, the host's
 * share is done, and everything that the task points to may be overwritten. What does not fit on
 * the device runs on the host. `made`, unless NULL, gets the split that ran.
 *
 * A device that fails while it holds work gives ACCSPLIT_DEVICE, and an entry that its panel has no
 * place for ACCSPLIT_INVALID, here or when that panel is fetched. Some updates are then missing,
 * and every later call fails in the same way. */
ACCSPLIT_API accsplit_status accsplit_exec_submit(accsplit_exec *exec, const accsplit_task *task,
                                                  accsplit_split *made, accsplit_error *error);

/* Sets the queued time and the two scales in `options`, for a caller that makes its own split. */
ACCSPLIT_API void accsplit_exec_options(accsplit_exec *exec, accsplit_options *options);

/* ---- A lone GEMM ---- */

/* C = alpha op(A) op(B) + beta C, as in the BLAS. */
typedef struct accsplit_gemm {
    char type;             /* 0: the executor's */
    char trans_a, trans_b; /* 'N', 'T' or 'C' */
    int m, n, k;
    double alpha[2], beta[2]; /* real and imaginary parts */
    const void *a, *b;
    void *c;
    int lda, ldb, ldc;
    void (*host_gemm)(void);     /* NULL: the executor's */
    const accsplit_model *model; /* for another type than the executor's */
    int in_team;                 /* the caller is one of several busy threads */
    double acc_share;            /* of the columns; 0: as the model says */
    double reserved[4];
} accsplit_gemm;

/* Runs it, with some columns on the accelerator if that pays. Unless the status is
 * ACCSPLIT_INVALID, C is complete: after a failure the host has done all of it. `made`, unless
 * NULL, gets the columns that were offloaded and the measured times. */
ACCSPLIT_API accsplit_status accsplit_exec_gemm(accsplit_exec *exec, const accsplit_gemm *call,
                                                accsplit_split *made, accsplit_error *error);

/* Whether this thread is working for an executor. A library that takes over BLAS calls passes such
 * a thread's calls on untouched. */
ACCSPLIT_API int accsplit_exec_is_working(void);

/* ---- What has happened ---- */

typedef struct accsplit_exec_totals {
    uint64_t updates, offloaded; /* those submitted, and those that used the accelerator */
    uint64_t overflowed;         /* those that it had no room for all of its share of */
    uint64_t shadows;            /* copies of panels that were made there */
    double host_flops, acc_flops;
    /* The caller's time in submitting and fetching, as the profile predicts it without the
     * tracker's corrections; and the same had everything stayed on the host. */
    double predicted_seconds, predicted_host_only_seconds;
    double cpu_scale, acc_scale; /* the tracker's */
    size_t device_bytes, peak_device_bytes;
    int threads;
    /* Both are valid until the next call on the executor. */
    const char *device;    /* "cuda:N", "pool:N" or "none" */
    const char *no_device; /* why it is not running; empty if it is */
    size_t cache_bytes;    /* that are kept by pattern */
    double reserved[7];
} accsplit_exec_totals;

/* Without an executor, the totals are zero. */
ACCSPLIT_API void accsplit_exec_report(const accsplit_exec *exec, accsplit_exec_totals *totals);

#ifdef __cplusplus
}
#endif

#include "accsplit/cholesky.h"

#endif
