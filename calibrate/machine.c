/* What a machine can run, and the job that runs a decision. */
#include "calibrate/machine.h"

#include "device/host/scatter.h"

const char *const *machine_variants(const struct machine *machine, enum kernel kernel)
{
    static const char *const host[] = {HOST_VARIANT_NAMES, NULL};
    static const char *const one_stream[] = {"streams1", NULL};
    static const char *const streams[] = {"streams1", "streams2", "streams4", NULL};
    static const char *const none[] = {"", NULL};
    if (kernel == CPU_SCATTER_TRIAL)
        return host;
    if (kernel == ACC_SCATTER_TRIAL && machine->has_device)
        return machine->scatter_variants;
    if (kernel_has(kernel, HAS_VARIANT) && kernel_has(kernel, HAS_K))
        return machine->streams > 1 ? streams : one_stream;
    return none;
}

int machine_variant(const struct machine *machine, const struct job *job, enum kernel trial,
                    int shape_class)
{
    return variant_index(machine_variants(machine, trial),
                         job->sample.kernel == trial
                             ? job->sample.variant
                             : machine->choices.variant[trial - FIRST_TRIAL][shape_class]);
}

static bool team_scatters(const accsplit_model *model, const struct sample *s, int blocks, int cols)
{
    enum crew crew = ALONE;
    if (s->kernel == UPDATE_ROUNDTRIP && cols > 0)
        model_host_scatter_seconds(model, s->shape.m, cols, (double)s->l_blocks * blocks, &crew);
    return crew == TEAM;
}

struct job job_of_update(const accsplit_model *model, const accsplit_update *update,
                         accsplit_mode mode, const struct decision *decision)
{
    struct sample s = update_sample(model->type, mode, update, &decision->split, 0);
    return (struct job){
        .sample = s,
        .update = update,
        .end = decision->end,
        .triangular = decision->triangular,
        .team_scatters_own =
            team_scatters(model, &s, s.u_blocks - s.acc_blocks, s.shape.n - s.acc_cols),
        .team_scatters_returned = team_scatters(model, &s, s.acc_blocks, s.acc_cols)};
}
