/* Checking a caller's task, and finding the panels that its rows and columns belong to. */
#include "base/error.h"
#include "base/util.h"
#include "device/host/blas.h"
#include "device/host/tiles.h"
#include "exec/executor.h"
#include "partition/update/blocks.h"

static bool blocks_are_valid(const accsplit_blocks *blocks)
{
    return blocks->count >= 0 && (!blocks->count || blocks->ends) && blocks_largest(blocks) >= 0;
}

static accsplit_status check_sizes(const accsplit_task *task, accsplit_error *error)
{
    const accsplit_update *update = &task->update;
    if ((unsigned)task->form > ACCSPLIT_FORM_LDLH || (unsigned)task->mode > ACCSPLIT_ROUNDTRIP)
        return FAIL(error, ACCSPLIT_INVALID, "the task's form or mode is unknown");
    if (update->k < 0 || !blocks_are_valid(&update->l) || !blocks_are_valid(&update->u))
        return FAIL(error, ACCSPLIT_INVALID, "the update has a negative size, or lacks its blocks");
    if (task->form != ACCSPLIT_FORM_LU && !blocks_begin_with(&update->l, &update->u))
        return FAIL(error, ACCSPLIT_INVALID,
                    "the U blocks of a triangular update must be its first L blocks");
    if (task->next_l_blocks < 0 || task->next_u_blocks < 0 || !(task->host_busy_seconds >= 0))
        return FAIL(error, ACCSPLIT_INVALID, "the task has a negative count or time");
    int free_blocks = max_int(update->u.count - task->next_u_blocks, 0);
    if (task->split && (task->split->acc_blocks < 0 || task->split->acc_blocks > free_blocks))
        return FAIL(error, ACCSPLIT_INVALID, "the accelerator cannot take %d of %d blocks",
                    task->split->acc_blocks, free_blocks);
    return ACCSPLIT_OK;
}

static accsplit_status check_arrays(const accsplit_exec *exec, const struct share *share,
                                    accsplit_error *error)
{
    const struct gemm_call *gemm = &share->gemm;
    if (!gemm->a || !gemm->b || !share->to.rows || !share->to.cols)
        return FAIL(error, ACCSPLIT_INVALID, "the task lacks its values or indices");
    if (gemm->lda < gemm->m || gemm->ldb < (gemm->trans_b == 'N' ? gemm->k : gemm->n))
        return FAIL(error, ACCSPLIT_INVALID, "%s is less than the height of its matrix",
                    gemm->lda < gemm->m ? "ldl" : "ldu");
    if (!exec->blas.gemm[type_index(exec->type)])
        return FAIL(error, ACCSPLIT_INVALID,
                    "this program has no BLAS loaded; link one, or give its routines in the "
                    "executor's settings");
    return ACCSPLIT_OK;
}

/* False if some index has no owner. */
static inline bool find_owners(const struct panels *panels, accsplit_panel_kind kind,
                               const int32_t *indices, int count, struct panel_view **owner)
{
    const struct panels known = *panels;
    bool all = true;
    for (int i = 0; i < count; i++) {
        owner[i] = panels_owner(&known, kind, indices[i]);
        all &= owner[i] != NULL;
    }
    return all;
}

struct ownership {
    int32_t least, least_unowned; /* indices; INT32_MAX if there is none */
    int32_t most;
    const struct panel_view *last; /* the owner that starts latest */
};

static struct ownership ownership_of(const int32_t *indices, int count,
                                     struct panel_view *const *owner)
{
    struct ownership found = {INT32_MAX, INT32_MAX, 0, NULL};
    for (int i = 0; i < count; i++) {
        found.least = min_int(found.least, indices[i]);
        found.most = max_int(found.most, indices[i]);
        if (!owner[i])
            found.least_unowned = min_int(found.least_unowned, indices[i]);
        else if (!found.last || owner[i]->first > found.last->first)
            found.last = owner[i];
    }
    return found;
}

/* An index needs no owner if all its entries go to other panels. */
static accsplit_status check_unowned(const struct destination *to, accsplit_error *error)
{
    struct ownership cols = ownership_of(to->cols, to->n, to->col_panels);
    struct ownership rows = ownership_of(to->rows, to->m, to->col_panels + to->n);
    if (rows.least < 0 || cols.least < 0)
        return FAIL(error, ACCSPLIT_INVALID, "the update has a negative index");
    if (rows.most == INT32_MAX || cols.most == INT32_MAX)
        return FAIL(error, ACCSPLIT_INVALID, "the update has index %d, which no panel can hold",
                    INT32_MAX);
    if (cols.least_unowned < INT32_MAX &&
        (to->lower || rows.least_unowned < INT32_MAX ||
         (rows.last && cols.least_unowned < rows.last->first + rows.last->width)))
        return FAIL(error, ACCSPLIT_INVALID, "no registered L panel owns column %d of the update",
                    cols.least_unowned);
    if (!to->lower && cols.last && rows.least_unowned < cols.last->first)
        return FAIL(error, ACCSPLIT_INVALID, "no registered U panel owns row %d of the update",
                    rows.least_unowned);
    return ACCSPLIT_OK;
}

static bool ascend(const int32_t *indices, int count)
{
    bool all = true;
    for (int i = 1; i < count; i++)
        all &= indices[i] > indices[i - 1];
    return all;
}

static accsplit_status find_panels(accsplit_exec *exec, struct share *share, accsplit_error *error)
{
    struct destination *to = &share->to;
    struct panel_view **owner = exec->owners;
    to->col_panels = owner;
    to->row_panels = to->lower ? NULL : owner + to->n;
    share->gemm.lower = share->is_rank_k && ascend(to->rows, to->m);
    bool all = find_owners(&exec->panels, ACCSPLIT_PANEL_L, to->cols, to->n, owner);
    all &= find_owners(&exec->panels, to->lower ? ACCSPLIT_PANEL_L : ACCSPLIT_PANEL_U, to->rows,
                       to->m, owner + to->n);
    return all ? ACCSPLIT_OK : check_unowned(to, error);
}

static accsplit_status reserve(accsplit_exec *exec, const accsplit_task *task, size_t indices,
                               accsplit_error *error)
{
    size_t blocks = (size_t)task->update.l.count + (size_t)task->update.u.count;
    if (exec->scratch && indices <= exec->owners_capacity && blocks <= exec->ends_capacity)
        return ACCSPLIT_OK;
    if (!exec->scratch)
        exec->scratch = pages_allocate((size_t)exec->most_threads * TILE_BYTES);
    void *owners =
        array_reserve((void *)exec->owners, &exec->owners_capacity, indices, sizeof(void *));
    exec->owners = owners ? (struct panel_view **)owners : exec->owners;
    int32_t *ends = array_reserve(exec->ends, &exec->ends_capacity, blocks, sizeof *ends);
    exec->ends = ends ? ends : exec->ends;
    return exec->scratch && owners && ends ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

accsplit_status task_read(accsplit_exec *exec, const accsplit_task *task, struct share *share,
                          accsplit_error *error)
{
    TRY(check_sizes(task, error));
    int m = blocks_total(&task->update.l);
    int n = blocks_total(&task->update.u);
    bool lower = task->form != ACCSPLIT_FORM_LU;
    share->is_rank_k = task->form == ACCSPLIT_FORM_CHOLESKY;
    share->gemm = gemm_product(exec->type, m, n, task->update.k, task->l, task->ldl,
                               share->is_rank_k ? task->l : task->u,
                               share->is_rank_k ? task->ldl : task->ldu, NULL, 0);
    if (lower)
        share->gemm.trans_b =
            task->form == ACCSPLIT_FORM_LDLT || !type_is_complex(exec->type) ? 'T' : 'C';
    share->to = (struct destination){.rows = task->rows,
                                     .cols = lower ? task->rows : task->cols,
                                     .type = exec->type,
                                     .lower = lower};
    if (m == 0 || n == 0 || task->update.k == 0)
        return ACCSPLIT_OK;
    share->to.m = m;
    share->to.n = n;
    share->to.variant = exec->variants.host[scatter_class(m / task->update.l.count)];
    TRY(check_arrays(exec, share, error));
    TRY(reserve(exec, task, (size_t)m + (size_t)n, error));
    return find_panels(exec, share, error);
}
