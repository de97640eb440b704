/* A model: every fitted table of one profile and number type. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/util.h"
#include "model/kernel_model.h"
#include "model/plan_correction.h"
#include "model/team_rule.h"
#include "model/variant.h"

enum { MODES = 2, MODEL_TEXT = 1024 };

/* Who works the host's share: the calling thread, or all threads. */
enum threading { ALONE, TEAM, THREADINGS };

/* What an offloaded update costs besides its tables. */
struct overlap {
    float launch;       /* the host's time to queue the accelerator's work */
    float host_stretch; /* the host's time per second that both sides are busy; 1 is no loss */
    float acc_stretch;
    float floor; /* no update that uses the accelerator is faster */
};

/* What differs between the modes. */
struct mode_tables {
    float acc[TABLE_KNOTS]; /* over k, m, n: transfers and GEMM on the accelerator */
    struct overlap overlap;
    /* Factors on each side's price of a triangular update, from those that were timed. */
    struct {
        float host, acc;
    } triangle;
    float timed_updates; /* the number of whole updates behind the tables, plus one */
};

/* The host's share as the executor works it, in either mode. */
struct tile_tables {
    float gemm[TABLE_KNOTS];    /* over k, m, n */
    float scatter[TABLE_KNOTS]; /* over fineness, m, n */
};

/* Splits have tables of their own. Each starts as a sum of kernels, and is then bent to the whole
 * updates that were timed. */
struct accsplit_model {
    char type;
    bool has_device;
    bool wide_vectors; /* whether this CPU has AVX2 */
    bool can_split[MODES];
    bool is_tiled; /* whether it timed the executor's kernels */
    int threads;
    size_t element_bytes;
    float async_seconds;
    float start[THREADINGS]; /* before the first pair or tile: a call, or waking the team */
    struct team_rule team_rule;
    struct tile_tables tiles[THREADINGS];
    /* Other programs' kernels work a resident update pair by pair, and a round trip with one
     * threaded GEMM. Both tables of time are over k, rows and columns. */
    float pair[THREADINGS][TABLE_KNOTS]; /* one pair's GEMM and scatter */
    float size_factor[TABLE_KNOTS]; /* on the pairs, for what the whole update does to the caches */
    float team_gemm[TABLE_KNOTS];
    float staging[TABLE_KNOTS]; /* over k, m, n: copying L and U into pinned memory */
    /* Over fineness, m, n: scattering a finished product on each side. */
    float host_scatter[TABLE_KNOTS], shadow_scatter[TABLE_KNOTS];
    struct mode_tables mode[MODES];
    /* Over m, n: scattering a whole product in blocks of DEFAULT_BLOCK. */
    float cpu_scatter[TABLE_PLANE], acc_scatter[TABLE_PLANE];
    struct kernel_model kernel[TABLE_KERNELS];
    struct plan_correction correction[2]; /* of the host, and of the accelerator */
    struct choices choices;
    /* What the accelerator was, and how many ranks shared it; empty and 0 where unknown. */
    char gpu[512];
    int ranks_per_device;
    struct device_traits traits; /* all 0 without an accelerator */
    char text[ACCSPLIT_FIELD_MISMATCH + 1][MODEL_TEXT];
};

/* A model with no kernels, or NULL when out of memory. */
accsplit_model *model_new(char type, int threads);

static inline bool model_has(const accsplit_model *model, enum kernel kernel)
{
    return model->kernel[kernel].samples > 0;
}

/* Whether it prices the executor's copy of L and U. Other programs keep them in pinned memory. */
static inline bool model_stages(const accsplit_model *model)
{
    return model->is_tiled && model_has(model, CPU_COPY);
}

/* Sets what follows from the kernels that the model has. Call it once their counts are known. */
void model_note_kernels(accsplit_model *model);

/* Takes the traits in `text`, once the kernels are known. An accelerator that they do not describe
 * is taken for a typical GPU. */
void model_note_traits(accsplit_model *model, const char *text);

/* Turns it into a rough model of another type, by that type's flops and bytes. */
void model_derive_type(accsplit_model *model, char type);

/* Fails, naming the first of `kernels` that the model lacks. */
accsplit_status model_require(const accsplit_model *model, const enum kernel *kernels, int count,
                              accsplit_error *error);

/* Opening the accelerator and pinning some memory, as far as the profile has those costs. */
double model_start_up_seconds(const accsplit_model *model, double pinned_bytes);

/* One array of a model's fitted numbers, each between TABLE_LEAST and TABLE_MOST. */
struct model_part {
    char name[40];
    float *values;
    int count;
    int *extra_planes; /* of a kernel's table that may have some; else NULL */
};

enum { MODEL_MOST_PARTS = 5 * TABLE_KERNELS + 6 * MODES + 13 };

/* Lists the arrays that a model with these kernels has: all that must be stored. */
int model_parts(accsplit_model *model, struct model_part parts[MODEL_MOST_PARTS]);

/* Whether the splits of a mode rest on timed whole updates, and not only on sums of kernels. */
bool model_timed_updates(const accsplit_model *model, accsplit_mode mode);

/* Whether every part is in range, so that no query gives a NaN, an infinity or a negative time. */
bool model_is_valid(accsplit_model *model);

/* Fits a model of one type. Without `validate` it is several times faster, and has no error
 * figures. */
accsplit_status model_fit(const struct samples *samples, char type, bool validate,
                          accsplit_model **model, accsplit_error *error);

/* An update's place along the plane axis of the scatter tables. */
static inline float scatter_fineness(const accsplit_model *model, accsplit_mode mode, int m, int n,
                                     int l_blocks, int u_blocks)
{
    return mode == ACCSPLIT_RESIDENT || model->is_tiled
               ? pair_fineness((float)m, (float)n, (float)l_blocks * (float)u_blocks)
               : row_fineness((float)m, (float)l_blocks);
}

/* The time of `pairs` equal pairs on `threads`, in units of one pair. */
static inline double rounds_of(double pairs, int threads)
{
    return ceil(pairs / threads);
}

/* The host's time to scatter an m x n product in `pairs` equal blocks, from its kernels. It also
 * says whether the team is the faster way. */
double model_host_scatter_seconds(const accsplit_model *model, double m, double n, double pairs,
                                  enum threading *threading);

#endif
