/* Draws the shapes to measure. Sizes are uniform in their logarithm and not on a grid, because
 * powers of two are a BLAS's best or worst cases. */
#include "calibrate/sampler.h"

#include "base/random.h"
#include "partition/plan/grid_tree.h"
#include "partition/update/blocks.h"

enum { MOST_TRIES = 400, MOST_BLOCK_WIDTH = 512 };

static const double aimed_share = 0.75;

static bool chance(struct sampler *sampler, double probability)
{
    return random_unit(&sampler->random) < probability;
}

/* The largest size comes up now and then, so that the measured range reaches it. */
static int any_size(struct sampler *sampler, int most)
{
    return chance(sampler, 0.02) ? most : random_size(&sampler->random, 1, most);
}

/* Within `factor` either way. */
static int64_t near_size(struct sampler *sampler, double size, double factor, double most)
{
    return (int64_t)clamp(size * pow(factor, 2 * random_unit(&sampler->random) - 1) + 0.5, 1, most);
}

/* Real updates are mostly near square, and those that take the time have a large k. */
static accsplit_shape any_gemm(struct sampler *sampler, int most_width)
{
    accsplit_shape shape = {.m = any_size(sampler, most_width),
                            .n = any_size(sampler, most_width),
                            .k = any_size(sampler, MOST_K),
                            .block = any_size(sampler, FULL_BLOCK)};
    if (chance(sampler, 0.3)) {
        shape.n = (int)near_size(sampler, shape.m, 3, most_width);
        shape.k = max_int(shape.k, any_size(sampler, MOST_K));
    }
    return shape;
}

/* A panel that is updated or solved is mostly taller than wide, and its source about as wide. */
static accsplit_shape any_panel(struct sampler *sampler, enum kernel kernel)
{
    enum { MOST_PANEL_WIDTH = 2048, MOST_PANEL_K = 4096 };
    const struct aimed_calls *calls = sampler->calls;
    if (calls && calls->count[kernel] && chance(sampler, aimed_share))
        return calls->shapes[kernel][random_below(&sampler->random, calls->count[kernel])];
    accsplit_shape shape = {.m = any_size(sampler, MOST_WIDTH / 2),
                            .n = any_size(sampler, MOST_PANEL_WIDTH),
                            .k = any_size(sampler, MOST_PANEL_K)};
    if (chance(sampler, 0.5)) {
        shape.m = (int)near_size(sampler, 3.0 * shape.n, 4, MOST_WIDTH / 2.0);
        shape.k = (int)near_size(sampler, shape.n, 4, MOST_PANEL_K);
    }
    return shape;
}

/* One of the workload's updates. The largest of a few comes up, since few updates hold the time. */
static const accsplit_update *aimed_update(struct sampler *sampler)
{
    if (!sampler->trace || !chance(sampler, aimed_share))
        return NULL;
    const accsplit_update *largest = NULL;
    for (int tries = random_size(&sampler->random, 1, 256); tries > 0; tries--) {
        const accsplit_update *update =
            &sampler->trace->updates[random_below(&sampler->random, (int)sampler->trace->count)];
        if (update_flops(sampler->type, update) >
            (largest ? update_flops(sampler->type, largest) : 0))
            largest = update;
    }
    return largest;
}

static int any_block(struct sampler *sampler, const accsplit_blocks *blocks)
{
    int i = random_below(&sampler->random, blocks->count);
    return max_int(1, blocks_before(blocks, i + 1) - blocks_before(blocks, i));
}

static accsplit_shape aimed_shape(struct sampler *sampler, enum kernel kernel,
                                  const accsplit_update *update)
{
    if (kernel_is_per_block(kernel))
        return (accsplit_shape){.m = any_block(sampler, &update->l),
                                .n = any_block(sampler, &update->u),
                                .k = update->k};
    int m = blocks_total(&update->l);
    int n = blocks_total(&update->u);
    return (accsplit_shape){.m = m,
                            .n = chance(sampler, 0.5) ? n : 1 + random_below(&sampler->random, n),
                            .k = update->k,
                            .block = max_int(1, m / update->l.count)};
}

static accsplit_shape any_shape(struct sampler *sampler, enum kernel kernel)
{
    enum {
        LEAST_PINNED = 1 << 16,
        MOST_BYTES = 1 << 30,
        LEAST_GRAPH = 1 << 20,
        MOST_GRAPH = 1 << 22
    };
    if (kernel == CPU_ORDERING)
        return (accsplit_shape){.bytes = random_size(&sampler->random, LEAST_GRAPH, MOST_GRAPH)};
    if (job_of_kernel(kernel, sampler->type, (accsplit_shape){0}).kind == JOB_PANEL)
        return any_panel(sampler, kernel);
    if (kernel_has(kernel, HAS_BYTES))
        return (accsplit_shape){.bytes = random_size(&sampler->random,
                                                     kernel == ACC_PIN   ? LEAST_PINNED
                                                     : kernel < CPU_COPY ? 4
                                                                         : 16,
                                                     MOST_BYTES)};
    const accsplit_update *update = aimed_update(sampler);
    if (update)
        return aimed_shape(sampler, kernel, update);
    return any_gemm(sampler, kernel_is_per_block(kernel) ? MOST_BLOCK_WIDTH : MOST_WIDTH);
}

static bool is_plan(enum kernel kernel)
{
    return kernel == CPU_PLAN || kernel == ACC_PLAN;
}

/* A rough count of operations, with memory traffic and a call's overhead in the same unit. */
static double work_of(const struct sample *s)
{
    double m = s->shape.m;
    double n = s->shape.n;
    if (is_plan(s->kernel))
        return 6 * pow(m * n, 3) + 1e4 * m * m * n;
    double pairs = s->shape.block ? m * n / s->shape.block / s->shape.block : 0;
    double k = kernel_has(s->kernel, PANEL) ? n : s->shape.k;
    if (s->kernel == CPU_PANEL_UPDATE || s->kernel == ACC_PANEL_UPDATE)
        m += n / 2;
    return 1e3 + (m * n + 8 * (m + n)) * (k + 32) + 1e3 * pairs + (double)s->shape.bytes;
}

/* A fast accelerator's plan takes far longer to make than to run. */
void sampler_learn(struct sampler *sampler, const struct sample *s, double spent_seconds)
{
    double seconds = is_plan(s->kernel) ? spent_seconds / 4 : s->seconds;
    double *best = &sampler->best_seconds_per_work[s->kernel];
    *best = smaller(*best > 0 ? *best : INFINITY, seconds / work_of(s));
}

/* Before any sample, a microsecond for the smallest shape keeps the first ones small. */
static double guess_seconds(const struct sampler *sampler, const struct sample *s)
{
    double best = sampler->best_seconds_per_work[s->kernel];
    return 2 * work_of(s) * (best > 0 ? best : 1e-9);
}

double sampler_expected(const struct sampler *sampler, const struct sample *s)
{
    if (!sampler->model || s->kernel >= TABLE_KERNELS || !model_has(sampler->model, s->kernel))
        return 0;
    return kernel_seconds(&sampler->model->kernel[s->kernel], s->kernel,
                          kernel_point(s->kernel, &s->shape));
}

/* Near where the two sides take the same time, an error changes the decision. */
static double interest(double host_seconds, double acc_seconds)
{
    return acc_seconds < 2 * host_seconds && host_seconds < 2 * acc_seconds ? 1 : 0.5;
}

static bool accept(struct sampler *sampler, const struct job *job, double seconds, double weight)
{
    return seconds <= sampler->most_seconds &&
           chance(sampler, weight * smaller(1, pow(sampler->cheap_seconds / seconds, 0.6))) &&
           sampler->machine->ops->fits(sampler->machine, job);
}

static bool offer_kernel(struct sampler *sampler, enum kernel kernel, accsplit_shape shape,
                         struct job *job)
{
    *job = job_of_kernel(kernel, sampler->type, shape);
    struct sample sample = job_sample(job, sampler->machine->threads);
    double seconds = sampler_expected(sampler, &sample);
    double weight = 1;
    /* No graph is cheap, yet however short the budget, one is timed. */
    if (kernel == CPU_ORDERING && !sampler->best_seconds_per_work[kernel])
        return true;
    if (seconds == 0) {
        seconds = guess_seconds(sampler, &sample);
    } else if (kernel == CPU_GEMM || kernel == ACC_GEMM) {
        weight = interest(accsplit_cpu_seconds(sampler->model, shape.m, shape.n, shape.k),
                          accsplit_acc_seconds(sampler->model, shape.m, shape.n, shape.k));
    }
    return accept(sampler, job, seconds, weight);
}

/* Squares have the tiny supernodes, and cubes the wide ones. A small factor stays in the caches as
 * few real ones do, so the largest that are affordable come up most. The smallest always are. */
static bool offer_plan(struct sampler *sampler, enum kernel kernel, struct job *job)
{
    enum { LEAST_POINTS = 512, LEAST_LEAF = 2, MOST_LEAF = 40, MOST_CHEAP_JOBS = 200 };
    double points = random_size(&sampler->random, LEAST_POINTS, MOST_GRID_POINTS);
    double roundness = clamp(3 * random_unit(&sampler->random) - 1, 0, 1);
    int depth = (int)pow(points, roundness / 3);
    *job = job_of_kernel(
        kernel, sampler->type,
        (accsplit_shape){.m = (int)sqrt(points / depth),
                         .n = depth,
                         .block = random_size(&sampler->random, LEAST_LEAF, MOST_LEAF)});
    job->plan.model = sampler->model;
    struct sample sample = job_sample(job, sampler->machine->threads);
    /* A long budget buys more plans as well as larger ones, since each is timed only once. */
    double share = guess_seconds(sampler, &sample) /
                   smaller(sampler->most_seconds, MOST_CHEAP_JOBS * sampler->cheap_seconds);
    return (share <= 1 || points < 2 * LEAST_POINTS) && chance(sampler, sqrt(share)) &&
           sampler->machine->ops->fits(sampler->machine, job);
}

/* As a solver's, the blocks of an update differ several times over in size. */
static accsplit_blocks any_blocks(struct sampler *sampler, int32_t *ends, int count, int width)
{
    double spread = chance(sampler, 0.15) ? 1 : 4;
    int drawn = 0;
    for (int total = 0; drawn < count && total < MOST_WIDTH; ends[drawn++] = total)
        total = min_int(total + (int)near_size(sampler, width, spread, FULL_BLOCK), MOST_WIDTH);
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

static accsplit_update any_update(struct sampler *sampler)
{
    const accsplit_update *aimed = aimed_update(sampler);
    if (aimed && !has_empty_block(&aimed->l) && !has_empty_block(&aimed->u))
        return *aimed;
    int width = any_size(sampler, FULL_BLOCK);
    int count = any_size(sampler, MOST_DRAWN_BLOCKS / 4);
    accsplit_blocks blocks[2];
    for (int axis = 0; axis < 2; axis++) {
        width = chance(sampler, 0.25) ? any_size(sampler, FULL_BLOCK)
                                      : (int)near_size(sampler, width, 1.5, FULL_BLOCK);
        blocks[axis] = any_blocks(sampler, sampler->ends[axis],
                                  (int)near_size(sampler, count, 2, MOST_DRAWN_BLOCKS), width);
    }
    return (accsplit_update){blocks[0], blocks[chance(sampler, 0.7)], any_size(sampler, MOST_K)};
}

/* All host, all accelerator, or shared: at the tuned split if that shares, since its cost matters
 * most, or else anywhere. */
static int any_share(struct sampler *sampler, const accsplit_update *update,
                     const accsplit_options *options)
{
    int all = update->u.count;
    /* The host alone does the same work in both modes. */
    if (!sampler->model->has_device ||
        chance(sampler, options->mode == ACCSPLIT_RESIDENT ? 0.5 : 0.1))
        return 0;
    if (all == 1 || chance(sampler, 0.6))
        return all;
    accsplit_split tuned;
    accsplit_split_tuned(sampler->model, update, options, &tuned);
    bool shares = tuned.acc_blocks > 0 && tuned.acc_blocks < all;
    return shares && chance(sampler, 0.7) ? tuned.acc_blocks
                                          : 1 + random_below(&sampler->random, all - 1);
}

static bool offer_update(struct sampler *sampler, accsplit_mode mode, struct job *job)
{
    accsplit_update update = any_update(sampler);
    accsplit_options options = {.mode = mode};
    accsplit_split host;
    accsplit_split acc;
    struct decision decision = {0};
    if (accsplit_split_at(sampler->model, &update, &options, 0, &host) ||
        accsplit_split_at(sampler->model, &update, &options, update.u.count, &acc) ||
        accsplit_split_at(sampler->model, &update, &options, any_share(sampler, &update, &options),
                          &decision.split))
        return false;
    /* Where waking the team is a close call, both ways are timed. */
    int threads = sampler->machine->threads;
    if (!decision.split.acc_blocks && host.seconds < 8 * sampler->model->start[TEAM] &&
        chance(sampler, 0.4))
        decision.split.host_threads = decision.split.host_threads > 1 ? 1 : threads;
    *job = job_of_update(sampler->type, &update, mode, &decision);
    return accept(sampler, job, decision.split.seconds, interest(host.seconds, acc.seconds));
}

bool sampler_job(struct sampler *sampler, enum kernel kernel, struct job *job)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        accsplit_mode mode = kernel == UPDATE_RESIDENT ? ACCSPLIT_RESIDENT : ACCSPLIT_ROUNDTRIP;
        if (kernel_has(kernel, HAS_SPLIT) ? offer_update(sampler, mode, job)
            : is_plan(kernel)             ? offer_plan(sampler, kernel, job)
                              : offer_kernel(sampler, kernel, any_shape(sampler, kernel), job))
            return true;
    }
    return false;
}

bool sampler_near(struct sampler *sampler, const struct sample *sample, struct job *job)
{
    const double factor = 1.35;
    const accsplit_shape *from = &sample->shape;
    accsplit_shape shape = {.m = (int)near_size(sampler, from->m, factor, MOST_WIDTH),
                            .n = (int)near_size(sampler, from->n, factor, MOST_WIDTH),
                            .k = (int)near_size(sampler, from->k, factor, max_int(from->k, MOST_K)),
                            .block = (int)near_size(sampler, from->block, factor, FULL_BLOCK),
                            .bytes = near_size(sampler, (double)from->bytes, factor, 0x1p30)};
    return offer_kernel(sampler, sample->kernel, shape, job);
}
