/* The parts of a planned factorization on made-up panels, and whole factorizations of the fixed
 * trees. Their matrices are so near the identity that they can be factored over and over. */
#include <stdlib.h>

#include "base/error.h"
#include "calibrate/workload/internal.h"
#include "calibrate/workload/made_up.h"
#include "partition/plan/fixed_trees.h"
#include "partition/plan/plan.h"

static const struct fixed_tree *fixed_of(const struct job *job)
{
    return job->kernel == CPU_SMALL_TREE || job->kernel == ACC_SMALL_TREE ? &small_tree
                                                                          : &large_tree;
}

/* A tree's image starts with room for its rows and descriptors. */
enum { TREE_INDEX_BYTES = 1 << 18, DESCRIPTORS_AT = TREE_INDEX_BYTES / 2 };

double panels_bytes(const struct job *job, int copies)
{
    if (job->kind == JOB_PANEL) {
        struct made_up panels = made_up_for(job);
        return (double)panels.target_at + (double)panels.target_bytes * copies;
    }
    const struct fixed_tree *fixed = fixed_of(job);
    double entries = 0;
    for (int level = 0; level < fixed->levels; level++)
        for (int distance = 0; distance <= FIXED_REACH; distance++)
            entries += (double)(fixed->width[level] << (fixed->levels - 1 - level)) *
                       fixed_rows(fixed, level, distance);
    return TREE_INDEX_BYTES + (entries * (double)type_bytes(job->type) + PLAN_ALIGNMENT) * copies;
}

static struct factor_view view_of(const struct workload *workload, enum side side, int copy)
{
    const struct forest *forest = &workload->forest;
    char *image = workload->buffer[side][BUFFER_PANELS];
    return (struct factor_view){&forest->tree,
                                workload->exec->type,
                                image + TREE_INDEX_BYTES + (size_t)copy * forest->value_bytes,
                                forest->value_at,
                                (const int32_t *)image,
                                forest->tree.row_start};
}

static accsplit_status write_forest(struct workload *workload, const struct job *job, int copies,
                                    accsplit_error *error)
{
    struct forest *forest = &workload->forest;
    struct tree *tree = &forest->tree;
    TRY(fixed_tree_make(fixed_of(job), tree, error));
    forest->value_at = calloc((size_t)tree->count + 1, sizeof *forest->value_at);
    if (!forest->value_at)
        return FAIL_NO_MEMORY(error);
    for (int s = 0; s < tree->count; s++)
        forest->value_at[s + 1] =
            forest->value_at[s] + tree_entries(tree, s) * (int64_t)type_bytes(job->type);
    forest->value_bytes = plan_aligned((size_t)forest->value_at[tree->count]);
    char *image = workload->buffer[HOST][BUFFER_PANELS];
    memcpy(image, tree->rows, (size_t)tree->row_start[tree->count] * sizeof *tree->rows);
    for (int copy = 0; copy < copies; copy++) {
        struct factor_view view = view_of(workload, HOST, copy);
        for (int s = 0; s < tree->count; s++)
            made_up_write_panel(job->type, view_panel(&view, s, 0, tree_width(tree, s)));
    }
    if (job->kernel != ACC_SMALL_TREE)
        return ACCSPLIT_OK;
    struct factor_view remote = view_of(workload, DEVICE, 0);
    forest->batches = (struct batch_list){
        .image = image, .remote = workload->buffer[DEVICE][BUFFER_PANELS], .used = DESCRIPTORS_AT};
    return batches_add_subtrees(&forest->batches, &remote, tree->order, tree->count)
               ? ACCSPLIT_OK
               : FAIL_NO_MEMORY(error);
}

accsplit_status panels_prepare(struct workload *workload, const struct job *job,
                               accsplit_error *error)
{
    struct device *device = workload->device;
    int copies = job_uses_device(job) ? 1 : workload->machine.threads;
    char *image = workload->buffer[HOST][BUFFER_PANELS];
    if (job->kind == JOB_TREE) {
        TRY(write_forest(workload, job, copies, error));
    } else {
        struct made_up panels = made_up_for(job);
        made_up_write_source(&panels, image);
        for (int copy = 0; copy < copies; copy++)
            made_up_write_panel(job->type, made_up_target(&panels, image, copy));
    }
    if (!job_uses_device(job))
        return ACCSPLIT_OK;
    struct copy_call copy =
        copy_of(workload->buffer[DEVICE][BUFFER_PANELS], image, (size_t)panels_bytes(job, 1));
    device->ops->send(device, STREAM_WORK, &copy);
    return device->ops->wait(device, error);
}

void forest_clear(struct workload *workload)
{
    tree_free(&workload->forest.tree);
    free(workload->forest.value_at);
    free(workload->forest.batches.calls);
    workload->forest = (struct forest){0};
}

static void tree_on_host(struct workload *workload, const struct job *job, int thread, int call)
{
    (void)job, (void)call;
    struct factor_view view = view_of(workload, HOST, thread);
    for (int s = 0; s < view.tree->count; s++) {
        struct factor_panel panel = view_panel(&view, s, 0, tree_width(view.tree, s));
        panel_map(&workload->workers[thread], &panel, 0, panel.height);
        (void)view_factor(&view, &workload->workers[thread], s, 0, panel.width);
    }
}

static void part_on_host(struct workload *workload, const struct job *job, int thread, int call)
{
    const struct panel_worker *worker = &workload->workers[thread];
    char *image = workload->buffer[HOST][BUFFER_PANELS];
    struct made_up panels = made_up_for(job);
    struct factor_panel target = made_up_target(&panels, image, thread);
    struct factor_source source = made_up_source(&panels, image);
    if (job->kernel == CPU_PANEL_UPDATE && call == 0)
        panel_map(worker, &target, 0, target.height);
    if (job->kernel == CPU_PANEL_UPDATE)
        panel_update(worker, job->type, &target, &source, 0, target.height);
    else if (job->kernel == CPU_BLOCK_POTRF)
        (void)panel_potrf(worker, job->type, &target);
    else
        panel_trsm(worker, job->type, &target, target.width, target.height);
}

static void update_on_device(struct workload *workload, struct factor_panel target,
                             struct factor_source source)
{
    workload->device->panels->update(
        workload->device, STREAM_WORK,
        &(struct panel_update_call){workload->exec->type, target, source, -1,
                                    workload->buffer[DEVICE][BUFFER_PRODUCT],
                                    (size_t)workload->sizes.bytes[DEVICE][BUFFER_PRODUCT]});
}

/* The small tree goes a level at a time, and the large one call by call. */
static void tree_on_device(struct workload *workload, const struct job *job)
{
    struct device *device = workload->device;
    const struct batch_list *batches = &workload->forest.batches;
    for (size_t i = 0; i < batches->count; i++)
        device->panels->batch(device, STREAM_WORK, &batches->calls[i]);
    struct factor_view view = view_of(workload, DEVICE, 0);
    const struct tree *tree = view.tree;
    for (int s = 0; job->kernel == ACC_LARGE_TREE && s < tree->count; s++) {
        struct factor_panel panel = view_panel(&view, s, 0, tree_width(tree, s));
        for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++)
            update_on_device(workload, panel, view_update(&view, &tree->updates[u]));
        device->panels->potrf(device, STREAM_WORK, job->type, &panel);
        if (panel.height > panel.width)
            device->panels->trsm(device, STREAM_WORK, job->type, &panel);
    }
}

static void part_on_device(struct workload *workload, const struct job *job)
{
    struct device *device = workload->device;
    char *image = workload->buffer[DEVICE][BUFFER_PANELS];
    struct made_up panels = made_up_for(job);
    struct factor_panel target = made_up_target(&panels, image, 0);
    if (job->kernel == ACC_PANEL_UPDATE)
        update_on_device(workload, target, made_up_source(&panels, image));
    else
        (job->kernel == ACC_POTRF ? device->panels->potrf
                                  : device->panels->trsm)(device, STREAM_WORK, job->type, &target);
}

accsplit_status time_panels(struct workload *workload, const struct job *job, int calls,
                            double *seconds, accsplit_error *error)
{
    struct device *device = workload->device;
    bool is_tree = job->kind == JOB_TREE;
    if (!job_uses_device(job)) {
        *seconds =
            workload_on_busy_threads(workload, job, calls, is_tree ? tree_on_host : part_on_host);
        return ACCSPLIT_OK;
    }
    device->ops->clock_start(device);
    for (int call = 0; call < calls; call++)
        (is_tree ? tree_on_device : part_on_device)(workload, job);
    return device->ops->clock_stop(device, seconds, error);
}
