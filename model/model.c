/* A model's life, its parts, and what it can answer. */
#include "model/model.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

accsplit_model *model_new(char type, int threads)
{
    accsplit_model *model = calloc(1, sizeof *model);
    if (model) {
        model->type = type;
        model->threads = threads;
        model->element_bytes = type_bytes(type);
        model->correction[0] = model->correction[1] = PLAN_UNCORRECTED;
        for (struct mode_tables *t = model->mode; t < model->mode + MODES; t++)
            t->triangle.host = t->triangle.acc = t->timed_updates = 1;
        for (struct kernel_model *k = model->kernel; k < model->kernel + TABLE_KERNELS; k++)
            for (int knot = 0; knot < TABLE_PLANE; knot++)
                k->sampled[knot] = 1;
#if defined(__x86_64__)
        model->wide_vectors = __builtin_cpu_supports("avx2");
#endif
    }
    return model;
}

void accsplit_close(accsplit_model *model)
{
    free(model);
}

const char *accsplit_describe(const accsplit_model *model, accsplit_field field)
{
    return model && (unsigned)field <= ACCSPLIT_FIELD_MISMATCH ? model->text[field] : "";
}

int accsplit_threads(const accsplit_model *model)
{
    return model ? model->threads : 0;
}

accsplit_status model_require(const accsplit_model *model, const enum kernel *kernels, int count,
                              accsplit_error *error)
{
    for (int i = 0; i < count; i++) {
        if (model_has(model, kernels[i]))
            continue;
        const char *why = model->text[ACCSPLIT_FIELD_NO_DEVICE];
        bool explain = kernel_is_on_device(kernels[i]) && *why;
        return FAIL(error, ACCSPLIT_NO_KERNEL,
                    "profile '%s' in %s has no %s samples for type %c%s%s%s; calibrate, or import "
                    "a file that has them",
                    model->text[ACCSPLIT_FIELD_PROFILE], model->text[ACCSPLIT_FIELD_FILE],
                    kernel_name(kernels[i]), model->type, explain ? " (" : "", explain ? why : "",
                    explain ? ")" : "");
    }
    return ACCSPLIT_OK;
}

accsplit_status accsplit_can_split(const accsplit_model *model, accsplit_mode mode,
                                   accsplit_error *error)
{
    enum { HOST_KERNELS = 2, BOTH_KERNELS = 5 };
    static const enum kernel needed[MODES][BOTH_KERNELS] = {
        [ACCSPLIT_RESIDENT] = {CPU_BLOCK_GEMM, CPU_SCATTER, ACC_GEMM, ACC_SCATTER, H2D},
        [ACCSPLIT_ROUNDTRIP] = {CPU_GEMM, CPU_SCATTER, ACC_GEMM, H2D, D2H}};
    if (!model || (unsigned)mode >= MODES)
        return FAIL(error, ACCSPLIT_INVALID, "the model is NULL or the mode unknown");
    return model_require(model, needed[mode], model->has_device ? BOTH_KERNELS : HOST_KERNELS,
                         error);
}

double model_start_up_seconds(const accsplit_model *model, double pinned_bytes)
{
    double seconds = 0;
    for (enum kernel kernel = ACC_CONTEXT; kernel <= (pinned_bytes > 0 ? ACC_PIN : ACC_HANDLE);
         kernel++)
        if (model_has(model, kernel))
            seconds += kernel_seconds(&model->kernel[kernel], kernel,
                                      (struct point){{1, 1, kernel == ACC_PIN ? pinned_bytes : 1}});
    return seconds;
}

void model_note_kernels(accsplit_model *model)
{
    model->has_device = model_has(model, ACC_GEMM) || model_has(model, ACC_SCATTER);
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++)
        model->can_split[mode] = accsplit_can_split(model, mode, NULL) == ACCSPLIT_OK;
}

void model_note_traits(accsplit_model *model, const char *text)
{
    model->traits = (struct device_traits){0};
    if (model->has_device &&
        (device_traits_parse(text, &model->traits, NULL) || !model->traits.lanes))
        model->traits = device_traits_of(device_name_of_gpu(0));
}

static struct model_part *add_part(struct model_part *part, const char *owner, const char *name,
                                   void *values, size_t bytes)
{
    TEXT_SET(part->name, "%s.%s", owner, name);
    part->values = values;
    part->extra_planes = NULL;
    part->count = (int)(bytes / sizeof(float));
    return part + 1;
}

#define ADD_PART(owner, name, member)                                                              \
    (next = add_part(next, owner, name, &(member), sizeof(member)))

static struct model_part *add_kernel_parts(accsplit_model *model, struct model_part *next)
{
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        struct kernel_model *fitted = &model->kernel[kernel];
        const char *name = kernel_name(kernel);
        if (!fitted->samples)
            continue;
        next = add_part(next, name, "table", fitted->table,
                        (size_t)grid_size(kernel_grid(fitted, kernel)) * sizeof(float));
        if (kernel_has(kernel, HAS_K | PANEL))
            next[-1].extra_planes = &fitted->extra_planes;
        ADD_PART(name, "range", fitted->range);
        ADD_PART(name, "sampled", fitted->sampled);
        ADD_PART(name, "band", fitted->band);
        if (kernel_has_ripple(kernel))
            ADD_PART(name, "ripple", fitted->ripple);
    }
    return next;
}

/* The names are those in stored files. */
static struct model_part *add_mode_parts(accsplit_model *model, accsplit_mode mode,
                                         struct model_part *next)
{
    struct mode_tables *tables = &model->mode[mode];
    const char *name = mode_name(mode);
    if (mode == ACCSPLIT_RESIDENT) {
        if (!model->is_tiled) {
            ADD_PART(name, "pair", model->pair);
            ADD_PART(name, "host", model->size_factor);
        }
        if (model->has_device)
            ADD_PART(name, "scatter", model->shadow_scatter);
    } else {
        if (!model->is_tiled)
            ADD_PART(name, "host", model->team_gemm);
        ADD_PART(name, "scatter", model->host_scatter);
    }
    if (model->has_device) {
        ADD_PART(name, "acc", tables->acc);
        ADD_PART(name, "overlap", tables->overlap);
    }
    /* A file may lack these, which then stay as model_new set them. */
    ADD_PART(name, "triangle", tables->triangle);
    ADD_PART(name, "timed", tables->timed_updates);
    return next;
}

int model_parts(accsplit_model *model, struct model_part parts[MODEL_MOST_PARTS])
{
    struct model_part *next = add_kernel_parts(model, parts);
    ADD_PART("model", "async", model->async_seconds);
    ADD_PART("model", "start", model->start);
    ADD_PART("model", "team_rule", model->team_rule);
    ADD_PART("plan", "correction", model->correction); /* which a file may lack */
    if (model_has(model, CPU_SCATTER))
        ADD_PART("model", "cpu_scatter", model->cpu_scatter);
    if (model_has(model, ACC_SCATTER))
        ADD_PART("model", "acc_scatter", model->acc_scatter);
    if (model_stages(model))
        ADD_PART("model", "staging", model->staging);
    if (model->is_tiled)
        ADD_PART("model", "tiles", model->tiles);
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++)
        if (model->can_split[mode])
            next = add_mode_parts(model, mode, next);
    return (int)(next - parts);
}

bool model_timed_updates(const accsplit_model *model, accsplit_mode mode)
{
    if (model->mode[mode].timed_updates > 1 || model->is_tiled || !model->can_split[mode])
        return model->mode[mode].timed_updates > 1;
    /* Some files lack the count. Whole updates leave their mark on the host's table. */
    for (int knot = 0; knot < TABLE_KNOTS; knot++)
        if (mode == ACCSPLIT_RESIDENT
                ? model->size_factor[knot] != 1
                : model->team_gemm[knot] != model->kernel[CPU_GEMM].table[knot])
            return true;
    return false;
}

bool model_is_valid(accsplit_model *model)
{
    struct model_part parts[MODEL_MOST_PARTS];
    int count = model_parts(model, parts);
    for (const struct model_part *part = parts; part < parts + count; part++) {
        int valid = 0;
        for (int i = 0; i < part->count; i++)
            valid += (part->values[i] >= TABLE_LEAST) & (part->values[i] <= TABLE_MOST);
        if (valid < part->count)
            return false;
    }
    for (int mode = 0; mode < MODES; mode++) {
        const struct overlap *overlap = &model->mode[mode].overlap;
        if (model->has_device && model->can_split[mode] &&
            (overlap->host_stretch < 1 || overlap->acc_stretch < 1 ||
             overlap->launch > overlap->floor))
            return false;
    }
    return true;
}
