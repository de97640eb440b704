/* accsplit: what a Schur-complement update costs on the host and on an accelerator, and how to
 * split it between them.
 *
 * Times are seconds and sizes are bytes. The library never prints, exits or keeps global state.
 * A model is immutable: any number of threads may query it at once, and no query allocates.
 * Start every struct that you pass in from zero; zero is always the default. */
#ifndef ACCSPLIT_H
#define ACCSPLIT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define ACCSPLIT_API __attribute__((visibility("default")))
#else
#define ACCSPLIT_API
#endif

/* ---- Errors ---- */

typedef enum accsplit_status {
    ACCSPLIT_OK = 0,
    ACCSPLIT_INVALID = 1,     /* an argument or an input file is wrong */
    ACCSPLIT_NO_MEMORY = 2,   /* an allocation failed */
    ACCSPLIT_IO = 3,          /* a file could not be read or written */
    ACCSPLIT_NO_PROFILE = 4,  /* no database, or no profile in it that fits */
    ACCSPLIT_DAMAGED = 5,     /* the database is damaged, foreign or from a later version */
    ACCSPLIT_NO_KERNEL = 6,   /* the profile lacks a kernel or type that the call needs */
    ACCSPLIT_DEVICE = 7,      /* the accelerator is missing or failed */
    ACCSPLIT_MISUSE = 8,      /* calls came in the wrong order */
    ACCSPLIT_WRONG_FACTOR = 9 /* a factor failed its check, so the BLAS or the accelerator errs */
} accsplit_status;

/* The cause of a failure and its cure. Wherever one is taken, NULL will do. */
typedef struct accsplit_error {
    accsplit_status status;
    char message[1020];
} accsplit_error;

/* A static phrase for a status. */
ACCSPLIT_API const char *accsplit_status_text(accsplit_status status);

/* The library's version, as a static "major.minor.patch". */
ACCSPLIT_API const char *accsplit_version(void);

/* ---- Loading a model ---- */

/* The costs of one number type on one node with one device. */
typedef struct accsplit_model accsplit_model;

typedef struct accsplit_selection {
    const char *db;      /* NULL: $ACCSPLIT_DB, else the user's file, else the site's */
    const char *profile; /* NULL: $ACCSPLIT_PROFILE, else the best fit for this node */
    const char *device;  /* "cuda:N", "pool:N" or "none"; NULL prefers a GPU and avoids pools */
    int threads;         /* 0: $OMP_NUM_THREADS, else the cores that this process was given */
    char type;           /* 's', 'd', 'c' or 'z'; 0 is 'd' */
    void *reserved[4];
} accsplit_selection;

/* Loads a model, which the caller frees with accsplit_close. `selection` may be NULL. It takes no
 * lock and needs no write access. On failure *model is NULL. */
ACCSPLIT_API accsplit_status accsplit_open(const accsplit_selection *selection,
                                           accsplit_model **model, accsplit_error *error);

/* Frees a model that no thread is using any more. NULL is ignored. */
ACCSPLIT_API void accsplit_close(accsplit_model *model);

/* Writes a model as bytes, for another process to unpack. Returns how many it takes, and writes
 * them only if `capacity` is at least that. */
ACCSPLIT_API size_t accsplit_pack(const accsplit_model *model, void *bytes, size_t capacity);

/* Makes a model, to be freed with accsplit_close. It skips the kernels and tables that only a later
 * release knows. Bytes that fail their checksum, or are in another format, give ACCSPLIT_DAMAGED.
 */
ACCSPLIT_API accsplit_status accsplit_unpack(const void *bytes, size_t count,
                                             accsplit_model **model, accsplit_error *error);

typedef enum accsplit_field {
    ACCSPLIT_FIELD_PROFILE = 0,   /* the profile's name */
    ACCSPLIT_FIELD_FILE = 1,      /* the database that it came from */
    ACCSPLIT_FIELD_DEVICE = 2,    /* "cuda:N", "pool:N", "none" or "imported" */
    ACCSPLIT_FIELD_NO_DEVICE = 3, /* why the profile has no accelerator; empty if it has one */
    ACCSPLIT_FIELD_MISMATCH = 4   /* how it differs from what was asked for; empty if it fits */
} accsplit_field;

/* A fact about the model, valid until it is closed. Never NULL. */
ACCSPLIT_API const char *accsplit_describe(const accsplit_model *model, accsplit_field field);

/* The number of host threads that the model prices. */
ACCSPLIT_API int accsplit_threads(const accsplit_model *model);

/* ---- Estimates ----
 *
 * For an m x k times k x n product. These return 0 when a size is 0 or less, ACCSPLIT_NEVER when
 * the profile lacks a kernel that they need, and otherwise a finite, positive time. Scatter is
 * priced for blocks 128 wide. */

#define ACCSPLIT_NEVER 1e30

/* GEMM and scatter on all host threads. */
ACCSPLIT_API double accsplit_cpu_seconds(const accsplit_model *model, int m, int n, int k);
/* GEMM and scatter on the accelerator, without transfers. */
ACCSPLIT_API double accsplit_acc_seconds(const accsplit_model *model, int m, int n, int k);
ACCSPLIT_API double accsplit_acc_gemm_seconds(const accsplit_model *model, int m, int n, int k);
ACCSPLIT_API double accsplit_acc_scatter_seconds(const accsplit_model *model, int m, int n);
/* One transfer from or to pinned host memory. */
ACCSPLIT_API double accsplit_send_seconds(const accsplit_model *model, size_t bytes);
ACCSPLIT_API double accsplit_receive_seconds(const accsplit_model *model, size_t bytes);
/* Launching empty work on the accelerator and waiting for it. */
ACCSPLIT_API double accsplit_async_seconds(const accsplit_model *model);

/* A kernel reads only the members that apply to it. */
typedef struct accsplit_shape {
    int m, n, k;
    int block; /* for "acc_scatter", the width of the blocks; 0 is 128 */
    int64_t bytes;
} accsplit_shape;

typedef struct accsplit_estimate {
    double seconds;
    double low, high; /* nine measurements in ten fall between these */
    int extrapolated; /* 1 when the shape lies beyond what was measured */
} accsplit_estimate;

/* Estimates a kernel by its name in the samples, such as "cpu_gemm" or "h2d", or one of the
 * totals "cpu" and "acc". Fails with ACCSPLIT_INVALID for a negative size or an unknown name, and
 * with ACCSPLIT_NO_KERNEL when the profile lacks it. */
ACCSPLIT_API accsplit_status accsplit_estimate_kernel(const accsplit_model *model,
                                                      const char *kernel,
                                                      const accsplit_shape *shape,
                                                      accsplit_estimate *estimate,
                                                      accsplit_error *error);

/* ---- Splits ---- */

/* Block sizes as running totals: block i has ends[i] - ends[i - 1] rows or columns, and the last
 * total is m or n. A stride lets the totals stay inside a solver's own array of structs. */
typedef struct accsplit_blocks {
    const int32_t *ends;
    int count;
    int stride; /* from one total to the next, in int32_t; 0 is 1 */
} accsplit_blocks;

/* A -= L U, with L in row blocks and U in column blocks. */
typedef struct accsplit_update {
    accsplit_blocks l, u;
    int k;
} accsplit_update;

typedef enum accsplit_mode {
    ACCSPLIT_RESIDENT = 0, /* the destination is on the accelerator, which also scatters */
    ACCSPLIT_ROUNDTRIP = 1 /* the product comes back, and the host scatters all of it */
} accsplit_mode;

typedef enum accsplit_end { ACCSPLIT_LEADING = 0, ACCSPLIT_TRAILING = 1 } accsplit_end;

typedef struct accsplit_options {
    accsplit_mode mode;
    accsplit_end end;          /* the end of U from which the accelerator takes blocks */
    double host_busy_seconds;  /* work that the host does first, while the accelerator runs */
    double acc_queued_seconds; /* work still queued on the accelerator */
    double async_seconds;      /* the least work that a fixed split offloads; 0: as measured */
    size_t buffer_bytes;       /* room for the accelerator's product; 0 is no limit */
    int host_only_blocks;      /* U blocks at the other end that are not resident */
    /* Cholesky and LDL^T: U is the transpose of L's first blocks, so it has those same blocks, and
     * only the pairs on or below the diagonal are worked. */
    int triangular;
    double cpu_scale, acc_scale; /* how many times slower than calibrated each side runs; 0 is 1 */
    double reserved[4];
} accsplit_options;

typedef enum accsplit_reason {
    ACCSPLIT_REASON_EMPTY = 0,       /* there is no work */
    ACCSPLIT_REASON_NO_DEVICE = 1,   /* see ACCSPLIT_FIELD_NO_DEVICE */
    ACCSPLIT_REASON_TOO_SMALL = 2,   /* the work is under the accelerator's fixed cost */
    ACCSPLIT_REASON_HOST_FASTER = 3, /* no split beats the host alone */
    ACCSPLIT_REASON_ACC_FASTER = 4,  /* no split beats the accelerator alone */
    ACCSPLIT_REASON_SHARED = 5,      /* both sides together beat either alone */
    ACCSPLIT_REASON_BUFFER = 6,      /* buffer_bytes ruled out a larger share */
    ACCSPLIT_REASON_RESIDENCY = 7,   /* host_only_blocks ruled out a larger share */
    ACCSPLIT_REASON_AS_ASKED = 8     /* the caller chose the share */
} accsplit_reason;

typedef struct accsplit_split {
    int acc_blocks, acc_cols; /* what the accelerator takes; 0 is all host */
    int host_threads;         /* 1 when waking the team would cost more than it saves */
    accsplit_reason reason;
    double cpu_seconds; /* the host's work: its blocks, launches, and scattering what comes back */
    double acc_seconds; /* the accelerator's work, with transfers */
    double seconds; /* until both are done: busy work included, and queued work if it offloads */
} accsplit_split;

/* A static sentence for a reason. */
ACCSPLIT_API const char *accsplit_reason_text(accsplit_reason reason);

/* Whether the model can split in this mode; if not, the message names the missing kernel. */
ACCSPLIT_API accsplit_status accsplit_can_split(const accsplit_model *model, accsplit_mode mode,
                                                accsplit_error *error);

/* The three splits take time linear in the number of blocks. `options` may be NULL. They fail with
 * ACCSPLIT_NO_KERNEL where accsplit_can_split does, and with ACCSPLIT_INVALID for a negative size,
 * time or count; of an update too small to offload only the last totals are read. After a failure
 * *split is all zero. A model without an accelerator always answers all host. */

/* The split that finishes first, all host and all accelerator included. */
ACCSPLIT_API accsplit_status accsplit_split_tuned(const accsplit_model *model,
                                                  const accsplit_update *update,
                                                  const accsplit_options *options,
                                                  accsplit_split *split);

/* Gives the host the shortest run of blocks with more than `cpu_share` of the columns. A share of
 * 0 is all accelerator and 1 all host; between them, a part that would take the accelerator less
 * than the asynchronous cost stays on the host. The limits in `options` hold. */
ACCSPLIT_API accsplit_status accsplit_split_fixed(const accsplit_model *model,
                                                  const accsplit_update *update,
                                                  const accsplit_options *options, double cpu_share,
                                                  accsplit_split *split);

/* Prices giving the accelerator `acc_blocks` blocks, whatever the limits in `options`. */
ACCSPLIT_API accsplit_status accsplit_split_at(const accsplit_model *model,
                                               const accsplit_update *update,
                                               const accsplit_options *options, int acc_blocks,
                                               accsplit_split *split);

/* ---- Feedback ----
 *
 * A tracker learns from the times that a solver sees, and corrects later splits. The caller owns
 * it and uses it from one thread at a time. A zeroed one is ready. */

typedef struct accsplit_tracker {
    double log_scale[2], recent_seconds[2];
    double reserved[4];
} accsplit_tracker;

/* Sets the two scales in `options`. Call it before each split. Now and then they favour a slow
 * side, to find out whether it has recovered, which costs about 2% of the time;
 * accsplit_tracker_drift gives the scales that were learned. A NULL tracker corrects nothing. */
ACCSPLIT_API void accsplit_tracker_apply(const accsplit_tracker *tracker,
                                         accsplit_options *options);

/* Reports what each side took for the latest split, as in its cpu_seconds and acc_seconds; 0 for a
 * side that was not timed. Large updates count most. ACCSPLIT_INVALID for a negative time. */
ACCSPLIT_API accsplit_status accsplit_tracker_report(accsplit_tracker *tracker,
                                                     const accsplit_split *split,
                                                     double cpu_seconds, double acc_seconds);

/* The same for any earlier split, given the options that it was made with. Each side may be
 * reported on its own, when its time is known. */
ACCSPLIT_API accsplit_status accsplit_tracker_report_with(accsplit_tracker *tracker,
                                                          const accsplit_options *options,
                                                          const accsplit_split *split,
                                                          double cpu_seconds, double acc_seconds);

/* Returns 1 if a side runs more than a quarter slower or faster than calibrated, and gives each
 * side's factor where the pointer is not NULL. */
ACCSPLIT_API int accsplit_tracker_drift(const accsplit_tracker *tracker, double *cpu_scale,
                                        double *acc_scale);

/* ---- Recording a solver's own timings ----
 *
 * Each writes one line of the CSV that `accsplit import` reads, in any locale. Several threads may
 * share the stream. A failed write is ACCSPLIT_IO. */

ACCSPLIT_API accsplit_status accsplit_record_header(FILE *stream, accsplit_error *error);

/* One call of a kernel, such as "cpu_scatter", while `threads` were busy. */
ACCSPLIT_API accsplit_status accsplit_record_kernel(FILE *stream, const char *kernel, char type,
                                                    int threads, const accsplit_shape *shape,
                                                    double seconds, accsplit_error *error);

/* A whole update that is not triangular, run at `split`, with nothing else queued on either side.
 */
ACCSPLIT_API accsplit_status accsplit_record_update(FILE *stream, char type, accsplit_mode mode,
                                                    const accsplit_update *update,
                                                    const accsplit_split *split, double seconds,
                                                    accsplit_error *error);

/* The same for any update, given the options that it was split with. */
ACCSPLIT_API accsplit_status accsplit_record_update_with(FILE *stream, char type,
                                                         const accsplit_options *options,
                                                         const accsplit_update *update,
                                                         const accsplit_split *split,
                                                         double seconds, accsplit_error *error);

/* ---- The flop-rate meter ----
 *
 * The caller owns a meter and uses it from one thread at a time. A zeroed one is ready. */

typedef struct accsplit_meter {
    uint64_t flops;
    double seconds, started;
    int running;
} accsplit_meter;

/* Time adds up over start/stop pairs. A second start, or a stop without a start, changes nothing
 * and returns ACCSPLIT_MISUSE. */
ACCSPLIT_API accsplit_status accsplit_meter_start(accsplit_meter *meter);
ACCSPLIT_API accsplit_status accsplit_meter_stop(accsplit_meter *meter);
/* Returns ACCSPLIT_INVALID, and adds nothing, if the count would overflow. */
ACCSPLIT_API accsplit_status accsplit_meter_add_flops(accsplit_meter *meter, uint64_t flops);
ACCSPLIT_API uint64_t accsplit_meter_flops(const accsplit_meter *meter);
/* The time of the finished pairs, and the Gflop/s over that time (0 before the first). */
ACCSPLIT_API double accsplit_meter_seconds(const accsplit_meter *meter);
ACCSPLIT_API double accsplit_meter_gflops(const accsplit_meter *meter);
/* Writes one line to `stream`; ACCSPLIT_IO if that fails. */
ACCSPLIT_API accsplit_status accsplit_meter_report(const accsplit_meter *meter, FILE *stream);
/* Clears the flops and the time, and stops the meter. */
ACCSPLIT_API void accsplit_meter_reset(accsplit_meter *meter);

#ifdef __cplusplus
}
#endif

#include "accsplit/plan.h"

#endif
