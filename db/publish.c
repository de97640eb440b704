/* Fitting a profile and adding it to a database, whole or not at all. */
#include "db/publish.h"

#include <time.h>

#include "base/error.h"
#include "base/util.h"
#include "partition/plan/correction_fit.h"

static void settle_name(struct db *db, struct publication *publication)
{
    struct profile *profile = &publication->profile;
    if (!*profile->name) {
        char wanted[NODE_TEXT];
        char stamp[32];
        time_t now = time(NULL);
        struct tm parts;
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
        TEXT_SET(wanted, "%.100s-%s", *profile->node ? profile->node : IMPORTED, stamp);
        profile_free_name(db, wanted, profile->name);
    } else if (profile_find(db, profile->name)) {
        profile_free_name(db, profile->name, publication->earlier);
        profile_rename(db, profile->name, publication->earlier);
    }
}

/* A pool's profile and one without a pool never stand in for each other. */
static void remove_outdone_provisionals(struct db *db, const struct profile *profile)
{
    db_run(db,
           "DELETE FROM profile WHERE hardware_key = ? AND source = ? AND "
           "(device GLOB 'pool:*') = ? AND (NOT ? OR (device = ? AND threads <= ?))",
           "ttiiti", profile->hardware_key, PROVISIONAL, profile->traits.takes_cpus,
           profile_is_provisional(profile), profile->device, profile->threads);
}

static accsplit_status store(const char *path, struct publication *publication,
                             const struct samples *samples, accsplit_model *const *models,
                             accsplit_error *error)
{
    struct profile *profile = &publication->profile;
    struct edit edit;
    edit_begin(&edit, path, publication->on_wait);
    int64_t replaced =
        db_run(&edit.db, "SELECT id FROM profile WHERE uid = ?", "t", publication->replaces);
    if (replaced && !profile_has_later_parts(&edit.db, replaced))
        db_run(&edit.db, "DELETE FROM profile WHERE id = ?", "l", replaced);
    remove_outdone_provisionals(&edit.db, profile);
    settle_name(&edit.db, publication);
    profile_insert(&edit.db, profile);
    profile_insert_samples(&edit.db, profile->id, samples);
    for (int i = 0; profile->types[i]; i++)
        profile_insert_model(&edit.db, profile->id, models[i]);
    return edit_commit(&edit, error);
}

accsplit_status profile_publish(const char *path, struct publication *publication,
                                accsplit_error *error)
{
    struct profile *profile = &publication->profile;
    if (publication->samples->count == 0)
        return FAIL(error, ACCSPLIT_INVALID, "there are no samples to store");
    samples_types(publication->samples, profile->types);
    profile->threads = samples_threads(publication->samples);
    *profile->uid = *profile->created = *publication->earlier = '\0';
    struct samples samples = *publication->samples;
    if (device_traits_parse(samples.traits.text, &profile->traits, NULL) || !profile->traits.lanes)
        samples.traits = traits_derive(profile->device, profile->gpu, &samples);
    device_traits_parse(samples.traits.text, &profile->traits, NULL);

    /* Fitting comes before the lock, so that other writers do not wait for it. */
    accsplit_model *models[sizeof ALL_TYPES] = {0};
    accsplit_status status = ACCSPLIT_OK;
    for (int i = 0; profile->types[i] && !status; i++) {
        status = model_fit(&samples, profile->types[i], true, &models[i], error);
        if (!status)
            status = plan_correction_fit(models[i], &samples, error);
    }
    if (!status)
        status = store(path, publication, &samples, models, error);
    for (int i = 0; i < COUNT(models); i++)
        accsplit_close(models[i]);
    return status;
}
