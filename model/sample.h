/* Number types, kernels, and the samples that are measured of them. */
#ifndef MODEL_SAMPLE_H
#define MODEL_SAMPLE_H

#include <stdbool.h>

#include "base/device_name.h"

#define ALL_TYPES "sdcz"

/* The variant of every sample, but a trial, that was timed on the executor's kernels, which merge
 * an update's blocks into tiles. Whole updates without it ran one pair of blocks at a time. */
#define VARIANT_MERGED "merged"

enum { MOST_THREADS = 1 << 16, VARIANT_TEXT = 16 };

static inline bool type_is_valid(char type)
{
    return type == 's' || type == 'd' || type == 'c' || type == 'z';
}

static inline bool type_is_complex(char type)
{
    return type == 'c' || type == 'z';
}

static inline bool type_is_single(char type)
{
    return type == 's' || type == 'c';
}

/* A type's place in ALL_TYPES. */
static inline int type_index(char type)
{
    return 2 * type_is_complex(type) + !type_is_single(type);
}

static inline size_t type_bytes(char type)
{
    return (size_t)(type_is_single(type) ? 4 : 8) * (type_is_complex(type) ? 2 : 1);
}

static inline double gemm_flops(char type, double m, double n, double k)
{
    return (type_is_complex(type) ? 8 : 2) * m * n * k;
}

enum kernel {
    CPU_GEMM,
    CPU_BLOCK_GEMM,
    CPU_SCATTER,
    CPU_WAKE,
    ACC_GEMM,
    ACC_SCATTER,
    H2D,
    D2H,
    H2D_PAGEABLE,
    D2H_PAGEABLE,
    ACC_LAUNCH,
    ACC_SYNC,
    ACC_CONTEXT,
    ACC_HANDLE,
    ACC_PIN,
    ACC_SOLVER, /* readying the accelerator to factor diagonal blocks */
    /* For triangular updates: GEMM with the second operand transposed, and SYRK or HERK. */
    CPU_GEMM_NT,
    CPU_BLOCK_GEMM_NT,
    ACC_GEMM_NT,
    CPU_SYRK,
    CPU_BLOCK_SYRK,
    ACC_SYRK,
    CPU_COPY,       /* the host's copy into pinned staging */
    SHADOW_FETCH,   /* receiving a shadow and adding it to its panel */
    ACC_FIRST_CALL, /* what a GEMM of a shape not seen before costs beyond a repeat */
    /* For a panel n wide: factoring its diagonal block, solving its m rows below that, clearing it
     * and copying it. On the host, by one thread while the others are as busy. */
    CPU_BLOCK_POTRF,
    ACC_POTRF,
    CPU_BLOCK_TRSM,
    ACC_TRSM,
    CPU_BLOCK_ZERO,
    CPU_BLOCK_COPY,
    /* One busy thread's substitution for one right-hand side, through so many bytes of a factor. */
    CPU_BLOCK_SOLVE,
    /* One panel's update of another: a square of n with m - 1 rows below it, and their scatter. */
    CPU_PANEL_UPDATE,
    ACC_PANEL_UPDATE,
    CPU_ORDERING, /* one thread finding one separator of a graph, with METIS */
    /* LU of a panel's diagonal block. */
    CPU_BLOCK_GETRF,
    ACC_GETRF,
    /* Only stored profiles have these four. They are kept with them, and price nothing. */
    CPU_SMALL_TREE,
    CPU_LARGE_TREE,
    ACC_SMALL_TREE,
    ACC_LARGE_TREE,
    /* The kernels above each have a table. Those below correct the tables or choose variants. */
    TABLE_KERNELS,
    UPDATE_RESIDENT = TABLE_KERNELS,
    UPDATE_ROUNDTRIP,
    /* Triangular ones, which only a solver records. `block` is the accelerator's first. */
    TRIANGLE_RESIDENT,
    TRIANGLE_ROUNDTRIP,
    /* A whole plan, for the host alone or with all that fits on the accelerator. Its tree is that
     * of an m x m x n grid, dissected down to `block` points. */
    CPU_PLAN,
    ACC_PLAN,
    CPU_SCATTER_TRIAL,
    ACC_SCATTER_TRIAL,
    RESIDENT_STREAMS_TRIAL,
    ROUNDTRIP_STREAMS_TRIAL,
    ACC_BATCH_TRIAL, /* an ACC_PLAN with one variant of its batches. It has a single class */
    KERNELS
};

/* The cells of a sample that apply to a kernel. */
enum {
    HAS_MN = 1, /* and a type */
    HAS_K = 2,
    HAS_BLOCK = 4,
    HAS_BYTES = 8,
    HAS_THREADS = 16,
    HAS_SPLIT = 32,
    HAS_VARIANT = 64,
    /* And what kind of work it is. */
    PER_BLOCK = 128,
    TRANSPOSED = 256,
    RANK_K = 512,
    HAS_TYPE = 4096, /* without m and n */
    SQUARE = 1024,   /* m is n */
    PANEL = 2048     /* POTRF, GETRF or TRSM, whose inner dimension is n */
};

const char *kernel_name(enum kernel kernel);
bool kernel_has(enum kernel kernel, unsigned cells);
bool kernel_is_on_device(enum kernel kernel);
/* Whether it is one thread's work on one block, while the other threads are as busy. */
bool kernel_is_per_block(enum kernel kernel);
/* Fails with a message that lists the names. Letter case does not matter. */
accsplit_status kernel_find(const char *name, enum kernel *kernel, accsplit_error *error);

const char *mode_name(accsplit_mode mode);

static inline enum kernel update_kernel(accsplit_mode mode)
{
    return mode == ACCSPLIT_RESIDENT ? UPDATE_RESIDENT : UPDATE_ROUNDTRIP;
}

static inline enum kernel triangle_kernel(accsplit_mode mode)
{
    return mode == ACCSPLIT_RESIDENT ? TRIANGLE_RESIDENT : TRIANGLE_ROUNDTRIP;
}

/* One measured point. What does not apply, or is not known, is 0. */
struct sample {
    enum kernel kernel;
    char type;
    int threads;
    accsplit_shape shape;
    int l_blocks, u_blocks, acc_blocks, acc_cols; /* of a whole update */
    char variant[VARIANT_TEXT];                   /* of a trial its name; else VARIANT_MERGED */
    double seconds;                               /* the median */
    double spread;                                /* median absolute deviation over the median */
    int repeats;
};

/* A later release's sample, of a kernel, type or variant that this one does not know. Nothing is
 * fitted to it, but it is stored and exported as it came. */
struct later_sample {
    char kernel[64];
    struct sample cells; /* all but its kernel */
    size_t place;        /* the number of known samples before it */
};

struct samples {
    struct sample *items;
    size_t count, capacity;
    struct later_sample *later;
    size_t later_count, later_capacity;
    struct traits_text traits; /* of the device that was timed; empty if they are not known */
};

/* Checks a variant's name, which may be empty, and copies it in lower case. */
accsplit_status variant_read(const char *name, char variant[VARIANT_TEXT], accsplit_error *error);

bool sample_is_merged(const struct sample *sample);
bool samples_any_merged(const struct samples *samples);

/* Clears the cells that do not apply, and checks those that do. */
accsplit_status sample_normalise(struct sample *sample, accsplit_error *error);

accsplit_status samples_add(struct samples *samples, const struct sample *sample,
                            accsplit_error *error);
/* Adds a sample that some release stored under this kernel's name, as a later one if need be. */
accsplit_status samples_add_stored(struct samples *samples, const char *kernel,
                                   const struct sample *cells, accsplit_error *error);

/* Walks all the samples, the later ones too, in their order. Start it with only `samples` set. */
struct sample_walk {
    const struct samples *samples;
    size_t known, later;
    const char *kernel;
    const struct sample *cells;
};
bool sample_walk_next(struct sample_walk *walk);

/* Adds those of `base` that `samples` does not replace: the other kernels, and the whole updates
 * that ran none of the replaced ones. Without traits of its own it takes those of `base`. */
accsplit_status samples_inherit(struct samples *samples, const struct samples *base,
                                accsplit_error *error);
void samples_free(struct samples *samples);

/* The largest thread count among the samples; at least 1. */
int samples_threads(const struct samples *samples);

/* The types present, in the order of ALL_TYPES; "d" when no sample has one. */
void samples_types(const struct samples *samples, char types[sizeof ALL_TYPES]);

#endif
