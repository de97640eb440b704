/* accsplit calibrate: measures this node, and stores a profile for each device and thread count. */
#include "base/clock.h"
#include "db/choose.h"
#include "evaluate/advice/plan_set.h"
#include "tools/cli/calibration_output.h"
#include "tools/cli/matrix_plan.h"
#include "tools/cli/target_list.h"
#include "tools/commands/commands.h"

static const struct flag flag_budget = {"budget", "SECONDS",
                                        "The time to take, for all profiles (default: 60)", 0};
static const struct flag flag_name = {
    "profile", "NAME", "The new profile's name (default: $ACCSPLIT_PROFILE, else node and time)",
    0};
static const struct flag flag_types = {
    "types", "sdcz", "The number types to measure (default: d, or z for a complex matrix)", 0};
static const struct flag flag_for = {
    "for", "MATRIX|TRACE", "Aim at the shapes of this matrix's plans, or of this trace", 0};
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

struct aim_input {
    struct input input;
    accsplit_structure structure;
};

/* A matrix's analysis is not charged to the budget. */
static accsplit_status read_aim(const struct request *request, struct calibration_run *run,
                                struct aim_input *aim, accsplit_error *error)
{
    double before = clock_seconds();
    TRY(input_read_file(request, flag_text(request, &flag_for), FOR_REPORT, NULL, &aim->input,
                        error));
    TRY(input_order(request, NULL, &aim->input, error));
    run->deadline += clock_seconds() - before;
    if (aim->input.trace.count)
        run->aim.trace = &aim->input.trace;
    if (!aim->input.matrix.is_matrix)
        return ACCSPLIT_OK;
    aim->structure = analysis_structure(&aim->input.matrix);
    run->aim.structure = &aim->structure;
    if (aim->input.matrix.is_complex && !run->types && !run->adds)
        run->types = "z";
    return ACCSPLIT_OK;
}

static accsplit_status make_profiles(const struct request *request, struct calibration_run *run,
                                     struct aim_input *aim, accsplit_error *error)
{
    TRY(calibration_run_open(run, error));
    if (run->targets.every_gpu && run->group.launch.ranks > 1)
        usage_error(request, "--device all is for one rank a node; with several, leave it out, and "
                             "each takes its own GPU");
    if (flag_text(request, &flag_for))
        TRY(read_aim(request, run, aim, error));
    return calibration_run_make_profiles(run, error);
}

static accsplit_status run_calibrate(const struct request *request, accsplit_error *error)
{
    struct calibration_run run = {
        .db = flag_text(request, &flag_db),
        .device = flag_text(request, &flag_device_list),
        .types = read_types(request),
        .has_budget = flag_text(request, &flag_budget),
        .name = profile_name_asked(flag_text(request, &flag_name)),
        .resumes = flag_text(request, &flag_resume),
        .adds = flag_text(request, &flag_resume) || flag_text(request, &flag_refine),
        .deadline = clock_seconds() + flag_number(request, &flag_budget, LEAST_BUDGET, 86400, 60)};
    target_list_read(request, &run.targets);
    if (run.adds && (target_list_profiles(&run.targets) > 1 || run.targets.every_gpu))
        usage_error(request, "--refine and --resume take one device and one thread count");
    struct progress_bar bar;
    calibration_output_attach(&run, &bar);
    struct aim_input aim = {0};
    accsplit_status status = make_profiles(request, &run, &aim, error);
    calibration_run_close(&run);
    input_free(&aim.input);
    return status;
}

const struct command command_calibrate = {
    .name = "calibrate",
    .summary = "Measure this node, and store a profile",
    .details = "Run it on an idle node, with the threads that the solver will have. Five seconds "
               "give a coarse but whole profile. Earlier profiles are kept, and so is what was "
               "measured before Ctrl-C. Lists of devices and threads give a profile for each pair. "
               "Under srun or mpirun, a node's ranks measure at the same time, and the node writes "
               "FILE.d/HOST.db for 'accsplit merge' to join. " MATRIX_FILES,
    .flags = {&flag_db, &flag_name, &flag_device_list, &flag_thread_list, &flag_types, &flag_budget,
              &flag_for, &flag_grid, &flag_refine, &flag_resume},
    .run = run_calibrate};
