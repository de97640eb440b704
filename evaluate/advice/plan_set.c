/* A matrix's plans under each policy. */
#include "evaluate/advice/plan_set.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "model/model.h"

const char *plan_policy_name(accsplit_plan_policy policy)
{
    static const char *const names[PLAN_POLICIES] = {"planned", "cpu", "acc", "cholmod", "ssids"};
    return names[policy];
}

accsplit_structure analysis_structure(const struct analysis *matrix)
{
    return (accsplit_structure){.supernodes = matrix->supernodes.count,
                                .index_bytes = sizeof *matrix->first_cols,
                                .first_columns = matrix->first_cols,
                                .row_starts = matrix->supernodes.starts,
                                .rows = matrix->supernodes.rows,
                                .unsymmetric = matrix->is_lu};
}

accsplit_status plan_set_make(const accsplit_model *model, const accsplit_structure *structure,
                              accsplit_plan_options options, struct plan_set *set,
                              accsplit_error *error)
{
    *set = (struct plan_set){.factorizations = options.factorizations};
    for (int policy = 0; policy < PLAN_POLICIES; policy++) {
        double start = clock_seconds();
        options.policy = policy;
        TRY(accsplit_plan_make(model, structure, &options, &set->plan[policy], error));
        set->planning_seconds[policy] = clock_seconds() - start;
    }
    return ACCSPLIT_OK;
}

void plan_set_free(struct plan_set *set)
{
    for (int policy = 0; policy < PLAN_POLICIES; policy++)
        accsplit_plan_free(set->plan[policy]);
    *set = (struct plan_set){0};
}

static void add_work(struct supernode_work *work, const accsplit_step *step)
{
    bool is_first = !work->on_host && !work->on_device;
    bool on_host = step->worker == ACCSPLIT_WORKER_HOST;
    work->thread = on_host && (is_first || work->thread == step->thread) ? step->thread : -1;
    work->start_seconds =
        is_first ? step->start_seconds : smaller(work->start_seconds, step->start_seconds);
    work->end_seconds = larger(work->end_seconds, step->end_seconds);
    work->on_host |= on_host;
    work->on_device |= !on_host;
}

struct supernode_work *plan_supernode_work(const accsplit_plan *plan)
{
    struct supernode_work *work =
        calloc((size_t)accsplit_plan_summarize(plan)->supernodes + 1, sizeof *work);
    const accsplit_step *step;
    for (int64_t i = 0; work && (step = accsplit_plan_step(plan, i)); i++)
        if (step->kind >= ACCSPLIT_STEP_UPDATE && step->kind <= ACCSPLIT_STEP_SOLVE)
            add_work(&work[step->supernode], step);
    accsplit_placement place;
    for (int64_t s = 0; work && accsplit_plan_placement(plan, s, &place) == ACCSPLIT_OK; s++)
        if (place.subtrees_step >= 0)
            add_work(&work[s], accsplit_plan_step(plan, place.subtrees_step));
    return work;
}

size_t plan_device_bytes(double capacity_bytes)
{
    return isnan(capacity_bytes) ? 0 : (size_t)larger(capacity_bytes, 1);
}

bool plan_is_timed_whole(const accsplit_model *model)
{
    return model_has(model, CPU_PANEL_UPDATE) &&
           (!model->has_device || model_has(model, ACC_PANEL_UPDATE));
}
