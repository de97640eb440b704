/* Which profile is meant: by name, else the nearest with this node's hardware, else a lone import.
 */
#include "db/choose.h"

#include <stdlib.h>

#include "base/device_name.h"
#include "base/error.h"
#include "base/util.h"
#include "db/locate.h"

/* What makes one profile a worse fit than another, the weightiest first. */
enum {
    IS_PROVISIONAL,
    NOT_THIS_NODE,
    SITE_FILE,
    LACKS_TYPE,
    OTHER_KIND,
    THREAD_RATIO,
    OTHER_DEVICE,
    DISTANCES
};

struct candidate {
    int64_t id;
    double distance[DISTANCES];
    char created[32];
};

struct search {
    const char *name;
    struct device_name device;
    int threads;
    bool threads_given;
    char type;
    const struct node *node;
    struct candidate best;
    struct chosen *chosen;
    accsplit_error why_not; /* what the first file that exists has instead */
};

const char *profile_name_asked(const char *asked)
{
    return asked ? asked : environment("ACCSPLIT_PROFILE");
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    if (!a->id || !b->id)
        return a->id;
    for (int i = 0; i < DISTANCES; i++)
        if (a->distance[i] != b->distance[i])
            return a->distance[i] < b->distance[i];
    int order = strcmp(a->created, b->created);
    return order ? order > 0 : a->id > b->id;
}

/* Unless the caller gave a number, a pool's workers count among the node's threads, and a thread
 * on every CPU fits as well as one on every core. */
static double thread_ratio(const struct search *s, int threads, struct device_name device)
{
    int busy = threads + (device_traits_of(device).takes_cpus ? device.number : 0);
    if (!s->threads_given && (busy == s->threads || busy == s->node->hardware_threads))
        return 1;
    return larger((double)threads / s->threads, (double)s->threads / max_int(threads, 1));
}

static bool is_other_device(struct device_name asked, struct device_name found)
{
    return asked.kind != DEVICE_AUTO && (asked.kind != found.kind || asked.number != found.number);
}

static struct candidate candidate_of(sqlite3_stmt *row, const struct search *s)
{
    struct device_name device;
    if (device_name_parse(db_text(row, 1), &device, NULL) ||
        device_traits_of(device).takes_cpus != device_traits_of(s->device).takes_cpus)
        return (struct candidate){0};
    struct candidate found = {.id = sqlite3_column_int64(row, 0)};
    found.distance[LACKS_TYPE] = !strchr(db_text(row, 3), s->type);
    found.distance[OTHER_KIND] = s->device.kind == DEVICE_AUTO ? !device_traits_of(device).is_gpu
                                                               : device.kind != s->device.kind;
    found.distance[THREAD_RATIO] = thread_ratio(s, sqlite3_column_int(row, 2), device);
    found.distance[OTHER_DEVICE] = is_other_device(s->device, device);
    TEXT_SET(found.created, "%s", db_text(row, 4));
    return found;
}

/* A cluster's file has many profiles with the same settings. Only the newest of them can be the
 * best, so each step through the index goes straight to the newest with the next settings. */
static struct candidate nearest_of_node(struct db *db, const struct search *s, bool is_provisional)
{
    enum { MOST_SETTINGS = 10000 }; /* ends the walk in a damaged index */
    struct candidate best = {0};
    sqlite3_stmt *row = db_query(
        db,
        "SELECT id, device, threads, types, created FROM profile WHERE hardware_key = ? AND "
        "(device, threads, types, created) <= (?, ?, ?, '') AND (source IS '" PROVISIONAL "') = ? "
        "ORDER BY device DESC, threads DESC, types DESC, created DESC, id DESC LIMIT 1",
        "ttiti", s->node->key, "~", 0, "", is_provisional);
    for (int step = 0; db_row(db, row); step++) {
        struct candidate found = candidate_of(row, s);
        if (is_better(&found, &best))
            best = found;
        struct profile settings = {.threads = sqlite3_column_int(row, 2)};
        TEXT_SET(settings.device, "%s", db_text(row, 1));
        TEXT_SET(settings.types, "%s", db_text(row, 3));
        db_restart(db, row, "ttiti", s->node->key, settings.device, settings.threads,
                   settings.types, is_provisional);
        if (step == MOST_SETTINGS)
            db_damaged(db, "its index of profiles is out of order");
    }
    best.distance[IS_PROVISIONAL] = is_provisional;
    return best;
}

static struct candidate best_in_file(struct db *db, const struct search *s)
{
    if (s->name)
        return (struct candidate){.id = profile_find(db, s->name)};
    struct candidate best = nearest_of_node(db, s, false);
    if (best.id)
        return best;
    int64_t lone_import = db_run(db,
                                 "SELECT iif(count(*) = 1 AND device = ?, id, 0) FROM profile "
                                 "WHERE device = ?1 OR source IS NOT ?",
                                 "tt", IMPORTED, PROVISIONAL);
    if (lone_import)
        return (struct candidate){.id = lone_import, .distance[NOT_THIS_NODE] = 1};
    return nearest_of_node(db, s, true);
}

static void explain_absence(struct db *db, struct search *s)
{
    char names[600] = "";
    sqlite3_stmt *row =
        db_query(db, "SELECT name, device FROM profile ORDER BY id DESC LIMIT 6", "");
    for (int i = 0; db_row(db, row); i++)
        TEXT_ADD(names, i < 5 ? "%s'%.80s' (%.20s)" : "%sand more", i ? ", " : "", db_text(row, 0),
                 db_text(row, 1));
    const char *held = *names ? names : "none";
    if (s->name)
        error_set(&s->why_not, ACCSPLIT_NO_PROFILE,
                  "%s has no profile named '%s'; it has %s, and 'accsplit show' lists them",
                  db->path, s->name, held);
    else if (device_traits_of(s->device).takes_cpus)
        error_set(&s->why_not, ACCSPLIT_NO_PROFILE,
                  "%s has no pool profile for this node; run 'accsplit calibrate --device pool:%d'",
                  db->path, s->device.number);
    else
        error_set(&s->why_not, ACCSPLIT_NO_PROFILE,
                  "%s has no profile for this node; it has %s. Run 'accsplit calibrate', or pick "
                  "one with --profile or ACCSPLIT_PROFILE (a pool's also with --device)",
                  db->path, held);
}

/* Keeps the file open in s->chosen if it has the best profile so far. */
static accsplit_status search_file(struct search *s, const char *path, bool is_site,
                                   accsplit_error *error)
{
    struct db db;
    if (db_open(&db, path) == ACCSPLIT_NO_PROFILE)
        return ACCSPLIT_OK;
    struct candidate found = best_in_file(&db, s);
    found.distance[SITE_FILE] = is_site;
    if (!found.id && !s->why_not.status)
        explain_absence(&db, s);
    if (db.error.status || !is_better(&found, &s->best))
        return db_close(&db, error);
    db_close(&s->chosen->db, NULL);
    s->chosen->db = db;
    s->best = found;
    return ACCSPLIT_OK;
}

static accsplit_status search_files(struct search *s, const char *file, bool is_site,
                                    accsplit_error *error)
{
    char own[PATH_MAX];
    TRY(search_file(s, file, is_site, error));
    TRY(locate_own_file(file, s->node->host, own, error));
    return search_file(s, own, is_site, error);
}

static accsplit_status search_everywhere(struct search *s, const char *asked, accsplit_error *error)
{
    char file[PATH_MAX];
    bool is_default = false;
    accsplit_error absent = {0};
    accsplit_status status = locate_file(asked, file, &is_default, &absent);
    if (status == ACCSPLIT_INVALID)
        return FAIL(error, status, "%s", absent.message);
    if (!status)
        TRY(search_files(s, file, false, error));
    if (is_default && (!s->best.id || s->best.distance[NOT_THIS_NODE] > 0 ||
                       s->best.distance[IS_PROVISIONAL] > 0))
        TRY(search_files(s, locate_site_file(), true, error));
    if (s->best.id)
        return ACCSPLIT_OK;
    if (!status && !s->why_not.status) {
        db_open(&s->chosen->db, file);
        db_close(&s->chosen->db, &absent);
    }
    return FAIL(error, ACCSPLIT_NO_PROFILE, "%s",
                s->why_not.status ? s->why_not.message : absent.message);
}

static void note_mismatch(const struct search *s, struct chosen *chosen)
{
    const struct profile *profile = &chosen->profile;
    struct device_name device;
    if (device_name_parse(profile->device, &device, NULL))
        return; /* an import makes no claim about this node */
    if (strcmp(profile->hardware_key, s->node->key) != 0)
        TEXT_ADD(chosen->mismatch, "; it was measured on other hardware (%s)",
                 profile->hardware_key);
    bool has_all_it_can = s->threads > profile->threads && strstr(profile->blas, AT_BLAS_LIMIT);
    if ((s->threads_given || (!s->name && !has_all_it_can)) &&
        thread_ratio(s, profile->threads, device) > 1)
        TEXT_ADD(chosen->mismatch, "; it is for %d threads, not %d", profile->threads, s->threads);
    /* A GPU's number means nothing outside the job that measured it. */
    if (is_other_device(s->device, device) &&
        !(device_traits_of(device).is_gpu && device_traits_of(s->device).is_gpu))
        TEXT_ADD(chosen->mismatch, "; it is for device %s", profile->device);
    if (*chosen->mismatch)
        memmove(chosen->mismatch, chosen->mismatch + 2, strlen(chosen->mismatch) - 1);
}

accsplit_status profile_choose(const accsplit_selection *selection, const struct node *node,
                               struct chosen *chosen, accsplit_error *error)
{
    struct search s = {.name = profile_name_asked(selection->profile),
                       .threads = selection->threads ? selection->threads : node->threads,
                       .threads_given = selection->threads,
                       .type = selection->type ? selection->type : 'd',
                       .node = node,
                       .chosen = chosen};
    memset(chosen, 0, sizeof *chosen);
    if (!type_is_valid(s.type) || s.threads < 0)
        return FAIL(error, ACCSPLIT_INVALID,
                    "the type must be s, d, c or z, and the thread count cannot be negative");
    TRY(device_name_parse(selection->device ? selection->device : "auto", &s.device, error));
    accsplit_status status = search_everywhere(&s, selection->db, error);
    if (!status) {
        profile_read(&chosen->db, s.best.id, &chosen->profile);
        note_mismatch(&s, chosen);
        status = db_status(&chosen->db, error);
    }
    if (status)
        db_close(&chosen->db, NULL);
    return status;
}

accsplit_model *chosen_model(struct chosen *chosen, char type)
{
    accsplit_model *model = profile_read_model(&chosen->db, &chosen->profile, type ? type : 'd');
    if (model)
        TEXT_SET(model->text[ACCSPLIT_FIELD_MISMATCH], "%s", chosen->mismatch);
    return model;
}

accsplit_status accsplit_open(const accsplit_selection *selection, accsplit_model **model,
                              accsplit_error *error)
{
    if (!model)
        return FAIL(error, ACCSPLIT_INVALID, "accsplit_open needs a place for the model");
    *model = NULL;
    accsplit_selection asked = selection ? *selection : (accsplit_selection){0};
    struct node node;
    node_identify(node_root(), &node);
    struct chosen *chosen = malloc(sizeof *chosen); /* the caller's stack may be small */
    if (!chosen)
        return FAIL_NO_MEMORY(error);
    accsplit_status status = profile_choose(&asked, &node, chosen, error);
    if (!status) {
        *model = chosen_model(chosen, asked.type);
        status = db_close(&chosen->db, error);
    }
    free(chosen);
    return status;
}
