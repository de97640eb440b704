/* Fits a whole model: each kernel, then the sides of a split, then the variants. */
#include <stdlib.h>

#include "base/error.h"
#include "model/fit/modes.h"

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
    modes_compose(model);
    TRY(modes_correct(model, samples, error));
    return variants_choose(samples, model->type, &model->choices, error);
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
