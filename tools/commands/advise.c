/* accsplit advise: whether the accelerator pays for a matrix on this node. */
#include "base/quota.h"
#include "device/device.h"
#include "partition/totals.h"
#include "tools/cli/describe.h"
#include "tools/cli/matrix_input.h"
#include "tools/commands/commands.h"

static const struct flag flag_trace = {"trace", "FILE", "Save the trace", 0};
static const struct flag flag_memory = {
    "device-memory", "GB", "The accelerator's memory (default: what is free on this node's)", 0};

static const enum policy_kind kinds[] = {POLICY_TUNED, POLICY_CPU, POLICY_ACC, POLICY_SUPERLU,
                                         POLICY_THRESHOLD};

struct advice {
    struct totals totals;
    double saved_seconds, device_bytes, start_up_seconds;
    double factorizations; /* that repay the start-up; NaN if none do, or it is not known */
};

struct task {
    struct input input;
    struct loaded loaded;
    double capacity_bytes; /* NaN if it is not known */
    double factor_bytes;
    struct advice advice[MODES][COUNT(kinds)];
};

static double find_capacity(const struct request *request, const struct profile *profile)
{
    struct device_name name;
    struct device *device;
    if (flag_text(request, &flag_memory) || device_name_parse(profile->device, &name, NULL))
        return 1e9 * flag_number(request, &flag_memory, 0, 1e9, NAN);
    if (name.kind == DEVICE_POOL)
        return quota_available_bytes(node_root());
    if (name.kind != DEVICE_CUDA || cuda_load(name.number, &device, NULL))
        return NAN;
    double bytes = device->free_bytes;
    device->ops->close(device);
    return bytes;
}

static accsplit_status weigh_mode(struct task *t, accsplit_options options, accsplit_error *error)
{
    const accsplit_model *model = t->loaded.model;
    struct advice *advice = t->advice[options.mode];
    for (int p = 0; p < COUNT(kinds); p++) {
        struct policy policy = policy_of(kinds[p]);
        TRY(policy_totals(&policy, model, t->input.trace.updates, t->input.trace.count, &options,
                          &advice[p].totals, error));
    }
    for (struct advice *a = advice; a < advice + COUNT(kinds); a++) {
        bool holds_factors = options.mode == ACCSPLIT_RESIDENT && a->totals.offloaded;
        a->saved_seconds = advice[POLICY_CPU].totals.seconds - a->totals.seconds -
                           larger(a->totals.return_seconds, 0);
        a->device_bytes = a->totals.buffer_bytes + (holds_factors ? t->factor_bytes : 0);
        a->start_up_seconds = model_has(model, ACC_CONTEXT)
                                  ? model_start_up_seconds(model, a->totals.buffer_bytes)
                                  : NAN;
        a->factorizations =
            a->saved_seconds > 0 ? ceil(a->start_up_seconds / a->saved_seconds) : NAN;
    }
    return ACCSPLIT_OK;
}

static const char *fits(const struct task *t, const struct advice *a)
{
    if (a->device_bytes > 0 && isnan(t->capacity_bytes))
        return "unknown";
    return a->device_bytes > t->capacity_bytes ? "no" : "yes";
}

static accsplit_status print_table(const struct task *t, enum format format, accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stdout, format,
                "mode,policy,seconds,panel_return_seconds,gflop,offloaded_flop_share,device_bytes,"
                "fits,factorizations_to_repay");
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++) {
        for (int p = 0; p < COUNT(kinds); p++) {
            const struct advice *a = &t->advice[mode][p];
            write_text(&table, mode_name(mode));
            write_text(&table, policy_of(kinds[p]).name);
            write_real(&table, a->totals.seconds);
            write_real(&table, a->totals.return_seconds);
            write_real(&table, 1e-9 * a->totals.flops);
            write_real(&table, a->totals.acc_flops / larger(a->totals.flops, 1));
            write_real(&table, a->device_bytes);
            write_text(&table, fits(t, a));
            write_real(&table, a->factorizations);
        }
    }
    return table_end(&table, error);
}

/* The host is given its faster way, whichever mode the accelerator is used in. */
static void describe_verdict(const struct task *t)
{
    const char *noun = accelerator_noun(&t->loaded.chosen.profile);
    double host =
        smaller(t->advice[0][POLICY_CPU].totals.seconds, t->advice[1][POLICY_CPU].totals.seconds);
    double best_seconds = 0.95 * host;
    int best = -1;
    for (int mode = 0; mode < MODES; mode++) {
        const struct advice *a = &t->advice[mode][POLICY_TUNED];
        double seconds = t->advice[mode][POLICY_CPU].totals.seconds - a->saved_seconds;
        if (seconds < best_seconds && !(a->device_bytes > t->capacity_bytes)) {
            best_seconds = seconds;
            best = mode;
        }
    }
    if (!t->loaded.model->has_device) {
        describe_line("Verdict", "stay on the host: %s",
                      accsplit_describe(t->loaded.model, ACCSPLIT_FIELD_NO_DEVICE));
    } else if (best < 0) {
        describe_line(
            "Verdict",
            "the %s does not pay: no mode that fits its memory saves 5%% of the host's %.3g s",
            noun, host);
    } else {
        double start_up = t->advice[best][POLICY_TUNED].start_up_seconds;
        describe_line("Verdict",
                      "the %s pays: in %s mode the updates take %.3g s, against %.3g s on the host",
                      noun, mode_name(best), best_seconds, host);
        if (isnan(start_up))
            describe_line("Start-up", "not counted, since the profile does not have its cost");
        else
            describe_line("Start-up", "%.3g s, which %.0f factorization(s) repay", start_up,
                          ceil(start_up / (host - best_seconds)));
    }
}

static void describe(const struct task *t)
{
    describe_line("Profile", "%s (%s), type %c", t->loaded.chosen.profile.name,
                  t->loaded.chosen.profile.device, t->loaded.model->type);
    describe_line("Updates", "%zu, with %.4g Gflop", t->input.trace.count,
                  1e-9 * t->advice[0][0].totals.flops);
    if (isnan(t->capacity_bytes))
        describe_line("Factors", "%.3g GB; give --device-memory to see whether they fit",
                      1e-9 * t->factor_bytes);
    else
        describe_line("Factors", "%.3g GB, which %s in %.3g GB", 1e-9 * t->factor_bytes,
                      t->factor_bytes <= t->capacity_bytes ? "fit" : "do not fit",
                      1e-9 * t->capacity_bytes);
    describe_verdict(t);
    putchar('\n');
}

static accsplit_status advise(const struct request *request, struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    accsplit_options options = request_options(request);
    enum format format = request_format(request);
    TRY(input_read(request, FOR_ADVICE, flag_text(request, &flag_trace), &t->input, error));
    selection.type = input_type(request, &t->input);
    TRY(loaded_open(&selection, &t->loaded, error));
    t->capacity_bytes = find_capacity(request, &t->loaded.chosen.profile);
    for (size_t i = 0; i < t->input.trace.count; i++)
        t->factor_bytes += panel_bytes(selection.type, &t->input.trace.updates[i]);
    for (options.mode = 0; options.mode < (accsplit_mode)MODES; options.mode++)
        TRY(weigh_mode(t, options, error));
    if (format == FORMAT_TABLE)
        describe(t);
    TRY(print_table(t, format, error));
    const char *caveat = "Only the updates are counted, not panel factorization or communication.";
    if (format == FORMAT_TABLE)
        printf("\n%s\n", caveat);
    else
        say("%s", caveat);
    return ACCSPLIT_OK;
}

static accsplit_status run(const struct request *request, accsplit_error *error)
{
    struct task task = {0};
    accsplit_status status = advise(request, &task, error);
    loaded_close(&task.loaded);
    input_free(&task.input);
    return status;
}

const struct command command_advise = {
    .name = "advise",
    .arguments = "MATRIX.mtx|TRACE",
    .summary = "Say whether the accelerator pays for a matrix",
    .details =
        "A matrix goes through SuperLU_DIST's own analysis. A complex one is priced as type z "
        "unless --type is given. For a compressed file, pipe it in and name - instead.",
    .flags = {PROFILE_FLAGS, &flag_format, &flag_grid, &flag_trace, &flag_memory},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run};
