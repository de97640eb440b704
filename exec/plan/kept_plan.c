/* Factoring by plans that an executor makes and keeps: when to use the accelerator, and what to do
 * when that fails. */
#include "exec/plan/kept_plan.h"

#include <fenv.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "exec/plan/drift.h"
#include "exec/plan/forced.h"
#include "exec/plan/prefault.h"
#include "exec/plan/runner.h"
#include "model/model.h"

/* The type, the model and the BLAS are the executor's, and so the same for all its plans. */
struct plan_key {
    accsplit_exec *exec;
    const accsplit_structure *structure;
    int threads; /* 0: any */
};

struct kept_plan {
    struct cache_entry entry;
    int threads;
    accsplit_plan *plan;
    accsplit_cholesky *run; /* NULL until the plan first runs */
    bool is_chosen;         /* else the accelerator is yet to be considered, or anew */
    enum host_cause cause;
    /* While the accelerator is not running, the plan is the host's, and these say what it misses.
     */
    double missed_seconds, start_up_seconds;
    struct drift drift;
};

struct row_comparison {
    const struct tree *tree;
    const accsplit_structure *structure;
    atomic_bool differs;
};

static void compare_rows(void *argument, size_t first, size_t end)
{
    struct row_comparison *rows = argument;
    if (!atomic_load(&rows->differs) && !tree_rows_match(rows->tree, rows->structure, first, end))
        atomic_store(&rows->differs, true);
}

/* On one thread, the rows would take a good part of a solve's time. */
static bool plan_matches(const struct cache_entry *entry, const void *key)
{
    const struct kept_plan *kept = (const struct kept_plan *)entry;
    const struct plan_key *wanted = key;
    if (!kept->plan || (wanted->threads && kept->threads != wanted->threads) ||
        !tree_extents_match(&kept->plan->tree, wanted->structure))
        return false;
    struct row_comparison rows = {&kept->plan->tree, wanted->structure, false};
    executor_for(wanted->exec, (size_t)rows.tree->row_start[rows.tree->count], sizeof(int32_t),
                 compare_rows, &rows);
    return !rows.differs;
}

static size_t kept_bytes(const struct cache_entry *entry)
{
    const struct kept_plan *kept = (const struct kept_plan *)entry;
    return (kept->plan ? plan_bytes(kept->plan) : 0) + (kept->run ? run_bytes(kept->run) : 0);
}

static void forget_plan(struct kept_plan *kept)
{
    accsplit_cholesky_close(kept->run);
    accsplit_plan_free(kept->plan);
    kept->run = NULL;
    kept->plan = NULL;
    kept->missed_seconds = 0;
}

static void free_kept(struct cache_entry *entry)
{
    forget_plan((struct kept_plan *)entry);
    free(entry);
}

static const struct cache_kind plan_kind = {plan_matches, kept_bytes, free_kept};

static bool uses_acc(const struct kept_plan *kept)
{
    return kept->plan && kept->plan->summary.devices > 0;
}

/* ---- Choosing a plan ---- */

struct choice {
    accsplit_exec *exec;
    struct factor_request *request;
    struct kept_plan *kept;
    accsplit_status status;
    accsplit_error error;
};

static accsplit_status find_kept(struct choice *c)
{
    accsplit_exec *exec = c->exec;
    if (!exec->model)
        return FAIL(&c->error, ACCSPLIT_INVALID, "an executor needs a model to make plans");
    struct plan_key key = {exec, c->request->structure, exec->threads};
    c->kept = (struct kept_plan *)cache_find(&exec->cache, &plan_kind, &key);
    if (c->kept)
        return ACCSPLIT_OK;
    c->kept = calloc(1, sizeof *c->kept);
    if (!c->kept)
        return FAIL_NO_MEMORY(&c->error);
    c->kept->threads = key.threads;
    c->kept->drift = drift_none();
    cache_add(&exec->cache, &plan_kind, &c->kept->entry);
    return ACCSPLIT_OK;
}

/* The caller's rounding must not change the plan, nor its traps see the planner's infinities. */
static accsplit_status make_plan(struct choice *c, accsplit_plan_options options)
{
    forget_plan(c->kept);
    options.threads = c->kept->threads;
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    accsplit_status status = plan_make_scaled(c->exec->model, c->request->structure, &options,
                                              c->kept->drift.scale, &c->kept->plan, &c->error);
    fesetenv(&callers);
    return status;
}

static accsplit_status plan_for_host(struct choice *c, enum host_cause cause)
{
    c->kept->cause = cause;
    if (c->kept->plan && !uses_acc(c->kept))
        return ACCSPLIT_OK;
    return make_plan(
        c, (accsplit_plan_options){.policy = ACCSPLIT_PLAN_CPU,
                                   .factorizations = max_int(c->exec->wishes.factorizations, 1)});
}

static accsplit_status plan_for_both(struct choice *c, size_t device_bytes)
{
    accsplit_plan_options options = {.device_bytes = device_bytes};
    unsigned char *sides = NULL;
    if (c->exec->wishes.acc_share > 0) {
        options.policy = ACCSPLIT_PLAN_FORCED;
        options.sides = sides = forced_sides(c->request->structure, c->exec->wishes.acc_share);
        if (!sides)
            return FAIL_NO_MEMORY(&c->error);
    }
    accsplit_status status = make_plan(c, options);
    free(sides);
    c->kept->cause = uses_acc(c->kept) ? HOST_NO_CAUSE : HOST_IS_FASTER;
    return status;
}

/* Takes the accelerator's memory back from the other patterns. They keep their plans. */
static void close_others(const struct choice *c)
{
    for (struct cache_entry *entry = c->exec->cache.latest; entry; entry = entry->next) {
        struct kept_plan *other = (struct kept_plan *)entry;
        if (entry->kind == &plan_kind && other != c->kept && uses_acc(other)) {
            accsplit_cholesky_close(other->run);
            other->run = NULL;
        }
    }
}

/* Starts the accelerator, and plans again if the plan does not fit there. */
static accsplit_status fit_on_device(struct choice *c)
{
    size_t wanted = c->kept->plan->summary.device[0].peak_bytes;
    size_t room = 0;
    if (accsplit_cholesky_room(c->exec, &room, NULL))
        return plan_for_host(c, HOST_DEVICE_FAILED);
    if (room < wanted) {
        close_others(c);
        (void)accsplit_cholesky_room(c->exec, &room, NULL);
    }
    return room < wanted ? plan_for_both(c, room) : ACCSPLIT_OK;
}

static bool has_accelerator(const accsplit_exec *exec)
{
    return exec->wishes.observes ? exec->model->has_device : exec->may_start;
}

static accsplit_status consider_accelerator(struct choice *c)
{
    accsplit_exec *exec = c->exec;
    TRY(plan_for_both(c, exec->device_limit));
    if (!uses_acc(c->kept))
        return ACCSPLIT_OK;
    const accsplit_plan_summary *best = &c->kept->plan->summary;
    double saving = best->host_only_seconds - best->seconds;
    double start_up = best->device[0].start_up_seconds;
    exec->start_rule.has_started |=
        exec->wishes.acc_share > 0 || saving * exec->wishes.factorizations > start_up;
    if (exec->start_rule.has_started || start_rule_pays(&exec->start_rule, saving, start_up, 0))
        return exec->wishes.observes ? ACCSPLIT_OK : fit_on_device(c);
    TRY(plan_for_host(c, HOST_START_UP));
    c->kept->missed_seconds = saving;
    c->kept->start_up_seconds = start_up;
    return ACCSPLIT_OK;
}

/* Whether the kept plan no longer stands. Each use of one that misses a saving adds to the credit.
 */
static bool needs_choice(accsplit_exec *exec, const struct kept_plan *kept)
{
    if (!kept->is_chosen)
        return true;
    if (!has_accelerator(exec))
        return uses_acc(kept) || kept->missed_seconds > 0;
    return kept->missed_seconds > 0 &&
           start_rule_pays(&exec->start_rule, kept->missed_seconds, kept->start_up_seconds, 0);
}

static accsplit_status choose(struct choice *c)
{
    c->kept->is_chosen = true;
    c->kept->missed_seconds = 0;
    return has_accelerator(c->exec) ? consider_accelerator(c) : plan_for_host(c, HOST_NO_DEVICE);
}

/* ---- Running it ---- */

static accsplit_status open_run(struct choice *c)
{
    struct kept_plan *kept = c->kept;
    if (kept->run)
        return ACCSPLIT_OK;
    accsplit_status status = accsplit_cholesky_open(c->exec, kept->plan, &kept->run, &c->error);
    if (status == ACCSPLIT_NO_MEMORY && uses_acc(kept)) {
        close_others(c);
        status = accsplit_cholesky_open(c->exec, kept->plan, &kept->run, &c->error);
    }
    return status;
}

/* All of a first factorization that takes only one thread. What fails after the choice fails again
 * when the plan is run. */
static void prepare(void *choice)
{
    struct choice *c = choice;
    const accsplit_matrix *matrix = c->request->factor->matrix;
    c->status = choose(c);
    if (!c->status && !uses_acc(c->kept) && matrix && !open_run(c))
        (void)entry_map_update(&c->kept->run->entries, &c->kept->plan->tree, matrix, NULL);
}

static accsplit_status run_kept(struct choice *c)
{
    accsplit_factor factor = *c->request->factor;
    /* The plan may have been made from indices of the other width. */
    if (!factor.index_bytes)
        factor.index_bytes = max_int(c->request->structure->index_bytes, 4);
    TRY(open_run(c));
    return accsplit_cholesky_factor(c->kept->run, &factor, &c->request->factored, &c->error);
}

static accsplit_status run_or_retreat(struct choice *c)
{
    const accsplit_factor *factor = c->request->factor;
    accsplit_status status = run_kept(c);
    if (!status || status == ACCSPLIT_INVALID || !uses_acc(c->kept))
        return status;
    bool is_full = status == ACCSPLIT_NO_MEMORY;
    if (!is_full)
        executor_stop_device(c->exec, c->error.message);
    if (status == ACCSPLIT_WRONG_FACTOR || (c->kept->run && !factor->matrix && !factor->fill))
        return status;
    TEXT_SET(c->request->why, "%s", c->error.message);
    TRY(plan_for_host(c, is_full ? HOST_DEVICE_FULL : HOST_DEVICE_FAILED));
    return run_kept(c);
}

static void give_answer(const struct choice *c)
{
    const struct kept_plan *kept = c->kept;
    struct factor_request *request = c->request;
    request->plan = kept->plan;
    request->cause = kept->cause;
    if (kept->cause == HOST_IS_FASTER && kept->drift.is_followed)
        TEXT_SET(request->why, "the accelerator took %.3g times as long as its profile says",
                 kept->drift.scale[ON_DEVICE]);
    else if (kept->cause == HOST_IS_FASTER)
        TEXT_SET(request->why, "%s", kept->plan->summary.why_host);
    else if (kept->cause == HOST_START_UP)
        TEXT_SET(request->why,
                 "the accelerator takes %.2g s to start, and would save %.2g s a factorization",
                 kept->start_up_seconds, kept->missed_seconds);
    else if (kept->cause == HOST_NO_DEVICE || kept->cause == HOST_DEVICE_FAILED)
        TEXT_SET(request->why, "%s", c->exec->no_device);
}

static void follow_drift(const struct choice *c)
{
    const accsplit_factored *factored = &c->request->factored;
    if (c->exec->device && c->exec->wishes.acc_share == 0 && factored->bad_column < 0 &&
        drift_note(c->exec, &c->kept->drift, c->kept->plan, factored))
        c->kept->is_chosen = false;
}

static accsplit_status choose_and_run(struct choice *c)
{
    accsplit_exec *exec = c->exec;
    struct factor_request *request = c->request;
    bool had_started = exec->start_rule.has_started;
    TRY(find_kept(c));
    if (needs_choice(exec, c->kept)) {
        if (exec->wishes.observes || c->kept->is_chosen)
            c->status = choose(c);
        else
            prefault_beside(exec, request->structure, request->factor, prepare, c);
        TRY(c->status);
    }
    if (!had_started)
        request->start_up_seconds = c->kept->plan->summary.device[0].start_up_seconds;
    if (exec->wishes.observes)
        return ACCSPLIT_OK;
    TRY(run_or_retreat(c));
    follow_drift(c);
    return ACCSPLIT_OK;
}

/* After a lack of memory, whoever does the work instead needs all that can be spared. */
static accsplit_status conclude(struct choice *c, accsplit_status status, accsplit_error *error)
{
    if (status == ACCSPLIT_NO_MEMORY) {
        cache_clear(&c->exec->cache);
        workspace_free(&c->exec->workspace);
    } else if (c->kept && !c->kept->plan) {
        cache_drop(&c->exec->cache, &c->kept->entry);
    }
    cache_trim(&c->exec->cache);
    return status ? FAIL(error, status, "%s", c->error.message) : ACCSPLIT_OK;
}

accsplit_status kept_plan_factor(accsplit_exec *exec, struct factor_request *request,
                                 accsplit_error *error)
{
    struct choice c = {.exec = exec, .request = request};
    *request = (struct factor_request){
        .structure = request->structure, .factor = request->factor, .factored.bad_column = -1};
    accsplit_status status = choose_and_run(&c);
    if (!status)
        give_answer(&c);
    return conclude(&c, status, error);
}

accsplit_status kept_plan_for(accsplit_exec *exec, const accsplit_structure *structure,
                              const accsplit_plan **plan, accsplit_error *error)
{
    struct choice c = {.exec = exec, .request = &(struct factor_request){.structure = structure}};
    accsplit_status status = find_kept(&c);
    if (!status && !c.kept->plan)
        status = plan_for_host(&c, HOST_NO_DEVICE);
    *plan = status ? NULL : c.kept->plan;
    return conclude(&c, status, error);
}

const accsplit_plan *kept_plan_find(accsplit_exec *exec, const accsplit_structure *structure)
{
    struct cache_entry *entry =
        cache_find(&exec->cache, &plan_kind, &(struct plan_key){exec, structure, 0});
    return entry ? ((struct kept_plan *)entry)->plan : NULL;
}

accsplit_status accsplit_exec_factor(accsplit_exec *exec, const accsplit_structure *structure,
                                     const accsplit_factor *factor, accsplit_factored *factored,
                                     accsplit_error *error)
{
    if (!exec || !structure || !factor || !factored)
        return FAIL(error, ACCSPLIT_INVALID, "an argument of accsplit_exec_factor is NULL");
    double start = clock_seconds();
    struct factor_request request = {structure, factor, .factored.bad_column = -1};
    accsplit_status status = accsplit_exec_finish(exec, error);
    if (!status)
        status = executor_follow_limits(exec, 0, error);
    if (!status)
        status = kept_plan_factor(exec, &request, error);
    *factored = request.factored;
    factored->seconds = clock_seconds() - start;
    return status;
}
