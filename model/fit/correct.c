/* Bends the tables of the splits to whole updates, since the parts of an update do not add up to
 * it.
 *
 * Updates that ran on one side correct that side's tables. Those that ran on both then tell what
 * the overlap costs. A sample gives the number of blocks, and they are taken as equal. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "model/fit/modes.h"
#include "model/fit/smooth.h"
#include "model/pairs.h"

/* An update can take three times the sum of its parts in one corner and match it elsewhere, so only
 * a far larger miss makes an outlier. */
static const struct smoothing smoothing = {.stiffness = 0.5, .least_typical_residual = 0.25};

/* What a scatter of lone blocks misses grows steeply as blocks shrink, to a factor of eight. A
 * table with a factor at every knot is too stiff for that, so one factor for each fineness goes
 * first. */
#define BY_FINENESS ((struct grid){{TABLE_PLANES, 1, 1}})

/* A timed update. */
struct timed {
    struct outline update;
    struct portion kept, taken;
    int threads; /* 0 if it does not say */
    double seconds;
};

struct correction {
    accsplit_model *model;
    struct timed *updates, *end;
    double *scratch; /* a number for each */
};

/* The pairs on the diagonal of a triangular update count whole. */
static struct portion portion_of(const struct outline *u, double first_col, double cols, int blocks)
{
    double rows = u->triangular ? u->m - first_col : u->m;
    double above = u->triangular && blocks ? cols * (cols - cols / blocks) / 2 : 0;
    return (struct portion){rows, cols, rows * cols - above, blocks};
}

static struct timed timed_of(const accsplit_model *model, const struct sample *s)
{
    bool triangular = s->kernel == TRIANGLE_RESIDENT || s->kernel == TRIANGLE_ROUNDTRIP;
    bool resident = s->kernel == UPDATE_RESIDENT || s->kernel == TRIANGLE_RESIDENT;
    struct outline u = {model,       resident ? ACCSPLIT_RESIDENT : ACCSPLIT_ROUNDTRIP,
                        triangular,  s->shape.k,
                        s->shape.m,  s->shape.n,
                        s->l_blocks, s->u_blocks};
    bool trailing = s->shape.block > 0;
    int kept = u.n - s->acc_cols;
    return (struct timed){
        u, portion_of(&u, trailing ? 0 : s->acc_cols, kept, s->u_blocks - s->acc_blocks),
        portion_of(&u, trailing ? kept : 0, s->acc_cols, s->acc_blocks), s->threads, s->seconds};
}

static bool is_plain(const struct timed *t, accsplit_mode mode)
{
    return t->update.mode == mode && !t->update.triangular;
}

static enum threading threading_of(const struct timed *t)
{
    if (t->threads)
        return t->threads > 1 && t->update.model->threads > 1 ? TEAM : ALONE;
    double seconds[THREADINGS];
    for (int threading = 0; threading < THREADINGS; threading++)
        seconds[threading] = cost_seconds(host_cost(&t->update, t->kept, threading));
    return threading_for(&t->update, t->kept.area, seconds);
}

/* An update too small to offload is priced without the factor for its size. */
static bool has_size_factor(const struct timed *t)
{
    return t->taken.blocks || cost_seconds(host_cost(&t->update, t->kept, ALONE)) >=
                                  t->update.model->mode[t->update.mode].overlap.floor;
}

static double factor_of(const struct timed *t)
{
    return has_size_factor(t) ? size_factor(&t->update) : 1;
}

static double host_seconds(const struct timed *t, enum threading threading)
{
    return factor_of(t) * cost_seconds(host_cost(&t->update, t->kept, threading));
}

/* Adds `times` a cost to the latest observation. All its tables must be among those being bent. */
static void add_cost(struct smooth *fit, struct cost cost, double times)
{
    for (const struct term *term = cost.terms; term < cost.terms + cost.count; term++) {
        int table = 0;
        while (fit->table[table].values != term->table)
            table++;
        smooth_term(fit, table, term->point, times * term->times);
    }
}

/* ---- The host ---- */

/* Whether an update took as long as the host's pairs one after the other: 1 if so, -1 if not, and 0
 * if it says how many threads ran it or the accelerator may have set its time. */
static int vote_for_alone(const struct timed *t)
{
    if (!is_plain(t, ACCSPLIT_RESIDENT) || t->threads || !t->kept.blocks)
        return 0;
    if (t->seconds < host_seconds(t, ALONE))
        return -1;
    return !t->taken.blocks ||
           t->seconds > 3 * t->update.model->mode[ACCSPLIT_RESIDENT].overlap.floor;
}

static accsplit_status find_team_rule(struct correction *c, accsplit_error *error)
{
    struct threading_vote *votes = calloc((size_t)(c->end - c->updates) + 1, sizeof *votes);
    if (!votes)
        return FAIL_NO_MEMORY(error);
    size_t count = 0;
    for (const struct timed *t = c->updates; t < c->end; t++) {
        votes[count] = (struct threading_vote){
            .area = t->kept.area, .k = t->update.k, .alone = vote_for_alone(t)};
        count += votes[count].alone != 0;
    }
    c->model->team_rule = team_rule_fit(votes, count);
    free(votes);
    return ACCSPLIT_OK;
}

/* With `together`, one thread and the team get one correction. The one that has few samples in some
 * region would otherwise stay too cheap there, and then be believed. */
static void add_threadings(struct smooth *fit, float *alone, float *team, struct grid factors,
                           bool together)
{
    smooth_add_coarse(fit, alone, GRID_3D, factors);
    if (together)
        smooth_add_twin(fit, team);
    else
        smooth_add_coarse(fit, team, GRID_3D, factors);
}

static accsplit_status correct_threadings(struct correction *c, struct grid scatter_factors,
                                          bool together, accsplit_error *error)
{
    accsplit_model *model = c->model;
    struct tile_tables *tiles = model->tiles;
    struct smooth fit = {0};
    if (model->is_tiled) {
        add_threadings(&fit, tiles[ALONE].gemm, tiles[TEAM].gemm, GRID_3D, together);
        add_threadings(&fit, tiles[ALONE].scatter, tiles[TEAM].scatter, scatter_factors, together);
    } else {
        add_threadings(&fit, model->pair[ALONE], model->pair[TEAM], GRID_3D, together);
    }
    for (int threading = 0; threading < THREADINGS; threading++)
        smooth_add_table(&fit, &model->start[threading], GRID_CONSTANT);
    for (const struct timed *t = c->updates; t < c->end; t++) {
        if (t->taken.blocks || !is_plain(t, model->is_tiled ? t->update.mode : ACCSPLIT_RESIDENT))
            continue;
        smooth_observe(&fit, t->seconds, 1);
        add_cost(&fit, host_cost(&t->update, t->kept, threading_of(t)), factor_of(t));
    }
    return smooth_solve(&fit, smoothing, error);
}

static accsplit_status correct_size_factor(struct correction *c, accsplit_error *error)
{
    struct smooth fit = {0};
    int factor = smooth_add_table(&fit, c->model->size_factor, GRID_3D);
    for (const struct timed *t = c->updates; t < c->end; t++) {
        if (t->taken.blocks || !is_plain(t, ACCSPLIT_RESIDENT) || !has_size_factor(t))
            continue;
        smooth_observe(&fit, t->seconds, 1);
        smooth_term(&fit, factor, (struct point){{t->update.k, t->update.m, t->update.n}},
                    cost_seconds(host_cost(&t->update, t->kept, threading_of(t))));
    }
    return smooth_solve(&fit, smoothing, error);
}

static accsplit_status correct_host(struct correction *c, accsplit_error *error)
{
    if (c->model->is_tiled) {
        TRY(correct_threadings(c, BY_FINENESS, true, error));
        TRY(correct_threadings(c, GRID_3D, c->model->threads == 1, error));
    } else if (c->model->can_split[ACCSPLIT_RESIDENT]) {
        TRY(find_team_rule(c, error));
        TRY(correct_threadings(c, GRID_3D, true, error));
        TRY(correct_size_factor(c, error));
        TRY(correct_threadings(c, GRID_3D, false, error));
    }
    return ACCSPLIT_OK;
}

/* ---- The accelerator ---- */

/* Of a product that comes back in pieces, one piece's time on the quicker side is not hidden. */
static void observe_offload(struct smooth *fit, const struct timed *t)
{
    struct stages stages = offload_stages(&t->update, t->taken);
    bool acc_is_slower = stages.acc >= stages.returned;
    smooth_observe(fit, larger(t->seconds - stages.staging, t->seconds / 4), 1);
    add_cost(fit, acc_cost(&t->update, t->taken), acc_is_slower ? 1 : stages.piece);
    add_cost(fit, return_cost(&t->update, t->taken), acc_is_slower ? stages.piece : 1);
}

/* Another program's round trip has one scatter for both sides, so its host is bent here too. */
static accsplit_status correct_offloads(struct correction *c, accsplit_mode mode,
                                        struct grid scatter_factors, accsplit_error *error)
{
    accsplit_model *model = c->model;
    bool with_host = mode == ACCSPLIT_ROUNDTRIP && !model->is_tiled;
    if (!model->has_device && !with_host)
        return ACCSPLIT_OK;
    struct smooth fit = {0};
    smooth_add_coarse(&fit, mode == ACCSPLIT_RESIDENT ? model->shadow_scatter : model->host_scatter,
                      GRID_3D, scatter_factors);
    if (model->has_device)
        smooth_add_table(&fit, model->mode[mode].acc, GRID_3D);
    if (with_host)
        smooth_add_table(&fit, model->team_gemm, GRID_3D);
    for (const struct timed *t = c->updates; t < c->end; t++) {
        if (is_plain(t, mode) && !t->kept.blocks && model->has_device) {
            observe_offload(&fit, t);
        } else if (is_plain(t, mode) && !t->taken.blocks && with_host) {
            smooth_observe(&fit, t->seconds, 1);
            add_cost(&fit, host_cost(&t->update, t->kept, TEAM), 1);
        }
    }
    return smooth_solve(&fit, smoothing, error);
}

static float least_of(const float table[TABLE_KNOTS])
{
    float least = TABLE_MOST;
    for (int knot = 0; knot < TABLE_KNOTS; knot++)
        least = fminf(least, table[knot]);
    return least;
}

/* No offload is priced under a launch and its wait, as they were measured with no work at all. */
static void find_floor(accsplit_model *model, accsplit_mode mode)
{
    struct mode_tables *tables = &model->mode[mode];
    for (int knot = 0; knot < TABLE_KNOTS; knot++)
        tables->acc[knot] = fmaxf(tables->acc[knot], model->async_seconds);
    float scatter =
        least_of(mode == ACCSPLIT_RESIDENT ? model->shadow_scatter : model->host_scatter);
    tables->overlap.floor = fminf(least_of(model->staging) + first_call_seconds(model) +
                                      least_of(tables->acc) + scatter,
                                  TABLE_MOST);
}

/* ---- Both sides ---- */

static accsplit_status correct_overlap(struct correction *c, accsplit_mode mode,
                                       accsplit_error *error)
{
    enum { FEWEST_SHARED = 10 };
    struct overlap *overlap = &c->model->mode[mode].overlap;
    struct shared_update *updates = calloc((size_t)(c->end - c->updates) + 1, sizeof *updates);
    if (!updates)
        return FAIL_NO_MEMORY(error);
    size_t count = 0;
    for (const struct timed *t = c->updates; t < c->end; t++) {
        if (!is_plain(t, mode) || !t->kept.blocks || !t->taken.blocks)
            continue;
        updates[count] = (struct shared_update){offload_stages(&t->update, t->taken), t->seconds};
        updates[count++].stages.host = (float)host_seconds(t, threading_of(t));
    }
    overlap->launch = fminf(overlap->launch, overlap->floor);
    if (count >= FEWEST_SHARED)
        overlap_fit(overlap, updates, count);
    free(updates);
    return ACCSPLIT_OK;
}

/* The median of measured over predicted time, among the triangular updates that one side ran. */
static float triangle_factor(const struct correction *c, accsplit_mode mode, bool on_host)
{
    size_t count = 0;
    for (const struct timed *t = c->updates; t < c->end; t++) {
        if (!t->update.triangular || t->update.mode != mode ||
            (on_host ? t->taken : t->kept).blocks || (!on_host && !c->model->has_device))
            continue;
        if (on_host) {
            c->scratch[count++] = t->seconds / host_seconds(t, threading_of(t));
        } else {
            struct stages stages = offload_stages(&t->update, t->taken);
            c->scratch[count++] =
                1 + (t->seconds - finish_time(&stages, (struct lead){0})) / stages.acc;
        }
    }
    return count ? (float)clamp(quantile(c->scratch, count, 0.5), 0.05, 20) : 1;
}

static accsplit_status correct_all(struct correction *c, accsplit_error *error)
{
    accsplit_model *model = c->model;
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++) {
        if (!model->can_split[mode])
            continue;
        if (mode == ACCSPLIT_ROUNDTRIP || model->is_tiled)
            TRY(correct_offloads(c, mode, BY_FINENESS, error));
        TRY(correct_offloads(c, mode, GRID_3D, error));
        if (model->has_device)
            find_floor(model, mode);
    }
    TRY(correct_host(c, error));
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++) {
        if (!model->can_split[mode])
            continue;
        if (model->has_device)
            TRY(correct_overlap(c, mode, error));
        model->mode[mode].triangle.host = triangle_factor(c, mode, true);
        model->mode[mode].triangle.acc = triangle_factor(c, mode, false);
    }
    return ACCSPLIT_OK;
}

accsplit_status modes_correct(accsplit_model *model, const struct samples *samples,
                              accsplit_error *error)
{
    struct correction c = {.model = model,
                           .updates = calloc(samples->count + 1, sizeof *c.updates),
                           .scratch = calloc(samples->count + 1, sizeof *c.scratch)};
    c.end = c.updates;
    for (size_t i = 0; c.updates && i < samples->count; i++) {
        const struct sample *s = &samples->items[i];
        if (!kernel_has(s->kernel, HAS_SPLIT) || s->type != model->type ||
            (s->threads > 1 && s->threads != model->threads))
            continue;
        *c.end = timed_of(model, s);
        if (model->can_split[c.end->update.mode])
            model->mode[(c.end++)->update.mode].timed_updates++;
    }
    accsplit_status status =
        c.updates && c.scratch ? correct_all(&c, error) : FAIL_NO_MEMORY(error);
    free(c.updates);
    free(c.scratch);
    return status;
}
