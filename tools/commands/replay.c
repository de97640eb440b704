/* accsplit replay: runs a trace's updates for real, and compares policies. */
#include <stdlib.h>

#include "calibrate/node/placement.h"
#include "evaluate/replay/replay.h"
#include "tools/cli/progress.h"
#include "tools/commands/commands.h"

#define DEFAULT_POLICIES                                                                           \
    "tuned,tracked,cpu,acc,superlu,threshold,fixed:0.25,fixed:0.5,fixed:0.75,oracle"

static const struct flag flag_policy = {
    "policy", "NAME,...",
    "Some of tuned, tracked, cpu, acc, superlu, "
    "threshold, oracle and fixed:SHARE (default: all, with shares of 0.25, 0.5 and 0.75)",
    0};
static const struct flag flag_budget = {"budget", "SECONDS",
                                        "Sample the updates to fit this time "
                                        "(default: 30)",
                                        0};
static const struct flag flag_all = {"all", NULL, "Run every update, however long that takes", 0};
static const struct flag flag_check = {"check", NULL,
                                       "Compare the result of every split that is run "
                                       "with an all-host reference",
                                       0};

struct task {
    struct trace trace;
    struct loaded loaded;
    struct placement place;
    struct replay replay;
};

static accsplit_status print_results(const struct replay *replay, enum format format,
                                     accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stdout, format,
                "policy,seconds,predicted_seconds,regret,noise_floor,panel_return_seconds,"
                "deciding_seconds,sampling_error,regret_low,regret_high");
    for (int p = 0; p < replay->policy_count; p++) {
        write_text(&table, replay->policies[p].name);
        write_real(&table, replay->results[p].seconds);
        write_real(&table, replay->results[p].predicted_seconds);
        write_real(&table, replay->results[p].regret);
        write_real(&table, replay->noise_floor);
        write_real(&table, replay->results[p].return_seconds);
        write_real(&table, policy_is_tuned(&replay->policies[p]) ? replay->deciding_seconds : NAN);
        write_real(&table, replay->results[p].sampling_error);
        write_real(&table, replay->results[p].regret_low);
        write_real(&table, replay->results[p].regret_high);
    }
    return table_end(&table, error);
}

static void print_doubts(const struct replay *replay)
{
    const double conclusive = 0.05;
    if (replay->unreached_share > conclusive)
        print_notice(
            "%.0f%% of the predicted time is in updates too long for this budget, and shorter ones "
            "stand for them; --budget %.0f reaches them all",
            100 * replay->unreached_share, ceil(replay->reaching_seconds));
    double sampling_error = replay->results[0].sampling_error;
    if (isnan(sampling_error))
        print_notice("inconclusive: one update stands for the whole trace; use a longer --budget");
    else if (sampling_error > conclusive)
        print_notice("sampling leaves the total of %s uncertain by %.0f%%; use a longer --budget",
                     replay->policies[0].name, 100 * sampling_error);
    if (replay->noise_floor > conclusive)
        print_notice(
            "inconclusive: the noise floor is %.1f%%, above %.0f%%; use a quieter node or a longer "
            "--budget",
            100 * replay->noise_floor, 100 * conclusive);
}

static void print_notes(const struct task *t)
{
    const struct replay *replay = &t->replay;
    const struct device *device = t->place.device;
    print_notice("ran %zu of %zu updates on %d host thread%s and %s", replay->updates_run,
                 t->trace.count, t->place.threads, t->place.threads == 1 ? "" : "s",
                 !device          ? "no accelerator"
                 : *device->model ? device->model
                                  : "a pool of host cores");
    fputs("accsplit: all runs together did ", stderr);
    accsplit_meter_report(&replay->meter, stderr);
    int threshold = replay_find(replay, POLICY_THRESHOLD);
    if (threshold >= 0 && replay->results[threshold].offloads)
        print_notice("the best threshold offloads updates from %.3g flop",
                     replay->policies[threshold].flops);
    if (replay->check)
        print_notice("all %zu splits match the all-host reference", replay->splits_checked);
    print_doubts(replay);
}

static accsplit_status replay_trace(const struct request *request, struct task *t,
                                    accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    struct device_name device = request_device(request);
    enum format format = request_format(request);
    struct replay *replay = &t->replay;
    TRY(request_trace(request, request->arguments[0], &t->trace, error));
    TRY(loaded_open(&selection, &t->loaded, error));
    accsplit_model *model = t->loaded.model;
    TRY(accsplit_can_split(model, replay->options.mode, error));
    if (!model->has_device)
        print_notice("every split is all host: %s",
                     accsplit_describe(model, ACCSPLIT_FIELD_NO_DEVICE));
    else if (device.kind == DEVICE_NONE)
        return FAIL(error, ACCSPLIT_INVALID,
                    "profile '%s' splits with an accelerator; name one with --device, or calibrate "
                    "with --device none",
                    t->loaded.chosen.profile.name);
    replay->model = model;
    replay->trace = &t->trace;
    TRY(placement_open(&t->place, error));
    t->place.tell = print_notice;
    TRY(placement_apply_profile(&t->place, &t->loaded.chosen.profile, model->has_device, device,
                                error));
    TRY(replay_pick(replay, error));
    struct buffer_sizes sizes = placement_least_sizes(&t->place);
    replay_include_sizes(replay, t->place.threads, &sizes);
    TRY(placement_open_workload(&t->place, &sizes, error));

    struct progress_bar bar;
    replay->progress = progress_begin(&bar, false);
    accsplit_status status = replay_run(replay, t->place.machine, error);
    progress_end(&bar);
    TRY(status);
    print_notes(t);
    return print_results(replay, format, error);
}

static accsplit_status run_replay(const struct request *request, accsplit_error *error)
{
    const char *policies = flag_text(request, &flag_policy);
    double budget = flag_number(request, &flag_budget, 0.1, 86400, 30);
    struct task task = {
        .replay = {.options = request_options(request),
                   .budget_seconds = flag_text(request, &flag_all) ? INFINITY : budget,
                   .check = flag_text(request, &flag_check)}};
    task.replay.policy_count = request_policies(request, policies ? policies : DEFAULT_POLICIES,
                                                task.replay.policies, MOST_POLICIES);
    accsplit_status status = replay_trace(request, &task, error);
    free(task.replay.picks);
    placement_close(&task.place);
    loaded_close(&task.loaded);
    trace_free(&task.trace);
    return status;
}

const struct command command_replay = {
    .name = "replay",
    .arguments = "TRACE",
    .summary = "Run a trace's updates for real, and compare policies",
    .details = "Threads and device come from the profile. Regret is a policy's time over the "
               "oracle's, less 1, so it is empty unless the oracle is among the policies. It lies "
               "between regret_low and regret_high.",
    .flags = {PROFILE_FLAGS, &flag_format, &flag_mode, &flag_from, &flag_grid, &flag_triangular,
              &flag_policy, &flag_budget, &flag_all, &flag_check},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_replay};
