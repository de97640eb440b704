/* accsplit report: a profile, and optionally a trace or a matrix, as one HTML page. */
#include <stdlib.h>

#include "tools/cli/files.h"
#include "tools/cli/matrix_plan.h"
#include "tools/commands/commands.h"
#include "tools/report/report.h"

static const struct flag flag_output = {"output", "FILE",
                                        "The page to write (default: standard output)", 'o'};

struct task {
    struct loaded loaded;
    struct samples samples;
    struct input input;
    struct plan_set plans;
    char *page;
    size_t bytes;
};

static accsplit_status save(const struct task *t, const char *path, const char *input_path,
                            accsplit_error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        fwrite(t->page, 1, t->bytes, stdout);
        return ACCSPLIT_OK;
    }
    if (is_same_file(path, t->loaded.chosen.db.path) || is_same_file(path, input_path))
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s is what the report is made from; give --output another file", path);
    FILE *file = fopen(path, "w");
    bool written = file && fwrite(t->page, 1, t->bytes, file) == t->bytes;
    if (!file || fclose(file) != 0 || !written)
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %m", path);
    print_notice("wrote %s", path);
    return ACCSPLIT_OK;
}

static accsplit_status make_plans(const struct request *request, struct task *t,
                                  accsplit_error *error)
{
    input_choose_form(request, &t->input);
    TRY(input_order(request, t->loaded.model, &t->input, error));
    accsplit_structure structure = analysis_structure(&t->input.matrix);
    accsplit_plan_options options =
        request_plan_options(request, &t->loaded, find_capacity(request, &t->loaded));
    TRY(plan_set_make(t->loaded.model, &structure, options, &t->plans, error));
    warn_of_plan(&t->input, t->loaded.model, t->plans.plan[ACCSPLIT_PLAN_BEST]);
    return ACCSPLIT_OK;
}

/* The page is made in memory, so that a failure leaves an earlier one as it was. */
static accsplit_status make(const struct request *request, struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    const char *input_path = request->count ? request->arguments[0] : NULL;
    struct report report = {.loaded = &t->loaded,
                            .samples = &t->samples,
                            .input_name = input_path ? basename(input_path) : NULL,
                            .options = request_options(request)};
    request_capacity(request);
    flag_choice(request, &flag_form);
    if (input_path) {
        TRY(input_read(request, FOR_REPORT, NULL, &t->input, error));
        selection.type = input_type(request, &t->input);
    }
    TRY(loaded_open(&selection, &t->loaded, error));
    if (t->input.matrix.is_matrix) {
        TRY(make_plans(request, t, error));
        report.plans = &t->plans;
        report.is_lu = t->input.matrix.is_lu;
    } else if (input_path) {
        TRY(accsplit_can_split(t->loaded.model, report.options.mode, error));
        report.trace = &t->input.trace;
    }
    profile_read_samples(&t->loaded.chosen.db, t->loaded.chosen.profile.id, &t->samples);
    TRY(db_status(&t->loaded.chosen.db, error));
    report.page = open_memstream(&t->page, &t->bytes);
    if (report.page)
        report_write(&report);
    if (!report.page || fclose(report.page) != 0)
        return FAIL_NO_MEMORY(error);
    if (report.error.status)
        return FAIL(error, report.error.status, "%s", report.error.message);
    return save(t, flag_text(request, &flag_output), input_path, error);
}

static accsplit_status do_report(const struct request *request, accsplit_error *error)
{
    struct task task = {0};
    accsplit_status status = make(request, &task, error);
    free(task.page);
    plan_set_free(&task.plans);
    input_free(&task.input);
    samples_free(&task.samples);
    loaded_close(&task.loaded);
    return status;
}

const struct command command_report = {
    .name = "report",
    .arguments = "[MATRIX|TRACE]",
    .summary = "Draw a profile as one HTML page",
    .details =
        "The page shows rates, the link, who wins at each size, the fit's accuracy, for "
        "a TRACE where its time goes under each policy, and for a MATRIX its plan's tree and "
        "timeline. Making it needs gnuplot; reading "
        "it needs no network.",
    .flags = {PROFILE_FLAGS, &flag_mode, &flag_from, &flag_grid, &flag_triangular, &flag_form,
              &flag_device_memory, &flag_factorizations, &flag_keep_ordering, &flag_output},
    .most_arguments = 1,
    .run = do_report};
