/* accsplit calibrate: measures this node, and stores a profile. */
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "calibrate/calibrate.h"
#include "db/edit.h"
#include "db/locate.h"
#include "tools/cli/describe.h"
#include "tools/cli/progress.h"
#include "tools/commands/commands.h"
#include "tools/node/fingerprint.h"
#include "tools/node/workbench.h"

static const struct flag flag_budget = {"budget", "SECONDS", "The time to take (default: 60)", 0};
static const struct flag flag_name = {
    "profile", "NAME", "The new profile's name (default: $ACCSPLIT_PROFILE, else node and time)",
    0};
static const struct flag flag_types = {"types", "sdcz", "The number types to measure (default: d)",
                                       0};
static const struct flag flag_for = {"for", "TRACE", "Aim at the shapes of this trace", 0};
static const struct flag flag_refine = {"refine", NULL, "Add to an existing profile", 0};

struct session {
    const struct request *request;
    char path[PATH_MAX];
    char types[sizeof ALL_TYPES];
    struct trace aim;
    struct calibration calibration;
    struct workbench bench;
    struct samples samples;
    struct publication publication;
};

static void read_types(const struct request *request, const char *otherwise, char *types)
{
    const char *asked = flag_text(request, &flag_types);
    asked = asked ? asked : otherwise;
    if (asked[strspn(asked, ALL_TYPES ",")] || !strpbrk(asked, ALL_TYPES))
        usage_error(request, "--types takes some of the letters s, d, c and z, not '%s'", asked);
    /* Single precision first, so that the buffers are filled afresh only once. */
    for (const char *type = "scdz"; *type; type++)
        if (strchr(asked, *type))
            *types++ = *type;
    *types = '\0';
}

static accsplit_status place_for_new(struct session *s, accsplit_error *error)
{
    accsplit_selection selection = request_selection(s->request);
    const char *name = profile_name_asked(selection.profile);
    struct profile *profile = &s->publication.profile;
    if (name)
        TRY(profile_check_name(name, error));
    TEXT_SET(profile->name, "%s", name ? name : "");
    read_types(s->request, "d", s->types);
    TRY(locate_file(selection.db, s->path, NULL, error));
    TRY(workbench_place(&s->bench, request_device(s->request), selection.threads, error));
    if (!s->bench.device && request_device(s->request).kind == DEVICE_AUTO)
        say("no usable GPU, so only the host is calibrated: %s", s->bench.no_device);
    fingerprint_take(profile, &s->bench.node, s->bench.device);
    TEXT_SET(profile->no_device, "%s", s->bench.no_device);
    profile->ranks_per_device = s->bench.device ? 1 : 0;
    return ACCSPLIT_OK;
}

/* New samples may join old ones only if they are taken under the same conditions. */
static accsplit_status place_for_more(struct session *s, accsplit_error *error)
{
    accsplit_selection selection = request_selection(s->request);
    struct profile *profile = &s->publication.profile;
    struct chosen chosen;
    char change[MODEL_TEXT];
    struct device_name device;
    TRY(profile_choose(&selection, &s->bench.node, &chosen, error));
    *profile = chosen.profile;
    TEXT_SET(s->publication.replaces, "%s", profile->uid);
    TEXT_SET(s->path, "%s", chosen.db.path);
    profile_read_samples(&chosen.db, profile->id, &s->samples);
    TRY(db_close(&chosen.db, error));
    const char *obstacle = chosen.mismatch;
    if (device_name_parse(profile->device, &device, NULL))
        obstacle = "it was imported, not measured on this node";
    else if (fingerprint_is_stale(profile, &s->bench.node, change))
        obstacle = change;
    if (*obstacle)
        return FAIL(error, ACCSPLIT_NO_PROFILE,
                    "cannot add to profile '%s': %s; give its own settings, or calibrate anew",
                    profile->name, obstacle);
    read_types(s->request, profile->types, s->types);
    return workbench_place(&s->bench, device, profile->threads, error);
}

/* What took a whole budget to measure is not thrown away because its file cannot be written. */
static void rescue(const struct samples *samples)
{
    char path[PATH_MAX];
    TEXT_SET(path, "%s/accsplit-samples-XXXXXX.csv",
             environment("TMPDIR") ? environment("TMPDIR") : "/tmp");
    int descriptor = mkstemps(path, (int)strlen(".csv"));
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (file && !print_samples(file, FORMAT_CSV, samples, NULL))
        say("the samples are saved in %s; 'accsplit import' makes a profile of them", path);
    else if (file)
        unlink(path);
    if (file)
        fclose(file);
}

static accsplit_status measure(struct session *s, accsplit_error *error)
{
    struct edit trial;
    edit_begin(&trial, s->path);
    TRY(edit_discard(&trial, error)); /* before the budget is spent, not after */

    struct room room =
        room_for_budget(s->calibration.budget_seconds, s->bench.threads, s->bench.device);
    TRY(workbench_rig(&s->bench, &room, error));
    struct progress_bar bar;
    s->calibration.progress = progress_begin(&bar, false);
    accsplit_status status = calibrate(s->bench.machine, &s->calibration, &s->samples, error);
    progress_end(&bar);
    return status;
}

static accsplit_status store(struct session *s, accsplit_error *error)
{
    struct profile *profile = &s->publication.profile;
    const accsplit_error *failure = &s->calibration.device_error;
    if (failure->status && !*s->publication.replaces) {
        TEXT_SET(profile->no_device, "%s failed during the calibration: %s", profile->device,
                 failure->message);
        TEXT_SET(profile->device, "none");
    }
    s->publication.samples = &s->samples;
    accsplit_status status = profile_publish(s->path, &s->publication, error);
    if (status) {
        rescue(&s->samples);
        return status;
    }
    TRY(describe_published(s->path, &s->publication, error));
    if (failure->status)
        return FAIL(error, failure->status, "%s. The host's results are stored", failure->message);
    return ACCSPLIT_OK;
}

static accsplit_status run_session(struct session *s, accsplit_error *error)
{
    const char *aim = flag_text(s->request, &flag_for);
    if (aim)
        TRY(request_trace(s->request, aim, &s->aim, error));
    s->calibration.aim = aim ? &s->aim : NULL;
    s->calibration.types = s->types;
    TRY(workbench_open(&s->bench, error));
    TRY(flag_text(s->request, &flag_refine) ? place_for_more(s, error) : place_for_new(s, error));
    TRY(measure(s, error));
    return store(s, error);
}

static accsplit_status run(const struct request *request, accsplit_error *error)
{
    struct session s = {
        .request = request,
        .calibration = {.started = clock_seconds(),
                        .budget_seconds = flag_number(request, &flag_budget, 0.1, 86400, 60),
                        .seed = (uint64_t)(1e9 * clock_seconds())}};
    accsplit_status status = run_session(&s, error);
    workbench_close(&s.bench);
    samples_free(&s.samples);
    trace_free(&s.aim);
    return status;
}

const struct command command_calibrate = {
    .name = "calibrate",
    .summary = "Measure this node, and store a profile",
    .details = "Run it on an idle node, with the threads that the solver will have. Five seconds "
               "give a coarse but whole profile. Earlier profiles are kept.",
    .flags = {&flag_db, &flag_name, &flag_device, &flag_threads, &flag_types, &flag_budget,
              &flag_for, &flag_grid, &flag_refine},
    .run = run};
