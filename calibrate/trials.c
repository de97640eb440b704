/* Times the variants of scatter and of the pipeline against each other. */
#include "calibrate/trials.h"

#include "base/error.h"
#include "base/util.h"

enum { MOST_PASSES = 9 };

static struct job trial_job(const struct machine *machine, enum kernel kernel, int shape_class,
                            char type)
{
    static const int block_widths[SHAPE_CLASSES] = {5, 27, 121, FULL_BLOCK};
    static const int product_widths[SHAPE_CLASSES] = {256, 640, 1792, 4096};
    int block = block_widths[shape_class];
    int width = block;
    if (kernel == ACC_SCATTER_TRIAL) /* a GPU needs a large product to be busy */
        width = min_int(64 * block, machine->is_gpu ? 2048 : 1024);
    if (kernel_has(kernel, HAS_K)) {
        width = product_widths[shape_class];
        block = min_int(width / 4, DEFAULT_BLOCK);
    }
    struct job job = {.sample = {.kernel = kernel,
                                 .type = type,
                                 .threads = machine->threads,
                                 .shape = {.m = width, .n = width, .k = 128, .block = block},
                                 .variant = "any",
                                 .seconds = 1},
                      .team_scatters_returned = true};
    sample_normalise(&job.sample, NULL);
    return job;
}

/* Each variant once, one right after the other, so that a burst of noise meets them all. */
static accsplit_status run_class(struct machine *machine, struct job job, int pass,
                                 const struct timing_limits *limits, struct samples *samples,
                                 accsplit_error *error)
{
    if (!machine->ops->fits(machine, &job))
        return ACCSPLIT_OK;
    const char *const *variants = machine_variants(machine, job.sample.kernel);
    int count = variant_count(variants);
    for (int i = 0; i < count && count > 1; i++) {
        TRY(variant_read(variants[(i + pass) % count], job.sample.variant, error));
        TRY(time_job(machine, &job, limits, NULL, error));
        TRY(samples_add(samples, &job.sample, error));
    }
    return ACCSPLIT_OK;
}

accsplit_status trials_run(struct machine *machine, char type, double seconds,
                           const struct timing_limits *limits, struct samples *samples,
                           accsplit_error *error)
{
    double end = machine_now(machine) + seconds;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        for (enum kernel kernel = CPU_SCATTER_TRIAL; kernel < KERNELS; kernel++) {
            /* However short the budget, each scatter is tried once. */
            bool needed = pass == 0 && !kernel_has(kernel, HAS_K);
            for (int c = 0; c < SHAPE_CLASSES && (needed || machine_now(machine) < end); c++)
                TRY(run_class(machine, trial_job(machine, kernel, c, type), pass, limits, samples,
                              error));
        }
    }
    return variants_choose(samples, type, &machine->choices, error);
}
