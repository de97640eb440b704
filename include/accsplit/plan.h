/* Plans a whole supernodal Cholesky or LU factorization: where each supernode is factored, who
 * applies its updates, and in which order. accsplit.h includes this header.
 *
 * Planning is pure: the same model, structure and options give the same plan. A plan is immutable,
 * so any number of threads may read it. Everything counts from 0. */
#ifndef ACCSPLIT_PLAN_H
#define ACCSPLIT_PLAN_H

#include "accsplit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Making a plan ---- */

/* Supernode s has columns first_columns[s] to first_columns[s + 1] - 1, and the rows at
 * row_starts[s] to row_starts[s + 1] - 1 of `rows`. They ascend, and its own columns come first.
 * Its parent owns the first of the other rows, and must hold all of them. */
typedef struct accsplit_structure {
    int64_t supernodes;
    int index_bytes; /* of each entry of the three arrays: 4 or 8; 0 is 4 */
    const void *first_columns, *row_starts, *rows;
    /* 0 for Cholesky, A = L L^H. Otherwise it is for LU, P A = L U, where U^T has the structure of
     * L and rows are exchanged only inside a supernode. */
    int unsymmetric;
    void *reserved[1];
} accsplit_structure;

typedef enum accsplit_plan_policy {
    ACCSPLIT_PLAN_BEST = 0,    /* the one predicted to finish first */
    ACCSPLIT_PLAN_CPU = 1,     /* the best on the host alone */
    ACCSPLIT_PLAN_ACC = 2,     /* everything that fits on the accelerator */
    ACCSPLIT_PLAN_CHOLMOD = 3, /* one supernode at a time, with CHOLMOD's thresholds */
    ACCSPLIT_PLAN_SSIDS = 4,   /* SSIDS's subtrees, and the top on the host */
    ACCSPLIT_PLAN_FORCED = 5   /* as `sides` says, where that fits */
} accsplit_plan_policy;

typedef struct accsplit_plan_options {
    accsplit_plan_policy policy;
    int threads;         /* on the host; 0: the model's */
    size_t device_bytes; /* the most to hold on the accelerator; 0 is no limit */
    /* How many factorizations share the accelerator's start-up. 0 leaves start-up out, as for a
     * device that is running already. */
    int factorizations;
    const unsigned char *sides; /* for each supernode: 0 the host, 1 the accelerator */
    double reserved[8];
} accsplit_plan_options;

typedef struct accsplit_plan accsplit_plan;

/* Makes a plan for the model's number type, to be freed with accsplit_plan_free. It refers to none
 * of its arguments afterwards. `options` may be NULL. A structure that is not a valid tree gives
 * ACCSPLIT_INVALID, with the supernode in the message; a model without a host GEMM gives
 * ACCSPLIT_NO_KERNEL. Without an accelerator every policy stays on the host. On failure *plan is
 * NULL. */
ACCSPLIT_API accsplit_status accsplit_plan_make(const accsplit_model *model,
                                                const accsplit_structure *structure,
                                                const accsplit_plan_options *options,
                                                accsplit_plan **plan, accsplit_error *error);

/* NULL is ignored. */
ACCSPLIT_API void accsplit_plan_free(accsplit_plan *plan);

/* Whether the plan was made for a structure with exactly these numbers. */
ACCSPLIT_API int accsplit_plan_matches(const accsplit_plan *plan,
                                       const accsplit_structure *structure);

/* ---- What it predicts ---- */

enum { ACCSPLIT_PLAN_MOST_DEVICES = 8 };

typedef struct accsplit_plan_device {
    double busy_seconds, link_seconds; /* computing, and transferring in either direction */
    double flops;
    double sent_bytes, received_bytes;
    size_t peak_bytes, pinned_bytes;
    double start_up_seconds; /* opening it and pinning, once; 0 if the plan does not use it */
    double calls;            /* by which a host thread enqueues a first factorization */
    double reserved[3];
} accsplit_plan_device;

typedef struct accsplit_plan_summary {
    /* One factorization, with its share of start-up if the options gave a number of them. */
    double seconds;
    double host_only_seconds; /* of the best plan on the host alone; 0 unless BEST or CPU */
    /* No plan at these prices is faster: the largest of the shared work, the link's, and the chain
     * of diagonal blocks. */
    double bound_seconds;
    /* On the host, one supernode after another with a threaded BLAS, as CHOLMOD works. */
    double in_order_seconds;
    double host_busy_seconds; /* summed over the threads */
    double flops, factor_bytes;
    char type;
    int threads;
    int devices; /* how many it uses: 0 or 1 so far */
    int64_t supernodes, steps;
    accsplit_plan_device device[ACCSPLIT_PLAN_MOST_DEVICES];
    /* Static sentences, empty where they do not apply: why it is all host, and which prices the
     * profile lacks, so that they were derived from others. */
    const char *why_host, *derived;
    double reserved[8];
} accsplit_plan_summary;

/* Valid until the plan is freed, as are the steps. */
ACCSPLIT_API const accsplit_plan_summary *accsplit_plan_summarize(const accsplit_plan *plan);

/* The predicted time of accsplit_plan_solve with so many right-hand sides, on the plan's threads.
 */
ACCSPLIT_API double accsplit_plan_solve_seconds(const accsplit_plan *plan, int64_t columns);

typedef struct accsplit_placement {
    int parent; /* -1 for a root */
    int first_column, columns, rows;
    int panels;            /* that it is cut into */
    int acc_columns;       /* that an accelerator factors; the host factors the others */
    int device;            /* that accelerator's number */
    int64_t subtrees_step; /* the step that factors it as part of whole subtrees, or -1 */
    double reserved[2];
} accsplit_placement;

/* ACCSPLIT_INVALID if there is no such supernode. */
ACCSPLIT_API accsplit_status accsplit_plan_placement(const accsplit_plan *plan, int64_t supernode,
                                                     accsplit_placement *placement);

/* ---- Its steps ----
 *
 * A panel is some consecutive columns of a supernode, from their diagonal block down. It may visit
 * the accelerator, and always ends on the host. It is filled on the host, or else a send of only
 * the matrix's entries makes it on the accelerator.
 *
 * A step starts once all the steps in its `after` have ended; those come earlier in the list. Each
 * of an accelerator's workers takes its own steps in the order of the list. On a GPU, the steps of
 * ACCSPLIT_WORKER_DEVICE with `thread` 1 have a stream of their own, beside those with 0. A host
 * thread that is free takes the earliest urgent host step that can start, or else the earliest
 * other one, so its `thread` is a prediction. */

typedef enum accsplit_step_kind {
    ACCSPLIT_STEP_SUBTREES = 0, /* factors many small supernodes; the host fills them too */
    ACCSPLIT_STEP_FILL = 1,     /* zeroes, and adds the matrix's entries */
    ACCSPLIT_STEP_UPDATE = 2,   /* applies some of a panel's updates */
    ACCSPLIT_STEP_FACTOR = 3,   /* POTRF or GETRF, and TRSM on the rows of no SOLVE */
    ACCSPLIT_STEP_SOLVE = 4,    /* TRSM on some rows */
    ACCSPLIT_STEP_PACK = 5,     /* copies to pinned memory */
    ACCSPLIT_STEP_SEND = 6,
    ACCSPLIT_STEP_RECEIVE = 7,
    ACCSPLIT_STEP_UNPACK = 8, /* copies from pinned memory */
    ACCSPLIT_STEP_JOIN = 9    /* no work: it stands for all the steps in its `after` */
} accsplit_step_kind;

typedef enum accsplit_worker {
    ACCSPLIT_WORKER_HOST = 0,
    /* A pool has no link: its transfers are steps of this worker too. */
    ACCSPLIT_WORKER_DEVICE = 1,
    ACCSPLIT_WORKER_LINK_IN = 2, /* to the accelerator */
    ACCSPLIT_WORKER_LINK_OUT = 3,
    ACCSPLIT_WORKER_NONE = 4 /* for a join */
} accsplit_worker;

typedef struct accsplit_step {
    accsplit_step_kind kind;
    accsplit_worker worker;
    int thread, device;
    int urgent;                /* a host step that feeds the accelerator, or empties its buffers */
    int supernode;             /* of whole subtrees, the last root */
    int supernodes;            /* 1 for a panel */
    int first_column, columns; /* of the matrix; for subtrees the lowest, and how many in all */
    int first_row, rows;       /* that it works on, from the top of the panel; 0 for subtrees */
    int after_count;
    const int32_t *after;
    double flops, bytes;               /* bytes filled, copied or transferred */
    double start_seconds, end_seconds; /* predicted, from the end of start-up */
} accsplit_step;

/* NULL if there is no such step. */
ACCSPLIT_API const accsplit_step *accsplit_plan_step(const accsplit_plan *plan, int64_t step);

/* A static word, such as "update". */
ACCSPLIT_API const char *accsplit_step_kind_text(accsplit_step_kind kind);

typedef enum accsplit_call_kind {
    /* The lower trapezoid of an m x k times k x n product: SYRK on its top n rows, GEMM below. */
    ACCSPLIT_CALL_TRAPEZOID = 0,
    ACCSPLIT_CALL_GEMM = 1,    /* m x k times k x n */
    ACCSPLIT_CALL_SCATTER = 2, /* m x n */
    ACCSPLIT_CALL_POTRF = 3,   /* n x n */
    ACCSPLIT_CALL_TRSM = 4,    /* m rows against an n x n triangle */
    ACCSPLIT_CALL_GETRF = 5    /* n x n */
} accsplit_call_kind;

typedef struct accsplit_call {
    accsplit_call_kind kind;
    int m, n, k;
    int supernode; /* that it writes to */
    /* On an accelerator, a step's calls with the same batch, from 1 up, share a launch, in which
     * different supernodes are worked side by side. With 0 it has a launch of its own. */
    int batch;
} accsplit_call;

/* Calls `visit` with the arithmetic of a step. Each supernode's calls come together, in order. */
ACCSPLIT_API void accsplit_plan_calls(const accsplit_plan *plan, int64_t step,
                                      void (*visit)(void *context, const accsplit_call *call),
                                      void *context);

#ifdef __cplusplus
}
#endif

#endif
