/* The ways to run a scatter or a pipeline, and which of them is fastest for each class of shape. */
#include "model/variant.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"

static const char *const names[VARIANTS] = {
    "default",  "reads",     "writes",    "tile4", "tile8",    "runs",     "fetch",   "columns",
    "grid32x8", "grid128x2", "grid256x1", "pairs", "streams1", "streams2", "streams4"};

const char *variant_name(enum variant variant)
{
    return names[variant];
}

enum variant variant_find(const char *name)
{
    for (enum variant variant = 0; variant < VARIANTS; variant++)
        if (strcasecmp(name, names[variant]) == 0)
            return variant;
    return VARIANT_DEFAULT;
}

const char *class_name(enum kernel trial, int shape_class)
{
    static const char *const scatter[SHAPE_CLASSES] = {"1-8 rows", "9-64 rows", "65-255 rows",
                                                       "256+ rows"};
    static const char *const streams[SHAPE_CLASSES] = {"under 1e5 elements", "1e5-1e6 elements",
                                                       "1e6-1e7 elements", "1e7+ elements"};
    return (kernel_has(trial, HAS_K) ? streams : scatter)[shape_class];
}

static int class_of(const struct sample *trial)
{
    const accsplit_shape *shape = &trial->shape;
    if (kernel_has(trial->kernel, HAS_K))
        return streams_class((double)shape->m * shape->n);
    return scatter_class(shape->block ? min_int(shape->block, shape->m) : shape->m);
}

static enum variant fastest(const struct samples *trials, enum kernel kernel, int shape_class,
                            double *scratch)
{
    enum variant best = VARIANT_DEFAULT;
    double best_seconds = INFINITY;
    for (int variant = VARIANT_READS; variant < VARIANTS; variant++) {
        size_t count = 0;
        for (size_t i = 0; i < trials->count; i++) {
            const struct sample *s = &trials->items[i];
            if (s->kernel == kernel && s->variant == variant && class_of(s) == shape_class)
                scratch[count++] = s->seconds / ((double)s->shape.m * s->shape.n);
        }
        double seconds = quantile(scratch, count, 0.5);
        if (count && seconds < best_seconds) {
            best = variant;
            best_seconds = seconds;
        }
    }
    return best;
}

accsplit_status variants_choose(const struct samples *samples, char type, struct choices *choices,
                                accsplit_error *error)
{
    struct samples trials = {0};
    double *scratch = calloc(samples->count + 1, sizeof *scratch);
    accsplit_status status = scratch ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < samples->count && !status; i++)
        if (samples->items[i].variant && samples->items[i].type == type)
            status = samples_add(&trials, &samples->items[i], error);
    for (int trial = 0; trial < TRIALS && !status; trial++)
        for (int c = 0; c < SHAPE_CLASSES; c++)
            choices->variant[trial][c] = fastest(&trials, FIRST_TRIAL + trial, c, scratch);
    samples_free(&trials);
    free(scratch);
    return status;
}
