/* Reading and writing a profile's row. */
#include "db/profile.h"

#include "base/error.h"
#include "base/util.h"

#define COLUMNS                                                                                    \
    "name, uid, node, created, hardware_key, cpu, gpu, gpu_uuid, driver, link, blas, device, "     \
    "no_device, source, types, threads, ranks_per_device, unspent_seconds"

#define READ_TEXT(member) TEXT_SET(profile->member, "%s", db_text(row, column++))

static bool read_types(const char *stored, char types[sizeof ALL_TYPES])
{
    for (const char *type = stored; *type; type++)
        if (type_is_valid(*type) && !strchr(types, *type))
            text_append(types, sizeof ALL_TYPES, "%c", *type);
    return *stored && !stored[strspn(stored, "abcdefghijklmnopqrstuvwxyz")];
}

void profile_read(struct db *db, int64_t id, struct profile *profile)
{
    bool has_types = false;
    *profile = (struct profile){.id = id};
    sqlite3_stmt *row = db_query(db, "SELECT " COLUMNS " FROM profile WHERE id = ?", "l", id);
    while (db_row(db, row)) {
        int column = 0;
        READ_TEXT(name);
        READ_TEXT(uid);
        READ_TEXT(node);
        READ_TEXT(created);
        READ_TEXT(hardware_key);
        READ_TEXT(cpu);
        READ_TEXT(gpu);
        READ_TEXT(gpu_uuid);
        READ_TEXT(driver);
        READ_TEXT(link);
        READ_TEXT(blas);
        READ_TEXT(device);
        READ_TEXT(no_device);
        READ_TEXT(source);
        has_types = read_types(db_text(row, column++), profile->types);
        profile->threads = sqlite3_column_int(row, column++);
        profile->ranks_per_device = sqlite3_column_int(row, column++);
        profile->unspent_seconds = sqlite3_column_double(row, column);
    }
    if (profile->threads < 1 || profile->threads > MOST_THREADS || !has_types)
        db_damaged(db, "a profile has no valid thread count or types");
    device_traits_parse(profile_read_traits(db, id).text, &profile->traits, NULL);
}

void profile_insert(struct db *db, struct profile *p)
{
    db_run(
        db,
        "INSERT INTO profile (" COLUMNS ") VALUES (?, coalesce(?, lower(hex(randomblob(16)))), "
        "?, coalesce(?, strftime('%Y-%m-%dT%H:%M:%fZ')), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "tTTTTTTTTTTtTTtiIR", p->name, p->uid, p->node, p->created, p->hardware_key, p->cpu, p->gpu,
        p->gpu_uuid, p->driver, p->link, p->blas, p->device, p->no_device, p->source, p->types,
        p->threads, p->ranks_per_device, p->unspent_seconds);
    p->id = db->error.status ? 0 : sqlite3_last_insert_rowid(db->handle);
}

int64_t profile_find(struct db *db, const char *name)
{
    return db_run(db, "SELECT id FROM profile WHERE name = ?", "t", name);
}

accsplit_status profile_check_name(const char *name, accsplit_error *error)
{
    if (!*name || strlen(name) > PROFILE_NAME_BYTES)
        return FAIL(error, ACCSPLIT_INVALID, "a profile's name takes from 1 to %d bytes",
                    PROFILE_NAME_BYTES);
    return ACCSPLIT_OK;
}

void profile_free_name(struct db *db, const char *wanted, char name[NODE_TEXT])
{
    text_format(name, NODE_TEXT, "%s", wanted);
    for (int suffix = 1; profile_find(db, name); suffix++)
        text_format(name, NODE_TEXT, "%.*s~%d", PROFILE_NAME_BYTES, wanted, suffix);
}

static int64_t find_or_fail(struct db *db, const char *name)
{
    int64_t id = profile_find(db, name);
    if (!id && !db->error.status)
        error_set(&db->error, ACCSPLIT_NO_PROFILE,
                  "%s has no profile named '%s'; 'accsplit profile list' lists them", db->path,
                  name);
    return id;
}

void profile_rename(struct db *db, const char *name, const char *new_name)
{
    int64_t id = find_or_fail(db, name);
    int64_t holder = profile_find(db, new_name);
    if (holder && holder != id)
        error_set(&db->error, ACCSPLIT_INVALID,
                  "%s already has a profile named '%s'; rename or remove that one first", db->path,
                  new_name);
    db_run(db, "UPDATE profile SET name = ? WHERE id = ?", "tl", new_name, id);
}

void profile_remove(struct db *db, const char *name)
{
    db_run(db, "DELETE FROM profile WHERE id = ?", "l", find_or_fail(db, name));
}
