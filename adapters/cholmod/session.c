/* Keeps plans by their pattern, and starts the accelerator once the savings have paid for it. */
#include "adapters/cholmod/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/cholmod/forced.h"
#include "base/util.h"

enum { KEPT_PATTERNS = 8 };

struct pattern {
    accsplit_plan *plan;
    accsplit_cholesky *cholesky; /* NULL until the plan first runs */
    /* While the accelerator is not running, the plan is the host's, and these say what it misses.
     */
    double missed_seconds, start_up_seconds;
};

/* What belongs to one number type. */
struct engine {
    const accsplit_model *model;
    const struct run_settings *settings;
    accsplit_exec *exec; /* NULL when observing */
    accsplit_blas blas;
    int threads;
    enum { ACC_IDLE, ACC_RUNNING, ACC_ABSENT } acc;
    double missed_seconds;
    struct pattern patterns[KEPT_PATTERNS]; /* the most recently used first */
};

/* CHOLMOD's interface has no place to keep this in. */
static const char types[] = "sdcz";
static struct engine engines[sizeof types - 1];
static bool acc_has_failed;
static atomic_bool busy;

/* The parent's threads and device did not come along, so what used them cannot even be closed. */
static void start_afresh(void)
{
    memset(engines, 0, sizeof engines);
    busy = false;
}

static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, start_afresh);
}

static bool explain(const accsplit_error *error)
{
    enum obstacle obstacle = error->status == ACCSPLIT_DEVICE      ? OBSTACLE_DEVICE_FAILED
                             : error->status == ACCSPLIT_NO_KERNEL ? OBSTACLE_NO_MODEL
                                                                   : OBSTACLE_UNSUPPORTED;
    run_explain(ADAPTER_CHOLMOD, obstacle, "%s", error->message);
    return false;
}

static bool uses_acc(const struct pattern *pattern)
{
    return pattern->plan && accsplit_plan_summarize(pattern->plan)->devices > 0;
}

static void forget(struct pattern *pattern)
{
    accsplit_cholesky_close(pattern->cholesky);
    accsplit_plan_free(pattern->plan);
    *pattern = (struct pattern){0};
}

/* ---- The engine ---- */

static void close_engine(struct engine *engine)
{
    for (int i = 0; i < KEPT_PATTERNS; i++)
        forget(&engine->patterns[i]);
    accsplit_exec_close(engine->exec);
    *engine = (struct engine){0};
}

static bool open_engine(struct engine *engine, const struct job *job)
{
    const struct run_settings *asked = run_settings(ADAPTER_CHOLMOD);
    accsplit_exec_settings settings = run_exec_settings(ADAPTER_CHOLMOD, job->type, NULL);
    settings.blas = job->blas;
    *engine = (struct engine){.settings = asked,
                              .blas = job->blas,
                              .threads = asked->threads,
                              .acc = acc_has_failed ? ACC_ABSENT : ACC_IDLE};
    if (!asked->observe) {
        accsplit_error error;
        accsplit_exec_totals totals;
        if (accsplit_exec_open(&settings, &engine->exec, &error))
            return explain(&error);
        accsplit_exec_report(engine->exec, &totals);
        engine->threads = totals.threads;
        if (strcmp(totals.device, "none") == 0) {
            engine->acc = ACC_ABSENT;
            run_explain(ADAPTER_CHOLMOD, OBSTACLE_NO_DEVICE, "%s", totals.no_device);
        }
    }
    engine->model = settings.model;
    return true;
}

/* The process's engine for a job, until it is released; or NULL. */
static struct engine *acquire(const struct job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, follow_forks);
    if (atomic_exchange(&busy, true)) {
        run_explain(ADAPTER_CHOLMOD, OBSTACLE_NO_GAIN,
                    "another thread's factorization had the CPUs");
        return NULL;
    }
    struct engine *engine = &engines[strchr(types, job->type) - types];
    if (engine->exec && engine->blas.gemm != job->blas.gemm)
        close_engine(engine);
    if (engine->model || open_engine(engine, job))
        return engine;
    busy = false;
    return NULL;
}

static void give_up_acc(const accsplit_error *error)
{
    run_explain(ADAPTER_CHOLMOD, OBSTACLE_DEVICE_FAILED,
                "factoring on the host from now on, because %s", error->message);
    acc_has_failed = true;
    for (struct engine *engine = engines; engine < engines + COUNT(engines); engine++) {
        engine->acc = ACC_ABSENT;
        for (int i = 0; i < KEPT_PATTERNS; i++)
            if (uses_acc(&engine->patterns[i]))
                forget(&engine->patterns[i]);
    }
}

/* Takes the accelerator's memory back from the other patterns. They keep their plans. */
static void close_others(struct engine *engine)
{
    for (int i = 1; i < KEPT_PATTERNS; i++) {
        if (uses_acc(&engine->patterns[i])) {
            accsplit_cholesky_close(engine->patterns[i].cholesky);
            engine->patterns[i].cholesky = NULL;
        }
    }
}

/* Starts the accelerator, and gives the room there, which is made as near `wanted` as can be. */
static bool make_room(struct engine *engine, size_t wanted, size_t *room)
{
    accsplit_error error;
    accsplit_status status = accsplit_cholesky_room(engine->exec, room, &error);
    if (!status && *room < wanted) {
        close_others(engine);
        status = accsplit_cholesky_room(engine->exec, room, &error);
    }
    if (status)
        give_up_acc(&error);
    return !status;
}

/* ---- Planning the current pattern, which is the first ---- */

static bool make_plan(struct engine *engine, const struct job *job, bool with_acc, size_t room)
{
    struct pattern *pattern = engine->patterns;
    accsplit_plan_options options = {.policy = with_acc ? ACCSPLIT_PLAN_BEST : ACCSPLIT_PLAN_CPU,
                                     .threads = engine->threads,
                                     .device_bytes = room};
    unsigned char *sides = NULL;
    forget(pattern);
    if (with_acc && engine->settings->force > 0) {
        options.policy = ACCSPLIT_PLAN_FORCED;
        options.sides = sides = forced_sides(&job->structure, engine->settings->force);
        if (!sides)
            return explain(&(accsplit_error){ACCSPLIT_NO_MEMORY, "no memory for a plan"});
    }
    accsplit_error error;
    accsplit_status status =
        accsplit_plan_make(engine->model, &job->structure, &options, &pattern->plan, &error);
    free(sides);
    return !status || explain(&error);
}

static bool is_worth_starting(const struct engine *engine, double saving, double start_up)
{
    return engine->acc == ACC_RUNNING || engine->settings->force > 0 ||
           engine->missed_seconds + saving >= start_up;
}

static bool plan_pattern(struct engine *engine, const struct job *job, struct forecast *forecast)
{
    struct pattern *pattern = engine->patterns;
    if (!make_plan(engine, job, engine->acc != ACC_ABSENT, 0))
        return false;
    const accsplit_plan_summary *best = accsplit_plan_summarize(pattern->plan);
    if (!best->devices) {
        if (engine->acc != ACC_ABSENT)
            run_explain(ADAPTER_CHOLMOD, OBSTACLE_NO_GAIN, "%s", best->why_host);
        return true;
    }
    double saving = best->host_only_seconds - best->seconds;
    double start_up = best->device[0].start_up_seconds;
    if (!is_worth_starting(engine, saving, start_up)) {
        if (!make_plan(engine, job, false, 0))
            return false;
        pattern->missed_seconds = saving;
        pattern->start_up_seconds = start_up;
        return true;
    }
    forecast->start_up_seconds = engine->acc == ACC_IDLE ? start_up : 0;
    engine->acc = ACC_RUNNING;
    size_t wanted = best->device[0].peak_bytes;
    size_t room = wanted;
    if (engine->exec && !make_room(engine, wanted, &room))
        room = 0;
    return room >= wanted || make_plan(engine, job, room > 0, room);
}

static void bring_to_front(struct engine *engine, const accsplit_structure *structure)
{
    struct pattern *patterns = engine->patterns;
    int at = 0;
    while (at < KEPT_PATTERNS &&
           !(patterns[at].plan && accsplit_plan_matches(patterns[at].plan, structure)))
        at++;
    if (at == KEPT_PATTERNS)
        forget(&patterns[--at]);
    struct pattern found = patterns[at];
    memmove(patterns + 1, patterns, at * sizeof *patterns);
    patterns[0] = found;
}

static bool choose_plan(struct engine *engine, const struct job *job, struct forecast *forecast)
{
    struct pattern *pattern = engine->patterns;
    bring_to_front(engine, &job->structure);
    bool is_due = engine->acc != ACC_ABSENT && pattern->missed_seconds > 0 &&
                  is_worth_starting(engine, pattern->missed_seconds, pattern->start_up_seconds);
    if ((!pattern->plan || is_due) && !plan_pattern(engine, job, forecast))
        return false;
    engine->missed_seconds += pattern->missed_seconds;
    if (pattern->missed_seconds > 0)
        run_explain(ADAPTER_CHOLMOD, OBSTACLE_START_UP,
                    "the accelerator takes %.2g s to start, and would save %.2g s a factorization",
                    pattern->start_up_seconds, pattern->missed_seconds);
    return true;
}

static void read_forecast(const accsplit_plan *plan, struct forecast *forecast)
{
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    forecast->acc_flops = summary->device[0].flops;
    forecast->host_flops = larger(0, summary->flops - forecast->acc_flops);
    forecast->seconds = summary->seconds;
    forecast->original_seconds = summary->in_order_seconds;
}

/* ---- Running ---- */

static accsplit_status run_plan(struct engine *engine, const struct job *job,
                                accsplit_factored *factored, accsplit_error *error)
{
    struct pattern *pattern = engine->patterns;
    accsplit_status status = ACCSPLIT_OK;
    if (!pattern->cholesky)
        status = accsplit_cholesky_open(engine->exec, pattern->plan, &pattern->cholesky, error);
    if (status == ACCSPLIT_NO_MEMORY && uses_acc(pattern)) {
        close_others(engine);
        status = accsplit_cholesky_open(engine->exec, pattern->plan, &pattern->cholesky, error);
    }
    return status ? status
                  : accsplit_cholesky_factor(pattern->cholesky, &job->factor, factored, error);
}

static bool run_or_retreat(struct engine *engine, const struct job *job,
                           accsplit_factored *factored)
{
    accsplit_error error;
    accsplit_status status = run_plan(engine, job, factored, &error);
    if (status && uses_acc(engine->patterns)) {
        if (status == ACCSPLIT_NO_MEMORY)
            run_explain(ADAPTER_CHOLMOD, OBSTACLE_DEVICE_FULL, "%s", error.message);
        else
            give_up_acc(&error);
        if (!make_plan(engine, job, false, 0))
            return false;
        status = run_plan(engine, job, factored, &error);
    }
    if (status)
        close_engine(engine); /* the original may need the memory */
    return !status || explain(&error);
}

bool session_factor(const struct job *job, accsplit_factored *factored, struct forecast *forecast)
{
    struct engine *engine = acquire(job);
    if (!engine)
        return false;
    bool done = choose_plan(engine, job, forecast) && run_or_retreat(engine, job, factored);
    if (done)
        read_forecast(engine->patterns->plan, forecast);
    busy = false;
    return done;
}

bool session_foresee(const struct job *job, struct forecast *forecast)
{
    struct engine *engine = acquire(job);
    if (!engine)
        return false;
    bool done = choose_plan(engine, job, forecast);
    if (done)
        read_forecast(engine->patterns->plan, forecast);
    busy = false;
    return done;
}
