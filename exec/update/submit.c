/* Submitting an update: choosing its split, and setting both sides to work. */
#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "device/host/tiles.h"
#include "exec/executor.h"
#include "partition/update/blocks.h"
#include "partition/update/split.h"

/* Reading the clock twice costs as much as a tiny update, so only some of those are timed. */
enum { TINY_UPDATES_PER_TIMING = 32 };

struct submission {
    accsplit_exec *exec;
    const accsplit_task *task;
    struct share whole;
    bool is_priced;
    accsplit_options options;
    accsplit_split alone; /* all of it on the host */
    /* What is past the look-ahead: where that starts, its blocks, and its split. */
    int row, col;
    accsplit_update rest;
    accsplit_split split;
    double ahead_seconds; /* the host's, for the look-ahead */
};

static double unscaled(double seconds, double scale)
{
    return scale > 0 ? seconds / scale : seconds;
}

/* Without prices, the team is woken for what is more than one tile. */
static int host_threads(const struct submission *s, const accsplit_split *split)
{
    int asked = s->task->split ? s->task->split->host_threads : 0;
    bool is_large = s->whole.to.m > TILE_ROWS || s->whole.to.n > TILE_COLS;
    if (asked > 0)
        return min_int(asked, s->exec->threads);
    return (s->is_priced ? split->host_threads > 1 : is_large) ? s->exec->threads : 1;
}

static void run_alone(struct submission *s, accsplit_reason reason, accsplit_split *made)
{
    accsplit_exec *exec = s->exec;
    s->alone.host_threads = host_threads(s, &s->alone);
    s->alone.reason = reason;
    bool is_timed = s->is_priced && (reason != ACCSPLIT_REASON_TOO_SMALL ||
                                     exec->totals.updates % TINY_UPDATES_PER_TIMING == 0);
    double before = is_timed ? clock_seconds() : 0;
    share_run(exec, &s->whole, s->alone.host_threads);
    if (is_timed)
        executor_track(exec, &s->options, &s->alone, clock_seconds() - before, 0);
    timeline_spend(exec, unscaled(s->alone.cpu_seconds, s->options.cpu_scale));
    exec->totals.host_flops += share_flops(&s->whole);
    if (made)
        *made = s->alone;
}

static accsplit_blocks blocks_after(const accsplit_blocks *blocks, int skipped, int32_t *ends)
{
    int before = blocks_before(blocks, skipped);
    for (int i = skipped; i < blocks->count; i++)
        ends[i - skipped] = blocks_before(blocks, i + 1) - before;
    return (accsplit_blocks){.ends = ends, .count = blocks->count - skipped};
}

static void set_look_ahead_aside(struct submission *s)
{
    const accsplit_task *task = s->task;
    const accsplit_update *update = &task->update;
    int next_u = min_int(task->next_u_blocks, update->u.count);
    int next_l = s->whole.to.lower ? next_u : min_int(task->next_l_blocks, update->l.count);
    s->row = blocks_before(&update->l, next_l);
    s->col = blocks_before(&update->u, next_u);
    s->rest =
        (accsplit_update){.l = blocks_after(&update->l, next_l, s->exec->ends),
                          .u = blocks_after(&update->u, next_u, s->exec->ends + update->l.count),
                          .k = update->k};
    accsplit_split rest_alone;
    if (s->is_priced && (next_l || next_u) &&
        !split_alone(s->exec->model, &s->rest, &s->options, &rest_alone))
        s->ahead_seconds = larger(s->alone.cpu_seconds - rest_alone.cpu_seconds, 0);
}

static void price_blocks(struct submission *s, int blocks)
{
    s->split = (accsplit_split){.reason = ACCSPLIT_REASON_AS_ASKED};
    if (s->is_priced && accsplit_split_at(s->exec->model, &s->rest, &s->options, blocks, &s->split))
        s->is_priced = false;
    s->split.acc_blocks = blocks;
    s->split.acc_cols = blocks_run(&s->rest.u, s->options.end, blocks);
}

static int first_offloaded(const struct submission *s)
{
    return s->task->from_leading ? s->col : s->whole.to.n - s->split.acc_cols;
}

/* A triangular update has no look-ahead rows below its look-ahead columns' diagonal, and
 * share_part drops what lies above. */
static struct share acc_share(const struct submission *s)
{
    int col = first_offloaded(s);
    return share_part(&s->whole, s->whole.to.lower ? 0 : s->row, s->whole.to.m, col,
                      col + s->split.acc_cols);
}

/* The tuned split, if its saving and those before it cover the start and the new shadows. */
static bool choose_tuned(struct submission *s)
{
    accsplit_exec *exec = s->exec;
    if (accsplit_split_tuned(exec->model, &s->rest, &s->options, &s->split) || !s->split.acc_blocks)
        return false;
    struct share share = acc_share(s);
    double saving = larger(s->alone.cpu_seconds + s->task->host_busy_seconds - s->split.seconds, 0);
    bool is_resident = s->task->mode == ACCSPLIT_RESIDENT;
    double fetching = is_resident ? s->options.cpu_scale * offload_fetch_seconds(exec, &share) : 0;
    if (executor_can_afford(exec, saving, larger(fetching, 0)))
        return true;
    s->split.reason = exec->may_start ? ACCSPLIT_REASON_HOST_FASTER : ACCSPLIT_REASON_NO_DEVICE;
    return false;
}

/* An idle device can give back its empty slabs, and say at once whether it has failed. */
static accsplit_status recover_room(accsplit_exec *exec, accsplit_error *error)
{
    accsplit_error cause;
    if (exec->oldest)
        return ACCSPLIT_OK;
    executor_trim(exec);
    if (!exec->device->ops->wait(exec->device, &cause))
        return ACCSPLIT_OK;
    if (exec->panels.shadows)
        return executor_fail(exec, &cause, error);
    executor_stop_device(exec, cause.message);
    return ACCSPLIT_OK;
}

/* Halves the accelerator's share until it fits, which may leave none. */
static accsplit_status offload_what_fits(struct submission *s, accsplit_error *error)
{
    accsplit_exec *exec = s->exec;
    int variant = exec->variants.acc[scatter_class(s->whole.to.m / s->task->update.l.count)];
    int wanted = s->split.acc_blocks;
    for (int attempt = 0; s->split.acc_blocks; attempt++) {
        struct share share = acc_share(s);
        if (share.to.m == 0 || share.to.n == 0) {
            s->split.acc_blocks = 0;
            return ACCSPLIT_OK;
        }
        if (offload_share(exec, &share, s->task->mode, variant))
            break;
        if (attempt == 0)
            TRY(recover_room(exec, error));
        if (attempt > 0 || exec->oldest || !exec->device)
            price_blocks(s, exec->device ? s->split.acc_blocks / 2 : 0);
    }
    if (s->split.acc_blocks < wanted) {
        exec->totals.overflowed++;
        s->split.reason = exec->device ? ACCSPLIT_REASON_BUFFER : ACCSPLIT_REASON_NO_DEVICE;
    }
    return ACCSPLIT_OK;
}

static void run_part(struct submission *s, int end_row, int col, int end_col)
{
    if (end_row == 0 || col == end_col)
        return;
    struct share part = share_part(&s->whole, 0, end_row, col, end_col);
    share_run(s->exec, &part, s->split.host_threads);
    s->exec->totals.host_flops += share_flops(&part);
}

/* The accelerator has its share, since `began`. */
static void run_beside(struct submission *s, double began)
{
    accsplit_exec *exec = s->exec;
    struct offload *offload = exec->newest;
    struct share share = acc_share(s);
    int col = first_offloaded(s);
    exec->busy_until = began + s->options.acc_queued_seconds + s->split.acc_seconds;
    exec->timeline.acc = larger(exec->timeline.acc, exec->timeline.host) +
                         unscaled(s->split.acc_seconds, s->options.acc_scale);
    offload_note_ready(&share, exec->timeline.acc);
    exec->totals.offloaded++;
    exec->totals.acc_flops += share_flops(&share);

    s->split.host_threads = host_threads(s, s->row || s->col ? &s->alone : &s->split);
    s->split.cpu_seconds += s->ahead_seconds;
    run_part(s, s->whole.to.m, 0, col);
    run_part(s, s->whole.to.lower ? 0 : s->row, col, col + share.to.n);
    run_part(s, s->whole.to.m, col + share.to.n, s->whole.to.n);
    timeline_spend(exec, unscaled(s->split.cpu_seconds, s->options.cpu_scale));
    offload->is_tracked = s->is_priced;
    offload->options = s->options;
    offload->split = s->split;
    offload->host_seconds = clock_seconds() - began;
}

static accsplit_status run_split(struct submission *s, accsplit_split *made, accsplit_error *error)
{
    accsplit_exec *exec = s->exec;
    const accsplit_task *task = s->task;
    TRY(queue_retire(exec, 0, error));
    set_look_ahead_aside(s);
    s->options.end = task->from_leading ? ACCSPLIT_LEADING : ACCSPLIT_TRAILING;
    s->options.host_busy_seconds = task->host_busy_seconds + s->ahead_seconds;
    s->options.acc_queued_seconds = queue_seconds(exec);
    s->options.buffer_bytes = task->buffer_bytes;
    if (task->split)
        price_blocks(s, task->split->acc_blocks);
    bool offloads = task->split ? !accsplit_exec_start(exec, NULL) : choose_tuned(s);
    if (task->split && !offloads)
        s->split.reason = ACCSPLIT_REASON_NO_DEVICE;
    double began = clock_seconds();
    if (offloads)
        TRY(offload_what_fits(s, error));
    if (!offloads || !s->split.acc_blocks) {
        run_alone(s, s->split.reason, made);
        return ACCSPLIT_OK;
    }
    run_beside(s, began);
    if (made)
        *made = s->split;
    return ACCSPLIT_OK;
}

/* Prices all of it on the host. True if the accelerator may get a share. */
static bool price_alone(struct submission *s)
{
    accsplit_exec *exec = s->exec;
    const accsplit_task *task = s->task;
    bool is_asked = task->split && task->split->acc_blocks;
    s->is_priced = exec->model && !split_alone(exec->model, &task->update, &s->options, &s->alone);
    bool is_tiny = s->alone.reason == ACCSPLIT_REASON_TOO_SMALL;
    exec->totals.predicted_host_only_seconds +=
        unscaled(s->alone.cpu_seconds, s->options.cpu_scale);
    if (!is_tiny)
        s->alone.reason =
            task->split && !is_asked ? ACCSPLIT_REASON_AS_ASKED : ACCSPLIT_REASON_NO_DEVICE;
    return exec->may_start && (task->split ? is_asked : s->is_priced && !is_tiny);
}

accsplit_status accsplit_exec_submit(accsplit_exec *exec, const accsplit_task *task,
                                     accsplit_split *made, accsplit_error *error)
{
    if (made)
        *made = (accsplit_split){0};
    TRY(executor_check(exec, error));
    if (!task)
        return FAIL(error, ACCSPLIT_INVALID, "there is no task to submit");
    struct submission s; /* most of it is needed only for a split */
    s.exec = exec;
    s.task = task;
    TRY(task_read(exec, task, &s.whole, error));
    exec->totals.updates++;
    if (s.whole.to.m == 0)
        return ACCSPLIT_OK;
    s.options = exec->scales;
    s.options.mode = task->mode;
    s.options.triangular = s.whole.to.lower;
    s.alone = (accsplit_split){0};
    s.ahead_seconds = 0;
    if (!exec->holds_blas) {
        (void)executor_guard(exec, NULL);
        executor_hold_blas(exec, true);
    }
    timeline_enter(exec);
    if (price_alone(&s))
        TRY(run_split(&s, made, error));
    else
        run_alone(&s, s.alone.reason, made);
    timeline_leave(exec);
    return ACCSPLIT_OK;
}
