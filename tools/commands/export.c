/* accsplit export: prints a profile's samples, or the settings that they give other solvers. */
#include "evaluate/rivals/thresholds.h"
#include "evaluate/rivals/thresholds_pastix.h"
#include "tools/cli/sample_table.h"
#include "tools/commands/commands.h"

static const struct flag flag_csv_first = {"format", "table|csv|json",
                                           "How to print (default: csv)", 0};

enum { AS_SAMPLES, AS_THRESHOLDS, AS_PASTIX };

static const struct flag flag_as = {"as", "samples|thresholds|pastix",
                                    "The samples, the numbers that other solvers hard-code, or a "
                                    "model file for PaStiX (default: samples)",
                                    0};
static const struct flag flag_side = {"side", "cpu|gpu",
                                      "Which of PaStiX's two files (default: cpu)", 0};
static const struct flag flag_trace = {"trace", "TRACE",
                                       "The workload that thresholds are chosen for and scored on "
                                       "(default: square updates of all sizes)",
                                       0};

static accsplit_status print_thresholds(const struct request *request, const accsplit_model *model,
                                        const struct samples *samples, enum format format,
                                        accsplit_error *error)
{
    const char *path = flag_text(request, &flag_trace);
    struct trace trace = {0};
    struct thresholds found;
    accsplit_options options = request_options(request);
    accsplit_status status = path ? request_trace(request, path, &trace, error) : ACCSPLIT_OK;
    if (!status)
        status = thresholds_find(model, samples, path ? &trace : NULL, &options, &found, error);
    trace_free(&trace);
    TRY(status);
    struct table_writer table;
    table_begin(&table, stdout, format, "solver,setting,value,regret,default_value,default_regret");
    for (const struct threshold *t = found.items; t < found.items + found.count; t++) {
        write_text(&table, t->solver);
        write_text(&table, t->setting);
        write_real(&table, t->value);
        write_real(&table, t->regret);
        write_real(&table, t->default_value);
        write_real(&table, t->default_regret);
    }
    return table_end(&table, error);
}

static accsplit_status do_export(const struct request *request, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    enum format format = flag_text(request, &flag_format) ? request_format(request) : FORMAT_CSV;
    int as = flag_choice(request, &flag_as);
    bool on_device = flag_choice(request, &flag_side);
    if (as != AS_THRESHOLDS && flag_text(request, &flag_trace))
        usage_error(request, "--trace goes with --as thresholds");
    if (as != AS_PASTIX && flag_text(request, &flag_side))
        usage_error(request, "--side goes with --as pastix");
    if (as == AS_PASTIX && flag_text(request, &flag_format))
        usage_error(request, "--as pastix has a format of its own");
    struct node node;
    struct chosen chosen;
    struct samples samples = {0};
    node_identify(node_root(), &node);
    TRY(profile_choose(&selection, &node, &chosen, error));
    profile_read_samples(&chosen.db, chosen.profile.id, &samples);
    accsplit_model *model = as == AS_SAMPLES ? NULL : chosen_model(&chosen, selection.type);
    accsplit_status status = db_close(&chosen.db, error);
    if (!status && as == AS_PASTIX)
        status = pastix_write(stdout, model, &samples, on_device, error);
    else if (!status)
        status = model ? print_thresholds(request, model, &samples, format, error)
                       : print_samples(stdout, format, &samples, error);
    accsplit_close(model);
    samples_free(&samples);
    return status;
}

const struct command command_export = {
    .name = "export",
    .summary = "Print a profile's samples, as import reads them",
    .details = "Every sample of every type is printed, in the order that it was stored. With --as "
               "thresholds it prints settings for SuperLU_DIST, CHOLMOD, PaStiX and SPRAL, each "
               "with its predicted regret against the tuned splits. CHOLMOD's limits are "
               "changed by editing its header and building it again. With --as pastix it prints "
               "the file for PASTIX_MODELS_CPU, or with --side gpu that for PASTIX_MODELS_GPU.",
    .flags = {PROFILE_FLAGS, &flag_csv_first, &flag_as, &flag_side, &flag_trace, &flag_mode,
              &flag_grid, &flag_triangular},
    .run = do_export};
