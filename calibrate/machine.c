/* The variants that a machine can run. */
#include "calibrate/machine.h"

#include "device/host/scatter.h"
#include "exec/executor.h"

const char *const *machine_variants(const struct machine *machine, enum kernel kernel)
{
    static const char *const host[] = {HOST_VARIANT_NAMES, NULL};
    static const char *const pieces[] = {PIECES_VARIANT_NAMES, NULL};
    static const char *const none[] = {"", NULL};
    if (kernel == CPU_SCATTER_TRIAL)
        return host;
    if (kernel == ACC_SCATTER_TRIAL && machine->has_device)
        return machine->scatter_variants;
    if (kernel == ACC_BATCH_TRIAL && machine->has_device)
        return machine->batch_variants;
    if (kernel == ROUNDTRIP_STREAMS_TRIAL && machine->has_device)
        return pieces;
    return none;
}

int machine_variant(const struct machine *machine, const struct job *job, enum kernel trial,
                    int shape_class)
{
    return variant_index(machine_variants(machine, trial),
                         job->kernel == trial
                             ? job->variant
                             : machine->choices.variant[trial - FIRST_TRIAL][shape_class]);
}
