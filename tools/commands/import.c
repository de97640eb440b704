/* accsplit import: makes one profile from files of samples. */
#include "db/locate.h"
#include "evaluate/validate/plausibility.h"
#include "formats/sample_csv.h"
#include "formats/upstream.h"
#include "tools/cli/describe.h"
#include "tools/commands/commands.h"

static const struct flag flag_name = {
    "profile", "NAME", "The new profile's name (default: $ACCSPLIT_PROFILE, else the first file's)",
    0};

static const struct flag flag_base = {
    "base", "PROFILE", "Start from this profile, and replace only the kernels that are imported",
    0};
static const struct flag flag_upstream = {
    "upstream", NULL,
    "Also read the table files that SuperLU_DIST's variables name, such as CPU_DGEMM_PERF_TABLE",
    0};

/* The new profile stands for the same node as its base, and as the newer is the one that is chosen.
 */
static accsplit_status inherit(const struct request *request, struct samples *samples,
                               struct profile *profile, accsplit_error *error)
{
    accsplit_selection selection = {.db = flag_text(request, &flag_db),
                                    .profile = flag_text(request, &flag_base)};
    struct node node;
    struct chosen base;
    struct samples kept = {0};
    node_identify(node_root(), &node);
    TRY(profile_choose(&selection, &node, &base, error));
    profile_read_samples(&base.db, base.profile.id, &kept);
    accsplit_status status = db_close(&base.db, error);
    /* The new profile may have no other sample that gives its threads. */
    for (size_t i = 0; i < samples->count; i++)
        if (kernel_has(samples->items[i].kernel, HAS_THREADS) && !samples->items[i].threads &&
            samples->items[i].kernel < TABLE_KERNELS)
            samples->items[i].threads = base.profile.threads;
    if (!status)
        status = samples_inherit(samples, &kept, error);
    samples_free(&kept);
    TEXT_SET(base.profile.source, "%s, over profile '%s'", profile->source, base.profile.name);
    TEXT_SET(base.profile.name, "%s", profile->name);
    *profile = base.profile;
    return status;
}

static void warn_of_mixed_threads(const struct samples *samples)
{
    int most[TABLE_KERNELS] = {0};
    size_t unused = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (const struct sample *s = samples->items; s < samples->items + samples->count; s++) {
            if (s->kernel >= TABLE_KERNELS || !s->threads)
                continue;
            unused += pass && s->threads < most[s->kernel];
            most[s->kernel] = max_int(most[s->kernel], s->threads);
        }
    }
    if (unused)
        print_notice(
            "%zu samples have fewer threads than others of their kernel. They are stored, but a "
            "model is fitted to one thread count; import them as a profile of their own",
            unused);
}

static void warn(const char *sentence)
{
    print_notice("%s", sentence);
}

/* "runs/h200.train.csv" gives "h200.train". */
static void name_after(const char *path, struct profile *profile)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    int length = dot && dot > name ? (int)(dot - name) : (int)strlen(name);
    if (strcmp(path, "-") != 0)
        TEXT_SET(profile->name, "%.*s", min_int(length, PROFILE_NAME_BYTES), name);
}

static accsplit_status import(const struct request *request, struct samples *samples,
                              accsplit_error *error)
{
    struct publication publication = {
        .profile.device = IMPORTED, .samples = samples, .on_wait = print_waiting};
    struct profile *profile = &publication.profile;
    const char *name = profile_name_asked(flag_text(request, &flag_name));
    char path[PATH_MAX];
    TRY(locate_file(flag_text(request, &flag_db), path, NULL, error));
    name_after(request->count ? request->arguments[0] : "upstream", profile);
    if (name) {
        TRY(profile_check_name(name, error));
        TEXT_SET(profile->name, "%s", name);
    }
    for (int i = 0; i < request->count; i++) {
        TRY(samples_read(request->arguments[i], samples, error));
        TEXT_ADD(profile->source, "%s%s", i ? ", " : "", request->arguments[i]);
    }
    if (flag_text(request, &flag_upstream)) {
        TRY(upstream_read('d', samples, error));
        TEXT_ADD(profile->source, "%sSuperLU_DIST's tables", request->count ? ", " : "");
    }
    if (flag_text(request, &flag_base) && flag_text(request, &flag_upstream) &&
        environment("CPU_DGEMM_PERF_TABLE"))
        return FAIL(error, ACCSPLIT_INVALID,
                    "CPU_DGEMM_PERF_TABLE has no threads, so it cannot replace a profile's host; "
                    "unset it, or leave out --base");
    samples_check_plausible(samples, warn);
    if (flag_text(request, &flag_base))
        TRY(inherit(request, samples, profile, error));
    warn_of_mixed_threads(samples);
    if (samples->later_count)
        print_notice("%zu samples, such as one of '%s', are of a kind that this release does not "
                     "know. They are stored, but not used",
                     samples->later_count, samples->later->kernel);
    TRY(profile_publish(path, &publication, error));
    return describe_published(path, &publication, error);
}

static accsplit_status do_import(const struct request *request, accsplit_error *error)
{
    struct samples samples = {0};
    if (flag_text(request, &flag_upstream) ? !upstream_is_set() : !request->count)
        usage_error(
            request,
            "import needs FILE..., or --upstream with one of SuperLU_DIST's table variables set");
    accsplit_status status = import(request, &samples, error);
    samples_free(&samples);
    return status;
}

const struct command command_import = {
    .name = "import",
    .arguments = "FILE...",
    .summary = "Make one profile from samples in CSV",
    .details = "The columns are kernel,type,threads,m,n,k,block,bytes,seconds, in any order. Cells "
               "that do not apply are empty or absent. A FILE of - is standard input.",
    .flags = {&flag_db, &flag_name, &flag_base, &flag_upstream},
    .most_arguments = ANY_NUMBER,
    .run = do_import};
