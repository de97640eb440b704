/* What a machine can run, and the job that runs a decision. */
#include "calibrate/machine.h"

struct variant_range machine_variants(const struct machine *machine, enum kernel kernel)
{
    if (kernel == CPU_SCATTER_TRIAL)
        return (struct variant_range){VARIANT_READS, VARIANT_FETCH};
    if (kernel == ACC_SCATTER_TRIAL)
        return (struct variant_range){machine->first_scatter, machine->last_scatter};
    if (kernel_has(kernel, HAS_VARIANT))
        return (struct variant_range){VARIANT_STREAMS1,
                                      machine->streams > 1 ? VARIANT_STREAMS4 : VARIANT_STREAMS1};
    return (struct variant_range){VARIANT_DEFAULT, VARIANT_DEFAULT};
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
