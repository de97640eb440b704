/* Made-up panels. A source's rows come in runs with gaps between them in the target, as in the
 * factors of meshes. */
#include "calibrate/workload/made_up.h"

#include "base/random.h"

enum { ALIGNMENT = 256, USUAL_RUN = 12 };

static size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The target's row for the source's row i. Even a short source has a few runs. */
static int32_t place_of(int i, int m)
{
    int run = min_int(USUAL_RUN, 1 + m / 4);
    int pair = i / (2 * run);
    int first_run = 1 + (int)(random_mix((uint64_t)pair + 1) % (uint64_t)(2 * run - 1));
    return i + (2 * pair + (i % (2 * run) >= first_run)) * ((run + 2) / 3);
}

struct made_up made_up_for(const struct job *job)
{
    struct made_up panels = {.type = job->type, .width = job->panel.n, .height = job->panel.n};
    panels.triangles = job->kernel == CPU_BLOCK_GETRF || job->kernel == ACC_GETRF ? 2 : 1;
    if (kernel_has(job->kernel, HAS_K)) {
        panels.m = job->panel.n + job->panel.m - 1;
        panels.n = job->panel.n;
        panels.k = job->panel.k;
        panels.width = place_of(panels.n - 1, panels.m) + 1;
        panels.height = place_of(panels.m - 1, panels.m) + 1;
    } else if (!kernel_has(job->kernel, SQUARE)) {
        panels.height += job->panel.m;
    }
    size_t entry = type_bytes(job->type);
    panels.source_at = aligned(((size_t)panels.height + (size_t)panels.m) * sizeof(int32_t));
    panels.target_at = panels.source_at + aligned((size_t)panels.m * (size_t)panels.k * entry);
    panels.target_bytes =
        aligned((size_t)panels.triangles * (size_t)panels.height * (size_t)panels.width * entry);
    return panels;
}

void made_up_set_real(char type, void *values, size_t at, double value)
{
    if (type_is_single(type))
        ((float *)values)[at] = (float)value;
    else
        ((double *)values)[at] = value;
}

/* Beside a diagonal of ones these are so small that factoring and solving change next to nothing,
 * and yet their products are no denormals. */
static void write_small_values(char type, void *values, size_t entries)
{
    size_t reals = entries * (type_is_complex(type) ? 2 : 1);
    for (size_t i = 0; i < reals; i++)
        made_up_set_real(type, values, i, 1e-12 * ((int)(i & 1023) - 511.5));
}

void made_up_write_source(const struct made_up *panels, char *image)
{
    int32_t *rows = (int32_t *)image;
    for (int i = 0; i < panels->height; i++)
        rows[i] = i;
    for (int i = 0; i < panels->m; i++)
        rows[panels->height + i] = place_of(i, panels->m);
    write_small_values(panels->type, image + panels->source_at,
                       (size_t)panels->m * (size_t)panels->k);
}

void made_up_write_panel(char type, struct factor_panel target)
{
    size_t reals = type_is_complex(type) ? 2 : 1;
    write_small_values(type, target.values, (size_t)target.ld * (size_t)target.width);
    for (size_t j = 0; j < (size_t)target.width; j++)
        for (size_t part = 0; part < reals; part++)
            made_up_set_real(type, target.values, j * ((size_t)target.ld + 1) * reals + part,
                             !part);
}

struct factor_source made_up_source(const struct made_up *panels, const char *image)
{
    return (struct factor_source){.values = image + panels->source_at,
                                  .rows = (const int32_t *)image + panels->height,
                                  .ld = panels->m,
                                  .m = panels->m,
                                  .n = panels->n,
                                  .k = panels->k};
}

struct factor_panel made_up_target(const struct made_up *panels, char *image, int number)
{
    char *values = image + panels->target_at + (size_t)number * panels->target_bytes;
    size_t column_bytes = (size_t)panels->height * type_bytes(panels->type);
    return (struct factor_panel){.values = values,
                                 .rows = (const int32_t *)image,
                                 .ld = panels->triangles * panels->height,
                                 .height = panels->height,
                                 .width = panels->width,
                                 .twin = panels->triangles > 1 ? values + column_bytes : NULL};
}
