/* What a thread does for each task of a solve, going forward and going back. */
#include <string.h>

#include "base/sorted.h"
#include "base/util.h"
#include "exec/plan/solver.h"

/* One thread at one task. */
struct solve_worker {
    const struct solver *solver;
    const struct solve_pass *pass;
    const struct solve_part *part;
    atomic_int *finished; /* the part's */
    int32_t *slots;
    char *rows;
};

static void await_count(const atomic_int *counter, int count)
{
    for (unsigned turns = 0; atomic_load_explicit(counter, memory_order_acquire) < count;)
        spin_turn(&turns);
}

static void await_part(const struct solver *solver, int part, enum solve_direction direction)
{
    await_count(&solver->finished[part],
                solve_part_tasks(&solver->schedule->parts[part], direction));
}

static char *work_row(const struct solver *solver, int row)
{
    return solver->work + (size_t)row * solver->row_bytes;
}

static struct substitution substitution_of(const struct solve_worker *worker, int s,
                                           const int32_t *slots)
{
    const struct solver *solver = worker->solver;
    int64_t height = tree_height(solver->tree, s);
    size_t start = (size_t)(solver->value_at[s] + worker->pass->triangle * height);
    return (struct substitution){.values = solver->values + start * type_bytes(solver->type),
                                 .ld = solver->triangles * height,
                                 .slots = slots,
                                 .work = solver->work,
                                 .lanes = solver->lanes,
                                 .scratch = worker->rows};
}

/* Where the part keeps some ascending rows: its own in their place, and others among its sums. */
static const int32_t *slots_of(const struct solve_worker *worker, const int32_t *rows, int count)
{
    const struct solve_part *part = worker->part;
    const int32_t *outer = part->outer_rows;
    if (!part->outer_count || !count || rows[count - 1] < outer[0])
        return rows;
    int i = 0;
    for (; rows[i] < outer[0]; i++)
        worker->slots[i] = rows[i];
    for (int at = 0; i < count; i++, at++) {
        if (outer[at] != rows[i])
            at += count_below(outer + at, part->outer_count - at, rows[i]);
        worker->slots[i] = part->first_sum + at;
    }
    return worker->slots;
}

/* Adds what the part's children owe to the matrix's rows from `low` up to `high`. */
static void take_over_sums(const struct solve_worker *worker, int low, int high)
{
    const struct solver *solver = worker->solver;
    for (int index = worker->part->first_child; index >= 0;) {
        const struct solve_part *child = &solver->schedule->parts[index];
        int first = count_below(child->outer_rows, child->outer_count, low);
        int count = count_below(child->outer_rows, child->outer_count, high) - first;
        await_part(solver, index, SOLVE_FORWARD);
        solver->loops->add_rows(solver->work, solver->lanes,
                                slots_of(worker, child->outer_rows + first, count),
                                child->first_sum + first, count);
        index = child->next_sibling;
    }
}

static void clear_sums(const struct solve_worker *worker, int first, int end)
{
    memset(work_row(worker->solver, worker->part->first_sum + first), 0,
           (size_t)(end - first) * worker->solver->row_bytes);
}

/* Row j takes row pivot_rows[j] going forward, and gives it its value going back. */
static void exchange_rows(const struct solve_worker *worker, int s, enum solve_direction direction)
{
    const struct solver *solver = worker->solver;
    const int32_t *pivot_rows = worker->pass->pivot_rows;
    if (!pivot_rows)
        return;
    for (int writes = 0; writes < 2; writes++) {
        char *saved = worker->rows;
        for (int j = solver->tree->first[s]; j < solver->tree->first[s + 1]; j++) {
            if (pivot_rows[j] == j)
                continue;
            char *row =
                work_row(solver, (direction == SOLVE_FORWARD) == writes ? j : pivot_rows[j]);
            memcpy(writes ? row : saved, writes ? saved : row, solver->row_bytes);
            saved += solver->row_bytes;
        }
    }
}

/* ---- Parts that one thread has to itself ---- */

static void part_forward(const struct solve_worker *worker)
{
    const struct solver *solver = worker->solver;
    const struct tree *tree = solver->tree;
    clear_sums(worker, 0, worker->part->outer_count);
    take_over_sums(worker, 0, tree->columns);
    for (int at = worker->part->first; at < worker->part->end; at++) {
        int s = solver->schedule->sequence[at];
        int height = tree_height(tree, s);
        exchange_rows(worker, s, SOLVE_FORWARD);
        struct substitution with =
            substitution_of(worker, s, slots_of(worker, tree_rows(tree, s), height));
        solver->loops->forward(&with,
                               (struct substitution_block){0, tree_width(tree, s), 0, height});
    }
}

static void part_back(const struct solve_worker *worker)
{
    const struct solver *solver = worker->solver;
    const struct tree *tree = solver->tree;
    for (int at = worker->part->end - 1; at >= worker->part->first; at--) {
        int s = solver->schedule->sequence[at];
        if (worker->pass->conjugates)
            solver_conjugate(solver, tree->first[s], tree->first[s + 1]);
        struct substitution with = substitution_of(worker, s, tree_rows(tree, s));
        solver->loops->back(
            &with, (struct substitution_block){0, tree_width(tree, s), 0, tree_height(tree, s)});
        exchange_rows(worker, s, SOLVE_BACK);
    }
}

/* ---- Strips of a shared supernode ----
 *
 * The diagonal block's strips finish in order, so the count of finished tasks says which of its
 * rows are known. A strip first uses in one go those that are far enough back to be known when it
 * starts, and then each of the nearer ones as it comes. */

static int diagonal_strip_start(const struct solve_worker *worker, int s, int strip)
{
    return panel_start(tree_width(worker->solver->tree, s), worker->part->diagonal_strips, strip);
}

/* The first strip readies all of the diagonal block's rows, since any two may be exchanged. */
static struct substitution_block begin_strip(const struct solve_worker *worker, int s, int strip)
{
    const struct tree *tree = worker->solver->tree;
    const struct solve_part *part = worker->part;
    if (strip == 0) {
        take_over_sums(worker, tree->first[s], tree->first[s + 1]);
        exchange_rows(worker, s, SOLVE_FORWARD);
    }
    if (strip < part->diagonal_strips)
        return (struct substitution_block){.row = diagonal_strip_start(worker, s, strip),
                                           .end_row = diagonal_strip_start(worker, s, strip + 1)};
    strip -= part->diagonal_strips;
    int first = panel_start(part->outer_count, part->lower_strips, strip);
    int end = panel_start(part->outer_count, part->lower_strips, strip + 1);
    clear_sums(worker, first, end);
    take_over_sums(worker, part->outer_rows[first], part->outer_rows[end - 1] + 1);
    return (struct substitution_block){.row = tree_width(tree, s) + first,
                                       .end_row = tree_width(tree, s) + end};
}

static void strip_forward(const struct solve_worker *worker, int strip)
{
    const struct solver *solver = worker->solver;
    const int s = solver->schedule->sequence[worker->part->first];
    const int strips = worker->part->diagonal_strips;
    struct substitution_block block = begin_strip(worker, s, strip);
    struct substitution with = substitution_of(
        worker, s, slots_of(worker, tree_rows(solver->tree, s), tree_height(solver->tree, s)));
    int far = max_int(min_int(strip - solver->schedule->threads + 1, strips), 1);
    for (int used = far; used <= min_int(strip + 1, strips); used++) {
        block.column = block.end_column;
        block.end_column = diagonal_strip_start(worker, s, used);
        await_count(worker->finished, min_int(used, strip));
        solver->loops->forward(&with, block);
    }
}

static void strip_back(const struct solve_worker *worker, int strip)
{
    const struct solver *solver = worker->solver;
    const int s = solver->schedule->sequence[worker->part->first];
    const int strips = worker->part->diagonal_strips;
    const int first = solver->tree->first[s];
    struct substitution with = substitution_of(worker, s, tree_rows(solver->tree, s));
    struct substitution_block block = {.column = diagonal_strip_start(worker, s, strip),
                                       .end_column = diagonal_strip_start(worker, s, strip + 1),
                                       .row = tree_height(solver->tree, s)};
    if (worker->pass->conjugates)
        solver_conjugate(solver, first + block.column, first + block.end_column);
    for (int used = min_int(strip + solver->schedule->threads, strips); used >= strip; used--) {
        block.end_row = block.row;
        block.row = diagonal_strip_start(worker, s, used);
        await_count(worker->finished, strips - max_int(used, strip + 1));
        if (block.row < block.end_row)
            solver->loops->back(&with, block);
    }
    if (strip == 0)
        exchange_rows(worker, s, SOLVE_BACK);
}

static void take_tasks(struct solver *solver, int thread, enum solve_direction direction)
{
    const struct solve_schedule *schedule = solver->schedule;
    char *scratch = solver->scratch + (size_t)thread * solver->scratch_bytes;
    struct solve_worker worker = {.solver = solver,
                                  .pass = &solver->passes[direction],
                                  .slots = (int32_t *)scratch,
                                  .rows = scratch + solver->slot_bytes};
    for (int64_t at;
         (at = atomic_fetch_add(&solver->taken, 1)) < schedule->task_count[direction];) {
        const struct solve_task task = schedule->tasks[direction][at];
        worker.part = &schedule->parts[task.part];
        worker.finished = &solver->finished[task.part];
        if (direction == SOLVE_BACK && worker.part->parent >= 0)
            await_part(solver, worker.part->parent, SOLVE_BACK);
        if (worker.part->diagonal_strips)
            (direction == SOLVE_FORWARD ? strip_forward : strip_back)(&worker, task.strip);
        else
            (direction == SOLVE_FORWARD ? part_forward : part_back)(&worker);
        atomic_fetch_add(worker.finished, 1);
    }
}

void solver_forward(void *argument, int thread)
{
    take_tasks(argument, thread, SOLVE_FORWARD);
}

void solver_back(void *argument, int thread)
{
    take_tasks(argument, thread, SOLVE_BACK);
}
