/* Chooses the fastest variant for each class of shape. */
#include "model/variant.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

const char *class_name(enum kernel trial, int shape_class)
{
    static const char *const scatter[SHAPE_CLASSES] = {"1-8 rows", "9-64 rows", "65-255 rows",
                                                       "256+ rows"};
    static const char *const streams[SHAPE_CLASSES] = {"under 1e5 elements", "1e5-1e6 elements",
                                                       "1e6-1e7 elements", "1e7+ elements"};
    if (trial == ACC_BATCH_TRIAL)
        return "all";
    return (kernel_has(trial, HAS_K) ? streams : scatter)[shape_class];
}

static int class_of(const struct sample *trial)
{
    const accsplit_shape *shape = &trial->shape;
    if (trial->kernel == ACC_BATCH_TRIAL)
        return 0;
    if (kernel_has(trial->kernel, HAS_K))
        return streams_class((double)shape->m * shape->n);
    return scatter_class(shape->block ? min_int(shape->block, shape->m) : shape->m);
}

static bool same_trial(const struct sample *a, const struct sample *b)
{
    return a->kernel == b->kernel && class_of(a) == class_of(b) &&
           strcmp(a->variant, b->variant) == 0;
}

static int by_trial(const void *left, const void *right)
{
    const struct sample *a = left;
    const struct sample *b = right;
    if (a->kernel != b->kernel)
        return (int)a->kernel - (int)b->kernel;
    return class_of(a) != class_of(b) ? class_of(a) - class_of(b) : strcmp(a->variant, b->variant);
}

static void keep_fastest(struct samples *trials, double *scratch, struct choices *choices)
{
    double best[TRIALS][SHAPE_CLASSES] = {0};
    qsort(trials->items, trials->count, sizeof *trials->items, by_trial);
    for (size_t first = 0, count = 0; first < trials->count; first += count) {
        const struct sample *s = &trials->items[first];
        for (count = 0; first + count < trials->count && same_trial(s, s + count); count++)
            scratch[count] = s[count].seconds / ((double)s[count].shape.m * s[count].shape.n);
        double seconds = quantile(scratch, count, 0.5);
        int trial = (int)s->kernel - FIRST_TRIAL;
        int c = class_of(s);
        if (best[trial][c] == 0 || seconds < best[trial][c]) {
            best[trial][c] = seconds;
            memcpy(choices->variant[trial][c], s->variant, VARIANT_TEXT);
        }
    }
}

accsplit_status variants_choose(const struct samples *samples, char type, struct choices *choices,
                                accsplit_error *error)
{
    struct samples trials = {0};
    double *scratch = calloc(samples->count + 1, sizeof *scratch);
    accsplit_status status = scratch ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < samples->count && !status; i++)
        if (kernel_has(samples->items[i].kernel, HAS_VARIANT) && samples->items[i].type == type)
            status = samples_add(&trials, &samples->items[i], error);
    *choices = (struct choices){0};
    if (!status && trials.count)
        keep_fastest(&trials, scratch, choices);
    samples_free(&trials);
    free(scratch);
    return status;
}
