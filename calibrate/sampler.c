/* Draws the shapes to measure. Sizes are uniform in their logarithm and not on a grid, because
 * powers of two are a BLAS's best or worst cases. */
#include "calibrate/sampler.h"

#include "base/random.h"
#include "partition/blocks.h"

enum { MOST_TRIES = 400, MOST_BLOCK_WIDTH = 512 };

static bool chance(struct sampler *d, double probability)
{
    return random_unit(&d->random) < probability;
}

/* The largest size comes up now and then, so that the measured range reaches it. */
static int any_size(struct sampler *d, int most)
{
    return chance(d, 0.02) ? most : random_size(&d->random, 1, most);
}

/* Within `factor` either way. */
static int64_t near_size(struct sampler *d, double size, double factor, double most)
{
    return (int64_t)clamp(size * pow(factor, 2 * random_unit(&d->random) - 1) + 0.5, 1, most);
}

/* Real updates are mostly near square, and those that take the time have a large k. */
static accsplit_shape any_gemm(struct sampler *d, int most_width)
{
    accsplit_shape shape = {.m = any_size(d, most_width),
                            .n = any_size(d, most_width),
                            .k = any_size(d, MOST_K),
                            .block = any_size(d, FULL_BLOCK)};
    if (chance(d, 0.3)) {
        shape.n = (int)near_size(d, shape.m, 3, most_width);
        shape.k = max_int(shape.k, any_size(d, MOST_K));
    }
    return shape;
}

/* A panel that is updated or solved is mostly taller than wide, and its source about as wide. */
static accsplit_shape any_panel(struct sampler *d)
{
    enum { MOST_PANEL_WIDTH = 2048, MOST_PANEL_K = 4096 };
    accsplit_shape shape = {.m = any_size(d, MOST_WIDTH / 2),
                            .n = any_size(d, MOST_PANEL_WIDTH),
                            .k = any_size(d, MOST_PANEL_K)};
    if (chance(d, 0.5)) {
        shape.m = (int)near_size(d, 3.0 * shape.n, 4, MOST_WIDTH / 2.0);
        shape.k = (int)near_size(d, shape.n, 4, MOST_PANEL_K);
    }
    return shape;
}

/* One of the workload's updates. The largest of a few comes up, since few updates hold the time. */
static const accsplit_update *aimed_update(struct sampler *d)
{
    if (!d->aim || chance(d, 0.25))
        return NULL;
    const accsplit_update *largest = NULL;
    for (int tries = random_size(&d->random, 1, 256); tries > 0; tries--) {
        const accsplit_update *update =
            &d->aim->updates[random_below(&d->random, (int)d->aim->count)];
        if (update_flops(d->type, update) > (largest ? update_flops(d->type, largest) : 0))
            largest = update;
    }
    return largest;
}

static int any_block(struct sampler *d, const accsplit_blocks *blocks)
{
    int i = random_below(&d->random, blocks->count);
    return max_int(1, blocks_before(blocks, i + 1) - blocks_before(blocks, i));
}

static accsplit_shape aimed_shape(struct sampler *d, enum kernel kernel,
                                  const accsplit_update *update)
{
    if (kernel_is_per_block(kernel))
        return (accsplit_shape){
            .m = any_block(d, &update->l), .n = any_block(d, &update->u), .k = update->k};
    int m = blocks_total(&update->l);
    int n = blocks_total(&update->u);
    return (accsplit_shape){.m = m,
                            .n = chance(d, 0.5) ? n : 1 + random_below(&d->random, n),
                            .k = update->k,
                            .block = max_int(1, m / update->l.count)};
}

static accsplit_shape any_shape(struct sampler *d, enum kernel kernel)
{
    enum { LEAST_PINNED = 1 << 16, MOST_BYTES = 1 << 30 };
    if (job_of_kernel(kernel, d->type, (accsplit_shape){0}).kind == JOB_PANEL)
        return any_panel(d);
    if (kernel_has(kernel, HAS_BYTES))
        return (accsplit_shape){.bytes = random_size(&d->random,
                                                     kernel == ACC_PIN   ? LEAST_PINNED
                                                     : kernel < CPU_COPY ? 4
                                                                         : 16,
                                                     MOST_BYTES)};
    const accsplit_update *update = aimed_update(d);
    if (update)
        return aimed_shape(d, kernel, update);
    return any_gemm(d, kernel_is_per_block(kernel) ? MOST_BLOCK_WIDTH : MOST_WIDTH);
}

/* A rough count of operations, with memory traffic and a call's overhead in the same unit. */
static double work_of(const struct sample *s)
{
    double m = s->shape.m;
    double n = s->shape.n;
    double pairs = s->shape.block ? m * n / s->shape.block / s->shape.block : 0;
    double k = kernel_has(s->kernel, PANEL) ? n : s->shape.k;
    if (s->kernel == CPU_PANEL_UPDATE || s->kernel == ACC_PANEL_UPDATE)
        m += n / 2;
    return 1e3 + (m * n + 8 * (m + n)) * (k + 32) + 1e3 * pairs + (double)s->shape.bytes;
}

void sampler_learn(struct sampler *d, const struct sample *s)
{
    double *best = &d->best_seconds_per_work[s->kernel];
    *best = smaller(*best > 0 ? *best : INFINITY, s->seconds / work_of(s));
}

double sampler_expected(const struct sampler *d, const struct sample *s)
{
    if (!d->model || s->kernel >= TABLE_KERNELS || !model_has(d->model, s->kernel))
        return 0;
    return kernel_seconds(&d->model->kernel[s->kernel], s->kernel,
                          kernel_point(s->kernel, &s->shape));
}

/* Near where the two sides take the same time, an error changes the decision. */
static double interest(double host_seconds, double acc_seconds)
{
    return acc_seconds < 2 * host_seconds && host_seconds < 2 * acc_seconds ? 1 : 0.5;
}

static bool accept(struct sampler *d, const struct job *job, double seconds, double weight)
{
    return seconds <= d->most_seconds &&
           chance(d, weight * smaller(1, pow(d->cheap_seconds / seconds, 0.6))) &&
           d->machine->ops->fits(d->machine, job);
}

static bool offer_kernel(struct sampler *d, enum kernel kernel, accsplit_shape shape,
                         struct job *job)
{
    *job = job_of_kernel(kernel, d->type, shape);
    struct sample sample = job_sample(job, d->machine->threads);
    double seconds = sampler_expected(d, &sample);
    double weight = 1;
    if (seconds == 0) {
        /* Before any sample, a microsecond for the smallest shape keeps the first ones small. */
        double best = d->best_seconds_per_work[kernel];
        seconds = 2 * work_of(&sample) * (best > 0 ? best : 1e-9);
    } else if (kernel == CPU_GEMM || kernel == ACC_GEMM) {
        weight = interest(accsplit_cpu_seconds(d->model, shape.m, shape.n, shape.k),
                          accsplit_acc_seconds(d->model, shape.m, shape.n, shape.k));
    }
    return accept(d, job, seconds, weight);
}

/* As a solver's, the blocks of an update differ several times over in size. */
static accsplit_blocks any_blocks(struct sampler *d, int32_t *ends, int count, int width)
{
    double spread = chance(d, 0.15) ? 1 : 4;
    int drawn = 0;
    for (int total = 0; drawn < count && total < MOST_WIDTH; ends[drawn++] = total)
        total = min_int(total + (int)near_size(d, width, spread, FULL_BLOCK), MOST_WIDTH);
    return (accsplit_blocks){.ends = ends, .count = drawn};
}

/* A sample cannot describe one. */
static bool has_empty_block(const accsplit_blocks *blocks)
{
    for (int i = 0; i < blocks->count; i++)
        if (blocks_before(blocks, i + 1) == blocks_before(blocks, i))
            return true;
    return false;
}

static accsplit_update any_update(struct sampler *d)
{
    const accsplit_update *aimed = aimed_update(d);
    if (aimed && !has_empty_block(&aimed->l) && !has_empty_block(&aimed->u))
        return *aimed;
    int width = any_size(d, FULL_BLOCK);
    int count = any_size(d, MOST_DRAWN_BLOCKS / 4);
    accsplit_blocks blocks[2];
    for (int axis = 0; axis < 2; axis++) {
        width =
            chance(d, 0.25) ? any_size(d, FULL_BLOCK) : (int)near_size(d, width, 1.5, FULL_BLOCK);
        blocks[axis] =
            any_blocks(d, d->ends[axis], (int)near_size(d, count, 2, MOST_DRAWN_BLOCKS), width);
    }
    return (accsplit_update){blocks[0], blocks[chance(d, 0.7)], any_size(d, MOST_K)};
}

/* All host, all accelerator, or shared: at the tuned split if that shares, since its cost matters
 * most, or else anywhere. */
static int any_share(struct sampler *d, const accsplit_update *update,
                     const accsplit_options *options)
{
    int all = update->u.count;
    /* The host alone does the same work in both modes. */
    if (!d->model->has_device || chance(d, options->mode == ACCSPLIT_RESIDENT ? 0.5 : 0.1))
        return 0;
    if (all == 1 || chance(d, 0.6))
        return all;
    accsplit_split tuned;
    accsplit_split_tuned(d->model, update, options, &tuned);
    bool shares = tuned.acc_blocks > 0 && tuned.acc_blocks < all;
    return shares && chance(d, 0.7) ? tuned.acc_blocks : 1 + random_below(&d->random, all - 1);
}

static bool offer_update(struct sampler *d, accsplit_mode mode, struct job *job)
{
    accsplit_update update = any_update(d);
    accsplit_options options = {.mode = mode};
    accsplit_split host;
    accsplit_split acc;
    struct decision decision = {0};
    if (accsplit_split_at(d->model, &update, &options, 0, &host) ||
        accsplit_split_at(d->model, &update, &options, update.u.count, &acc) ||
        accsplit_split_at(d->model, &update, &options, any_share(d, &update, &options),
                          &decision.split))
        return false;
    /* Where waking the team is a close call, the other crew is timed too. */
    int threads = d->machine->threads;
    if (!decision.split.acc_blocks && host.seconds < 8 * d->model->start[TEAM] && chance(d, 0.4))
        decision.split.host_threads = decision.split.host_threads > 1 ? 1 : threads;
    *job = job_of_update(d->type, &update, mode, &decision);
    return accept(d, job, decision.split.seconds, interest(host.seconds, acc.seconds));
}

bool sampler_job(struct sampler *d, enum kernel kernel, struct job *job)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        accsplit_mode mode = kernel == UPDATE_RESIDENT ? ACCSPLIT_RESIDENT : ACCSPLIT_ROUNDTRIP;
        if (kernel_has(kernel, HAS_SPLIT) ? offer_update(d, mode, job)
                                          : offer_kernel(d, kernel, any_shape(d, kernel), job))
            return true;
    }
    return false;
}

bool sampler_near(struct sampler *d, const struct sample *sample, struct job *job)
{
    const double factor = 1.35;
    const accsplit_shape *from = &sample->shape;
    accsplit_shape shape = {.m = (int)near_size(d, from->m, factor, MOST_WIDTH),
                            .n = (int)near_size(d, from->n, factor, MOST_WIDTH),
                            .k = (int)near_size(d, from->k, factor, max_int(from->k, MOST_K)),
                            .block = (int)near_size(d, from->block, factor, FULL_BLOCK),
                            .bytes = near_size(d, (double)from->bytes, factor, 0x1p30)};
    return offer_kernel(d, sample->kernel, shape, job);
}
