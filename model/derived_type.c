/* Prices for a number type that was not timed, from those of one that was. */
#include "model/model.h"

/* A call's fixed cost stays, and the rest follows the work. */
static void scale_times(float *table, size_t count, float factor)
{
    float fixed = table[0];
    for (size_t i = 1; i < count; i++)
        fixed = smaller_float(fixed, table[i]);
    for (size_t i = 0; i < count; i++)
        table[i] = smaller_float(fixed + (table[i] - fixed) * factor, TABLE_MOST);
}

#define SCALE_TIMES(table, factor) scale_times(table, COUNT(table), factor)

/* A complex product is four real ones, and a vector holds twice as many single numbers. */
static float arithmetic_of(char type)
{
    return (type_is_complex(type) ? 4.0F : 1.0F) * (type_is_single(type) ? 0.5F : 1.0F);
}

void model_derive_type(accsplit_model *model, char type)
{
    const float bytes = (float)type_bytes(type) / (float)model->element_bytes;
    const float flops = arithmetic_of(type) / arithmetic_of(model->type);
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        struct kernel_model *fitted = &model->kernel[kernel];
        if (fitted->samples && kernel_has(kernel, HAS_MN))
            scale_times(fitted->table, (size_t)grid_size(kernel_grid(fitted, kernel)),
                        kernel_has(kernel, HAS_K | PANEL) ? flops : bytes);
    }
    for (int threading = 0; threading < THREADINGS; threading++) {
        SCALE_TIMES(model->tiles[threading].gemm, flops);
        SCALE_TIMES(model->tiles[threading].scatter, bytes);
        SCALE_TIMES(model->pair[threading], flops);
    }
    /* These hold both transfers and arithmetic, so they take the factor that flatters less. */
    for (int mode = 0; mode < MODES; mode++)
        SCALE_TIMES(model->mode[mode].acc, larger_float(flops, bytes));
    SCALE_TIMES(model->team_gemm, flops);
    SCALE_TIMES(model->staging, bytes);
    SCALE_TIMES(model->host_scatter, bytes);
    SCALE_TIMES(model->shadow_scatter, bytes);
    SCALE_TIMES(model->cpu_scatter, bytes);
    SCALE_TIMES(model->acc_scatter, bytes);
    model->type = type;
    model->element_bytes = type_bytes(type);
}
