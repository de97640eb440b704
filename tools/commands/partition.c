/* accsplit partition: splits a trace's updates, and predicts their times. */
#include <stdlib.h>

#include "partition/update/blocks.h"
#include "partition/update/split.h"
#include "partition/update/totals.h"
#include "tools/cli/describe.h"
#include "tools/cli/matrix_plan.h"
#include "tools/commands/commands.h"

enum { MOST_LISTED = 32 };

static const struct flag flag_fixed = {"fixed", "CPU_SHARE",
                                       "Also the fixed split that gives the host "
                                       "this share; --steps and --explain then follow it",
                                       0};
static const struct flag flag_policy = {"policy", "NAME,...",
                                        "The policies to total (default: "
                                        "tuned,cpu,acc,superlu,threshold)",
                                        0};
static const struct flag flag_steps = {"steps", NULL, "Print each update's split", 0};
static const struct flag flag_explain = {"explain", "STEP",
                                         "Print every split of one update, counted "
                                         "from 0, and why one was chosen",
                                         0};

struct task {
    const struct request *request;
    enum format format;
    accsplit_options options;
    struct policy policies[MOST_LISTED + 1];
    int policy_count;
    struct policy followed; /* by --steps and --explain */
    struct trace trace;
    struct loaded loaded;
};

static accsplit_status print_totals(struct task *t, accsplit_error *error)
{
    struct totals totals[MOST_LISTED + 1];
    for (int p = 0; p < t->policy_count; p++)
        TRY(policy_totals(&t->policies[p], t->loaded.model, t->trace.updates, t->trace.count,
                          &t->options, &totals[p], error));
    struct table_writer table;
    table_begin(&table, stdout, t->format,
                "policy,seconds,offloaded_updates,offloaded_flop_share,panel_return_seconds");
    for (int p = 0; p < t->policy_count; p++) {
        write_text(&table, t->policies[p].name);
        write_real(&table, totals[p].seconds);
        write_int(&table, (int64_t)totals[p].offloaded);
        write_real(&table, totals[p].flops > 0 ? totals[p].acc_flops / totals[p].flops : 0);
        write_real(&table, totals[p].return_seconds);
    }
    return table_end(&table, error);
}

static void write_split(struct table_writer *table, const accsplit_split *split)
{
    write_int(table, split->acc_blocks);
    write_int(table, split->acc_cols);
    write_real(table, split->cpu_seconds);
    write_real(table, split->acc_seconds);
    write_real(table, split->seconds);
    write_int(table, split->host_threads);
}

#define SPLIT_COLUMNS "acc_blocks,acc_cols,cpu_seconds,acc_seconds,seconds,host_threads"

static accsplit_status print_steps(struct task *t, accsplit_error *error)
{
    struct table_writer table;
    accsplit_status status = ACCSPLIT_OK;
    table_begin(&table, stdout, t->format, "step,m,n,k," SPLIT_COLUMNS);
    for (size_t i = 0; i < t->trace.count && !status; i++) {
        const accsplit_update *update = &t->trace.updates[i];
        struct decision decision;
        status =
            policy_decide(&t->followed, t->loaded.model, update, &t->options, &decision, error);
        write_int(&table, (int64_t)i);
        write_int(&table, blocks_total(&update->l));
        write_int(&table, blocks_total(&update->u));
        write_int(&table, update->k);
        write_split(&table, &decision.split);
    }
    TRY(table_end(&table, error));
    return status;
}

static void describe_step(const struct task *t, int step, const accsplit_split *chosen)
{
    const accsplit_model *model = t->loaded.model;
    const accsplit_update *update = &t->trace.updates[step];
    accsplit_shape shape = {
        .m = blocks_total(&update->l), .n = blocks_total(&update->u), .k = update->k};
    describe_line(
        "Step", "%d: m = %d in %d blocks, n = %d in %d blocks, k = %d, %.4g Mflop%s, %s mode", step,
        shape.m, update->l.count, shape.n, update->u.count, shape.k,
        1e-6 * flops_of_run(model->type, update, t->options.triangular, t->options.end, shape.n),
        t->options.triangular ? ", triangular" : "", mode_name(t->options.mode));
    describe_line("Split", "the %s takes %d of %d blocks under %s: %s",
                  accelerator_noun(&t->loaded.chosen.profile), chosen->acc_blocks, update->u.count,
                  t->followed.name, accsplit_reason_text(chosen->reason));
    accsplit_estimate gemm;
    if (!accsplit_estimate_kernel(model, "acc_gemm", &shape, &gemm, NULL)) {
        size_t panel = model->element_bytes * (size_t)shape.k;
        describe_line(
            "Parts", "offloading it all, each timed alone: send L %s, send U %s, %sGEMM %s%s",
            seconds_in_words(accsplit_send_seconds(model, panel * (size_t)shape.m)).text,
            t->options.triangular
                ? "none, as it is part of L"
                : seconds_in_words(accsplit_send_seconds(model, panel * (size_t)shape.n)).text,
            t->options.triangular ? "the rectangle's " : "", seconds_in_words(gemm.seconds).text,
            gemm.extrapolated ? " (extrapolated)" : "");
    }
    putchar('\n');
}

static accsplit_status explain(struct task *t, int step, accsplit_error *error)
{
    if ((size_t)step >= t->trace.count)
        return FAIL(error, ACCSPLIT_INVALID, "%s has no step %d; its steps run from 0 to %zu",
                    t->request->arguments[0], step, t->trace.count - 1);
    const accsplit_model *model = t->loaded.model;
    const accsplit_update *update = &t->trace.updates[step];
    struct decision chosen;
    TRY(policy_decide(&t->followed, model, update, &t->options, &chosen, error));
    int most = model->has_device ? update->u.count : 0;
    accsplit_split *each = calloc((size_t)most + 1, sizeof *each);
    if (!each)
        return FAIL_NO_MEMORY(error);
    split_each(model, update, &t->options, most, each);
    accsplit_split_at(model, update, &t->options, chosen.split.acc_blocks,
                      &each[chosen.split.acc_blocks]);
    if (t->format == FORMAT_TABLE)
        describe_step(t, step, &chosen.split);
    struct table_writer table;
    table_begin(&table, stdout, t->format, SPLIT_COLUMNS ",chosen");
    for (int blocks = 0; blocks <= most; blocks++) {
        each[blocks].acc_blocks = blocks;
        write_split(&table, &each[blocks]);
        if (blocks == chosen.split.acc_blocks)
            write_text(&table, accsplit_reason_text(chosen.split.reason));
        else
            write_empty(&table);
    }
    free(each);
    return table_end(&table, error);
}

static void read_policies(struct task *t)
{
    const char *list = flag_text(t->request, &flag_policy);
    t->policy_count = request_policies(t->request, list ? list : "tuned,cpu,acc,superlu,threshold",
                                       t->policies, MOST_LISTED);
    for (int p = 0; p < t->policy_count; p++)
        if (t->policies[p].kind == POLICY_ORACLE || t->policies[p].kind == POLICY_TRACKED)
            usage_error(t->request, "policy %s needs measurements; 'accsplit replay' has it",
                        t->policies[p].name);
    t->followed = policy_of(POLICY_TUNED);
    if (flag_text(t->request, &flag_fixed))
        t->followed = t->policies[t->policy_count++] =
            policy_fixed(flag_number(t->request, &flag_fixed, 0, 1, 0));
}

static accsplit_status partition(struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(t->request);
    int step = flag_int(t->request, &flag_explain, 0, INT_MAX, -1);
    bool steps = flag_text(t->request, &flag_steps);
    if (steps && step >= 0)
        usage_error(t->request, "give --steps or --explain, not both");
    read_policies(t);
    TRY(request_trace(t->request, t->request->arguments[0], &t->trace, error));
    TRY(loaded_open(&selection, &t->loaded, error));
    TRY(accsplit_can_split(t->loaded.model, t->options.mode, error));
    const struct profile *profile = &t->loaded.chosen.profile;
    if (!t->loaded.model->has_device)
        print_notice("every split is all host, because profile '%s' has no accelerator: %s",
                     profile->name, accsplit_describe(t->loaded.model, ACCSPLIT_FIELD_NO_DEVICE));
    struct confidence confidence = {0};
    TRY(confidence_add_updates(&confidence, t->loaded.model, &t->trace, &t->followed, &t->options,
                               error));
    warn_of_prices(t->followed.name, model_timed_updates(t->loaded.model, t->options.mode),
                   &confidence);
    if (step >= 0)
        return explain(t, step, error);
    if (steps)
        return print_steps(t, error);
    if (t->format == FORMAT_TABLE)
        print_notice("predicted for %zu updates in %s mode, from profile '%s' (%s)", t->trace.count,
                     mode_name(t->options.mode), profile->name, profile->device);
    return print_totals(t, error);
}

static accsplit_status do_partition(const struct request *request, accsplit_error *error)
{
    struct task task = {
        .request = request, .format = request_format(request), .options = request_options(request)};
    accsplit_status status = partition(&task, error);
    loaded_close(&task.loaded);
    trace_free(&task.trace);
    return status;
}

const struct command command_partition = {
    .name = "partition",
    .arguments = "TRACE",
    .summary = "Split a trace's updates, and predict their times",
    .details = "A trace has one update a line: k nl r_1 .. r_nl nu c_1 .. c_nu. A TRACE of - is "
               "standard input.",
    .flags = {PROFILE_FLAGS, &flag_format, &flag_mode, &flag_from, &flag_grid, &flag_triangular,
              &flag_fixed, &flag_policy, &flag_steps, &flag_explain},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = do_partition};
