/* accsplit plan: where a matrix's factorization should run, and how long it takes. */
#include <stdlib.h>

#include "device/system_blas.h"
#include "evaluate/advice/plan_run.h"
#include "exec/executor.h"
#include "tools/cli/describe.h"
#include "tools/cli/matrix_plan.h"
#include "tools/cli/plan_tables.h"
#include "tools/commands/commands.h"

static const struct flag flag_steps = {"steps", NULL, "List where each supernode is factored", 0};
static const struct flag flag_schedule = {"schedule", NULL,
                                          "List each worker's tasks, with their times", 0};
static const struct flag flag_run = {"run", NULL, "Really factor, and measure each policy", 0};
static const struct flag flag_rounds = {"rounds", "N", "Run each policy N times (default: 3)", 0};
static const struct flag flag_policy = {
    "policy", "NAME,...",
    "Those to run (default: all), or the one to list (default: planned): " PLAN_POLICY_NAMES, 0};

struct task {
    enum format format;
    bool runs, lists;
    int listed; /* the policy */
    struct input input;
    struct loaded loaded;
    struct system_blas blas;
    accsplit_exec *exec;
    double capacity_bytes;
    struct plan_set set;
    struct plan_run run;
};

static void read_request(const struct request *request, struct task *t)
{
    const char *names = flag_text(request, &flag_policy);
    int asks = !!flag_text(request, &flag_steps) + !!flag_text(request, &flag_schedule);
    t->format = request_format(request);
    t->runs = flag_text(request, &flag_run);
    t->lists = asks;
    t->run.rounds = flag_int(request, &flag_rounds, 1, 1000, 3);
    if (asks + t->runs > 1)
        usage_error(request, "give only one of --steps, --schedule and --run");
    if (names && (t->lists ? strchr(names, ',') != NULL : !t->runs))
        usage_error(request, "--policy takes a list with --run, or one with --steps or --schedule");
    for (int policy = 0; policy < PLAN_POLICIES; policy++)
        t->run.wanted[policy] = !names;
    for (const char *name = names; name; name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL) {
        t->listed = choice_index(PLAN_POLICY_NAMES, name, strcspn(name, ","));
        if (t->listed < 0)
            usage_error(request, "--policy takes %s, not '%s'", PLAN_POLICY_NAMES, names);
        t->run.wanted[t->listed] = true;
    }
    flag_choice(request, &flag_form);
    request_capacity(request);
    request_factorizations(request);
}

/* What is run must fit the device that is there, whatever --device-memory says. */
static accsplit_status open_executor(const struct request *request, struct task *t,
                                     accsplit_error *error)
{
    const accsplit_model *model = t->loaded.model;
    struct device_name device = request_device(request);
    bool offloads = false;
    for (int policy = 0; policy < PLAN_POLICIES; policy++)
        offloads |= t->run.wanted[policy] && policy != ACCSPLIT_PLAN_CPU;
    accsplit_exec_settings settings = {
        .model = model,
        .device = device.kind == DEVICE_AUTO ? NULL : flag_text(request, &flag_device),
        .threads = request_selection(request).threads};
    TRY(system_blas_load(error));
    system_blas_find(&t->blas);
    TRY(executor_open(&settings, &t->blas.blas, NULL, NULL, &t->exec, error));
    t->capacity_bytes = device.kind == DEVICE_NONE ? 0 : request_capacity(request);
    if (!offloads || !model->has_device || t->capacity_bytes == 0)
        return ACCSPLIT_OK;
    size_t room;
    accsplit_status status = accsplit_cholesky_room(t->exec, &room, error);
    if (status)
        return FAIL(error, status, "%s; name another with --device, or give --device none",
                    error->message);
    t->capacity_bytes = fmin(t->capacity_bytes, (double)room);
    return ACCSPLIT_OK;
}

static accsplit_status measure(struct task *t, accsplit_error *error)
{
    const struct analysis *matrix = &t->input.matrix;
    TRY(plan_run(&t->run, t->exec, &t->set, matrix, error));
    accsplit_exec_totals totals;
    accsplit_exec_report(t->exec, &totals);
    int planned_threads = plan_set_summary(&t->set, ACCSPLIT_PLAN_BEST)->threads;
    if (totals.threads < planned_threads)
        print_notice(
            "ran on %d of the plan's %d threads, so the measured times are not the predicted ones",
            totals.threads, planned_threads);
    if (!t->run.is_made_up)
        return ACCSPLIT_OK;
    const char *cause = "has values that do not fit the type";
    if (!matrix->has_values)
        cause = "has no values";
    else if (matrix->is_lu && t->run.bad_column >= 0)
        cause = "is singular, or needs pivots from outside a diagonal block";
    else if (!matrix->is_lu && (!matrix->lower.values || t->run.bad_column >= 0))
        cause = "is not positive definite";
    print_notice("%s %s, so it was factored with diagonally dominant values on its pattern",
                 t->input.name, cause);
    return ACCSPLIT_OK;
}

static void describe_plan(const struct task *t, const accsplit_plan_summary *plan)
{
    const char *noun = accelerator_noun(&t->loaded.chosen.profile);
    const accsplit_plan_device *device = plan->device;
    if (!plan->devices) {
        describe_line("Plan", "all on the host%s%s", *plan->why_host ? ": " : "", plan->why_host);
        return;
    }
    describe_line(
        "Plan", "the %s does %s of the flops in %s of its memory; %s go to it, and %s back", noun,
        share_in_words(device->flops / larger(plan->flops, 1)).text,
        bytes_in_words((double)device->peak_bytes).text, bytes_in_words(device->sent_bytes).text,
        bytes_in_words(device->received_bytes).text);
    if (model_has(t->loaded.model, ACC_CONTEXT))
        describe_line("Start-up", "%s once in each run, which the times %s",
                      seconds_in_words(device->start_up_seconds).text,
                      t->set.factorizations ? "share" : "leave out");
    else
        describe_line("Start-up", "left out, since the profile lacks its cost");
}

static void describe(const struct task *t)
{
    const struct profile *profile = &t->loaded.chosen.profile;
    const accsplit_plan_summary *plan = plan_set_summary(&t->set, t->lists ? t->listed : 0);
    char text[2 * NODE_TEXT];
    describe_line("Profile", "%s (%s), type %c, %d host thread%s", profile->name, profile->device,
                  plan->type, plan->threads, plan->threads == 1 ? "" : "s");
    matrix_in_words(&t->input.matrix, text, sizeof text);
    describe_line("Matrix", "%s%s", text,
                  t->run.is_made_up ? "; run with diagonally dominant values" : "");
    describe_line("Factor", "%s%s in %lld supernodes, %.4g Gflop, ordered by %s",
                  t->input.matrix.is_lu ? "LU, " : "", bytes_in_words(plan->factor_bytes).text,
                  (long long)plan->supernodes, 1e-9 * plan->flops, t->input.matrix.ordering);
    describe_plan(t, plan);
    struct whole_solve whole =
        whole_solve_of(&t->input.matrix, t->set.plan[ACCSPLIT_PLAN_BEST], t->set.factorizations);
    whole_solve_in_words(&whole, text, sizeof text);
    describe_line("In all", "%s for %s",
                  seconds_in_words(whole_solve_seconds(&whole, plan->seconds)).text, text);
    putchar('\n');
}

static accsplit_status plan(const struct request *request, struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    read_request(request, t);
    TRY(input_read(request, FOR_PLAN, NULL, &t->input, error));
    input_choose_form(request, &t->input);
    selection.type = input_type(request, &t->input);
    TRY(loaded_open(&selection, &t->loaded, error));
    TRY(input_order(request, t->loaded.model, &t->input, error));
    if (t->runs)
        TRY(open_executor(request, t, error));
    else
        t->capacity_bytes = find_capacity(request, &t->loaded);
    accsplit_structure structure = analysis_structure(&t->input.matrix);
    TRY(plan_set_make(t->loaded.model, &structure,
                      request_plan_options(request, &t->loaded, t->capacity_bytes), &t->set,
                      error));
    const accsplit_plan *listed = t->set.plan[t->lists ? t->listed : ACCSPLIT_PLAN_BEST];
    warn_of_plan(&t->input, t->loaded.model, listed);
    if (t->runs)
        TRY(measure(t, error));
    if (t->format == FORMAT_TABLE)
        describe(t);
    if (flag_text(request, &flag_steps))
        return print_placements(listed, t->format, error);
    if (flag_text(request, &flag_schedule))
        return print_schedule(listed, t->format, error);
    return print_policies(&t->set, t->runs ? &t->run : NULL, &t->input.matrix, t->format, error);
}

static accsplit_status do_plan(const struct request *request, accsplit_error *error)
{
    struct task task = {0};
    accsplit_status status = plan(request, &task, error);
    accsplit_exec_close(task.exec);
    plan_set_free(&task.set);
    loaded_close(&task.loaded);
    input_free(&task.input);
    return status;
}

const struct command command_plan = {
    .name = "plan",
    .arguments = "MATRIX",
    .summary = "Place a matrix's whole factorization, and compare policies",
    .details = "The ordering is chosen by price, or is CHOLMOD's with --keep-ordering. 'planned' "
               "is accsplit's plan, 'cpu' "
               "the best on the host alone, 'acc' all on the accelerator, 'cholmod' and 'ssids' "
               "those solvers' rules, and 'bound' a time that no plan can beat. " MATRIX_FILES,
    .flags = {PROFILE_FLAGS, &flag_format, &flag_form, &flag_device_memory, &flag_factorizations,
              &flag_keep_ordering, &flag_steps, &flag_schedule, &flag_run, &flag_rounds,
              &flag_policy},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = do_plan};
