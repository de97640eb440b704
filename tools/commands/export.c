/* accsplit export: prints a profile's samples. */
#include "tools/cli/describe.h"
#include "tools/commands/commands.h"

static const struct flag flag_csv_first = {"format", "table|csv|json",
                                           "How to print (default: csv)", 0};

static accsplit_status run(const struct request *request, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    enum format format = flag_text(request, &flag_format) ? request_format(request) : FORMAT_CSV;
    struct node node;
    struct chosen chosen;
    struct samples samples = {0};
    node_identify(node_root(), &node);
    TRY(profile_choose(&selection, &node, &chosen, error));
    profile_read_samples(&chosen.db, chosen.profile.id, &samples);
    accsplit_status status = db_close(&chosen.db, error);
    if (!status)
        status = print_samples(stdout, format, &samples, error);
    samples_free(&samples);
    return status;
}

const struct command command_export = {
    .name = "export",
    .summary = "Print a profile's samples, as import reads them",
    .details = "Every sample of every type is printed, in the order that it was stored.",
    .flags = {PROFILE_FLAGS, &flag_csv_first},
    .run = run};
