/* Fits a whole model: each kernel, the variants, and then the tables that price a split. */
#include <stdlib.h>

#include "base/error.h"
#include "model/fit/modes.h"

/* Whether all that says how the host works an update was timed on the executor's kernels. */
static bool timed_tiles(const accsplit_model *model, const struct samples *samples)
{
    for (const struct sample *s = samples->items; s < samples->items + samples->count; s++)
        if (s->type == model->type && !sample_is_merged(s) &&
            (s->kernel == CPU_BLOCK_GEMM || s->kernel == CPU_SCATTER ||
             s->kernel == UPDATE_RESIDENT || s->kernel == UPDATE_ROUNDTRIP))
            return false;
    return model_has(model, CPU_BLOCK_GEMM) && model_has(model, CPU_SCATTER);
}

static accsplit_status fit_all(accsplit_model *model, const struct samples *samples, bool validate,
                               accsplit_error *error)
{
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        size_t count = 0;
        struct datum *data = kernel_data(samples, kernel, model->type, &count);
        if (!data)
            return FAIL_NO_MEMORY(error);
        accsplit_status status =
            kernel_fit(&model->kernel[kernel], kernel, data, count, validate, error);
        free(data);
        TRY(status);
    }
    model_note_kernels(model);
    model_note_traits(model, samples->traits.text);
    model->is_tiled = timed_tiles(model, samples);
    TRY(variants_choose(samples, model->type, &model->choices, error));
    modes_compose(model);
    return modes_correct(model, samples, error);
}

accsplit_status model_fit(const struct samples *samples, char type, bool validate,
                          accsplit_model **model, accsplit_error *error)
{
    *model = model_new(type, samples_threads(samples));
    if (!*model)
        return FAIL_NO_MEMORY(error);
    accsplit_status status = fit_all(*model, samples, validate, error);
    if (status) {
        accsplit_close(*model);
        *model = NULL;
    }
    return status;
}
