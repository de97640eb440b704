/* The tables and views of a database, and its version. The views are public; the tables are not. */
#include "db/schema.h"

#include "base/error.h"
#include "base/util.h"

enum { APPLICATION_ID = 0x41435350 /* "ACSP" */, SCHEMA_VERSION = 1 };

#define OWNER "profile_id INTEGER NOT NULL REFERENCES profile ON DELETE CASCADE,\n"

static const char *const version_1[] = {
    "CREATE TABLE profile (\n"
    "  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, uid TEXT NOT NULL UNIQUE,\n"
    "  node TEXT, created TEXT NOT NULL, hardware_key TEXT, cpu TEXT, gpu TEXT, gpu_uuid TEXT,\n"
    "  driver TEXT, link TEXT, blas TEXT, device TEXT NOT NULL, no_device TEXT, source TEXT,\n"
    "  types TEXT NOT NULL, threads INTEGER NOT NULL, ranks_per_device INTEGER,\n"
    "  unspent_seconds REAL)",

    "CREATE INDEX profile_by_hardware ON profile (hardware_key, device, threads, types, created)",

    "CREATE TABLE sample (" OWNER
    "  seq INTEGER NOT NULL, kernel TEXT NOT NULL, type TEXT, threads INTEGER,\n"
    "  m INTEGER, n INTEGER, k INTEGER, block INTEGER, bytes INTEGER,\n"
    "  l_blocks INTEGER, u_blocks INTEGER, acc_blocks INTEGER, acc_cols INTEGER, variant TEXT,\n"
    "  seconds REAL NOT NULL, spread REAL, repeats INTEGER,\n"
    "  PRIMARY KEY (profile_id, seq)) WITHOUT ROWID",

    "CREATE TABLE fitted (" OWNER
    "  type TEXT NOT NULL, part TEXT NOT NULL, checksum INTEGER NOT NULL, floats BLOB NOT NULL,\n"
    "  UNIQUE (profile_id, type, part))",

    "CREATE TABLE fitted_kernel (" OWNER
    "  type TEXT NOT NULL, kernel TEXT NOT NULL, samples INTEGER NOT NULL,\n"
    "  held_out INTEGER, median_error REAL, p95_error REAL,\n"
    "  PRIMARY KEY (profile_id, type, kernel)) WITHOUT ROWID",

    "CREATE TABLE fitted_variant (" OWNER
    "  type TEXT NOT NULL, trial TEXT NOT NULL, class INTEGER NOT NULL, shapes TEXT NOT NULL,\n"
    "  variant TEXT NOT NULL,\n"
    "  PRIMARY KEY (profile_id, type, trial, class)) WITHOUT ROWID",

    "CREATE TABLE fitted_crossover (" OWNER
    "  type TEXT NOT NULL, mode TEXT NOT NULL, k INTEGER NOT NULL, side INTEGER,\n"
    "  PRIMARY KEY (profile_id, type, mode, k)) WITHOUT ROWID",

    "CREATE TABLE membench_result (\n"
    "  run TEXT NOT NULL, seq INTEGER NOT NULL, created TEXT NOT NULL, node TEXT NOT NULL,\n"
    "  hardware_key TEXT NOT NULL, device TEXT NOT NULL, gpu TEXT, gpu_uuid TEXT,\n"
    "  threads INTEGER, test TEXT NOT NULL, mode TEXT NOT NULL, pool TEXT NOT NULL,\n"
    "  dtype TEXT NOT NULL, repeat INTEGER NOT NULL, chunk INTEGER, start INTEGER,\n"
    "  size INTEGER NOT NULL, stride INTEGER NOT NULL, blocks INTEGER, block_threads INTEGER,\n"
    "  streams INTEGER, launches INTEGER NOT NULL, seconds REAL NOT NULL, spread REAL,\n"
    "  of_median REAL, slow INTEGER NOT NULL,\n"
    "  PRIMARY KEY (run, seq)) WITHOUT ROWID",

    "CREATE TABLE kokkos_result (\n"
    "  run TEXT NOT NULL, seq INTEGER NOT NULL, created TEXT NOT NULL, node TEXT NOT NULL,\n"
    "  program TEXT NOT NULL, job TEXT, rank INTEGER NOT NULL, wall_seconds REAL NOT NULL,\n"
    "  kind TEXT NOT NULL, label TEXT NOT NULL, path TEXT, depth INTEGER, direction TEXT,\n"
    "  count INTEGER NOT NULL, bytes INTEGER, seconds REAL NOT NULL, share REAL,\n"
    "  outside_kernels_seconds REAL, uncovered_seconds REAL, calibrated_seconds REAL,\n"
    "  calibrated_kernel TEXT, profile TEXT,\n"
    "  PRIMARY KEY (run, seq)) WITHOUT ROWID",

    "CREATE VIEW profiles AS SELECT\n"
    "  name AS profile, node, created, cpu, gpu, gpu_uuid, driver, blas, threads,\n"
    "  ranks_per_device, device, link, types, hardware_key, no_device, source\n"
    "FROM profile",

    "CREATE VIEW samples AS SELECT\n"
    "  name AS profile, kernel, type, sample.threads AS threads, m, n, k, block, bytes,\n"
    "  seconds, spread,\n"
    "  (CASE WHEN type IN ('c', 'z') THEN 8e-9 ELSE 2e-9 END) * m * k / seconds\n"
    "    * (CASE WHEN kernel LIKE '%syrk' THEN (n + 1) / 2.0 ELSE n END) AS gflops,\n"
    "  (CASE WHEN kernel LIKE '%scatter%'\n"
    "    THEN 3e-9 * m * n * (CASE type WHEN 's' THEN 4 WHEN 'z' THEN 16 ELSE 8 END)\n"
    "    ELSE 1e-9 * bytes END) / seconds AS gbytes_per_second,\n"
    "  repeats, l_blocks, u_blocks, acc_blocks, acc_cols, variant\n"
    "FROM sample JOIN profile ON id = profile_id",

    "CREATE VIEW crossovers AS SELECT\n"
    "  name AS profile, type, mode, k, side\n"
    "FROM fitted_crossover JOIN profile ON id = profile_id",

    "CREATE VIEW membench AS SELECT\n"
    "  run, created, node, hardware_key, device, gpu, gpu_uuid, threads, test, mode, pool, dtype,\n"
    "  repeat, chunk, start, size, stride, blocks, block_threads, streams, launches,\n"
    "  size * launches AS bytes, seconds, spread,\n"
    "  1e-9 * size * launches / seconds AS gbytes_per_second, of_median, slow\n"
    "FROM membench_result",

    "CREATE VIEW kokkos AS SELECT\n"
    "  run, created, node, program, job, rank, wall_seconds, kind, label, path, depth, direction,\n"
    "  count, seconds, share, outside_kernels_seconds, uncovered_seconds, bytes,\n"
    "  1e-9 * bytes / seconds AS gbytes_per_second, calibrated_seconds, calibrated_kernel, "
    "profile\n"
    "FROM kokkos_result",
};

/* A file of the first releases has these without rtrim, and would show the + that db/tables.c
 * stores after some types. */
static const struct {
    const char *name, *script;
} typed_views[] = {
    {"accuracy", "DROP VIEW IF EXISTS accuracy; CREATE VIEW accuracy AS SELECT\n"
                 "  name AS profile, rtrim(type, '+') AS type, kernel, samples, held_out,\n"
                 "  median_error, p95_error\n"
                 "FROM fitted_kernel JOIN profile ON id = profile_id"},
    {"variants", "DROP VIEW IF EXISTS variants; CREATE VIEW variants AS SELECT\n"
                 "  name AS profile, rtrim(type, '+') AS type,\n"
                 "  replace(trial, '_trial', '') AS choice, shapes, variant\n"
                 "FROM fitted_variant JOIN profile ON id = profile_id"},
};

void schema_renew_views(struct db *db)
{
    for (int i = 0; i < COUNT(typed_views); i++)
        if (!db_run(db, "SELECT instr(sql, 'rtrim(') FROM sqlite_master WHERE name = ?", "t",
                    typed_views[i].name))
            db_script(db, typed_views[i].script);
}

void schema_create(struct db *db)
{
    char marks[128];
    TEXT_SET(marks, "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
             SCHEMA_VERSION);
    db_script(db, marks);
    for (int i = 0; i < COUNT(version_1); i++)
        db_script(db, version_1[i]);
}

void schema_check(struct db *db)
{
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    int64_t application = db_run(db, "PRAGMA application_id", "");
    int64_t version = db_run(db, "PRAGMA user_version", "");
    if (db->error.status)
        return;
    if (application != APPLICATION_ID)
        error_set(&db->error, ACCSPLIT_DAMAGED,
                  "%s is an SQLite file, but not an accsplit database; name another file with --db "
                  "or ACCSPLIT_DB",
                  db->path);
    else if (version > SCHEMA_VERSION)
        error_set(&db->error, ACCSPLIT_DAMAGED,
                  "%s has schema version %lld, and this accsplit reads up to version %d; use a "
                  "newer accsplit",
                  db->path, (long long)version, SCHEMA_VERSION);
    else if (version < 1)
        db_damaged(db, "it has no schema version");
}

bool schema_has_later_rows(struct db *db, int64_t id)
{
    bool found = false;
    sqlite3_stmt *table =
        db_query(db,
                 "SELECT printf('SELECT 1 FROM \"%w\" WHERE profile_id = ? LIMIT 1', name) FROM "
                 "sqlite_master t WHERE " IS_PROFILES_TABLE " AND name NOT IN ('sample', 'fitted', "
                 "'fitted_kernel', 'fitted_variant', 'fitted_crossover')",
                 "");
    while (db_row(db, table))
        found |= db_run(db, db_text(table, 0), "l", id);
    return found;
}
