/* accsplit calibrate: measures this node, and stores a profile for each device and thread count. */
#include "base/clock.h"
#include "db/locate.h"
#include "tools/cli/calibration_run.h"
#include "tools/commands/commands.h"

static const struct flag flag_budget = {"budget", "SECONDS",
                                        "The time to take, for all profiles (default: 60)", 0};
static const struct flag flag_name = {
    "profile", "NAME", "The new profile's name (default: $ACCSPLIT_PROFILE, else node and time)",
    0};
static const struct flag flag_types = {"types", "sdcz", "The number types to measure (default: d)",
                                       0};
static const struct flag flag_for = {"for", "TRACE", "Aim at the shapes of this trace", 0};
static const struct flag flag_refine = {"refine", NULL, "Add to an existing profile", 0};
static const struct flag flag_resume = {
    "resume", NULL, "Go on with an interrupted calibration, for the time that it had left", 0};

static const char *read_types(const struct request *request)
{
    const char *asked = flag_text(request, &flag_types);
    if (asked && (asked[strspn(asked, ALL_TYPES ",")] || !strpbrk(asked, ALL_TYPES)))
        usage_error(request, "--types takes some of the letters s, d, c and z, not '%s'", asked);
    return asked;
}

static accsplit_status prepare(const struct request *request, struct calibration_run *run,
                               accsplit_error *error)
{
    const struct launch *launch = &run->group.launch;
    const char *aim = flag_text(request, &flag_for);
    char file[PATH_MAX];
    struct node node;
    node_identify(node_root(), &node);
    TRY(rank_group_open(&run->group, &node, error));
    if (run->targets.every_gpu && launch->ranks > 1)
        usage_error(request, "--device all is for one rank a node; with several, leave it out, and "
                             "each takes its own GPU");
    if (run->name)
        TRY(profile_check_name(run->name, error));
    if (aim)
        TRY(request_trace(request, aim, &run->aim, error));
    TRY(locate_file(run->db, file, NULL, error));
    TEXT_SET(run->path, "%s", file);
    return launch->is_parallel ? locate_own_file(file, node.host, run->path, error) : ACCSPLIT_OK;
}

/* One GPU that fails does not keep the others from being calibrated. Ranks must stay in step, so
 * among several a failure ends the run. */
static accsplit_status make_profiles(struct calibration_run *run, accsplit_error *error)
{
    const int steps = calibration_run_steps(run);
    int made = 0;
    for (int step = 0; step < steps && !calibration_run_is_interrupted(); step++) {
        accsplit_status status = calibration_run_make_profile(run, step, error);
        if (status && (steps == 1 || run->group.launch.ranks > 1))
            return status;
        if (status)
            print_message("%s", error->message);
        made += !status;
    }
    if (made < steps)
        return FAIL(error, ACCSPLIT_IO, "only %d of the %d profiles were completed", made, steps);
    return ACCSPLIT_OK;
}

static accsplit_status run(const struct request *request, accsplit_error *error)
{
    struct calibration_run run = {
        .db = flag_text(request, &flag_db),
        .device = flag_text(request, &flag_device_list),
        .has_budget = flag_text(request, &flag_budget),
        .name = profile_name_asked(flag_text(request, &flag_name)),
        .resumes = flag_text(request, &flag_resume),
        .adds = flag_text(request, &flag_resume) || flag_text(request, &flag_refine),
        .deadline = clock_seconds() + flag_number(request, &flag_budget, LEAST_BUDGET, 86400, 60)};
    target_list_read(request, &run.targets);
    run.types = read_types(request);
    if (run.adds && (calibration_run_steps(&run) > 1 || run.targets.every_gpu))
        usage_error(request, "--refine and --resume take one device and one thread count");
    accsplit_status status = prepare(request, &run, error);
    if (!status)
        status = make_profiles(&run, error);
    rank_group_close(&run.group);
    trace_free(&run.aim);
    return status;
}

const struct command command_calibrate = {
    .name = "calibrate",
    .summary = "Measure this node, and store a profile",
    .details = "Run it on an idle node, with the threads that the solver will have. Five seconds "
               "give a coarse but whole profile. Earlier profiles are kept, and so is what was "
               "measured before Ctrl-C. Lists of devices and threads give a profile for each pair. "
               "Under srun or mpirun, a node's ranks measure at the same time, and the node writes "
               "FILE.d/HOST.db for 'accsplit merge' to join.",
    .flags = {&flag_db, &flag_name, &flag_device_list, &flag_thread_list, &flag_types, &flag_budget,
              &flag_for, &flag_grid, &flag_refine, &flag_resume},
    .run = run};
