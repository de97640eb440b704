/* Makes each profile: takes its place among a node's ranks, measures, and stores. */
#include "calibrate/calibration_run.h"

#include "base/clock.h"
#include "base/error.h"
#include "calibrate/calibrate.h"
#include "calibrate/node/fingerprint.h"
#include "db/choose.h"
#include "db/locate.h"

/* The making of one profile. */
struct profile_in_making {
    struct calibration_run *run;
    struct device_name device;
    int threads;
    bool opens_device; /* for the first time in this process */
    char path[PATH_MAX];
    char types[sizeof ALL_TYPES];
    struct calibration calibration;
    struct placement place;
    struct device_sharing sharing;
    struct samples samples;
    struct publication publication;
};

static bool is_interrupted(const struct calibration_run *run)
{
    return run->stop && *run->stop;
}

static void tell_nobody(const char *format, ...)
{
    (void)format;
}

/* Single precision first, so that the buffers are filled afresh only once. */
static void order_types(struct profile_in_making *s, const char *otherwise)
{
    const char *asked = s->run->types ? s->run->types : otherwise;
    for (const char *type = "scdz"; *type; type++)
        if (strchr(asked, *type))
            TEXT_ADD(s->types, "%c", *type);
}

/* Where one name would serve several profiles, each gets what sets it apart. */
static void name_profile(struct profile_in_making *s)
{
    const struct calibration_run *run = s->run;
    struct profile *profile = &s->publication.profile;
    char suffix[64] = "";
    if (run->targets.device_count > 1 || run->targets.every_gpu)
        TEXT_ADD(suffix, "-%s", profile->device);
    if (run->targets.thread_count > 1)
        TEXT_ADD(suffix, "-%dt", s->place.threads);
    if (!s->sharing.one_kind)
        TEXT_ADD(suffix, "-rank%d", run->group.launch.rank);
    if (run->name)
        TEXT_SET(profile->name, "%.*s%s", PROFILE_NAME_BYTES - (int)strlen(suffix), run->name,
                 suffix);
}

static accsplit_status place_for_new(struct profile_in_making *s, accsplit_error *error)
{
    struct profile *profile = &s->publication.profile;
    if (!*s->types)
        order_types(s, "d");
    TRY(placement_apply(&s->place, s->device, s->threads, error));
    TRY(share_setups(&s->run->group, &s->place, &s->sharing, error));
    if (!s->place.device && s->device.kind == DEVICE_AUTO && s->opens_device && s->sharing.stores)
        s->run->listener.tell("no usable GPU, so only the host is calibrated: %s",
                              s->place.no_device);
    fingerprint_take(profile, &s->place.node, s->place.device);
    if (s->place.is_at_blas_limit)
        TEXT_ADD(profile->blas, AT_BLAS_LIMIT);
    TEXT_SET(profile->no_device, "%s", s->place.no_device);
    profile->ranks_per_device = s->sharing.ranks_per_device;
    name_profile(s);
    return ACCSPLIT_OK;
}

static accsplit_status load_earlier(struct profile_in_making *s, char obstacle[MODEL_TEXT],
                                    accsplit_error *error)
{
    const struct calibration_run *run = s->run;
    struct profile *profile = &s->publication.profile;
    accsplit_selection selection = {.db = run->group.launch.is_parallel ? s->path : run->db,
                                    .profile = run->name,
                                    .device = run->device,
                                    .threads = s->threads};
    char own_gpu[32];
    TEXT_SET(own_gpu, "cuda:%d", s->device.number);
    if (run->group.launch.ranks > 1 && s->device.kind == DEVICE_AUTO && visible_gpus())
        selection.device = own_gpu;
    struct node node = s->place.node;
    if (!environment("OMP_NUM_THREADS")) { /* this rank's share */
        node.threads = cores_count_physical(&s->place.cores);
        node.hardware_threads = cores_count(&s->place.cores);
    }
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

/* Samples of other kernels than today's cannot be added to. Their profile stays as it is. */
static accsplit_status place_instead(struct profile_in_making *s, accsplit_error *error)
{
    s->run->listener.tell(
        "profile '%s' timed the kernels of an earlier release, so a new one is made beside it",
        s->publication.profile.name);
    s->threads = s->publication.profile.threads;
    s->publication = (struct publication){0};
    s->samples.count = 0;
    return place_for_new(s, error);
}

/* New samples may join old ones only if they are taken under the same conditions. */
static accsplit_status place_for_more(struct profile_in_making *s, accsplit_error *error)
{
    struct calibration_run *run = s->run;
    struct profile *profile = &s->publication.profile;
    char obstacle[MODEL_TEXT];
    TRY(load_earlier(s, obstacle, error));
    struct device_name then;
    if (device_name_parse(profile->device, &then, NULL))
        return refuse_to_add(profile, "it was imported, not measured on this node", error);
    if (*obstacle)
        return refuse_to_add(profile, obstacle, error);
    if (run->resumes && profile->unspent_seconds <= 0)
        return FAIL(error, ACCSPLIT_NO_PROFILE,
                    "the calibration of '%s' was not interrupted; name another with --profile, or "
                    "add to this one with --refine",
                    profile->name);
    if (run->resumes && !run->has_budget)
        s->calibration.budget_seconds = clamp(profile->unspent_seconds, LEAST_BUDGET, 86400);
    order_types(s, profile->types);
    /* A GPU keeps its number only where this job has one of that number, and none was named. */
    bool is_gpu = *profile->gpu;
    if (is_gpu && (s->device.kind != DEVICE_AUTO || then.number >= visible_gpus()))
        then.number = s->device.number;
    s->device = then;
    if (s->samples.count && !samples_any_merged(&s->samples))
        return place_instead(s, error);
    TRY(placement_apply(&s->place, s->device, profile->threads, error));
    TRY(share_setups(&run->group, &s->place, &s->sharing, error));
    if (s->place.device && s->sharing.ranks_per_device != max_int(profile->ranks_per_device, 1))
        return refuse_to_add(profile, "another number of ranks shared its device", error);
    if (is_gpu && gpu_models_differ(s->place.device->model, profile->gpu))
        return refuse_to_add(profile, "it is for another kind of GPU", error);
    if (!s->sharing.one_kind && strcmp(profile->gpu_uuid, rank_setup_of(&s->place).gpu_uuid) != 0)
        return refuse_to_add(profile, "it is for another rank's GPU", error);
    return ACCSPLIT_OK;
}

/* A GPU starts slowly only once in a process, and that is the cost that a solver pays. */
static void keep_first_start_up(struct profile_in_making *s)
{
    struct device *device = s->place.device;
    if (device && s->opens_device) {
        s->run->context_seconds = device->context_seconds;
        s->run->handle_seconds = device->handle_seconds;
    } else if (device) {
        device->context_seconds = s->run->context_seconds;
        device->handle_seconds = s->run->handle_seconds;
        device->solver_seconds = s->run->solver_seconds;
    }
}

static void note_measuring(const struct calibration_run *run, bool begins)
{
    if (run->listener.measuring)
        run->listener.measuring(run->listener.progress.context, begins, run->group.launch.rank);
}

static accsplit_status measure(struct profile_in_making *s, accsplit_error *error)
{
    struct rank_group *group = &s->run->group;
    struct calibration *calibration = &s->calibration;
    if (group->launch.rank == 0) {
        struct edit trial;
        edit_begin(&trial, s->path, s->run->listener.on_wait);
        TRY(edit_discard(&trial, error)); /* before the budget is spent, not after */
    }
    struct buffer_sizes sizes = placement_least_sizes(&s->place);
    buffer_sizes_widen(&sizes, calibration->budget_seconds, s->place.device,
                       max_int(group->launch.ranks, 1), s->sharing.ranks_per_device);
    TRY(placement_open_workload(&s->place, &sizes, error));
    TRY(rank_group_wait(group, error));
    double began = calibration->started;
    calibration->started = clock_seconds();
    note_measuring(s->run, true);
    accsplit_status status = calibrate(s->place.machine, calibration, &s->samples, error);
    note_measuring(s->run, false);
    s->run->solver_seconds = s->place.machine->solver_seconds;
    bool interrupted = is_interrupted(s->run);
    s->run->deadline += calibration->started - began; /* setting up is not charged to the budget */
    if (!status && !interrupted && s->sharing.stores && calibration->thin_samples)
        s->run->listener.tell(
            "warning: the profile is thin, with only %d samples of %s for a type; use a longer "
            "--budget, or add to it with --refine",
            calibration->thin_samples, kernel_name(calibration->thin_kernel));
    double left = calibration->started + calibration->budget_seconds - clock_seconds();
    s->publication.profile.unspent_seconds = interrupted ? larger(left, LEAST_BUDGET) : 0;
    return status;
}

static accsplit_status store(struct profile_in_making *s, accsplit_error *error)
{
    struct profile *profile = &s->publication.profile;
    const struct calibration_listener *listener = &s->run->listener;
    const accsplit_error *failure = &s->calibration.device_error;
    if (failure->status && !*s->publication.replaces) {
        TEXT_SET(profile->no_device, "%s failed during the calibration: %s", profile->device,
                 failure->message);
        TEXT_SET(profile->device, "none");
    }
    if (s->run->is_provisional || profile_is_provisional(profile))
        TEXT_SET(profile->source, "%s", s->run->is_provisional ? PROVISIONAL : "");
    s->publication.samples = &s->samples;
    s->publication.on_wait = listener->on_wait;
    accsplit_status status = profile_publish(s->path, &s->publication, error);
    if (status && listener->unstored)
        listener->unstored(&s->samples);
    TRY(status);
    if (listener->stored)
        TRY(listener->stored(s->path, &s->publication, error));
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
static accsplit_status place_measure_store(struct profile_in_making *s, accsplit_error *error)
{
    struct rank_group *group = &s->run->group;
    TRY(placement_open(&s->place, error));
    s->place.tell = s->run->listener.tell;
    TRY(share_cores(group, &s->place.cores, error));
    TRY(s->run->adds ? place_for_more(s, error) : place_for_new(s, error));
    keep_first_start_up(s);
    if (s->sharing.stores && s->run->listener.placed)
        s->run->listener.placed(&s->place, group->launch.ranks, s->sharing.ranks_per_device,
                                s->device.kind != DEVICE_NONE && s->opens_device);
    TRY(measure(s, error));
    rank_group_take_turn(group);
    accsplit_status status = s->sharing.stores ? store(s, error) : ACCSPLIT_OK;
    rank_group_pass_turn(group);
    return status;
}

/* Each profile gets an equal share of the time that is left. */
static accsplit_status make_profile(struct calibration_run *run, int step, accsplit_error *error)
{
    const struct target_list *it = &run->targets;
    double now = clock_seconds();
    struct profile_in_making s = {
        .run = run,
        .device = rank_device(&run->group.launch, it->devices[step / it->thread_count]),
        .threads = it->threads[step % it->thread_count],
        .opens_device = step % it->thread_count == 0,
        .calibration = {
            .started = now,
            .budget_seconds =
                larger((run->deadline - now) / (target_list_profiles(it) - step), LEAST_BUDGET),
            .aim = run->aim,
            .seed = (uint64_t)(1e9 * now),
            .progress = run->listener.progress,
            .stop = run->stop}};
    s.calibration.types = s.types;
    TEXT_SET(s.path, "%s", run->path);
    accsplit_status status = place_measure_store(&s, error);
    placement_close(&s.place);
    samples_free(&s.samples);
    return status;
}

/* One GPU that fails does not keep the others from being calibrated. Ranks must stay in step, so
 * among several a failure ends the run. */
accsplit_status calibration_run_make_profiles(struct calibration_run *run, accsplit_error *error)
{
    const int steps = target_list_profiles(&run->targets);
    int made = 0;
    for (int step = 0; step < steps && !is_interrupted(run); step++) {
        accsplit_error cause;
        accsplit_status status = make_profile(run, step, &cause);
        if (status && (steps == 1 || run->group.launch.ranks > 1))
            return FAIL(error, status, "%s", cause.message);
        if (status)
            run->listener.tell("%s", cause.message);
        made += !status;
    }
    if (made < steps)
        return FAIL(error, ACCSPLIT_IO, "only %d of the %d profiles were completed", made, steps);
    return ACCSPLIT_OK;
}

accsplit_status calibration_run_open(struct calibration_run *run, accsplit_error *error)
{
    char file[PATH_MAX];
    struct node node;
    node_identify(node_root(), &node);
    if (!run->listener.tell)
        run->listener.tell = tell_nobody;
    TRY(run->is_alone ? rank_group_open_alone(&run->group, error)
                      : rank_group_open(&run->group, &node, error));
    if (run->name)
        TRY(profile_check_name(run->name, error));
    TRY(locate_file(run->db, file, NULL, error));
    TEXT_SET(run->path, "%s", file);
    return run->group.launch.is_parallel ? locate_own_file(file, node.host, run->path, error)
                                         : ACCSPLIT_OK;
}

void calibration_run_close(struct calibration_run *run)
{
    rank_group_close(&run->group);
}
