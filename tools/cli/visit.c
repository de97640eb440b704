/* Makes one profile: takes its place among a node's ranks, measures, and stores. */
#include "tools/cli/visit.h"

#include <unistd.h>

#include "base/clock.h"
#include "calibrate/calibrate.h"
#include "db/edit.h"
#include "tools/cli/describe.h"
#include "tools/cli/files.h"
#include "tools/cli/progress.h"
#include "tools/cli/sample_sheet.h"
#include "tools/node/checkup.h"
#include "tools/node/fingerprint.h"
#include "tools/node/sharing.h"

/* The making of one profile. */
struct session {
    struct visit *visit;
    struct device_name device;
    int threads;
    bool opens_device; /* for the first time in this process */
    char path[PATH_MAX];
    char types[sizeof ALL_TYPES];
    struct calibration calibration;
    struct workbench bench;
    struct company company;
    struct samples samples;
    struct publication publication;
};

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

/* A second signal is caught too: launchers send one to the process and another to its group. */
static void catch_interruptions(void)
{
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool visit_is_interrupted(void)
{
    return interrupted;
}

/* Single precision first, so that the buffers are filled afresh only once. */
static void order_types(struct session *s, const char *otherwise)
{
    const char *asked = s->visit->types ? s->visit->types : otherwise;
    for (const char *type = "scdz"; *type; type++)
        if (strchr(asked, *type))
            TEXT_ADD(s->types, "%c", *type);
}

/* Where one name would serve several profiles, each gets what sets it apart. */
static void name_profile(struct session *s)
{
    const struct visit *visit = s->visit;
    struct profile *profile = &s->publication.profile;
    char suffix[64] = "";
    if (visit->itinerary.device_count > 1 || visit->itinerary.every_gpu)
        TEXT_ADD(suffix, "-%s", profile->device);
    if (visit->itinerary.thread_count > 1)
        TEXT_ADD(suffix, "-%dt", s->bench.threads);
    if (!s->company.one_kind)
        TEXT_ADD(suffix, "-rank%d", visit->meeting.launch.rank);
    if (visit->name)
        TEXT_SET(profile->name, "%.*s%s", PROFILE_NAME_BYTES - (int)strlen(suffix), visit->name,
                 suffix);
}

static accsplit_status place_for_new(struct session *s, accsplit_error *error)
{
    struct profile *profile = &s->publication.profile;
    order_types(s, "d");
    TRY(workbench_place(&s->bench, s->device, s->threads, error));
    TRY(share_seats(&s->visit->meeting, &s->bench, &s->company, error));
    if (!s->bench.device && s->device.kind == DEVICE_AUTO && s->opens_device && s->company.stores)
        say("no usable GPU, so only the host is calibrated: %s", s->bench.no_device);
    fingerprint_take(profile, &s->bench.node, s->bench.device);
    TEXT_SET(profile->no_device, "%s", s->bench.no_device);
    profile->ranks_per_device = s->company.ranks_per_device;
    name_profile(s);
    return ACCSPLIT_OK;
}

static accsplit_status load_earlier(struct session *s, char obstacle[MODEL_TEXT],
                                    accsplit_error *error)
{
    const struct visit *visit = s->visit;
    struct profile *profile = &s->publication.profile;
    accsplit_selection selection = {.db = visit->meeting.launch.is_parallel ? s->path : visit->db,
                                    .profile = visit->name,
                                    .device = visit->device,
                                    .threads = s->threads};
    char own_gpu[32];
    TEXT_SET(own_gpu, "cuda:%d", s->device.number);
    if (visit->meeting.launch.ranks > 1 && s->device.kind == DEVICE_AUTO && visible_gpus())
        selection.device = own_gpu;
    struct node node = s->bench.node;
    if (!environment("OMP_NUM_THREADS"))
        node.threads = cores_count(&s->bench.cores); /* this rank's share */
    struct chosen chosen;
    TRY(profile_choose(&selection, &node, &chosen, error));
    *profile = chosen.profile;
    TEXT_SET(s->publication.replaces, "%s", profile->uid);
    TEXT_SET(s->path, "%s", chosen.db.path);
    profile_read_samples(&chosen.db, profile->id, &s->samples);
    if (!fingerprint_is_stale(profile, &node, obstacle))
        text_format(obstacle, MODEL_TEXT, "%s", chosen.mismatch);
    return db_close(&chosen.db, error);
}

static accsplit_status refuse_to_add(const struct profile *profile, const char *obstacle,
                                     accsplit_error *error)
{
    return FAIL(error, ACCSPLIT_NO_PROFILE,
                "cannot add to profile '%s': %s; give its own settings, or calibrate anew",
                profile->name, obstacle);
}

/* New samples may join old ones only if they are taken under the same conditions. */
static accsplit_status place_for_more(struct session *s, accsplit_error *error)
{
    struct visit *visit = s->visit;
    struct profile *profile = &s->publication.profile;
    char obstacle[MODEL_TEXT];
    TRY(load_earlier(s, obstacle, error));
    if (device_name_parse(profile->device, &s->device, NULL))
        return refuse_to_add(profile, "it was imported, not measured on this node", error);
    if (*obstacle)
        return refuse_to_add(profile, obstacle, error);
    if (visit->resumes && profile->unspent_seconds <= 0)
        return FAIL(error, ACCSPLIT_NO_PROFILE,
                    "the calibration of '%s' was not interrupted; name another with --profile, or "
                    "add to this one with --refine",
                    profile->name);
    if (visit->resumes && !visit->has_budget)
        s->calibration.budget_seconds = clamp(profile->unspent_seconds, LEAST_BUDGET, 86400);
    order_types(s, profile->types);
    TRY(workbench_place(&s->bench, s->device, profile->threads, error));
    TRY(share_seats(&visit->meeting, &s->bench, &s->company, error));
    if (s->bench.device && s->company.ranks_per_device != max_int(profile->ranks_per_device, 1))
        return refuse_to_add(profile, "another number of ranks shared its device", error);
    if (!s->company.one_kind && strcmp(profile->gpu_uuid, seat_of(&s->bench).gpu_uuid) != 0)
        return refuse_to_add(profile, "it is for another rank's GPU", error);
    return ACCSPLIT_OK;
}

static void warn_of_problems(const struct session *s)
{
    struct checkup checkup = {0};
    if (s->device.kind != DEVICE_NONE && s->opens_device)
        checkup_gpu(&checkup, &s->bench, s->company.ranks_per_device);
    checkup_host(&checkup, &s->bench, s->visit->meeting.launch.ranks);
    for (const struct finding *f = checkup.findings; f < checkup.findings + checkup.count; f++)
        if (f->health == HEALTH_PROBLEM)
            say("warning: %s. Cure: %s", f->text, f->cure);
}

/* A GPU starts slowly only once in a process, and that is the cost that a solver pays. */
static void keep_first_start_up(struct session *s)
{
    struct device *device = s->bench.device;
    if (device && s->opens_device) {
        s->visit->context_seconds = device->context_seconds;
        s->visit->handle_seconds = device->handle_seconds;
    } else if (device) {
        device->context_seconds = s->visit->context_seconds;
        device->handle_seconds = s->visit->handle_seconds;
    }
}

/* What took a whole budget to measure is not thrown away because its file cannot be written. */
static void rescue(const struct samples *samples)
{
    char path[PATH_MAX];
    int descriptor;
    FILE *file =
        temporary_file("samples", ".csv", path, &descriptor, NULL) ? NULL : fdopen(descriptor, "w");
    if (file && !print_samples(file, FORMAT_CSV, samples, NULL))
        say("the samples are saved in %s; 'accsplit import' makes a profile of them", path);
    else if (file)
        unlink(path);
    if (file)
        fclose(file);
}

static accsplit_status measure(struct session *s, accsplit_error *error)
{
    struct meeting *meeting = &s->visit->meeting;
    struct calibration *calibration = &s->calibration;
    if (meeting->launch.rank == 0) {
        struct edit trial;
        edit_begin(&trial, s->path);
        TRY(edit_discard(&trial, error)); /* before the budget is spent, not after */
    }
    struct room room = shared_room(&s->bench, calibration->budget_seconds, meeting->launch.ranks,
                                   s->company.ranks_per_device);
    TRY(workbench_rig(&s->bench, &room, error));
    TRY(meeting_wait(meeting, error));
    catch_interruptions();
    struct progress_bar bar;
    calibration->progress = progress_begin(&bar, meeting->launch.rank > 0);
    accsplit_status status = calibrate(s->bench.machine, calibration, &s->samples, error);
    progress_end(&bar);
    double left = calibration->started + calibration->budget_seconds - clock_seconds();
    s->publication.profile.unspent_seconds = interrupted ? larger(left, LEAST_BUDGET) : 0;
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
    fflush(stdout); /* within this rank's turn */
    if (failure->status)
        return FAIL(error, failure->status, "%s. The host's results are stored", failure->message);
    if (profile->unspent_seconds > 0)
        return FAIL(error, ACCSPLIT_IO,
                    "interrupted with %.1f s left. What was measured is stored as '%s'; to go on, "
                    "run 'accsplit calibrate --resume --types %s' with that --profile",
                    profile->unspent_seconds, profile->name, s->types);
    return ACCSPLIT_OK;
}

/* Ranks that measure with the same device and threads load the node for each other, and the first
 * of them stores its samples. */
static accsplit_status run_session(struct session *s, accsplit_error *error)
{
    struct meeting *meeting = &s->visit->meeting;
    TRY(workbench_open(&s->bench, error));
    TRY(share_cores(meeting, &s->bench.cores, error));
    TRY(s->visit->adds ? place_for_more(s, error) : place_for_new(s, error));
    keep_first_start_up(s);
    if (s->company.stores)
        warn_of_problems(s);
    TRY(measure(s, error));
    meeting_take_turn(meeting);
    accsplit_status status = s->company.stores ? store(s, error) : ACCSPLIT_OK;
    meeting_pass_turn(meeting);
    return status;
}

/* Each profile gets an equal share of the time that is left. */
accsplit_status visit_make_profile(struct visit *visit, int step, accsplit_error *error)
{
    const struct itinerary *it = &visit->itinerary;
    double now = clock_seconds();
    struct session s = {
        .visit = visit,
        .device = rank_device(&visit->meeting.launch, it->devices[step / it->thread_count]),
        .threads = it->threads[step % it->thread_count],
        .opens_device = step % it->thread_count == 0,
        .calibration = {.started = now,
                        .budget_seconds = larger(
                            (visit->deadline - now) / (visit_steps(visit) - step), LEAST_BUDGET),
                        .aim = visit->aim.count ? &visit->aim : NULL,
                        .seed = (uint64_t)(1e9 * now),
                        .stop = &interrupted}};
    s.calibration.types = s.types;
    TEXT_SET(s.path, "%s", visit->path);
    accsplit_status status = run_session(&s, error);
    workbench_close(&s.bench);
    samples_free(&s.samples);
    return status;
}
