/* An event simulator that runs a plan on a simulated node. */
#include "tests/support/plan_simulator.h"

#include "tests/support/plan_batches.h"
#include "tests/support/support.h"

/* The link's two ways are between the accelerator's two streams. */
enum { MAIN_STREAM = 0, DIAGONAL_STREAM = 3, DEVICE_WORKERS };

/* Outside that range for a step that is not the accelerator's. */
static int device_worker(const accsplit_step *step)
{
    if (step->worker == ACCSPLIT_WORKER_DEVICE && step->thread)
        return DIAGONAL_STREAM;
    return step->worker == ACCSPLIT_WORKER_NONE ? -1 : (int)step->worker - ACCSPLIT_WORKER_DEVICE;
}

/* ---- What a step truly takes ---- */

struct step_cost {
    const struct plan_machine *machine;
    bool on_device, is_batched;
    double seconds;
};

static void add_call(void *context, const accsplit_call *call)
{
    struct step_cost *cost = context;
    cost->is_batched = cost->on_device && call->batch;
    cost->seconds += true_call_seconds(cost->machine, cost->on_device, call);
}

static double step_seconds(const struct plan_machine *machine, const accsplit_plan *plan, int index)
{
    const accsplit_step *step = accsplit_plan_step(plan, index);
    if (step->kind == ACCSPLIT_STEP_SEND || step->kind == ACCSPLIT_STEP_RECEIVE)
        return true_transfer_seconds(machine, step->bytes);
    struct step_cost cost = {.machine = machine, .on_device = step->worker != ACCSPLIT_WORKER_HOST};
    accsplit_plan_calls(plan, index, add_call, &cost);
    if (cost.is_batched)
        return true_batch_seconds(machine, plan, index);
    bool copies = step->kind == ACCSPLIT_STEP_PACK || step->kind == ACCSPLIT_STEP_UNPACK;
    return cost.seconds +
           (cost.on_device ? 0 : true_memory_seconds(machine, (1 + copies) * step->bytes));
}

/* ---- The events ---- */

/* A heap of the items with the least key first. */
struct heap {
    struct item {
        double key;
        int step;
    } * items;
    int count;
};

static void heap_push(struct heap *heap, double key, int step)
{
    int at = heap->count++;
    for (; at && heap->items[(at - 1) / 2].key > key; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = (struct item){key, step};
}

static struct item heap_pop(struct heap *heap)
{
    struct item first = heap->items[0];
    struct item last = heap->items[--heap->count];
    int at = 0;
    for (int child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->items[child + 1].key < heap->items[child].key;
        if (heap->items[child].key >= last.key)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return first;
}

struct world {
    const struct plan_machine *machine;
    const accsplit_plan *plan;
    int steps, finished;
    int *unmet;                  /* for each step, those of its `after` that have not ended */
    double *enqueued;            /* when the accelerator has each of its steps */
    int *first_waiter, *waiters; /* for each step, those that have it in their `after` */
    struct heap endings, ready;  /* by time; host steps by their turn */
    double now, host_busy_seconds, acc_busy_seconds;
    double card_free;                /* the main stream waits for the flops of the other */
    int idle_threads, awake_threads; /* an awake one has only just finished a step */
    struct {
        int next;
        bool is_busy;
    } device[DEVICE_WORKERS];
};

static const accsplit_step *step_at(const struct world *w, int index)
{
    return accsplit_plan_step(w->plan, index);
}

static void list_waiters(struct world *w)
{
    w->unmet = calloc((size_t)w->steps + 1, sizeof *w->unmet);
    w->first_waiter = calloc((size_t)w->steps + 2, sizeof *w->first_waiter);
    w->enqueued = calloc((size_t)w->steps + 1, sizeof *w->enqueued);
    require(w->enqueued && w->unmet && w->first_waiter, "out of memory");
    for (int i = 0; i < w->steps; i++) {
        w->unmet[i] = step_at(w, i)->after_count;
        for (int j = 0; j < w->unmet[i]; j++) {
            int earlier = step_at(w, i)->after[j];
            require(earlier >= 0 && earlier < i, "step %d waits for step %d", i, earlier);
            w->first_waiter[earlier + 2]++;
        }
    }
    for (int i = 1; i < w->steps + 2; i++)
        w->first_waiter[i] += w->first_waiter[i - 1];
    w->waiters = calloc((size_t)w->first_waiter[w->steps + 1] + 1, sizeof *w->waiters);
    require(w->waiters, "out of memory");
    for (int i = 0; i < w->steps; i++)
        for (int j = 0; j < w->unmet[i]; j++)
            w->waiters[w->first_waiter[step_at(w, i)->after[j] + 1]++] = i;
}

static void release(struct world *w, int index)
{
    const accsplit_step *step = step_at(w, index);
    if (step->worker == ACCSPLIT_WORKER_HOST)
        heap_push(&w->ready, index + (step->urgent ? 0 : w->steps), index);
    else if (step->worker == ACCSPLIT_WORKER_NONE)
        heap_push(&w->endings, w->now, index);
}

static void start_what_can(struct world *w)
{
    for (; w->idle_threads && w->ready.count; w->idle_threads--) {
        int index = heap_pop(&w->ready).step;
        double wake = w->awake_threads-- > 0 ? 0 : true_wake_seconds(w->machine);
        double seconds = step_seconds(w->machine, w->plan, index);
        w->host_busy_seconds += seconds;
        heap_push(&w->endings, w->now + wake + seconds, index);
    }
    w->awake_threads = 0;
    for (int worker = 0; worker < DEVICE_WORKERS; worker++) {
        int *next = &w->device[worker].next;
        while (*next < w->steps && device_worker(step_at(w, *next)) != worker)
            ++*next;
        if (w->device[worker].is_busy || *next == w->steps || w->unmet[*next])
            continue;
        double seconds = step_seconds(w->machine, w->plan, *next);
        double start = larger(w->now, w->enqueued[*next]);
        if (worker == MAIN_STREAM || worker == DIAGONAL_STREAM)
            w->card_free =
                larger(w->card_free, start) +
                (worker == MAIN_STREAM ? seconds
                                       : 1e-9 * step_at(w, *next)->flops / w->machine->acc_gflops);
        heap_push(&w->endings, worker == MAIN_STREAM ? w->card_free : start + seconds, *next);
        w->device[worker].is_busy = true;
        ++*next;
    }
}

static void finish(struct world *w, int index)
{
    accsplit_worker worker = step_at(w, index)->worker;
    w->finished++;
    w->idle_threads += worker == ACCSPLIT_WORKER_HOST;
    w->awake_threads += worker == ACCSPLIT_WORKER_HOST;
    if (worker != ACCSPLIT_WORKER_HOST && worker != ACCSPLIT_WORKER_NONE)
        w->device[device_worker(step_at(w, index))].is_busy = false;
    for (int i = w->first_waiter[index]; i < w->first_waiter[index + 1]; i++) {
        /* A copy, an event and a wait are enqueued, and the accelerator must then notice them. */
        if (device_worker(step_at(w, index)) < 0)
            w->enqueued[w->waiters[i]] = w->now + 5 * w->machine->launch_seconds;
        if (--w->unmet[w->waiters[i]] == 0)
            release(w, w->waiters[i]);
    }
}

static void advance(struct world *w, double now)
{
    bool is_busy = false;
    for (int worker = 0; worker < DEVICE_WORKERS; worker++)
        is_busy |= w->device[worker].is_busy;
    w->acc_busy_seconds += is_busy ? now - w->now : 0;
    w->now = now;
}

accsplit_factored simulate_factorization(const struct plan_machine *machine,
                                         const accsplit_plan *plan)
{
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    struct world w = {.machine = machine,
                      .plan = plan,
                      .steps = (int)summary->steps,
                      .idle_threads = min_int(summary->threads, machine->threads),
                      .awake_threads = 1};
    w.endings.items = calloc((size_t)w.steps + 1, sizeof(struct item));
    w.ready.items = calloc((size_t)w.steps + 1, sizeof(struct item));
    require(w.endings.items && w.ready.items, "out of memory");
    list_waiters(&w);
    for (int i = 0; i < w.steps; i++)
        if (!w.unmet[i])
            release(&w, i);
    for (start_what_can(&w); w.endings.count; start_what_can(&w)) {
        advance(&w, w.endings.items[0].key);
        while (w.endings.count && w.endings.items[0].key == w.now)
            finish(&w, heap_pop(&w.endings).step);
    }
    require(w.finished == w.steps, "the plan is stuck after %d of %d steps", w.finished, w.steps);
    free(w.unmet);
    free(w.enqueued);
    free(w.first_waiter);
    free(w.waiters);
    free(w.endings.items);
    free(w.ready.items);
    return (accsplit_factored){.bad_column = -1,
                               .seconds = w.now,
                               .host_busy_seconds = w.host_busy_seconds,
                               .acc_busy_seconds = w.acc_busy_seconds};
}

double simulate_plan(const struct plan_machine *machine, const accsplit_plan *plan)
{
    return simulate_factorization(machine, plan).seconds;
}

/* ---- Planning and simulating ---- */

static double factor_bytes(const accsplit_structure *structure)
{
    const int64_t *first = structure->first_columns;
    const int64_t *starts = structure->row_starts;
    double entries = 0;
    assert_int_equal(structure->index_bytes, sizeof *first);
    for (int64_t s = 0; s < structure->supernodes; s++)
        entries += (double)(first[s + 1] - first[s]) * (double)(starts[s + 1] - starts[s]);
    return entries * sizeof(double);
}

struct simulated_plan plan_and_simulate(const struct plan_machine *machine,
                                        const accsplit_model *model,
                                        const accsplit_structure *structure,
                                        accsplit_plan_options options)
{
    if (!options.device_bytes)
        options.device_bytes = (size_t)ceil(machine->memory_share * factor_bytes(structure));
    accsplit_plan *plan;
    assert_ok(accsplit_plan_make(model, structure, &options, &plan, &error));
    struct simulated_plan result = {simulate_plan(machine, plan), *accsplit_plan_summarize(plan)};
    accsplit_plan_free(plan);
    return result;
}

double simulate_best_sides(const struct plan_machine *machine, const accsplit_model *model,
                           const accsplit_structure *structure)
{
    unsigned char sides[16];
    accsplit_plan_options options = {.policy = ACCSPLIT_PLAN_FORCED, .sides = sides};
    double best = INFINITY;
    assert_in_range(structure->supernodes, 1, COUNT(sides));
    for (int choice = 0; choice < 1 << structure->supernodes; choice++) {
        for (int s = 0; s < structure->supernodes; s++)
            sides[s] = choice >> s & 1;
        best = smaller(best, plan_and_simulate(machine, model, structure, options).seconds);
    }
    return best;
}
