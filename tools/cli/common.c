/* The options that several subcommands share, and what they select. */
#include "tools/cli/common.h"

#include <stdlib.h>

#include "calibrate/node/fingerprint.h"

const struct flag flag_db = {
    "db", "FILE", "The database (default: $ACCSPLIT_DB, else ~/.local/share/accsplit/profiles.db)",
    0};
const struct flag flag_profile = {"profile", "NAME",
                                  "The profile (default: $ACCSPLIT_PROFILE, else "
                                  "the best fit for this node)",
                                  0};
const struct flag flag_device = {"device", "DEVICE",
                                 "auto, none, cuda:N, or pool:N for N host cores "
                                 "that act as an accelerator (default: auto)",
                                 0};
const struct flag flag_threads = {"threads", "N",
                                  "Host threads (default: $OMP_NUM_THREADS, else the "
                                  "cores that this process may use)",
                                  0};
const struct flag flag_type = {"type", "d|s|c|z", "The number type (default: d)", 0};
const struct flag flag_format = {"format", "table|csv|json", "How to print (default: table)", 0};
const struct flag flag_mode = {"mode", "resident|roundtrip",
                               "Where the destination lives: on the "
                               "accelerator, or on the host (default: resident)",
                               0};
const struct flag flag_from = {"from", "leading|trailing",
                               "The end of U from which the accelerator "
                               "takes blocks (default: leading)",
                               0};
const struct flag flag_grid = {"grid", "PxQ", "Take one rank's share on a process grid", 0};
const struct flag flag_triangular = {
    "triangular", NULL, "Work only the pairs on or below the diagonal, as Cholesky and LDL^T do",
    0};

const struct flag flag_keep_ordering = {
    "keep-ordering", NULL,
    "Keep the solver's own ordering, rather than choose one by price (default: "
    "$ACCSPLIT_KEEP_ORDERING)",
    0};

bool request_keep_ordering(const struct request *request)
{
    return flag_text(request, &flag_keep_ordering) || environment_is_on("ACCSPLIT_KEEP_ORDERING");
}

struct device_name request_device(const struct request *request)
{
    const char *text = flag_text(request, &flag_device);
    struct device_name name;
    accsplit_error error;
    if (device_name_parse(text ? text : "auto", &name, &error))
        usage_error(request, "%s", error.message);
    return name;
}

accsplit_selection request_selection(const struct request *request)
{
    request_device(request);
    return (accsplit_selection){.db = flag_text(request, &flag_db),
                                .profile = flag_text(request, &flag_profile),
                                .device = flag_text(request, &flag_device),
                                .threads = flag_int(request, &flag_threads, 1, MOST_THREADS, 0),
                                .type = "dscz"[flag_choice(request, &flag_type)]};
}

accsplit_options request_options(const struct request *request)
{
    return (accsplit_options){.mode = flag_choice(request, &flag_mode),
                              .end = flag_choice(request, &flag_from),
                              .triangular = flag_text(request, &flag_triangular) != NULL};
}

enum format request_format(const struct request *request)
{
    return flag_choice(request, &flag_format);
}

int request_policies(const struct request *request, const char *list, struct policy *policies,
                     int room)
{
    int count = 0;
    for (const char *name = list;; name++) {
        char one[64];
        accsplit_error error;
        TEXT_SET(one, "%.*s", (int)strcspn(name, ","), name);
        if (count == room)
            usage_error(request, "more than %d policies", room);
        if (policy_parse(one, &policies[count], &error))
            usage_error(request, "%s", error.message);
        int first = 0;
        while (strcmp(policies[first].name, policies[count].name) != 0)
            first++;
        count += first == count;
        name += strcspn(name, ",");
        if (!*name)
            return count;
    }
}

accsplit_status request_named_trace(const struct request *request, const char *path,
                                    const char *name, struct trace *trace, accsplit_error *error)
{
    const char *grid = flag_text(request, &flag_grid);
    char *end = "";
    long rows = grid ? strtol(grid, &end, 10) : 1;
    long cols = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : !grid;
    if (*end || rows < 1 || cols < 1 || rows > MOST_BLOCKS || cols > MOST_BLOCKS)
        usage_error(request, "--grid takes rows and columns of ranks, such as 2x4, not '%s'", grid);
    bool triangular = flag_text(request, &flag_triangular);
    if (triangular && rows != cols)
        usage_error(request,
                    "--triangular needs a square --grid, on which the first rank keeps a triangle");
    struct text_file file;
    *trace = (struct trace){0};
    accsplit_status status = text_file_open(&file, path, error);
    file.name = name;
    if (!status)
        status = trace_parse(&file, trace, error);
    text_file_close(&file);
    TRY(status);
    if (trace->title_line)
        print_notice("%s, line %ld: not an update, so it is taken as a title", name,
                     trace->title_line);
    trace_deal(trace, (int)rows, (int)cols);
    size_t changed = triangular ? trace_make_triangular(trace) : 0;
    if (changed)
        print_notice("%zu updates of %s are not symmetric, so U is taken to have L's blocks",
                     changed, name);
    return ACCSPLIT_OK;
}

accsplit_status request_trace(const struct request *request, const char *path, struct trace *trace,
                              accsplit_error *error)
{
    return request_named_trace(request, path, strcmp(path, "-") == 0 ? "standard input" : path,
                               trace, error);
}

accsplit_status loaded_open(const accsplit_selection *selection, struct loaded *loaded,
                            accsplit_error *error)
{
    *loaded = (struct loaded){0};
    struct chosen *chosen = &loaded->chosen;
    node_identify(node_root(), &loaded->node);
    TRY(profile_choose(selection, &loaded->node, chosen, error));
    loaded->model = chosen_model(chosen, selection->type);
    if (!loaded->model)
        return FAIL(error, chosen->db.error.status, "%s", chosen->db.error.message);
    char change[MODEL_TEXT];
    if (*chosen->mismatch)
        print_notice("using profile '%s', but %s", chosen->profile.name, chosen->mismatch);
    if (fingerprint_is_stale(&chosen->profile, &loaded->node, change))
        print_notice("profile '%s' is stale: %s; calibrate again", chosen->profile.name, change);
    else if (!loaded->model->is_tiled && strcmp(chosen->profile.device, IMPORTED) != 0 &&
             *chosen->profile.hardware_key && *chosen->profile.blas)
        print_notice(
            "profile '%s' did not time the executor's kernels; calibrate again to price them",
            chosen->profile.name);
    return ACCSPLIT_OK;
}

void loaded_close(struct loaded *loaded)
{
    accsplit_close(loaded->model);
    db_close(&loaded->chosen.db, NULL);
}

const char *accelerator_noun(const struct profile *profile)
{
    if (profile->traits.takes_cpus)
        return "pool";
    return profile->traits.is_gpu && strcmp(profile->device, IMPORTED) != 0 ? "GPU" : "accelerator";
}
