/* Bends the side tables to whole updates, since the parts of an update do not add up to it.
 *
 * Updates that ran on one side correct that side's tables. Those that ran on both then tell what
 * the overlap costs. A sample gives the number of blocks, and they are taken as equal. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "model/fit/modes.h"
#include "model/fit/smooth.h"

/* An update can take three times the sum of its parts in one corner and match it elsewhere, so only
 * a far larger miss makes an outlier. */
static const struct smoothing smoothing = {.stiffness = 0.5, .least_typical_residual = 0.25};

enum share { ALL_HOST, SHARED, ALL_ACC };

struct correction {
    accsplit_model *model;
    accsplit_mode mode;
    struct mode_tables *tables;
    struct samples updates;
};

static enum share share_of(const struct sample *s)
{
    if (s->acc_blocks == 0)
        return ALL_HOST;
    return s->acc_blocks == s->u_blocks ? ALL_ACC : SHARED;
}

static struct point gemm_point(const struct sample *s, int cols)
{
    return (struct point){{s->shape.k, s->shape.m, cols}};
}

static struct point scatter_point(const struct sample *s, int cols)
{
    float fineness = mode_fineness(s->kernel == UPDATE_RESIDENT, s->shape.m, s->shape.n,
                                   s->l_blocks, s->u_blocks);
    return (struct point){{fineness, s->shape.m, cols}};
}

static double value(const float *table, struct point point)
{
    return table_value(table, GRID_3D, point);
}

/* ---- The host's pairs in resident mode ---- */

struct host_share {
    enum crew crew;
    struct point pair;
    double rounds, seconds, factor;
    bool tiny; /* priced without the factor for the size of the update */
};

static float host_work(const struct team_rule *rule, const struct sample *s)
{
    return team_rule_work(rule, (float)s->shape.m, (float)(s->shape.n - s->acc_cols),
                          (float)s->shape.k);
}

static struct host_share host_share_of(const struct correction *c, const struct sample *s)
{
    const accsplit_model *model = c->model;
    double blocks = s->u_blocks - s->acc_blocks;
    double pairs = s->l_blocks * blocks;
    struct host_share share = {.pair = {{s->shape.k, (double)s->shape.m / s->l_blocks,
                                         (s->shape.n - s->acc_cols) / blocks}}};
    double rounds[CREWS] = {pairs, rounds_of(pairs, model->threads)};
    double seconds[CREWS];
    for (int crew = 0; crew < CREWS; crew++)
        seconds[crew] = model->start[crew] + rounds[crew] * value(model->pair[crew], share.pair);
    bool on_team = s->threads ? s->threads > 1
                              : seconds[TEAM] < seconds[ALONE] &&
                                    host_work(&model->team_rule, s) >= model->team_rule.least;
    share.crew = on_team && model->threads > 1 ? TEAM : ALONE;
    share.rounds = rounds[share.crew];
    share.seconds = seconds[share.crew];
    share.tiny = !s->acc_blocks && seconds[ALONE] < c->tables->overlap.floor;
    share.factor = share.tiny ? 1 : value(c->tables->host, gemm_point(s, s->shape.n));
    return share;
}

/* Whether an update took as long as the host's pairs one after the other: 1 if so, -1 if not, and 0
 * if it says which crew ran it or the accelerator may have set its time. */
static int vote_for_alone(const struct correction *c, const struct sample *s)
{
    if (s->threads || share_of(s) == ALL_ACC)
        return 0;
    struct sample alone = *s;
    alone.threads = 1;
    if (s->seconds < host_share_of(c, &alone).seconds)
        return -1;
    return share_of(s) == ALL_HOST || s->seconds > 3 * c->tables->overlap.floor;
}

static accsplit_status find_team_rule(struct correction *c, accsplit_error *error)
{
    struct crew_vote *votes = calloc(c->updates.count + 1, sizeof *votes);
    if (!votes)
        return FAIL_NO_MEMORY(error);
    size_t count = 0;
    for (const struct sample *s = c->updates.items; s < c->updates.items + c->updates.count; s++) {
        votes[count] = (struct crew_vote){.area = (double)s->shape.m * (s->shape.n - s->acc_cols),
                                          .k = s->shape.k,
                                          .alone = vote_for_alone(c, s)};
        count += votes[count].alone != 0;
    }
    c->model->team_rule = team_rule_fit(votes, count);
    free(votes);
    return ACCSPLIT_OK;
}

/* With `together`, both crews get one correction: a sample that does not say which crew ran would
 * otherwise leave the other's table too cheap, and that one would then be believed. */
static accsplit_status correct_pairs(struct correction *c, bool together, accsplit_error *error)
{
    accsplit_model *model = c->model;
    struct smooth fit = {0};
    int pair[CREWS];
    int start[CREWS];
    for (int crew = 0; crew < CREWS; crew++) {
        pair[crew] =
            together && crew ? pair[ALONE] : smooth_add_table(&fit, model->pair[crew], GRID_3D);
        start[crew] = smooth_add_table(&fit, &model->start[crew], GRID_CONSTANT);
    }
    for (const struct sample *s = c->updates.items; s < c->updates.items + c->updates.count; s++) {
        if (share_of(s) != ALL_HOST)
            continue;
        struct host_share share = host_share_of(c, s);
        smooth_observe(&fit, s->seconds, 1);
        smooth_term(&fit, pair[share.crew], share.pair, share.factor * share.rounds);
        smooth_term(&fit, start[share.crew], (struct point){{1, 1, 1}}, share.factor);
    }
    TRY(smooth_solve(&fit, smoothing, error));
    if (together)
        memcpy(model->pair[TEAM], model->pair[ALONE], sizeof model->pair[TEAM]);
    return ACCSPLIT_OK;
}

static accsplit_status correct_size_factor(struct correction *c, accsplit_error *error)
{
    struct smooth fit = {0};
    int factor = smooth_add_table(&fit, c->tables->host, GRID_3D);
    for (const struct sample *s = c->updates.items; s < c->updates.items + c->updates.count; s++) {
        if (share_of(s) != ALL_HOST)
            continue;
        struct host_share share = host_share_of(c, s);
        if (share.tiny)
            continue;
        smooth_observe(&fit, s->seconds, 1);
        smooth_term(&fit, factor, gemm_point(s, s->shape.n), share.seconds);
    }
    return smooth_solve(&fit, smoothing, error);
}

/* ---- Sides that are a GEMM table plus a scatter table ---- */

static accsplit_status correct_tables(struct correction *c, struct grid scatter_factors,
                                      accsplit_error *error)
{
    bool roundtrip = c->mode == ACCSPLIT_ROUNDTRIP;
    struct smooth fit = {0};
    int scatter = smooth_add_coarse(&fit, c->tables->scatter, GRID_3D, scatter_factors);
    int acc = c->model->has_device ? smooth_add_table(&fit, c->tables->acc, GRID_3D) : -1;
    int host = roundtrip ? smooth_add_table(&fit, c->tables->host, GRID_3D) : -1;
    for (const struct sample *s = c->updates.items; s < c->updates.items + c->updates.count; s++) {
        int gemm = share_of(s) == ALL_ACC ? acc : host;
        if (share_of(s) == SHARED || gemm < 0)
            continue;
        smooth_observe(&fit, s->seconds, 1);
        smooth_term(&fit, gemm, gemm_point(s, s->shape.n), 1);
        smooth_term(&fit, scatter, scatter_point(s, s->shape.n), 1);
    }
    return smooth_solve(&fit, smoothing, error);
}

/* No offload is priced under a few microseconds. Only a pool is ever that quick, and then a full
 * decision and the jitter between cores would take what it saves. */
static void find_floor(struct mode_tables *tables)
{
    const float least_offload_seconds = 5e-6F;
    float acc = TABLE_MOST;
    float scatter = TABLE_MOST;
    for (int knot = 0; knot < TABLE_KNOTS; knot++) {
        tables->acc[knot] = fmaxf(tables->acc[knot], least_offload_seconds);
        acc = fminf(acc, tables->acc[knot]);
        scatter = fminf(scatter, tables->scatter[knot]);
    }
    tables->overlap.floor = fminf(acc + scatter, TABLE_MOST);
}

/* ---- Overlap ---- */

struct shared_update {
    double host, acc, after, seconds;
};

static struct shared_update price_shared(const struct correction *c, const struct sample *s)
{
    const struct mode_tables *tables = c->tables;
    int host_cols = s->shape.n - s->acc_cols;
    double scatter = value(tables->scatter, scatter_point(s, s->acc_cols));
    struct shared_update update = {.acc = value(tables->acc, gemm_point(s, s->acc_cols)),
                                   .seconds = s->seconds};
    if (c->mode == ACCSPLIT_RESIDENT) {
        struct host_share share = host_share_of(c, s);
        update.host = share.factor * share.seconds;
        update.acc += scatter;
    } else {
        update.host = value(tables->host, gemm_point(s, host_cols)) +
                      value(tables->scatter, scatter_point(s, host_cols));
        update.after = scatter;
    }
    return update;
}

static double overlap_loss(const struct overlap *overlap, const struct shared_update *updates,
                           size_t count)
{
    /* A stretch that no sample speaks for stays at 1. */
    double loss = 0.05 * (overlap->host_stretch + overlap->acc_stretch);
    for (const struct shared_update *u = updates; u < updates + count; u++) {
        float host = (float)u->host;
        float acc = (float)u->acc;
        overlap_apply(overlap, &host, &acc);
        double predicted = larger(host, acc) + u->after;
        loss += smaller(larger(predicted / u->seconds, u->seconds / predicted) - 1, 1);
    }
    return loss;
}

/* Walks one parameter at a time downhill, in ever finer steps. */
static void fit_overlap(struct overlap *overlap, const struct shared_update *updates, size_t count)
{
    const struct {
        float *value;
        double least, most;
    } parameters[] = {{&overlap->launch, TABLE_LEAST, overlap->floor},
                      {&overlap->host_stretch, 1, 2},
                      {&overlap->acc_stretch, 1, 2}};
    double best = overlap_loss(overlap, updates, count);
    for (int round = 0; round < 40; round++) {
        for (int move = 0; move < 2 * COUNT(parameters); move++) {
            float *value = parameters[move / 2].value;
            double least = parameters[move / 2].least;
            double most = parameters[move / 2].most;
            float before = *value;
            double step = (move % 2 ? -0.25 : 0.25) * (most - least) * pow(0.9, round);
            *value = (float)clamp(before + step, least, most);
            double loss = overlap_loss(overlap, updates, count);
            if (loss < best)
                best = loss;
            else
                *value = before;
        }
    }
}

static accsplit_status correct_overlap(struct correction *c, accsplit_error *error)
{
    enum { FEWEST_SHARED = 10 };
    struct shared_update *updates = calloc(c->updates.count + 1, sizeof *updates);
    if (!updates)
        return FAIL_NO_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < c->updates.count; i++)
        if (share_of(&c->updates.items[i]) == SHARED)
            updates[count++] = price_shared(c, &c->updates.items[i]);
    c->tables->overlap.launch = fminf(c->tables->overlap.launch, c->tables->overlap.floor);
    if (count >= FEWEST_SHARED)
        fit_overlap(&c->tables->overlap, updates, count);
    free(updates);
    return ACCSPLIT_OK;
}

static accsplit_status correct_mode(struct correction *c, accsplit_error *error)
{
    /* What the host's scatter of lone blocks misses grows steeply as blocks shrink, to a factor of
     * eight. A table with a factor at every knot is too stiff for that, so fineness goes first. */
    if (c->mode == ACCSPLIT_ROUNDTRIP)
        TRY(correct_tables(c, (struct grid){{TABLE_PLANES, 1, 1}}, error));
    if (c->model->has_device || c->mode == ACCSPLIT_ROUNDTRIP)
        TRY(correct_tables(c, GRID_3D, error));
    if (c->model->has_device)
        find_floor(c->tables);
    if (c->mode == ACCSPLIT_RESIDENT) {
        TRY(find_team_rule(c, error));
        TRY(correct_pairs(c, true, error));
        TRY(correct_size_factor(c, error));
        TRY(correct_pairs(c, false, error));
    }
    return c->model->has_device ? correct_overlap(c, error) : ACCSPLIT_OK;
}

accsplit_status modes_correct(accsplit_model *model, const struct samples *samples,
                              accsplit_error *error)
{
    accsplit_status status = ACCSPLIT_OK;
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES && !status; mode++) {
        if (!model->can_split[mode])
            continue;
        struct correction c = {.model = model, .mode = mode, .tables = &model->mode[mode]};
        for (size_t i = 0; i < samples->count && !status; i++) {
            const struct sample *s = &samples->items[i];
            if (s->kernel == update_kernel(mode) && s->type == model->type &&
                (s->threads <= 1 || s->threads == model->threads))
                status = samples_add(&c.updates, s, error);
        }
        if (!status)
            status = correct_mode(&c, error);
        samples_free(&c.updates);
    }
    return status;
}
