/* Joining databases. Rows are copied inside SQLite, fitted tables too, so nothing is refitted. */
#include "db/merge.h"

#include "base/error.h"
#include "base/util.h"
#include "db/profile.h"
#include "db/schema.h"

/* Runs a statement made by sqlite3_mprintf, frees it, and returns the rows that it changed. */
static int run_made(struct db *db, char *sql)
{
    if (db_check(db, sql ? SQLITE_OK : SQLITE_NOMEM))
        db_run(db, sql, "");
    sqlite3_free(sql);
    return db->error.status ? 0 : sqlite3_changes(db->handle);
}

/* Each row has a table's name, its SQL, and its quoted columns other than profile_id. */
static sqlite3_stmt *list_tables(struct db *source, bool of_profiles)
{
    return db_query(source,
                    "SELECT t.name, t.sql, group_concat(iif(c.name = 'profile_id', NULL, "
                    "printf('\"%w\"', c.name))) FROM sqlite_master t, pragma_table_info(t.name) c "
                    "WHERE iif(?, " IS_PROFILES_TABLE ", t.type = 'table' AND t.name GLOB "
                    "'*_result') GROUP BY t.name",
                    "i", of_profiles);
}

/* A later release may have added the table. */
static void create_if_missing(struct db *db, sqlite3_stmt *table)
{
    if (!db_run(db, "SELECT count(*) FROM main.sqlite_master WHERE name = ?", "t",
                db_text(table, 0)))
        db_run(db, db_text(table, 1), "");
}

static void copy_results(struct db *db, struct db *source, struct merged *merged)
{
    sqlite3_stmt *table = list_tables(source, false);
    while (db_row(source, table)) {
        const char *name = db_text(table, 0);
        const char *columns = db_text(table, 2);
        create_if_missing(db, table);
        merged->results += run_made(
            db, sqlite3_mprintf("INSERT OR IGNORE INTO main.\"%w\" (%s) SELECT %s FROM part.\"%w\"",
                                name, columns, columns, name));
    }
}

static void copy_rows(struct db *db, struct db *source, int64_t from, int64_t to)
{
    sqlite3_stmt *table = list_tables(source, true);
    while (db_row(source, table)) {
        const char *name = db_text(table, 0);
        const char *columns = db_text(table, 2);
        create_if_missing(db, table);
        run_made(db, sqlite3_mprintf("INSERT INTO main.\"%w\" (profile_id, %s) SELECT %lld, %s "
                                     "FROM part.\"%w\" WHERE profile_id = %lld",
                                     name, columns, (long long)to, columns, name, (long long)from));
    }
}

/* Every node of a job gives its profile the same name, so the node tells them apart. */
static void settle_name(struct db *db, struct profile *profile, struct merged *merged)
{
    if (!profile_find(db, profile->name))
        return;
    char wanted[NODE_TEXT];
    if (*profile->node)
        TEXT_SET(wanted, "%.130s@%.64s", profile->name, profile->node);
    else
        TEXT_SET(wanted, "%s", profile->name);
    profile_free_name(db, wanted, profile->name);
    merged->renamed++;
}

static void copy_profile(struct db *db, struct db *source, int64_t id, struct merged *merged)
{
    struct profile profile;
    profile_read(source, id, &profile);
    if (db_run(db, "SELECT id FROM main.profile WHERE uid = ?", "t", profile.uid)) {
        merged->known++;
        return;
    }
    /* One node's damage must not reach the file that every node reads. */
    for (const char *type = profile.types; *type; type++)
        accsplit_close(profile_read_model(source, &profile, *type));
    if (source->error.status)
        return;
    settle_name(db, &profile, merged);
    profile_insert(db, &profile);
    db_run(db,
           "UPDATE main.profile SET types = (SELECT types FROM part.profile WHERE id = ?) "
           "WHERE id = ?",
           "ll", id, profile.id); /* with those that only a later release knows */
    copy_rows(db, source, id, profile.id);
    merged->added++;
}

static void open_source(struct db *source, const char *file)
{
    if (db_open(source, file) == ACCSPLIT_NO_PROFILE)
        error_set(&source->error, ACCSPLIT_IO, "%s does not exist or is empty", file);
}

accsplit_status merge_verify(const char *file, accsplit_error *error)
{
    struct db source;
    open_source(&source, file);
    db_verify(&source);
    return db_close(&source, error);
}

void merge_begin(struct merge *merge, const char *path, wait_notice *on_wait)
{
    merge->merged = (struct merged){0};
    edit_begin(&merge->edit, path, on_wait);
    /* Each row gets the id of a profile that was just added; checking that would slow every one. */
    db_script(&merge->edit.db, "COMMIT; PRAGMA foreign_keys = OFF; BEGIN");
}

/* A file can be detached only between transactions. Committing publishes nothing yet, since `db` is
 * the edit's own copy. */
accsplit_status merge_add(struct merge *merge, const char *file)
{
    struct db *db = &merge->edit.db;
    struct merged *merged = &merge->merged;
    struct db source;
    if (db->error.status)
        return db->error.status;
    open_source(&source, file);
    char *uri = db_immutable_uri(file);
    if (!db_status(&source, &db->error) && db_check(db, uri ? SQLITE_OK : SQLITE_NOMEM)) {
        db_run(db, "ATTACH ? AS part", "t", uri);
        sqlite3_stmt *row = db_query(&source, "SELECT id FROM profile ORDER BY id", "");
        while (db_row(&source, row))
            copy_profile(db, &source, sqlite3_column_int64(row, 0), merged);
        copy_results(db, &source, merged);
        db_script(db, "COMMIT; DETACH part; BEGIN");
        if (db->error.status == ACCSPLIT_DAMAGED)
            error_set(&db->error, ACCSPLIT_DAMAGED, "the rows of %s do not fit %s: %s", file,
                      db->path, sqlite3_errmsg(db->handle));
    }
    sqlite3_free(uri);
    db_close(&source, &db->error);
    edit_write_behind(&merge->edit);
    return db->error.status;
}

accsplit_status merge_end(struct merge *merge, bool verified, accsplit_error *error)
{
    bool adds = merge->merged.added || merge->merged.results;
    return (verified && adds ? edit_commit : edit_discard)(&merge->edit, error);
}
