/* accsplit validate: holds a profile against fresh shapes on this node. */
#include "evaluate/validate/validate.h"
#include "base/clock.h"
#include "calibrate/node/placement.h"
#include "tools/cli/progress.h"
#include "tools/commands/commands.h"

static const struct flag flag_budget = {"budget", "SECONDS", "The time to take (default: 15)", 0};

struct task {
    struct loaded loaded;
    struct samples samples;
    struct placement place;
    struct validation validation;
};

static void write_errors(struct table_writer *table, struct errors errors)
{
    write_real(table, errors.median);
    write_real(table, errors.p95);
}

static accsplit_status print_verdicts(const struct task *t, enum format format,
                                      accsplit_error *error)
{
    char failed[MODEL_TEXT] = "";
    struct table_writer table;
    table_begin(
        &table, stdout, format,
        "kernel,shapes,median_error,p95_error,noise_median,noise_p95,bias,coverage,"
        "acc_aux_median,acc_aux_p95,starpu_median,starpu_p95,pastix_median,pastix_p95,holds,"
        "drift,repeat_median");
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        const struct verdict *verdict = &t->validation.verdicts[kernel];
        if (!verdict->shapes)
            continue;
        write_text(&table, kernel_name(kernel));
        write_int(&table, (int64_t)verdict->shapes);
        write_errors(&table, verdict->model);
        write_errors(&table, verdict->noise);
        write_real(&table, verdict->bias);
        write_real(&table, verdict->coverage);
        for (int peer = 0; peer < PEERS; peer++)
            write_errors(&table, verdict->peer[peer]);
        write_text(&table, verdict->holds ? "yes" : "no");
        write_real(&table, verdict->drift);
        write_real(&table, isnan(verdict->drift) ? NAN : verdict->repeated.median);
        if (!verdict->holds)
            TEXT_ADD(failed, "%s%s (%.2g times as long as predicted, %s)", *failed ? ", " : "",
                     kernel_name(kernel), 1 + verdict->bias,
                     fabs(log1p(verdict->drift)) > fabs(log1p(verdict->bias)) / 2
                         ? "as the node has drifted"
                         : "from a bad fit");
    }
    TRY(table_end(&table, error));
    if (*failed)
        return FAIL(
            error, ACCSPLIT_NO_PROFILE,
            "profile '%s' no longer describes this node: %s. If the node is idle, calibrate "
            "again",
            t->loaded.chosen.profile.name, failed);
    return ACCSPLIT_OK;
}

static accsplit_status validate_profile(const struct request *request, struct task *t,
                                        accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    enum format format = request_format(request);
    struct chosen *chosen = &t->loaded.chosen;
    TRY(loaded_open(&selection, &t->loaded, error));
    profile_read_samples(&chosen->db, chosen->profile.id, &t->samples);
    TRY(db_status(&chosen->db, error));
    TRY(placement_open(&t->place, error));
    t->place.tell = print_notice;
    TRY(placement_apply_profile(&t->place, &chosen->profile, t->loaded.model->has_device,
                                request_device(request), error));
    struct buffer_sizes sizes = placement_least_sizes(&t->place);
    buffer_sizes_widen(&sizes, t->validation.budget_seconds, t->place.device, 1, 1);
    TRY(placement_open_workload(&t->place, &sizes, error));

    struct progress_bar bar;
    t->validation.model = t->loaded.model;
    t->validation.samples = &t->samples;
    t->validation.progress = progress_begin(&bar, false);
    accsplit_status status = validate(t->place.machine, &t->validation, error);
    progress_end(&bar);
    return status ? status : print_verdicts(t, format, error);
}

static accsplit_status run_validate(const struct request *request, accsplit_error *error)
{
    struct task task = {
        .validation = {.budget_seconds = flag_number(request, &flag_budget, 0.1, 86400, 15),
                       .seed = (uint64_t)(1e9 * clock_seconds())}};
    accsplit_status status = validate_profile(request, &task, error);
    placement_close(&task.place);
    samples_free(&task.samples);
    loaded_close(&task.loaded);
    return status;
}

const struct command command_validate = {
    .name = "validate",
    .summary = "Time fresh shapes, and hold the profile against them",
    .details =
        "Each shape is timed twice. Errors are fractions, and stand beside the noise between "
        "the two passes and beside other systems' model forms, fitted to the same samples. "
        "Some stored shapes are timed again too: their drift is the node's, and no fault of the "
        "fit. "
        "The exit status is 1 if the profile no longer describes this node.",
    .flags = {PROFILE_FLAGS, &flag_format, &flag_budget},
    .run = run_validate};
