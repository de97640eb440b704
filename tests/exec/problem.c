/* Random panels and updates, with what a triple loop makes of them. */
#include "tests/exec/problem.h"

#include <complex.h>

enum { GAP_VALUE = 77, DEEPEST = 5 };

static void *zeroed(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    require(memory, "out of memory");
    return memory;
}

static double complex get(char type, const void *values, size_t at)
{
    return type == 's'   ? ((const float *)values)[at]
           : type == 'd' ? ((const double *)values)[at]
           : type == 'c' ? ((const float complex *)values)[at]
                         : ((const double complex *)values)[at];
}

static void put(char type, void *values, size_t at, double complex value)
{
    if (type == 's')
        ((float *)values)[at] = (float)creal(value);
    else if (type == 'd')
        ((double *)values)[at] = creal(value);
    else if (type == 'c')
        ((float complex *)values)[at] = (float complex)value;
    else
        ((double complex *)values)[at] = value;
}

static void *random_values(uint64_t *random, char type, size_t count)
{
    void *values = zeroed(count, type_bytes(type));
    for (size_t at = 0; at < count; at++)
        put(type, values, at, random_below(random, 7) - 3 + I * (random_below(random, 5) - 2));
    return values;
}

/* Some indices of some supernodes, one block for each. */
static accsplit_blocks draw_blocks(uint64_t *random, const struct problem *problem, bool dense,
                                   bool shuffles_blocks, int32_t *ends, int32_t *indices)
{
    int order[MOST_SUPERNODES];
    for (int s = 0; s < problem->supernodes; s++)
        order[s] = s;
    if (shuffles_blocks && !dense)
        random_shuffle(random, order, problem->supernodes);
    bool shuffles = !dense && random_below(random, 2);
    accsplit_blocks blocks = {.ends = ends};
    int count = 0;
    for (int at = 0; at < problem->supernodes; at++) {
        int before = count;
        int first = problem->first[order[at]];
        double share = dense ? 1 : 0.5 * random_below(random, 3);
        for (int i = first; i < problem->first[order[at] + 1]; i++)
            if (random_unit(random) < share || (count == 0 && i == first))
                indices[count++] = i;
        if (shuffles)
            random_shuffle(random, indices + before, count - before);
        if (count > before)
            ends[blocks.count++] = count;
    }
    return blocks;
}

static void draw_update(uint64_t *random, struct problem *problem, accsplit_form form, bool dense,
                        struct problem_update *drawn)
{
    accsplit_task *task = &drawn->task;
    accsplit_update *update = &task->update;
    bool is_lu = form == ACCSPLIT_FORM_LU;
    task->form = form;
    task->rows = drawn->rows = zeroed((size_t)problem->order, sizeof(int32_t));
    task->cols = drawn->cols = zeroed((size_t)problem->order, sizeof(int32_t));
    update->k = 1 + random_below(random, DEEPEST);
    update->l = draw_blocks(random, problem, dense, is_lu && random_below(random, 2),
                            drawn->ends[0], drawn->rows);
    update->u =
        is_lu ? draw_blocks(random, problem, dense, random_below(random, 2), drawn->ends[1],
                            drawn->cols)
              : (accsplit_blocks){drawn->ends[0], 1 + random_below(random, update->l.count), 0};
    int n = blocks_total(&update->u);
    task->ldl = blocks_total(&update->l) + random_below(random, 3);
    task->ldu = (is_lu ? update->k : n) + random_below(random, 3);
    size_t l_count = (size_t)task->ldl * (size_t)update->k;
    size_t u_count = (size_t)task->ldu * (size_t)(is_lu ? n : update->k);
    task->l = drawn->l = random_values(random, problem->type, l_count);
    task->u = drawn->u = random_values(random, problem->type, u_count);
    drawn->l_bytes = l_count * type_bytes(problem->type);
    drawn->u_bytes = u_count * type_bytes(problem->type);
}

static int32_t column_of(const struct problem_update *update, int j)
{
    return update->task.form == ACCSPLIT_FORM_LU ? update->cols[j] : update->rows[j];
}

/* Marks the entries that any update writes. */
static bool *find_pattern(const struct problem *problem)
{
    size_t order = (size_t)problem->order;
    bool *pattern = zeroed(order * order, sizeof *pattern);
    for (int u = 0; u < problem->update_count; u++) {
        const struct problem_update *update = &problem->updates[u];
        for (int j = 0; j < blocks_total(&update->task.update.u); j++)
            for (int i = 0; i < blocks_total(&update->task.update.l); i++)
                pattern[(size_t)update->rows[i] + order * (size_t)column_of(update, j)] |=
                    update->task.form == ACCSPLIT_FORM_LU ||
                    update->rows[i] >= column_of(update, j);
    }
    return pattern;
}

/* The matrix entry at a panel's index and one of its own rows or columns. */
static size_t entry_at(const struct problem *problem, const accsplit_panel *panel, int32_t index,
                       int own)
{
    size_t order = (size_t)problem->order;
    return panel->kind == ACCSPLIT_PANEL_L ? (size_t)index + order * (size_t)own
                                           : (size_t)own + order * (size_t)index;
}

static int first_written(const struct problem *problem, const bool *pattern,
                         const accsplit_panel *panel, int32_t index)
{
    int own = panel->first;
    while (own < panel->first + panel->width && !pattern[entry_at(problem, panel, index, own)])
        own++;
    return own;
}

/* Calls back for each value in memory, with its matrix entry or SIZE_MAX in a gap. */
static void each_value(const struct problem *problem, const accsplit_panel *panel,
                       void (*call)(const struct problem *, const accsplit_panel *, size_t, size_t))
{
    bool is_l = panel->kind == ACCSPLIT_PANEL_L;
    int end = panel->first + panel->width;
    size_t at = 0;
    for (int j = 0; j < (is_l ? panel->width : panel->count); j++) {
        int top = is_l ? 0 : panel->first_rows ? panel->first_rows[j] : panel->first;
        for (int i = top; i < (is_l ? panel->count : end); i++)
            call(problem, panel, at++,
                 entry_at(problem, panel, panel->indices[is_l ? i : j],
                          is_l ? panel->first + j : i));
        while (panel->ld && at < (size_t)(j + 1) * (size_t)panel->ld)
            call(problem, panel, at++, SIZE_MAX);
    }
}

static double complex value_of(const struct problem *problem, size_t entry)
{
    return entry == SIZE_MAX ? GAP_VALUE : problem->expected[entry];
}

static void set_value(const struct problem *problem, const accsplit_panel *panel, size_t at,
                      size_t entry)
{
    put(problem->type, panel->values, at, value_of(problem, entry));
}

static void check_value(const struct problem *problem, const accsplit_panel *panel, size_t at,
                        size_t entry)
{
    double complex got = get(problem->type, panel->values, at);
    require(got == value_of(problem, entry), "value %zu of panel %d at %d is %g, not %g", at,
            (int)panel->kind, panel->first, creal(got), creal(value_of(problem, entry)));
}

static void draw_panel(uint64_t *random, const struct problem *problem, const bool *pattern,
                       bool dense, accsplit_panel *panel)
{
    bool is_l = panel->kind == ACCSPLIT_PANEL_L;
    int end = panel->first + panel->width;
    int32_t *indices = zeroed((size_t)problem->order, sizeof *indices);
    for (int index = is_l ? panel->first : end; index < problem->order; index++)
        if (first_written(problem, pattern, panel, index) < end || random_below(random, 4) == 0)
            indices[panel->count++] = index;
    if (!dense && random_below(random, 2))
        random_shuffle(random, indices, panel->count);
    panel->indices = indices;
    if (!is_l && random_below(random, 2)) {
        int32_t *first_rows = zeroed((size_t)panel->count, sizeof *first_rows);
        for (int j = 0; j < panel->count; j++)
            first_rows[j] = first_written(problem, pattern, panel, indices[j]);
        panel->first_rows = first_rows;
    } else if (random_below(random, 2)) {
        panel->ld = (is_l ? panel->count : panel->width) + 1 + random_below(random, 3);
    }
    size_t room = panel->ld ? (size_t)panel->ld * (size_t)(is_l ? panel->width : panel->count)
                            : (size_t)panel->count * (size_t)panel->width;
    panel->values = zeroed(room, type_bytes(problem->type));
    each_value(problem, panel, set_value);
}

struct problem *problem_new(uint64_t *random, char type, accsplit_form form, int widest, bool dense)
{
    struct problem *problem = zeroed(1, sizeof *problem);
    problem->type = type;
    problem->supernodes = widest > 100 ? 4 : 1 + random_below(random, MOST_SUPERNODES);
    for (int s = 0; s < problem->supernodes; s++)
        problem->first[s + 1] = problem->order += 1 + random_below(random, widest);
    size_t entries = (size_t)problem->order * (size_t)problem->order;
    problem->expected = zeroed(entries, sizeof *problem->expected);
    for (size_t at = 0; at < entries; at++)
        problem->expected[at] = 1 + (int)(at % 11);
    problem->update_count = widest > 100 ? 2 : 1 + random_below(random, MOST_UPDATES);
    for (int u = 0; u < problem->update_count; u++)
        draw_update(random, problem, form, dense, &problem->updates[u]);
    bool *pattern = find_pattern(problem);
    for (int kind = 0; kind < 2; kind++)
        for (int s = 0; s < problem->supernodes; s++) {
            accsplit_panel *panel = &problem->panels[kind][s];
            *panel = (accsplit_panel){.kind = (accsplit_panel_kind)kind,
                                      .first = problem->first[s],
                                      .width = problem->first[s + 1] - problem->first[s]};
            draw_panel(random, problem, pattern, dense, panel);
        }
    free(pattern);
    return problem;
}

void problem_free(struct problem *problem)
{
    for (int i = 0; i < 2 * problem->supernodes; i++) {
        accsplit_panel *panel = &problem->panels[i % 2][i / 2];
        free((void *)panel->indices);
        free((void *)panel->first_rows);
        free(panel->values);
    }
    for (int u = 0; u < problem->update_count; u++) {
        free(problem->updates[u].rows);
        free(problem->updates[u].cols);
        free(problem->updates[u].l);
        free(problem->updates[u].u);
    }
    free(problem->expected);
    free(problem);
}

void problem_register(const struct problem *problem, accsplit_exec *exec)
{
    int kinds = problem->updates[0].task.form == ACCSPLIT_FORM_LU ? 2 : 1;
    for (int kind = 0; kind < kinds; kind++)
        for (int s = 0; s < problem->supernodes; s++)
            assert_ok(accsplit_exec_register(exec, &problem->panels[kind][s], &error));
}

static double complex right_factor(char type, const accsplit_task *task, size_t p, size_t j)
{
    if (task->form == ACCSPLIT_FORM_LU)
        return get(type, task->u, p + j * (size_t)task->ldu);
    if (task->form == ACCSPLIT_FORM_CHOLESKY)
        return conj(get(type, task->l, j + p * (size_t)task->ldl));
    double complex w = get(type, task->u, j + p * (size_t)task->ldu);
    return task->form == ACCSPLIT_FORM_LDLH ? conj(w) : w;
}

static void triple_loop(struct problem *problem, const struct problem_update *update)
{
    const accsplit_task *task = &update->task;
    int m = blocks_total(&task->update.l);
    for (int j = 0; j < blocks_total(&task->update.u); j++) {
        int32_t col = column_of(update, j);
        double complex *column = problem->expected + (size_t)col * (size_t)problem->order;
        for (size_t p = 0; p < (size_t)task->update.k; p++) {
            double complex factor = right_factor(problem->type, task, p, (size_t)j);
            for (int i = 0; i < m; i++)
                if (task->form == ACCSPLIT_FORM_LU || update->rows[i] >= col)
                    column[update->rows[i]] -=
                        get(problem->type, task->l, (size_t)i + p * (size_t)task->ldl) * factor;
        }
    }
}

accsplit_status problem_submit(struct problem *problem, int update, accsplit_exec *exec,
                               accsplit_split *made)
{
    struct problem_update *drawn = &problem->updates[update];
    triple_loop(problem, drawn);
    accsplit_status status = accsplit_exec_submit(exec, &drawn->task, made, &error);
    memset(drawn->l, 0xff, drawn->l_bytes);
    memset(drawn->u, 0xff, drawn->u_bytes);
    memset(drawn->rows, 0x7f, (size_t)problem->order * sizeof *drawn->rows);
    memset(drawn->cols, 0x7f, (size_t)problem->order * sizeof *drawn->cols);
    memset(drawn->ends, 0x7f, sizeof drawn->ends);
    return status;
}

void problem_check_panel(const struct problem *problem, accsplit_panel_kind kind, int supernode)
{
    each_value(problem, &problem->panels[kind][supernode], check_value);
}

void problem_check(const struct problem *problem)
{
    for (int i = 0; i < 2 * problem->supernodes; i++)
        problem_check_panel(problem, (accsplit_panel_kind)(i % 2), i / 2);
}
