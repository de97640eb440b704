/* Splits the update that the solver has packed, and runs it in the solver's place.
 *
 * The solver packs L and U in two parts each: the look-ahead blocks, whose panels it factors next,
 * and the remaining ones. Only the product of the two remaining parts may leave the host. */
#include "adapters/run/stack.h"
#include "adapters/superlu3d/forest.h"
#include "base/clock.h"
#include "base/util.h"
#include "model/sample.h"
#include "partition/update/blocks.h"

/* A running total is read in place as an int32_t, which is the low half of a 64-bit one. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half must come first");

enum { REMAINING, LOOK_AHEAD, PARTS };

struct l_part {
    const Remain_info_t *blocks;
    int count, rows;
    const char *values; /* all the supernode's columns */
    int32_t *numbers;
};

struct u_part {
    const Ublock_info_t *blocks;
    int count, cols;
    int depth; /* its rows, which are the supernode's last */
    const void *values;
    int32_t *numbers;
};

struct packed {
    struct l_part l[PARTS];
    struct u_part u[PARTS];
    int width, end; /* the supernode's columns, and the first after them */
};

static struct l_part l_part(const Remain_info_t *blocks, int_t count, const void *values)
{
    return (struct l_part){blocks, (int)count, count ? (int)blocks[count - 1].FullRow : 0, values,
                           NULL};
}

static struct u_part u_part(const Ublock_info_t *blocks, int_t count, int_t depth,
                            const void *values)
{
    int cols = count ? (int)blocks[count - 1].full_u_cols : 0;
    return (struct u_part){blocks, (int)count, cols, cols ? (int)depth : 0, values, NULL};
}

static struct packed read_packed(const struct forest *forest)
{
    const HyP_t *h = forest->packed;
    const int_t *start = &forest->panels.factors.starts[forest->k];
    return (struct packed){
        .l = {l_part(h->Remain_info, h->RemainBlk, h->Remain_L_buff),
              l_part(h->lookAhead_info, h->lookAheadBlk, h->lookAhead_L_buff)},
        .u = {u_part(h->Ublock_info_Phi, h->num_u_blks_Phi, h->ldu_Phi, h->bigU_Phi),
              u_part(h->Ublock_info, h->num_u_blks, h->ldu, h->bigU_host)},
        .width = (int)(start[1] - start[0]),
        .end = (int)start[1]};
}

static accsplit_update update_of(const struct l_part *l, const struct u_part *u)
{
    return (accsplit_update){
        .l = {(const int32_t *)&l->blocks->FullRow, l->count, sizeof *l->blocks / sizeof(int32_t)},
        .u = {(const int32_t *)&u->blocks->full_u_cols, u->count,
              sizeof *u->blocks / sizeof(int32_t)},
        .k = u->depth};
}

/* ---- Where the product goes ---- */

static bool reach(struct forest *forest, accsplit_panel_kind kind, int_t k)
{
    accsplit_error error;
    if (panels_have(&forest->panels, kind, k) ||
        !panels_register(&forest->panels, forest->exec, kind, k, &error))
        return true;
    run_explain(ADAPTER_SUPERLU, OBSTACLE_UNSUPPORTED,
                "SuperLU_DIST ran some updates itself, since their panels were refused: %s",
                error.message);
    return false;
}

static bool number_rows(struct forest *forest, struct l_part *l, int32_t *next)
{
    l->numbers = next;
    for (const Remain_info_t *block = l->blocks; block < l->blocks + l->count; block++) {
        const int_t *rows = forest->indices->lPanelInfo->lsub + block->lptr + LB_DESCRIPTOR;
        for (int_t i = 0; i < block->nrows; i++)
            *next++ = (int32_t)rows[i];
        if (!reach(forest, ACCSPLIT_PANEL_U, block->ib))
            return false;
    }
    return true;
}

/* A column that starts at the supernode's end is empty, and was not packed. */
static bool number_cols(struct forest *forest, struct u_part *u, int end, int32_t *next)
{
    const int_t *starts = forest->panels.factors.starts;
    u->numbers = next;
    for (const Ublock_info_t *block = u->blocks; block < u->blocks + u->count; block++) {
        const int_t *first_row = forest->indices->uPanelInfo->usub + block->iukp;
        for (int_t col = starts[block->jb]; col < starts[block->jb + 1]; col++) {
            *next = (int32_t)col;
            next += *first_row++ < end;
        }
        if (!reach(forest, ACCSPLIT_PANEL_L, block->jb))
            return false;
    }
    return true;
}

static bool number_all(struct forest *forest, struct packed *p)
{
    return numbers_reserve(&forest->rows, (size_t)p->l[0].rows + (size_t)p->l[1].rows) &&
           numbers_reserve(&forest->cols, (size_t)p->u[0].cols + (size_t)p->u[1].cols) &&
           number_rows(forest, &p->l[0], forest->rows.at) &&
           number_rows(forest, &p->l[1], forest->rows.at + p->l[0].rows) &&
           number_cols(forest, &p->u[0], p->end, forest->cols.at) &&
           number_cols(forest, &p->u[1], p->end, forest->cols.at + p->u[0].cols);
}

/* ---- The split ---- */

/* What the host does between this split and the next: the look-ahead parts, and then the panels
 * that they complete, whose two triangular solves have half the flops of a product. */
static double look_ahead_seconds(const accsplit_model *model, const struct packed *p)
{
    const struct l_part *l = p->l;
    const struct u_part *u = p->u;
    int next_width = max_int(l[LOOK_AHEAD].rows, u[LOOK_AHEAD].cols);
    if (!model || !next_width)
        return 0;
    int rows = l[REMAINING].rows + l[LOOK_AHEAD].rows;
    double seconds =
        accsplit_cpu_seconds(model, rows, u[LOOK_AHEAD].cols, u[LOOK_AHEAD].depth) +
        accsplit_cpu_seconds(model, l[LOOK_AHEAD].rows, u[REMAINING].cols, u[REMAINING].depth) +
        accsplit_cpu_seconds(model, (rows + u[REMAINING].cols) / 2, next_width, next_width);
    return seconds < ACCSPLIT_NEVER ? seconds : 0;
}

/* The solver's own work after this update is taken to last as long as that before it. */
static double busy_seconds(const struct forest *forest, const struct packed *p)
{
    accsplit_options tracked = {0};
    accsplit_exec_options(forest->exec, &tracked);
    double scale = tracked.cpu_scale > 0 ? tracked.cpu_scale : 1;
    return scale * look_ahead_seconds(forest->model, p) + forest->between_seconds;
}

/* The most trailing blocks whose product fits the buffer, up to the fewest with `share` of U. */
static int forced_blocks(const struct forest *forest, const accsplit_update *update, double share)
{
    double room = (double)forest->settings.options.buffer_bytes /
                  ((double)type_bytes(forest->type) * blocks_total(&update->l));
    int blocks = 0;
    while (blocks < update->u.count &&
           blocks_run(&update->u, ACCSPLIT_TRAILING, blocks) < share * blocks_total(&update->u) &&
           blocks_run(&update->u, ACCSPLIT_TRAILING, blocks + 1) <= room)
        blocks++;
    return blocks;
}

/* Returns false if the user has left the split to the model. */
static bool split_as_asked(const struct forest *forest, const accsplit_update *update,
                           accsplit_split *split)
{
    accsplit_options options = forest->settings.options;
    options.end = ACCSPLIT_TRAILING;
    *split = (accsplit_split){0};
    if (forest->run->force > 0)
        split->acc_blocks = forced_blocks(forest, update, forest->run->force);
    else if (!forest->settings.fixed_partition)
        return false;
    else if (forest->model)
        accsplit_split_fixed(forest->model, update, &options, forest->settings.cpu_share, split);
    else
        split->acc_blocks = forced_blocks(forest, update, 1 - forest->settings.cpu_share);
    return true;
}

/* ---- Running it ---- */

static void submit(struct forest *forest, const struct packed *p, int l_part, int u_part)
{
    const struct l_part *l = &p->l[l_part];
    const struct u_part *u = &p->u[u_part];
    if (!l->rows || !u->cols)
        return;
    size_t skipped = (size_t)(p->width - u->depth) * (size_t)l->rows;
    accsplit_task task = {.update = update_of(l, u),
                          .rows = l->numbers,
                          .cols = u->numbers,
                          .l = l->values + skipped * type_bytes(forest->type),
                          .u = u->values,
                          .ldl = l->rows,
                          .ldu = u->depth,
                          .buffer_bytes = forest->settings.options.buffer_bytes};
    accsplit_split split;
    if (l_part == LOOK_AHEAD || u_part == LOOK_AHEAD)
        task.next_u_blocks = u->count;
    else if (split_as_asked(forest, &task.update, &split))
        task.split = &split;
    else
        task.host_busy_seconds = busy_seconds(forest, p);
    accsplit_error error;
    if (accsplit_exec_submit(forest->exec, &task, NULL, &error))
        solver_stop(forest->function, forest->grid, error.message);
}

static void observe(struct forest *forest, const struct packed *p)
{
    for (int part = 0; part < PARTS; part++)
        forest->work.host_flops += gemm_flops(forest->type, p->l[0].rows + p->l[1].rows,
                                              p->u[part].cols, p->u[part].depth);
    accsplit_update update = update_of(&p->l[REMAINING], &p->u[REMAINING]);
    accsplit_options options = forest->settings.options;
    options.end = ACCSPLIT_TRAILING;
    options.host_busy_seconds = look_ahead_seconds(forest->model, p);
    accsplit_split tuned;
    accsplit_split on_host;
    if (forest->model && !accsplit_split_tuned(forest->model, &update, &options, &tuned) &&
        tuned.acc_blocks && !accsplit_split_at(forest->model, &update, &options, 0, &on_host))
        forest->work.saved_seconds +=
            run_would_save(forest->model, on_host.seconds - tuned.seconds);
}

static void take_update(void *context)
{
    struct forest *forest = context;
    struct packed p = read_packed(forest);
    if (!forest->exec) {
        observe(forest, &p);
    } else if (forest->fetches && number_all(forest, &p)) {
        forest->between_seconds = clock_seconds() - forest->resumed;
        /* The remaining part comes first, so that the accelerator works during the others. */
        for (int l_part = 0; l_part < PARTS; l_part++)
            for (int u_part = 0; u_part < PARTS; u_part++)
                submit(forest, &p, l_part, u_part);
        /* The solver's loops over pairs of blocks now find none. */
        forest->packed->RemainBlk = forest->packed->lookAheadBlk = 0;
        forest->resumed = clock_seconds();
    }
}

void forest_update(struct forest *forest)
{
    if (forest->indices)
        run_with_large_stack(take_update, forest);
    forest->indices = NULL;
}
