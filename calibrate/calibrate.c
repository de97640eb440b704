/* Calibration, one type after another.
 *
 * The kernels take turns, so that a burst of noise spreads over all of them. A first round surveys
 * them and gives a rough model. Later rounds also time whole updates and plans, and hold each new
 * sample against the model, which has not seen it: one that is missed is measured again, and if it
 * is still missed, so are its neighbours. */
#include "calibrate/calibrate.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "calibrate/sampler.h"
#include "calibrate/trials.h"

enum { LEAST_SAMPLES = 6, TRUSTED_SAMPLES = 50, MOST_DOUBTS = 64 };

/* The share of the time that each kernel gets. */
static const double weights[KERNELS] = {[CPU_GEMM] = 3,
                                        [CPU_BLOCK_GEMM] = 2.5,
                                        [CPU_SCATTER] = 1,
                                        [CPU_WAKE] = 0.03,
                                        [ACC_GEMM] = 3,
                                        [ACC_SCATTER] = 1.5,
                                        [H2D] = 0.3,
                                        [D2H] = 0.3,
                                        [H2D_PAGEABLE] = 0.2,
                                        [D2H_PAGEABLE] = 0.2,
                                        [ACC_LAUNCH] = 0.03,
                                        [ACC_SYNC] = 0.03,
                                        [ACC_PIN] = 0.2,
                                        [CPU_COPY] = 0.2,
                                        [SHADOW_FETCH] = 0.3,
                                        [ACC_FIRST_CALL] = 0.1,
                                        [CPU_BLOCK_POTRF] = 0.3,
                                        [ACC_POTRF] = 0.3,
                                        [CPU_BLOCK_GETRF] = 0.2,
                                        [ACC_GETRF] = 0.2,
                                        [CPU_BLOCK_TRSM] = 0.7,
                                        [ACC_TRSM] = 0.7,
                                        [CPU_ORDERING] = 0.15,
                                        [CPU_BLOCK_ZERO] = 0.15,
                                        [CPU_BLOCK_SOLVE] = 0.2,
                                        [CPU_BLOCK_COPY] = 0.15,
                                        [CPU_PANEL_UPDATE] = 2.5,
                                        [ACC_PANEL_UPDATE] = 2.5,
                                        [CPU_GEMM_NT] = 0.6,
                                        [CPU_BLOCK_GEMM_NT] = 0.5,
                                        [ACC_GEMM_NT] = 0.6,
                                        [CPU_SYRK] = 0.3,
                                        [CPU_BLOCK_SYRK] = 0.2,
                                        [ACC_SYRK] = 0.3,
                                        [UPDATE_RESIDENT] = 11,
                                        [UPDATE_ROUNDTRIP] = 5,
                                        [CPU_PLAN] = 5,
                                        [ACC_PLAN] = 3};

static const struct {
    const char *name;
    double until; /* as a share of the type's time */
} rounds[] = {{"kernels", 0.25}, {"whole updates and plans", 0.5}, {"refining", 1}};

/* The work on one kernel. */
struct lane {
    double spent_seconds;
    int samples;
    bool exhausted; /* no job is affordable any more */
    double typical_miss;
    /* Samples that the model missed, oldest first; and one that it missed twice. */
    struct sample doubts[MOST_DOUBTS];
    unsigned first_doubt, end_doubt;
    struct sample confirmed;
    int neighbours_left;
};

struct calibrator {
    struct machine *machine;
    struct calibration *calibration;
    struct samples *samples;
    struct timing_limits limits;
    struct sampler sampler;
    accsplit_model *model;
    double start, end;
    double fit_seconds, reserved_seconds; /* the last rough fit; the final fits of earlier types */
    double planning_seconds;              /* about what it takes to make the timed plans again */
    struct aimed_calls *aimed_calls;      /* NULL without a matrix */
    char phase[48];
    struct lane lanes[KERNELS];
};

struct timing_limits calibration_limits(double budget_seconds)
{
    double scale = clamp(sqrt(budget_seconds / 60), 0.15, 4);
    return (struct timing_limits){
        .batch_seconds = 1e-4 * scale, .most_seconds = 1.5e-3 * scale, .least_repeats = 5};
}

bool calibration_measures(const struct machine *machine, enum kernel kernel)
{
    return weights[kernel] > 0 && (machine->has_device || !kernel_is_on_device(kernel)) &&
           (machine->can_order || kernel != CPU_ORDERING) &&
           (machine->traits.is_gpu ||
            (kernel != ACC_PIN && kernel != ACC_FIRST_CALL && kernel != CPU_BLOCK_COPY));
}

static bool is_stopped(const struct calibrator *state)
{
    return state->calibration->stop && *state->calibration->stop;
}

static void report(const struct calibrator *state)
{
    const struct calibration *c = state->calibration;
    progress_report(&c->progress, state->phase,
                    (machine_now(state->machine) - c->started) / c->budget_seconds);
}

/* The kernel that is furthest behind its share, or KERNELS when the round is over. */
static enum kernel next_kernel(const struct calibrator *state, bool time_is_up)
{
    enum kernel next = KERNELS;
    double least = INFINITY;
    for (enum kernel kernel = 0; kernel < KERNELS; kernel++) {
        const struct lane *lane = &state->lanes[kernel];
        if (!calibration_measures(state->machine, kernel) || lane->exhausted ||
            (kernel >= TABLE_KERNELS && !state->model))
            continue;
        /* Even a short or interrupted calibration gives a whole profile. */
        if (lane->samples < LEAST_SAMPLES)
            return kernel;
        if (!time_is_up && lane->spent_seconds / weights[kernel] < least) {
            least = lane->spent_seconds / weights[kernel];
            next = kernel;
        }
    }
    return next;
}

/* Tracks the median miss, and says whether this sample is far beyond it. */
static bool is_missed(struct calibrator *state, const struct sample *sample)
{
    double expected = sampler_expected(&state->sampler, sample);
    if (expected == 0 || !kernel_has(sample->kernel, HAS_MN | HAS_BYTES))
        return false;
    double miss = fabs(log(sample->seconds / expected));
    double *typical = &state->lanes[sample->kernel].typical_miss;
    *typical = clamp(*typical * (miss > *typical ? 1.03 : 1 / 1.03), 0.02, 1);
    return miss > 4 * *typical;
}

static void note_doubt(struct lane *lane, const struct sample *sample)
{
    if (lane->end_doubt - lane->first_doubt < MOST_DOUBTS)
        lane->doubts[lane->end_doubt++ % MOST_DOUBTS] = *sample;
}

static accsplit_status measure_one(struct calibrator *state, enum kernel kernel,
                                   accsplit_error *error)
{
    struct lane *lane = &state->lanes[kernel];
    struct job job;
    /* A doubt waits for its turn, by which time a burst of noise has often passed. */
    bool again = lane->samples % 8 == 0 && lane->first_doubt != lane->end_doubt;
    if (again) {
        const struct sample *doubt = &lane->doubts[lane->first_doubt++ % MOST_DOUBTS];
        job = job_of_kernel(kernel, state->sampler.type, doubt->shape);
        if (!state->machine->ops->fits(state->machine, &job) ||
            sampler_expected(&state->sampler, doubt) > state->sampler.most_seconds)
            return ACCSPLIT_OK;
    } else if (lane->neighbours_left > 0) {
        lane->neighbours_left--;
        if (!sampler_near(&state->sampler, &lane->confirmed, &job))
            return ACCSPLIT_OK;
    } else if (!sampler_job(&state->sampler, kernel, &job)) {
        lane->exhausted = true;
        return ACCSPLIT_OK;
    }
    struct sample sample;
    double before = machine_now(state->machine);
    TRY(time_job(state->machine, &job, &state->limits, NULL, &sample, error));
    TRY(samples_add(state->samples, &sample, error));
    double spent = machine_now(state->machine) - before;
    sampler_learn(&state->sampler, &sample, spent);
    if (job.kind == JOB_PLAN)
        state->planning_seconds += larger(spent - (1 + sample.repeats) * sample.seconds, 0) / 2;
    lane->samples++;
    if (!is_missed(state, &sample))
        return ACCSPLIT_OK;
    if (again) {
        lane->confirmed = sample;
        lane->neighbours_left = 2;
    } else {
        note_doubt(lane, &sample);
    }
    return ACCSPLIT_OK;
}

static accsplit_status refit(struct calibrator *state, accsplit_error *error)
{
    double before = machine_now(state->machine);
    accsplit_close(state->model);
    accsplit_status status =
        model_fit(state->samples, state->sampler.type, false, &state->model, error);
    state->sampler.model = state->model;
    state->fit_seconds = machine_now(state->machine) - before;
    return status;
}

/* The survey had no model to be held against, so its outliers are looked for afterwards. */
static void doubt_survey(struct calibrator *state, size_t first)
{
    for (size_t i = first; i < state->samples->count; i++) {
        const struct sample *sample = &state->samples->items[i];
        if (is_missed(state, sample))
            note_doubt(&state->lanes[sample->kernel], sample);
    }
}

/* The final fit also tries the model on held-out shapes, which takes a few fits' time, and
 * makes each timed plan again. */
static double final_fit_seconds(const struct calibrator *state)
{
    return 3.5 * state->fit_seconds + state->planning_seconds;
}

static accsplit_status measure_round(struct calibrator *state, int round, accsplit_error *error)
{
    TEXT_SET(state->phase, "type %c: %s", state->sampler.type, rounds[round].name);
    for (int kernel = 0; kernel < KERNELS; kernel++) {
        state->lanes[kernel].spent_seconds = 0;
        state->lanes[kernel].exhausted = false;
    }
    for (;;) {
        double usable = state->end - state->start - final_fit_seconds(state);
        double end = state->start + rounds[round].until * usable;
        double before = machine_now(state->machine);
        enum kernel kernel = next_kernel(state, before >= end || is_stopped(state));
        if (kernel == KERNELS)
            return ACCSPLIT_OK;
        report(state);
        double left = is_stopped(state) ? 0 : end - before;
        state->sampler.most_seconds = larger(smaller((state->end - state->start) / 100, left / 4),
                                             4 * state->sampler.cheap_seconds);
        TRY(measure_one(state, kernel, error));
        state->lanes[kernel].spent_seconds += machine_now(state->machine) - before;
    }
}

/* Variants that an earlier calibration chose are kept, since its samples ran with them. */
static accsplit_status choose_variants(struct calibrator *state, accsplit_error *error)
{
    struct machine *machine = state->machine;
    TRY(variants_choose(state->samples, state->sampler.type, &machine->choices, error));
    if (*machine->choices.variant[0][0])
        return ACCSPLIT_OK;
    return trials_run(machine, state->sampler.type, 0.05 * (state->end - state->start),
                      &state->limits, state->samples, error);
}

/* What had to wait for a model. The type's samples start at `first`. */
static accsplit_status use_first_model(struct calibrator *state, size_t first,
                                       accsplit_error *error)
{
    struct machine *machine = state->machine;
    doubt_survey(state, first);
    if (state->aimed_calls) {
        TRY(aimed_calls_list(state->calibration->aim.structure, state->model, state->aimed_calls,
                             error));
        state->sampler.calls = state->aimed_calls;
    }
    if (*machine->choices.variant[ACC_BATCH_TRIAL - FIRST_TRIAL][0])
        return ACCSPLIT_OK;
    return trials_run_batches(machine, state->model, 0.03 * (state->end - state->start),
                              &state->limits, state->samples, error);
}

static accsplit_status calibrate_type(struct calibrator *state, accsplit_error *error)
{
    struct machine *machine = state->machine;
    TEXT_SET(state->phase, "type %c: checking", state->sampler.type);
    report(state);
    TRY(machine->ops->use_type(machine, state->sampler.type, error));
    if (machine->traits.is_gpu) {
        double loading_seconds = machine_now(machine) - state->start;
        state->calibration->started += loading_seconds;
        state->start += loading_seconds;
        state->end += loading_seconds;
    }
    TRY(choose_variants(state, error));
    size_t first = state->samples->count;
    for (int round = 0; round < COUNT(rounds); round++) {
        if (round > 0)
            TRY(refit(state, error));
        if (round == 1)
            TRY(use_first_model(state, first, error));
        machine->ops->range(machine, rounds[round].name);
        accsplit_status status = measure_round(state, round, error);
        machine->ops->range(machine, NULL);
        if (status || is_stopped(state))
            return status;
    }
    return ACCSPLIT_OK;
}

/* Sets up the next type, with an equal share of the time that is left. */
static void begin_type(struct calibrator *state, const char *types_left)
{
    const struct calibration *c = state->calibration;
    double types = (double)strlen(types_left);
    state->start = machine_now(state->machine);
    state->end =
        state->start +
        larger(c->started + c->budget_seconds - state->reserved_seconds - state->start, 0) / types;
    state->planning_seconds = 0;
    state->limits = calibration_limits(c->budget_seconds / (double)strlen(c->types));
    state->sampler = (struct sampler){.machine = state->machine,
                                      .trace = c->aim.trace,
                                      .random = c->seed + state->samples->count,
                                      .type = *types_left,
                                      .cheap_seconds = state->limits.most_seconds / 2};
    for (int kernel = 0; kernel < KERNELS; kernel++)
        state->lanes[kernel] = (struct lane){.typical_miss = 0.1};
}

static void drop_device(struct calibrator *state, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < state->samples->count; i++)
        if (!kernel_is_on_device(state->samples->items[i].kernel) &&
            !state->samples->items[i].acc_blocks)
            state->samples->items[kept++] = state->samples->items[i];
    state->samples->count = kept;
    if (!first)
        state->samples->traits = (struct traits_text){0};
    state->machine->has_device = false;
}

static accsplit_status add_start_up(const struct machine *machine, struct samples *samples,
                                    accsplit_error *error)
{
    const struct sample costs[] = {
        {.kernel = ACC_CONTEXT, .seconds = machine->context_seconds, .repeats = 1},
        {.kernel = ACC_HANDLE, .seconds = machine->handle_seconds, .repeats = 1},
        {.kernel = ACC_SOLVER, .seconds = machine->solver_seconds, .repeats = 1}};
    for (int i = 0; i < COUNT(costs) && machine->has_device; i++)
        if (costs[i].seconds > 0)
            TRY(samples_add(samples, &costs[i], error));
    return ACCSPLIT_OK;
}

static void find_thin_kernel(const struct machine *machine, struct calibration *calibration,
                             const struct samples *samples)
{
    static const enum kernel main_kernels[] = {CPU_GEMM, CPU_BLOCK_GEMM, ACC_GEMM, UPDATE_RESIDENT,
                                               UPDATE_ROUNDTRIP};
    int fewest = TRUSTED_SAMPLES;
    for (const char *type = calibration->types; *type; type++) {
        for (const enum kernel *k = main_kernels; k < main_kernels + COUNT(main_kernels); k++) {
            int count = 0;
            for (size_t i = 0; i < samples->count; i++)
                count += samples->items[i].kernel == *k && samples->items[i].type == *type;
            if (calibration_measures(machine, *k) && count < fewest) {
                calibration->thin_kernel = *k;
                calibration->thin_samples = fewest = count;
            }
        }
    }
}

accsplit_status calibrate(struct machine *machine, struct calibration *calibration,
                          struct samples *samples, accsplit_error *error)
{
    struct calibrator state = {.machine = machine, .calibration = calibration, .samples = samples};
    size_t first = samples->count;
    if (calibration->aim.structure)
        state.aimed_calls = malloc(sizeof *state.aimed_calls);
    if (calibration->aim.structure && !state.aimed_calls)
        return FAIL_NO_MEMORY(error);
    if (machine->has_device && machine->traits.lanes)
        samples->traits = device_traits_text(machine->traits);
    accsplit_error failure = {0};
    accsplit_status status = ACCSPLIT_OK;
    for (const char *type = calibration->types; *type && !status;) {
        begin_type(&state, type);
        status = calibrate_type(&state, &failure);
        accsplit_close(state.model);
        state.model = NULL;
        if (status == ACCSPLIT_DEVICE && machine->has_device) {
            calibration->device_error = failure;
            drop_device(&state, first);
            status = ACCSPLIT_OK;
        } else {
            state.reserved_seconds += final_fit_seconds(&state);
            type += is_stopped(&state) ? strlen(type) : 1;
        }
    }
    if (!status)
        status = add_start_up(machine, samples, &failure);
    free(state.aimed_calls);
    find_thin_kernel(machine, calibration, samples);
    if (status && error)
        *error = failure;
    return status;
}
