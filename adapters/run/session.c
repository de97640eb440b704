/* The executors that a process keeps for its solvers' calls, one for each number type. */
#include "adapters/run/session.h"

#include <stdatomic.h>
#include <string.h>

#include "adapters/run/stack.h"
#include "base/util.h"
#include "exec/executor.h"
#include "model/sample.h"

/* The solvers' interfaces have no place to keep this in. */
static struct {
    atomic_bool is_busy;
    int cancel_state; /* of the thread that has entered */
    bool has_been_wrong, device_has_failed;
    struct engine {
        accsplit_exec *exec;
        accsplit_blas blas;
    } engines[sizeof ALL_TYPES - 1];
} session;

/* An executor copes with a fork, unless another thread was in the middle of a call. */
static void after_fork(void)
{
    if (session.is_busy)
        memset(session.engines, 0, sizeof session.engines);
    session.is_busy = false;
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

static bool explain_failure(enum adapter adapter, const accsplit_error *error)
{
    enum obstacle obstacle = error->status == ACCSPLIT_DEVICE      ? OBSTACLE_DEVICE_FAILED
                             : error->status == ACCSPLIT_NO_KERNEL ? OBSTACLE_NO_MODEL
                                                                   : OBSTACLE_UNSUPPORTED;
    run_explain(adapter, obstacle, "%s", error->message);
    return false;
}

static bool open_engine(enum adapter adapter, char type, const accsplit_blas *blas,
                        struct engine *engine)
{
    const struct run_settings *asked = run_settings(adapter);
    accsplit_exec_settings settings = run_exec_settings(adapter, type, NULL);
    accsplit_error error;
    accsplit_exec_close(engine->exec);
    settings.blas = engine->blas = *blas;
    settings.device = asked->observe ? "none" : settings.device;
    if (accsplit_exec_open(&settings, &engine->exec, &error))
        return explain_failure(adapter, &error);
    engine->exec->wishes = (struct plan_wishes){.acc_share = asked->force,
                                                .factorizations = asked->factorizations,
                                                .observes = asked->observe};
    return true;
}

static bool has_routines(const accsplit_blas *has, const accsplit_blas *needs)
{
    return has->gemm == needs->gemm && (!needs->syrk || has->syrk == needs->syrk) &&
           (!needs->trsm || has->trsm == needs->trsm) &&
           (!needs->potrf || has->potrf == needs->potrf);
}

static accsplit_exec *ready_executor(enum adapter adapter, char type, const accsplit_blas *blas,
                                     int most_threads)
{
    struct engine *engine = &session.engines[type_index(type)];
    bool fits = engine->exec && has_routines(&engine->blas, blas);
    if (session.has_been_wrong || (!fits && !open_engine(adapter, type, blas, engine)))
        return NULL;
    if (session.device_has_failed && engine->exec->may_start)
        executor_stop_device(engine->exec, "it has failed");
    accsplit_error error;
    return !executor_follow_limits(engine->exec, most_threads, &error) ||
                   explain_failure(adapter, &error)
               ? engine->exec
               : NULL;
}

static const char busy_reason[] = "another thread's call had the CPUs";

static bool take_session(void)
{
    if (atomic_exchange(&session.is_busy, true))
        return false;
    /* A thread that was cancelled here would leave the others writing to its factor. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &session.cancel_state);
    run_enter();
    return true;
}

accsplit_exec *session_enter(enum adapter adapter, char type, const accsplit_blas *blas,
                             int most_threads)
{
    if (!take_session()) {
        run_explain(adapter, OBSTACLE_NO_GAIN, "%s", busy_reason);
        return NULL;
    }
    accsplit_exec *exec = ready_executor(adapter, type, blas, most_threads);
    if (!exec) {
        session_leave();
        return NULL;
    }
    run_note_threads(exec->threads, exec->limit.cause);
    run_note_blas((const void *)blas->gemm);
    return exec;
}

accsplit_exec *session_resume(char type, int most_threads, const char **reason)
{
    *reason = busy_reason;
    if (!take_session())
        return NULL;
    accsplit_exec *exec = session.has_been_wrong ? NULL : session.engines[type_index(type)].exec;
    if (exec && !executor_refresh_limits(exec, most_threads, NULL))
        return exec;
    *reason = "accsplit has not factored such a matrix";
    session_leave();
    return NULL;
}

void session_leave(void)
{
    int state = session.cancel_state;
    run_leave();
    session.is_busy = false;
    pthread_setcancelstate(state, &state);
}

static void explain_host(enum adapter adapter, const struct factor_request *request)
{
    static const enum obstacle obstacles[] = {[HOST_NO_DEVICE] = OBSTACLE_NO_DEVICE,
                                              [HOST_IS_FASTER] = OBSTACLE_NO_GAIN,
                                              [HOST_START_UP] = OBSTACLE_START_UP,
                                              [HOST_DEVICE_FULL] = OBSTACLE_DEVICE_FULL};
    if (request->cause == HOST_DEVICE_FAILED) {
        session.device_has_failed = true;
        run_explain(adapter, OBSTACLE_DEVICE_FAILED,
                    "factoring on the host from now on, because %s", request->why);
    } else if (*request->why) {
        run_explain(adapter, obstacles[request->cause], "%s", request->why);
    }
}

struct factoring {
    accsplit_exec *exec;
    struct factor_request *request;
    accsplit_error *error;
    accsplit_status status;
};

static void factor_by_kept_plan(void *context)
{
    struct factoring *it = context;
    it->status = kept_plan_factor(it->exec, it->request, it->error);
}

bool session_factor(enum adapter adapter, accsplit_exec *exec, struct factor_request *request)
{
    accsplit_error error;
    struct factoring factoring = {exec, request, &error, ACCSPLIT_OK};
    run_with_large_stack(factor_by_kept_plan, &factoring);
    accsplit_status status = factoring.status;
    if (status == ACCSPLIT_WRONG_FACTOR) {
        session.has_been_wrong = true;
        cache_clear(&exec->cache);
        run_explain(adapter, OBSTACLE_WRONG_FACTOR,
                    "a factor failed its check, so the solver does that one and all later ones "
                    "itself: %s. The BLAS or the accelerator may be at fault",
                    error.message);
        return false;
    }
    if (status)
        return explain_failure(adapter, &error);
    explain_host(adapter, request);
    return true;
}

struct run_work session_work(const struct factor_request *request)
{
    const accsplit_plan_summary *plan = accsplit_plan_summarize(request->plan);
    return (struct run_work){.host_flops = larger(0, plan->flops - plan->device[0].flops),
                             .acc_flops = plan->device[0].flops,
                             .saved_seconds = plan->in_order_seconds - plan->seconds -
                                              request->start_up_seconds};
}
