/* Number types, kernels, and the samples that are measured of them. */
#include "model/sample.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"

static const struct {
    const char *name;
    unsigned cells;
    bool on_device;
} kernels[KERNELS] = {
    [CPU_GEMM] = {"cpu_gemm", HAS_MN | HAS_K | HAS_THREADS, false},
    [CPU_BLOCK_GEMM] = {"cpu_block_gemm", HAS_MN | HAS_K | HAS_THREADS | PER_BLOCK, false},
    [CPU_SCATTER] = {"cpu_scatter", HAS_MN | HAS_THREADS | PER_BLOCK, false},
    [CPU_WAKE] = {"cpu_wake", HAS_THREADS, false},
    [ACC_GEMM] = {"acc_gemm", HAS_MN | HAS_K, true},
    [ACC_SCATTER] = {"acc_scatter", HAS_MN | HAS_BLOCK, true},
    [H2D] = {"h2d", HAS_BYTES, true},
    [D2H] = {"d2h", HAS_BYTES, true},
    [H2D_PAGEABLE] = {"h2d_pageable", HAS_BYTES, true},
    [D2H_PAGEABLE] = {"d2h_pageable", HAS_BYTES, true},
    [ACC_LAUNCH] = {"acc_launch", 0, true},
    [ACC_SYNC] = {"acc_sync", 0, true},
    [ACC_CONTEXT] = {"acc_context", 0, true},
    [ACC_HANDLE] = {"acc_handle", 0, true},
    [ACC_PIN] = {"acc_pin", HAS_BYTES, true},
    [ACC_SOLVER] = {"acc_solver", 0, true},
    [CPU_GEMM_NT] = {"cpu_gemm_nt", HAS_MN | HAS_K | HAS_THREADS | TRANSPOSED, false},
    [CPU_BLOCK_GEMM_NT] = {"cpu_block_gemm_nt",
                           HAS_MN | HAS_K | HAS_THREADS | TRANSPOSED | PER_BLOCK, false},
    [ACC_GEMM_NT] = {"acc_gemm_nt", HAS_MN | HAS_K | TRANSPOSED, true},
    [CPU_SYRK] = {"cpu_syrk", HAS_MN | HAS_K | HAS_THREADS | RANK_K | SQUARE, false},
    [CPU_BLOCK_SYRK] = {"cpu_block_syrk",
                        HAS_MN | HAS_K | HAS_THREADS | RANK_K | SQUARE | PER_BLOCK, false},
    [ACC_SYRK] = {"acc_syrk", HAS_MN | HAS_K | RANK_K | SQUARE, true},
    [CPU_COPY] = {"cpu_copy", HAS_BYTES, true},
    [SHADOW_FETCH] = {"shadow_fetch", HAS_BYTES, true},
    [ACC_FIRST_CALL] = {"acc_first_call", 0, true},
    [CPU_BLOCK_POTRF] = {"cpu_block_potrf", HAS_MN | HAS_THREADS | PANEL | SQUARE | PER_BLOCK,
                         false},
    [ACC_POTRF] = {"acc_potrf", HAS_MN | PANEL | SQUARE, true},
    [CPU_BLOCK_TRSM] = {"cpu_block_trsm", HAS_MN | HAS_THREADS | PANEL | PER_BLOCK, false},
    [ACC_TRSM] = {"acc_trsm", HAS_MN | PANEL, true},
    [CPU_BLOCK_ZERO] = {"cpu_block_zero", HAS_BYTES | HAS_THREADS | PER_BLOCK, false},
    [CPU_BLOCK_COPY] = {"cpu_block_copy", HAS_BYTES | HAS_THREADS | PER_BLOCK, true},
    [CPU_BLOCK_SOLVE] = {"cpu_block_solve", HAS_BYTES | HAS_THREADS | PER_BLOCK, false},
    [CPU_PANEL_UPDATE] = {"cpu_panel_update", HAS_MN | HAS_K | HAS_THREADS | PER_BLOCK, false},
    [ACC_PANEL_UPDATE] = {"acc_panel_update", HAS_MN | HAS_K, true},
    [CPU_ORDERING] = {"cpu_ordering", HAS_BYTES, false},
    [CPU_BLOCK_GETRF] = {"cpu_block_getrf", HAS_MN | HAS_THREADS | PANEL | SQUARE | PER_BLOCK,
                         false},
    [ACC_GETRF] = {"acc_getrf", HAS_MN | PANEL | SQUARE, true},
    [CPU_SMALL_TREE] = {"cpu_small_tree", HAS_TYPE | HAS_THREADS, false},
    [CPU_LARGE_TREE] = {"cpu_large_tree", HAS_TYPE | HAS_THREADS, false},
    [ACC_SMALL_TREE] = {"acc_small_tree", HAS_TYPE, true},
    [ACC_LARGE_TREE] = {"acc_large_tree", HAS_TYPE, true},
    [UPDATE_RESIDENT] = {"update_resident", HAS_MN | HAS_K | HAS_THREADS | HAS_SPLIT, false},
    [UPDATE_ROUNDTRIP] = {"update_roundtrip", HAS_MN | HAS_K | HAS_THREADS | HAS_SPLIT, false},
    [TRIANGLE_RESIDENT] = {"triangle_resident",
                           HAS_MN | HAS_K | HAS_BLOCK | HAS_THREADS | HAS_SPLIT, false},
    [TRIANGLE_ROUNDTRIP] = {"triangle_roundtrip",
                            HAS_MN | HAS_K | HAS_BLOCK | HAS_THREADS | HAS_SPLIT, false},
    [CPU_PLAN] = {"cpu_plan", HAS_MN | HAS_BLOCK | HAS_THREADS, false},
    [ACC_PLAN] = {"acc_plan", HAS_MN | HAS_BLOCK | HAS_THREADS, true},
    [CPU_SCATTER_TRIAL] = {"cpu_scatter_trial", PER_BLOCK | HAS_MN | HAS_THREADS | HAS_VARIANT,
                           false},
    [ACC_SCATTER_TRIAL] = {"acc_scatter_trial", HAS_MN | HAS_BLOCK | HAS_VARIANT, true},
    [RESIDENT_STREAMS_TRIAL] = {"resident_streams_trial", HAS_MN | HAS_K | HAS_BLOCK | HAS_VARIANT,
                                true},
    [ROUNDTRIP_STREAMS_TRIAL] = {"roundtrip_streams_trial",
                                 HAS_MN | HAS_K | HAS_BLOCK | HAS_VARIANT, true},
    [ACC_BATCH_TRIAL] = {"acc_batch_trial", HAS_MN | HAS_BLOCK | HAS_VARIANT, true},
};

const char *kernel_name(enum kernel kernel)
{
    return kernels[kernel].name;
}

bool kernel_has(enum kernel kernel, unsigned cells)
{
    return (kernels[kernel].cells & cells) != 0;
}

bool kernel_is_on_device(enum kernel kernel)
{
    return kernels[kernel].on_device;
}

bool kernel_is_per_block(enum kernel kernel)
{
    return kernel_has(kernel, PER_BLOCK);
}

accsplit_status kernel_find(const char *name, enum kernel *kernel, accsplit_error *error)
{
    for (*kernel = 0; *kernel < KERNELS; (*kernel)++)
        if (strcasecmp(name, kernels[*kernel].name) == 0)
            return ACCSPLIT_OK;
    char names[900] = "";
    for (int i = 0; i < KERNELS; i++)
        TEXT_ADD(names, "%s%s", i ? ", " : "", kernels[i].name);
    return FAIL(error, ACCSPLIT_INVALID, "unknown kernel '%.60s'; use one of %s", name, names);
}

const char *mode_name(accsplit_mode mode)
{
    return mode == ACCSPLIT_RESIDENT ? "resident" : "roundtrip";
}

accsplit_status variant_read(const char *name, char variant[VARIANT_TEXT], accsplit_error *error)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (name[length] || length >= VARIANT_TEXT)
        return FAIL(error, ACCSPLIT_INVALID,
                    "'%.60s' is no variant's name, which has up to %d letters, digits and '_'",
                    name, VARIANT_TEXT - 1);
    memset(variant, 0, VARIANT_TEXT);
    for (size_t i = 0; i < length; i++)
        variant[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    return ACCSPLIT_OK;
}

bool sample_is_merged(const struct sample *sample)
{
    return strcmp(sample->variant, VARIANT_MERGED) == 0;
}

static void clear_unused(struct sample *sample)
{
    enum kernel kernel = sample->kernel;
    if (!kernel_has(kernel, HAS_MN | HAS_TYPE))
        sample->type = 0;
    if (!kernel_has(kernel, HAS_MN))
        sample->shape.m = sample->shape.n = 0;
    if (kernel_has(kernel, SQUARE))
        sample->shape.m = sample->shape.n;
    if (!kernel_has(kernel, HAS_K))
        sample->shape.k = 0;
    if (!kernel_has(kernel, HAS_BLOCK))
        sample->shape.block = 0;
    if (!kernel_has(kernel, HAS_BYTES))
        sample->shape.bytes = 0;
    if (!kernel_has(kernel, HAS_THREADS))
        sample->threads = 0;
    if (!kernel_has(kernel, HAS_SPLIT))
        sample->l_blocks = sample->u_blocks = sample->acc_blocks = sample->acc_cols = 0;
    if (!kernel_has(kernel, HAS_VARIANT) && !sample_is_merged(sample))
        memset(sample->variant, 0, sizeof sample->variant);
}

static bool split_is_possible(const struct sample *s)
{
    if (kernel_has(s->kernel, HAS_BLOCK) &&
        (s->shape.n > s->shape.m || s->u_blocks > s->l_blocks ||
         (s->shape.block && s->shape.block != (int64_t)s->u_blocks - s->acc_blocks)))
        return false;
    return s->l_blocks <= s->shape.m && s->acc_blocks >= 0 && s->acc_blocks <= s->u_blocks &&
           s->acc_blocks <= s->acc_cols && s->acc_cols <= s->shape.n &&
           s->u_blocks - s->acc_blocks <= s->shape.n - s->acc_cols &&
           (s->acc_blocks == 0) == (s->acc_cols == 0) &&
           (s->acc_blocks == s->u_blocks) == (s->acc_cols == s->shape.n);
}

bool samples_any_merged(const struct samples *samples)
{
    for (size_t i = 0; i < samples->count; i++)
        if (sample_is_merged(&samples->items[i]))
            return true;
    return false;
}

accsplit_status sample_normalise(struct sample *sample, accsplit_error *error)
{
    clear_unused(sample);
    const char *name = kernel_name(sample->kernel);
    const struct {
        unsigned cell;
        const char *name;
        int64_t value;
    } needed[] = {{HAS_MN, "m", sample->shape.m},
                  {HAS_MN, "n", sample->shape.n},
                  {HAS_K, "k", sample->shape.k},
                  {HAS_BYTES, "bytes", sample->shape.bytes},
                  {HAS_SPLIT, "l_blocks", sample->l_blocks},
                  {HAS_SPLIT, "u_blocks", sample->u_blocks}};
    for (int i = 0; i < COUNT(needed); i++)
        if (kernel_has(sample->kernel, needed[i].cell) && needed[i].value < 1)
            return FAIL(error, ACCSPLIT_INVALID, "a sample of %s needs '%s' of 1 or more", name,
                        needed[i].name);
    if (sample->threads < 0 || sample->threads > MOST_THREADS || sample->shape.block < 0 ||
        sample->repeats < 0)
        return FAIL(error, ACCSPLIT_INVALID,
                    "'threads', 'block' and 'repeats' cannot be negative, nor 'threads' over %d",
                    MOST_THREADS);
    if (kernel_has(sample->kernel, HAS_MN | HAS_TYPE) && !type_is_valid(sample->type))
        return FAIL(error, ACCSPLIT_INVALID, "the type must be s, d, c or z");
    if (kernel_has(sample->kernel, HAS_VARIANT) && !*sample->variant)
        return FAIL(error, ACCSPLIT_INVALID, "a sample of %s needs a 'variant'", name);
    if (kernel_has(sample->kernel, HAS_SPLIT) && !split_is_possible(sample))
        return FAIL(error, ACCSPLIT_INVALID,
                    "l_blocks, u_blocks, acc_blocks and acc_cols do not describe a split of an "
                    "update of %d by %d",
                    sample->shape.m, sample->shape.n);
    if (!(sample->seconds >= 1e-12 && sample->seconds <= 1e6))
        return FAIL(error, ACCSPLIT_INVALID, "'seconds' must lie between 1e-12 and 1e6");
    if (!(sample->spread >= 0 && sample->spread <= 1e6))
        return FAIL(error, ACCSPLIT_INVALID, "'spread' must be a fraction of 0 or more");
    return ACCSPLIT_OK;
}

accsplit_status samples_add(struct samples *samples, const struct sample *sample,
                            accsplit_error *error)
{
    struct sample checked = *sample;
    TRY(sample_normalise(&checked, error));
    struct sample *items =
        array_reserve(samples->items, &samples->capacity, samples->count + 1, sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY(error);
    samples->items = items;
    items[samples->count++] = checked;
    return ACCSPLIT_OK;
}

static accsplit_status add_later(struct samples *samples, const char *kernel,
                                 const struct sample *cells, accsplit_error *error)
{
    struct later_sample later = {.cells = *cells, .place = samples->count};
    if (!*kernel || kernel[strspn(kernel, "abcdefghijklmnopqrstuvwxyz0123456789_")] ||
        !TEXT_SET(later.kernel, "%s", kernel))
        return FAIL(error, ACCSPLIT_INVALID, "'%.80s' is no kernel's name", kernel);
    if (cells->type && (cells->type < 'a' || cells->type > 'z'))
        return FAIL(error, ACCSPLIT_INVALID, "the type must be s, d, c or z");
    struct later_sample *items = array_reserve(samples->later, &samples->later_capacity,
                                               samples->later_count + 1, sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY(error);
    samples->later = items;
    items[samples->later_count++] = later;
    return ACCSPLIT_OK;
}

accsplit_status samples_add_stored(struct samples *samples, const char *kernel,
                                   const struct sample *cells, accsplit_error *error)
{
    struct sample sample = *cells;
    if (kernel_find(kernel, &sample.kernel, NULL) || (sample.type && !type_is_valid(sample.type)) ||
        (*sample.variant && !sample_is_merged(&sample) && !kernel_has(sample.kernel, HAS_VARIANT)))
        return add_later(samples, kernel, cells, error);
    if (!sample.type)
        sample.type = 'd';
    return samples_add(samples, &sample, error);
}

bool sample_walk_next(struct sample_walk *walk)
{
    const struct samples *all = walk->samples;
    bool has_known = walk->known < all->count;
    if (walk->later < all->later_count &&
        (!has_known || all->later[walk->later].place <= walk->known)) {
        walk->kernel = all->later[walk->later].kernel;
        walk->cells = &all->later[walk->later++].cells;
        return true;
    }
    if (has_known) {
        walk->cells = &all->items[walk->known++];
        walk->kernel = kernel_name(walk->cells->kernel);
    }
    return has_known;
}

_Static_assert(KERNELS <= 64, "a set of kernels is one word");

/* A bit for each kernel that a sample's time depends on. */
static uint64_t kernels_behind(const struct sample *s)
{
    const uint64_t one = 1;
    bool resident = s->kernel == UPDATE_RESIDENT || s->kernel == TRIANGLE_RESIDENT;
    uint64_t kernels_run = one << s->kernel;
    if (s->kernel == CPU_SCATTER_TRIAL || s->kernel == ACC_SCATTER_TRIAL)
        kernels_run |= one << (s->kernel == CPU_SCATTER_TRIAL ? CPU_SCATTER : ACC_SCATTER);
    if (!kernel_has(s->kernel, HAS_SPLIT))
        return kernels_run;
    if (s->acc_blocks < s->u_blocks)
        kernels_run |= one << CPU_SCATTER |
                       one << (resident || sample_is_merged(s) ? CPU_BLOCK_GEMM : CPU_GEMM);
    if (s->acc_blocks > 0)
        kernels_run |= one << ACC_GEMM | one << H2D |
                       (resident ? one << ACC_SCATTER : one << D2H | one << CPU_SCATTER);
    return kernels_run;
}

accsplit_status samples_inherit(struct samples *samples, const struct samples *base,
                                accsplit_error *error)
{
    enum { UNTYPED = sizeof ALL_TYPES - 1 };
    uint64_t replaced[UNTYPED + 1] = {0};
    for (const struct sample *s = samples->items; s < samples->items + samples->count; s++)
        replaced[s->type ? type_index(s->type) : UNTYPED] |= UINT64_C(1) << s->kernel;
    for (const struct sample *s = base->items; s < base->items + base->count; s++)
        if (!(kernels_behind(s) &
              (replaced[UNTYPED] | replaced[s->type ? type_index(s->type) : UNTYPED])))
            TRY(samples_add(samples, s, error));
    for (size_t i = 0; i < base->later_count; i++)
        TRY(add_later(samples, base->later[i].kernel, &base->later[i].cells, error));
    if (!*samples->traits.text)
        samples->traits = base->traits;
    return ACCSPLIT_OK;
}

void samples_free(struct samples *samples)
{
    free(samples->items);
    free(samples->later);
    *samples = (struct samples){0};
}

int samples_threads(const struct samples *samples)
{
    int threads = 1;
    for (size_t i = 0; i < samples->count; i++)
        threads = max_int(threads, samples->items[i].threads);
    return threads;
}

void samples_types(const struct samples *samples, char types[sizeof ALL_TYPES])
{
    int found = 0;
    for (const char *type = ALL_TYPES; *type; type++) {
        size_t i = 0;
        while (i < samples->count && samples->items[i].type != *type)
            i++;
        if (i < samples->count)
            types[found++] = *type;
    }
    if (!found)
        types[found++] = 'd';
    types[found] = '\0';
}
