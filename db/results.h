/* What the memory benchmark and the Kokkos connector store. Each row stands alone, under a key that
 * no other file has, so that files are joined by copying rows. */
#ifndef DB_RESULTS_H
#define DB_RESULTS_H

#include "db/edit.h"
#include "db/profile.h"

/* The test that copies with cudaMemcpy or a STREAM-style loop. */
#define MEMBENCH_REFERENCE "reference"
#define MEMBENCH_HOST "host"

struct membench_row {
    char test[16], mode[16], pool[8], dtype[8];
    int repeat;
    int chunk; /* -1 for all of them at once */
    int64_t start, size, stride;
    int blocks, block_threads, streams, launches; /* 0 where one does not apply */
    double seconds, spread;                       /* of all the launches; NaN for no spread */
    double of_median;                             /* its rate over that of like chunks, or 0 */
    bool slow;
};

struct membench_rows {
    struct membench_row *items;
    size_t count, capacity;
};

/* In GB/s. Every test moves its chunk's size once a launch: a copy reads half and writes half. */
static inline double membench_rate(const struct membench_row *row)
{
    return 1e-9 * (double)row->size * row->launches / row->seconds;
}

/* Where a run was made. */
struct membench_place {
    const struct node *node;
    char device[32];            /* MEMBENCH_HOST or "cuda:N" */
    const char *gpu, *gpu_uuid; /* empty on the host */
    int threads;                /* 0 on a GPU */
};

accsplit_status membench_store(const char *path, wait_notice *on_wait,
                               const struct membench_place *place, const struct membench_rows *rows,
                               accsplit_error *error);

struct ceiling {
    double gbytes_per_second; /* 0 if none is stored */
    int64_t size;
    int threads;
};

/* The best bandwidth in order that is stored for a profile's host, or for its GPU. */
struct ceiling membench_ceiling(struct db *db, const struct profile *profile, bool of_gpu);

/* A kernel, a region, a direction of copies or a copy. Reals that do not apply are NaN. */
struct kokkos_row {
    const char *kind, *label;
    const char *path;      /* of a region: the labels from the outermost in */
    const char *direction; /* of copies */
    int depth;             /* of a region, from 1 */
    int64_t count, bytes;
    double seconds, share, outside_kernels_seconds, uncovered_seconds, calibrated_seconds;
    const char *calibrated_kernel;
};

/* One run's rows, on their way into a file. */
struct results {
    struct edit edit;
    sqlite3_stmt *insert;
    char run[40], created[32];
    int64_t rows;
};

struct kokkos_process {
    const char *node, *program, *job, *profile;
    int rank;
    double wall_seconds;
};

/* A failure is kept, and results_commit returns it. */
void results_begin_kokkos(struct results *results, const char *path, wait_notice *on_wait);
void results_add_kokkos(struct results *results, const struct kokkos_process *process,
                        const struct kokkos_row *row);
accsplit_status results_commit(struct results *results, accsplit_error *error);

#endif
