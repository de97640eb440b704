/* accsplit diff: compares two profiles, kernel by kernel. */
#include "model/compare.h"
#include "tools/cli/describe.h"
#include "tools/commands/commands.h"

static const struct flag flag_second_db = {
    "second-db", "FILE", "The database of the second profile (default: that of the first)", 0};

static const char *const verdicts[] = {
    [SAME] = "same",       [FASTER] = "faster",         [SLOWER] = "slower",
    [MIXED] = "mixed",     [ONLY_FIRST] = "only_first", [ONLY_SECOND] = "only_second",
    [TOO_FEW] = "unknown",
};

struct diff_input {
    struct chosen chosen;
    accsplit_model *model;
    struct samples samples;
};

static accsplit_status load(const accsplit_selection *selection, struct diff_input *input,
                            accsplit_error *error)
{
    struct node node;
    node_identify(node_root(), &node);
    TRY(profile_choose(selection, &node, &input->chosen, error));
    input->model = chosen_model(&input->chosen, selection->type);
    profile_read_samples(&input->chosen.db, input->chosen.profile.id, &input->samples);
    return db_close(&input->chosen.db, error);
}

static void describe_text(const char *label, const char *first, const char *second)
{
    if (strcmp(first, second) != 0)
        describe_line(label, "%s -> %s", *first ? first : "none", *second ? second : "none");
}

static void describe_fingerprints(const struct profile *a, const struct profile *b)
{
    describe_line("Profile", "%s -> %s", a->name, b->name);
    describe_text("Node", a->node, b->node);
    describe_text("Hardware", a->hardware_key, b->hardware_key);
    describe_text("Device", a->device, b->device);
    describe_text("GPU", a->gpu, b->gpu);
    describe_text("Driver", a->driver, b->driver);
    describe_text("Link", a->link, b->link);
    describe_text("BLAS", a->blas, b->blas);
    if (a->threads != b->threads)
        describe_line("Threads", "%d -> %d", a->threads, b->threads);
    if (a->ranks_per_device != b->ranks_per_device)
        describe_line("Ranks", "%d -> %d on the device", a->ranks_per_device, b->ranks_per_device);
    putchar('\n');
}

static accsplit_status print_differences(const struct diff_input inputs[2], enum format format,
                                         accsplit_error *error)
{
    const struct compared pair[] = {{inputs[0].model, &inputs[0].samples},
                                    {inputs[1].model, &inputs[1].samples}};
    struct difference differences[TABLE_KERNELS];
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++)
        TRY(kernel_compare(pair, kernel, &differences[kernel], error));
    if (format == FORMAT_TABLE)
        describe_fingerprints(&inputs[0].chosen.profile, &inputs[1].chosen.profile);
    struct table_writer table;
    table_begin(&table, stdout, format,
                "kernel,shapes,change,small_change,large_change,noise,verdict");
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        const struct difference *d = &differences[kernel];
        if (d->verdict == IN_NEITHER)
            continue;
        write_text(&table, kernel_name(kernel));
        write_int(&table, (int64_t)d->shapes);
        const double fractions[] = {d->change, d->small_change, d->large_change, d->noise};
        for (int i = 0; i < COUNT(fractions); i++)
            write_real(&table, round(1e3 * fractions[i]) / 1e3 + 0.0); /* and no "-0" */
        write_text(&table, verdicts[d->verdict]);
    }
    return table_end(&table, error);
}

static accsplit_status do_diff(const struct request *request, accsplit_error *error)
{
    enum format format = request_format(request);
    accsplit_selection selection = request_selection(request);
    struct diff_input inputs[2] = {0};
    accsplit_status status = ACCSPLIT_OK;
    for (int i = 0; i < 2 && !status; i++) {
        selection.profile = request->arguments[i];
        if (i && flag_text(request, &flag_second_db))
            selection.db = flag_text(request, &flag_second_db);
        status = load(&selection, &inputs[i], error);
    }
    if (!status)
        status = print_differences(inputs, format, error);
    for (int i = 0; i < 2; i++) {
        accsplit_close(inputs[i].model);
        samples_free(&inputs[i].samples);
    }
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .arguments = "FIRST SECOND",
    .summary = "Compare two profiles, kernel by kernel",
    .details = "FIRST and SECOND are profiles' names. A change is the second's time over the "
               "first's, less 1. It is real if it exceeds the noise of the two profiles, or twice "
               "that among the small, middling or large shapes alone.",
    .flags = {&flag_db, &flag_second_db, &flag_type, &flag_format},
    .least_arguments = 2,
    .most_arguments = 2,
    .run = do_diff};
