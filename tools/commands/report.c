/* accsplit report: a profile, and optionally a trace, as one HTML page. */
#include <stdlib.h>

#include "tools/cli/files.h"
#include "tools/commands/commands.h"
#include "tools/report/report.h"

static const struct flag flag_output = {"output", "FILE",
                                        "The page to write (default: standard output)", 'o'};

struct task {
    struct loaded loaded;
    struct samples samples;
    struct trace trace;
    char *page;
    size_t bytes;
};

static accsplit_status save(const struct task *t, const char *path, const char *trace_path,
                            accsplit_error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        fwrite(t->page, 1, t->bytes, stdout);
        return ACCSPLIT_OK;
    }
    if (is_same_file(path, t->loaded.chosen.db.path) || is_same_file(path, trace_path))
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s is what the report is made from; give --output another file", path);
    FILE *file = fopen(path, "w");
    bool written = file && fwrite(t->page, 1, t->bytes, file) == t->bytes;
    if (!file || fclose(file) != 0 || !written)
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %m", path);
    say("wrote %s", path);
    return ACCSPLIT_OK;
}

/* The page is made in memory, so that a failure leaves an earlier one as it was. */
static accsplit_status make(const struct request *request, struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    const char *trace_path = request->count ? request->arguments[0] : NULL;
    struct report report = {.loaded = &t->loaded,
                            .samples = &t->samples,
                            .trace = trace_path ? &t->trace : NULL,
                            .trace_name = trace_path ? basename(trace_path) : NULL,
                            .options = request_options(request)};
    if (trace_path)
        TRY(request_trace(request, trace_path, &t->trace, error));
    TRY(loaded_open(&selection, &t->loaded, error));
    if (trace_path)
        TRY(accsplit_can_split(t->loaded.model, report.options.mode, error));
    profile_read_samples(&t->loaded.chosen.db, t->loaded.chosen.profile.id, &t->samples);
    TRY(db_status(&t->loaded.chosen.db, error));
    report.page = open_memstream(&t->page, &t->bytes);
    if (report.page)
        report_write(&report);
    if (!report.page || fclose(report.page) != 0)
        return FAIL_NO_MEMORY(error);
    if (report.error.status)
        return FAIL(error, report.error.status, "%s", report.error.message);
    return save(t, flag_text(request, &flag_output), trace_path, error);
}

static accsplit_status run(const struct request *request, accsplit_error *error)
{
    struct task task = {0};
    accsplit_status status = make(request, &task, error);
    free(task.page);
    trace_free(&task.trace);
    samples_free(&task.samples);
    loaded_close(&task.loaded);
    return status;
}

const struct command command_report = {
    .name = "report",
    .arguments = "[TRACE]",
    .summary = "Draw a profile as one HTML page",
    .details = "The page shows rates, the link, who wins at each size, the fit's accuracy, and for "
               "a TRACE where its time goes under each policy. Making it needs gnuplot; reading "
               "it needs no network.",
    .flags = {PROFILE_FLAGS, &flag_mode, &flag_from, &flag_grid, &flag_triangular, &flag_output},
    .most_arguments = 1,
    .run = run};
