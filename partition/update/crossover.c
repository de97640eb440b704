/* Where the accelerator starts to pay. */
#include "partition/update/crossover.h"

#include "base/util.h"
#include "partition/update/blocks.h"

accsplit_update square_update(int32_t ends[CROSSOVER_MOST_BLOCKS], int width, int k)
{
    int count = max_int(min_int(width, 4), (int)ceil_div(width, DEFAULT_BLOCK));
    accsplit_blocks blocks = blocks_even(ends, count, width);
    return (accsplit_update){.l = blocks, .u = blocks, .k = k};
}

accsplit_split square_split(const accsplit_model *model, accsplit_mode mode, int width, int k,
                            double *cpu_seconds)
{
    int32_t ends[CROSSOVER_MOST_BLOCKS];
    accsplit_update update = square_update(ends, width, k);
    accsplit_options options = {.mode = mode};
    accsplit_split split;
    accsplit_split_at(model, &update, &options, 0, &split);
    *cpu_seconds = split.seconds;
    accsplit_split_tuned(model, &update, &options, &split);
    return split;
}

int crossover_width(const accsplit_model *model, accsplit_mode mode, int k)
{
    int first = 0;
    for (int width = 1; width <= CROSSOVER_MOST_WIDTH; width += 1 + width / 16) {
        double cpu_seconds;
        accsplit_split split = square_split(model, mode, width, k, &cpu_seconds);
        if (split.seconds >= 0.95 * cpu_seconds)
            first = 0;
        else if (!first)
            first = width;
        else if (width >= 4 * first)
            break;
    }
    return first;
}
