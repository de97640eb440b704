/* Times the variants of scatter, of the pipeline and of batches against each other. */
#include "calibrate/trials.h"

#include "base/error.h"
#include "base/util.h"
#include "partition/update/blocks.h"

enum { MOST_PASSES = 9 };

enum { TRIAL_BLOCKS = 32 };

/* Of a product that keeps the device busy: a GPU needs some 32,000 entries for each lane. */
static int busy_width(struct device_traits traits)
{
    return traits.is_gpu ? (int)smaller(sqrt(32768.0 * traits.lanes), 2048) : 1024;
}

static struct job trial_job(const struct machine *machine, enum kernel kernel, int shape_class,
                            char type, int32_t ends[TRIAL_BLOCKS])
{
    static const int block_widths[SHAPE_CLASSES] = {5, 27, 121, FULL_BLOCK};
    static const int product_widths[SHAPE_CLASSES] = {256, 640, 1792, 4096};
    if (kernel == ROUNDTRIP_STREAMS_TRIAL) {
        int width = product_widths[shape_class];
        accsplit_blocks blocks = blocks_even(ends, max_int(width / DEFAULT_BLOCK, 4), width);
        struct job job =
            job_of_update(type, &(accsplit_update){blocks, blocks, 128}, ACCSPLIT_ROUNDTRIP,
                          &(struct decision){.split.acc_blocks = blocks.count});
        job.kernel = kernel;
        return job;
    }
    int block = block_widths[shape_class];
    int width = block;
    if (kernel == ACC_SCATTER_TRIAL)
        width = min_int(64 * block, max_int(busy_width(machine->traits), block));
    return job_of_kernel(kernel, type, (accsplit_shape){.m = width, .n = width, .block = block});
}

/* Each variant once, one right after the other, so that a burst of noise meets them all. */
static accsplit_status run_class(struct machine *machine, struct job job, int pass,
                                 const struct timing_limits *limits, struct samples *samples,
                                 accsplit_error *error)
{
    if (!machine->ops->fits(machine, &job))
        return ACCSPLIT_OK;
    const char *const *variants = machine_variants(machine, job.kernel);
    int count = variant_count(variants);
    for (int i = 0; i < count && count > 1; i++) {
        struct sample sample;
        job.variant = variants[(i + pass) % count];
        TRY(time_job(machine, &job, limits, NULL, &sample, error));
        TRY(samples_add(samples, &sample, error));
    }
    return ACCSPLIT_OK;
}

accsplit_status trials_run(struct machine *machine, char type, double seconds,
                           const struct timing_limits *limits, struct samples *samples,
                           accsplit_error *error)
{
    double end = machine_now(machine) + seconds;
    static const enum kernel trials[] = {CPU_SCATTER_TRIAL, ACC_SCATTER_TRIAL,
                                         ROUNDTRIP_STREAMS_TRIAL};
    int32_t ends[TRIAL_BLOCKS];
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        for (const enum kernel *trial = trials; trial < trials + COUNT(trials); trial++) {
            /* However short the budget, each scatter is tried once. */
            bool needed = pass == 0 && *trial != ROUNDTRIP_STREAMS_TRIAL;
            for (int c = 0; c < SHAPE_CLASSES && (needed || machine_now(machine) < end); c++)
                TRY(run_class(machine, trial_job(machine, *trial, c, type, ends), pass, limits,
                              samples, error));
        }
    }
    return variants_choose(samples, type, &machine->choices, error);
}

/* The variants differ only for wide sources, so the cube grows for as long as there is time, and
 * the largest decides. */
accsplit_status trials_run_batches(struct machine *machine, const accsplit_model *model,
                                   double seconds, const struct timing_limits *limits,
                                   struct samples *samples, accsplit_error *error)
{
    enum { LEAST_SIDE = 9, MOST_SIDE = 40, LEAF = 16, MOST_GROWTH = 5 };
    const double end = machine_now(machine) + seconds;
    const size_t first = samples->count;
    for (int side = LEAST_SIDE; side <= MOST_SIDE; side += side / 3) {
        struct job job = job_of_kernel(ACC_BATCH_TRIAL, model->type,
                                       (accsplit_shape){.m = side, .n = side, .block = LEAF});
        job.plan.model = model;
        if (!machine->ops->fits(machine, &job))
            break;
        double before = machine_now(machine);
        samples->count = first;
        TRY(run_class(machine, job, 0, limits, samples, error));
        if (before + (1 + MOST_GROWTH) * (machine_now(machine) - before) > end)
            break;
    }
    return variants_choose(samples, model->type, &machine->choices, error);
}
