/* A simulated machine. */
#include "tests/support/simulated.h"

#include "base/error.h"
#include "base/random.h"
#include "partition/update/blocks.h"

#define NOISY .noise = 0.05, .outlier_share = 0.02

const struct simulation fast_gpu_on_slow_link = {.threads = 8,
                                                 .core_gflops = 30,
                                                 .host_gbytes_per_second = 60,
                                                 .acc_gflops = 15000,
                                                 .acc_gbytes_per_second = 1500,
                                                 .link_gbytes_per_second = 3,
                                                 .launch_seconds = 4e-6,
                                                 NOISY};
const struct simulation weak_gpu_beside_many_cores = {.threads = 48,
                                                      .core_gflops = 25,
                                                      .host_gbytes_per_second = 250,
                                                      .acc_gflops = 600,
                                                      .acc_gbytes_per_second = 700,
                                                      .link_gbytes_per_second = 22,
                                                      .launch_seconds = 3e-6,
                                                      NOISY};
const struct simulation fast_link = {.threads = 16,
                                     .core_gflops = 35,
                                     .host_gbytes_per_second = 150,
                                     .acc_gflops = 4000,
                                     .acc_gbytes_per_second = 2000,
                                     .link_gbytes_per_second = 300,
                                     .launch_seconds = 2e-6,
                                     NOISY};

static double factor(double slowdown)
{
    return slowdown > 0 ? slowdown : 1;
}

static double wake_seconds(const struct simulation *s)
{
    return 1.5e-6 * log2(2.0 * s->threads);
}

static double core_gemm(const struct simulation *s, char type, double m, double n, double k)
{
    return 8e-8 + 1e-9 * gemm_flops(type, m + 3, n + 1, k + 6) / s->core_gflops;
}

static double team_gemm_seconds(const struct simulation *s, char type, double m, double n, double k)
{
    double alone = core_gemm(s, type, m, n, k);
    double memory = 1e-9 * (double)type_bytes(type) * m * n / s->host_gbytes_per_second;
    return smaller(alone, wake_seconds(s) + alone / (0.85 * s->threads) + memory);
}

static double core_scatter(const struct simulation *s, char type, double m, double n, int busy)
{
    double gbytes_per_second = smaller(12, s->host_gbytes_per_second / busy);
    return factor(s->cpu_scatter_slowdown) *
           (4e-8 + 3e-9 * (double)type_bytes(type) * (m + 8) * n / gbytes_per_second);
}

double simulated_scatter_in_update(const struct simulation *costs, char type, double rows,
                                   double cols, int busy)
{
    return 2.5e-7 + 1.2 * core_scatter(costs, type, rows, cols, busy);
}

static double acc_gemm(const struct simulation *s, char type, double m, double n, double k)
{
    return factor(s->acc_slowdown) *
           (2 * s->launch_seconds + 1e-9 * gemm_flops(type, m + 64, n + 32, k + 8) / s->acc_gflops);
}

static double acc_scatter(const struct simulation *s, char type, double m, double n, double pairs)
{
    return factor(s->acc_slowdown) *
           (s->launch_seconds + 4e-9 * pairs +
            3e-9 * (double)type_bytes(type) * m * n / s->acc_gbytes_per_second);
}

static double transfer(const struct simulation *s, double bytes)
{
    return factor(s->acc_slowdown) * (s->launch_seconds + 1e-9 * bytes / s->link_gbytes_per_second);
}

/* An update's sizes. Without `blocks`, its blocks are equal. */
struct work {
    struct sample sample;
    const accsplit_update *blocks;
    bool leading, triangular;
};

static int size_of(const struct work *work, bool of_l, int i)
{
    const struct sample *s = &work->sample;
    if (work->blocks) {
        const accsplit_blocks *blocks = of_l ? &work->blocks->l : &work->blocks->u;
        return blocks_before(blocks, i + 1) - blocks_before(blocks, i);
    }
    int64_t total = of_l ? s->shape.m : s->shape.n;
    int count = of_l ? s->l_blocks : s->u_blocks;
    return (int)(total * (i + 1) / count - total * i / count);
}

/* Each pair goes to the thread that is free first. Many equal pairs fill the threads evenly. */
static double run_pairs(const struct simulation *s, const struct work *work, int first, int end,
                        bool with_gemm, bool on_team)
{
    enum { MOST_SIMULATED_THREADS = 64, MOST_SCHEDULED = 400 };
    const struct sample *sample = &work->sample;
    int threads = on_team ? s->threads : 1;
    int pairs = sample->l_blocks * (end - first);
    bool is_scheduled = work->blocks || pairs <= MOST_SCHEDULED;
    double busy_until[MOST_SIMULATED_THREADS] = {0};
    double finish = 0;
    double sum = 0;
    for (int pair = 0; pair < pairs; pair++) {
        int below = pair % sample->l_blocks - (first + pair / sample->l_blocks);
        if (work->triangular && below < 0)
            continue;
        double rows = size_of(work, true, pair % sample->l_blocks);
        double cols = size_of(work, false, first + pair / sample->l_blocks);
        double seconds =
            simulated_scatter_in_update(s, sample->type, rows, cols, threads) +
            (with_gemm ? core_gemm(s, sample->type, rows,
                                   work->triangular && !below ? cols / 2 : cols, sample->shape.k)
                       : 0);
        int idle = 0;
        for (int t = 1; t < threads && is_scheduled; t++)
            idle = busy_until[t] < busy_until[idle] ? t : idle;
        finish = larger(finish, busy_until[idle] += seconds);
        sum += seconds;
    }
    if (!is_scheduled)
        finish = sum / threads + sum / pairs / 2;
    return finish + (on_team && pairs ? wake_seconds(s) : 0);
}

/* Merged blocks cost their maps, and a team cannot share tiles of under a thousand entries. */
static double run_tiles(const struct simulation *s, const struct work *work, double rows,
                        double cols, int blocks, bool with_gemm, bool on_team)
{
    const struct sample *sample = &work->sample;
    double threads = on_team ? clamp(rows * cols / 1024, 1, s->threads) : 1;
    double seconds =
        1.2 * core_scatter(s, sample->type, rows, cols, (int)threads) +
        2e-9 * (rows * blocks + cols * sample->l_blocks) +
        (with_gemm ? 1.05 * core_gemm(s, sample->type, rows, cols, sample->shape.k) : 0);
    return cols > 0 ? seconds / threads + (on_team ? wake_seconds(s) : 2e-7) : 0;
}

/* A finished product is scattered by one thread or the team, whichever is faster. */
static double scatter_product(const struct simulation *s, const struct work *work, double rows,
                              double cols, int first, int end)
{
    double seconds[2];
    for (int team = 0; team < 2; team++)
        seconds[team] = s->merges ? run_tiles(s, work, rows, cols, end - first, false, team)
                                  : run_pairs(s, work, first, end, false, team);
    return smaller(seconds[0], seconds[1]);
}

static double host_copy(const struct simulation *s, double bytes)
{
    double threads = clamp(bytes / 131072, 1, s->threads);
    return core_scatter(s, 'd', bytes / 24, 1, (int)threads) / threads;
}

static double update_seconds(const struct simulation *s, const struct work *work, double *sides)
{
    const struct sample *sample = &work->sample;
    const char type = sample->type;
    double element = (double)type_bytes(type);
    double m = sample->shape.m;
    double k = sample->shape.k;
    double cols = sample->acc_cols;
    double kept = sample->shape.n - cols;
    int blocks = sample->acc_blocks;
    int acc_first = work->leading ? 0 : sample->u_blocks - blocks;
    int host_first = work->leading ? blocks : 0;
    int host_end = host_first + sample->u_blocks - blocks;
    bool resident = sample->kernel == UPDATE_RESIDENT;
    /* The mean height of each side's columns. */
    double host_rows = work->triangular ? m - (work->leading ? cols : 0) - kept / 2 : m;
    double acc_rows = work->triangular ? m - (work->leading ? 0 : kept) - cols / 2 : m;

    if (s->merges)
        sides[0] =
            run_tiles(s, work, host_rows, kept, host_end - host_first, true, sample->threads > 1);
    else if (resident)
        sides[0] = run_pairs(s, work, host_first, host_end, true, sample->threads > 1);
    else
        sides[0] = kept > 0 ? scatter_product(s, work, host_rows, kept, host_first, host_end) +
                                  team_gemm_seconds(s, type, host_rows, kept, k)
                            : 0;
    sides[1] = 0;
    if (!blocks)
        return sides[0];
    double sent = element * k * (m + (work->triangular ? 0 : cols));
    sides[1] =
        (work->triangular ? 3 : 4) * s->launch_seconds + transfer(s, sent) +
        acc_gemm(s, type, acc_rows, cols, k) +
        (resident ? acc_scatter(s, type, acc_rows, cols, (double)sample->l_blocks * blocks)
                  : transfer(s, element * (acc_rows + (work->triangular ? cols / 2 : 0)) * cols));
    /* Transfers take some of the host's memory bandwidth. */
    sides[0] += 4 * s->launch_seconds + 0.08 * smaller(sides[0], sides[1]);
    double before = s->merges ? host_copy(s, sent) : 0;
    double after =
        resident ? 0 : scatter_product(s, work, acc_rows, cols, acc_first, acc_first + blocks);
    /* The executor's product comes back in quarters. */
    double hidden = s->merges ? 0.75 * smaller(after, sides[1]) : 0;
    double seconds = before + larger(sides[0], sides[1] - hidden) + after;
    sides[0] += before + after;
    return seconds;
}

/* The last variant of each kind is the fastest, by a tenth. */
static double variant_factor(const struct simulation *s, const struct sample *sample)
{
    const char *const *names = machine_variants(&s->machine, sample->kernel);
    return names[variant_index(names, sample->variant) + 1] ? 1.1 : 1;
}

static double product_seconds(const struct simulation *s, const struct sample *sample)
{
    const accsplit_shape *shape = &sample->shape;
    enum kernel kernel = sample->kernel;
    double rows = shape->m;
    double cols = kernel_has(kernel, RANK_K) ? (shape->n + 1) / 2 : shape->n;
    double depth = shape->k;
    double scatter = 0;
    /* POTRF runs at a third of a GEMM's rate, and TRSM at two thirds. */
    if (kernel_has(kernel, PANEL))
        depth = shape->n * (kernel_has(kernel, SQUARE) ? 0.5 : 0.75);
    if (kernel == CPU_BLOCK_GETRF || kernel == ACC_GETRF)
        depth *= 2;
    if (kernel == CPU_PANEL_UPDATE || kernel == ACC_PANEL_UPDATE) {
        rows += (cols - 1) / 2;
        scatter = kernel == ACC_PANEL_UPDATE
                      ? acc_scatter(s, sample->type, rows, cols, 1)
                      : core_scatter(s, sample->type, rows, cols, s->threads);
    }
    return scatter + (kernel_is_on_device(kernel) ? acc_gemm
                      : kernel_is_per_block(kernel)
                          ? core_gemm
                          : team_gemm_seconds)(s, sample->type, rows, cols, depth);
}

double simulated_sample_seconds(const struct simulation *s, const struct sample *sample)
{
    const accsplit_shape *shape = &sample->shape;
    enum kernel kernel = sample->kernel;
    double slowdown = kernel_has(kernel, HAS_VARIANT) ? variant_factor(s, sample) : 1;
    if (kernel_has(kernel, HAS_SPLIT))
        return update_seconds(s, &(struct work){.sample = *sample, .leading = true},
                              (double[2]){0});
    if (kernel_has(kernel, HAS_K | PANEL))
        return slowdown * product_seconds(s, sample);
    if (kernel == CPU_ORDERING)
        return 3e-7 * (double)shape->bytes / s->core_gflops;
    if (kernel == CPU_COPY || kernel == SHADOW_FETCH)
        return host_copy(s, (double)shape->bytes) +
               (kernel == SHADOW_FETCH ? transfer(s, (double)shape->bytes) : 0);
    if (kernel == CPU_BLOCK_ZERO || kernel == CPU_BLOCK_COPY || kernel == CPU_BLOCK_SOLVE)
        return core_scatter(s, 'd', (double)shape->bytes / 24, 1, s->threads);
    if (kernel_has(kernel, HAS_BLOCK))
        return slowdown * acc_scatter(s, sample->type, shape->m, shape->n,
                                      (double)(ceil_div(shape->m, shape->block) *
                                               ceil_div(shape->n, shape->block)));
    if (kernel_has(kernel, HAS_MN))
        return slowdown * core_scatter(s, sample->type, shape->m, shape->n, s->threads);
    if (kernel_has(kernel, HAS_BYTES))
        return transfer(s, (double)shape->bytes * (kernel == H2D || kernel == D2H ? 1 : 3));
    if (kernel == CPU_WAKE)
        return wake_seconds(s);
    if (kernel == ACC_FIRST_CALL)
        return s->first_call_seconds;
    return s->launch_seconds * (kernel == ACC_SYNC ? 3 : 1);
}

static double job_seconds(const struct simulation *s, const struct job *job, double *sides)
{
    struct sample sample = job_sample(job, s->threads);
    if (!kernel_has(job->kernel, HAS_SPLIT))
        return simulated_sample_seconds(s, &sample);
    const struct update_job *update = &job->update;
    return update_seconds(s,
                          &(struct work){sample, s->evens_blocks ? NULL : &update->blocks,
                                         update->end == ACCSPLIT_LEADING, update->triangular},
                          sides ? sides : (double[2]){0});
}

double simulated_split_seconds(const struct simulation *costs, const accsplit_model *model,
                               const accsplit_update *update, const accsplit_options *options,
                               int acc_blocks, double *sides)
{
    struct decision decision = {.end = options->end, .triangular = options->triangular};
    accsplit_split_at(model, update, options, acc_blocks, &decision.split);
    struct job job = job_of_update(model->type, update, options->mode, &decision);
    return job_seconds(costs, &job, sides) + (acc_blocks ? costs->first_call_seconds : 0);
}

void regret_add(struct regret *regret, const struct simulation *costs, const accsplit_model *model,
                const accsplit_update *update, const accsplit_options *options, int acc_blocks)
{
    double best = INFINITY;
    for (int blocks = 0; blocks <= update->u.count; blocks++) {
        double seconds = simulated_split_seconds(costs, model, update, options, blocks, NULL);
        best = smaller(best, seconds);
        regret->chosen += blocks == acc_blocks ? seconds : 0;
    }
    regret->best += best;
}

static accsplit_status use_type(struct machine *machine, char type, accsplit_error *error)
{
    (void)machine, (void)type, (void)error;
    return ACCSPLIT_OK;
}

/* It has no costs for whole factorizations. */
static bool fits(const struct machine *machine, const struct job *job)
{
    return job->kind != JOB_PLAN && (machine->has_device || !job_uses_device(job));
}

static accsplit_status prepare(struct machine *machine, const struct job *job,
                               accsplit_error *error)
{
    (void)machine, (void)job, (void)error;
    return ACCSPLIT_OK;
}

/* Noise only ever adds time. */
static double noise_factor(struct simulation *s)
{
    return 1 - s->noise * log(1 - random_unit(&s->random));
}

/* An outlier is up to a hundred times too slow. */
static accsplit_status run(struct machine *machine, const struct job *job, int calls,
                           double *seconds, accsplit_error *error)
{
    struct simulation *s = (struct simulation *)machine;
    if (s->fails_at > 0 && s->now > s->fails_at && job_uses_device(job))
        return FAIL(error, ACCSPLIT_DEVICE, "the simulated accelerator broke");
    *seconds = calls * job_seconds(s, job, NULL) * noise_factor(s);
    if (random_unit(&s->random) < s->outlier_share)
        *seconds += smaller(*seconds * 100, 0.02) * random_unit(&s->random);
    s->now += *seconds + 1e-6;
    return ACCSPLIT_OK;
}

static void last_sides(struct machine *machine, const struct job *job, double seconds[2])
{
    struct simulation *s = (struct simulation *)machine;
    job_seconds(s, job, seconds);
    for (int side = 0; side < 2; side++)
        seconds[side] *= noise_factor(s);
}

static accsplit_status check(struct machine *machine, const struct job *job, accsplit_error *error)
{
    double seconds;
    return run(machine, job, 1, &seconds, error);
}

static double now(const struct machine *machine)
{
    return ((const struct simulation *)machine)->now;
}

static void range(struct machine *machine, const char *name)
{
    (void)machine, (void)name;
}

struct machine *simulated_machine(struct simulation *costs)
{
    static const struct machine_ops ops = {use_type,   fits,  prepare, run,
                                           last_sides, check, now,     range};
    static const char *const variants[] = {"grid32x8", "grid128x2", "grid256x1", NULL};
    costs->machine = (struct machine){.ops = &ops,
                                      .threads = costs->threads,
                                      .has_device = costs->acc_gflops > 0,
                                      .can_order = true,
                                      .traits = {.is_gpu = true, .lanes = 128},
                                      .scatter_variants = variants,
                                      .batch_variants = variants,
                                      .context_seconds = 0.3,
                                      .handle_seconds = 0.2};
    return &costs->machine;
}
