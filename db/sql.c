/* A database file, and statements on it. */
#include "db/sql.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/util.h"
#include "db/schema.h"

void db_damaged(struct db *db, const char *what)
{
    if (!db->error.status)
        error_set(&db->error, ACCSPLIT_DAMAGED,
                  "%s is damaged (%s); restore it from a copy, or move it away and calibrate again",
                  db->path, what);
}

bool db_check(struct db *db, int code)
{
    if (db->error.status)
        return false;
    switch (code & 0xff) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return true;
    case SQLITE_NOMEM:
        error_set(&db->error, ACCSPLIT_NO_MEMORY, "out of memory");
        break;
    case SQLITE_NOTADB:
        error_set(&db->error, ACCSPLIT_DAMAGED,
                  "%s is not an SQLite database; name another file with --db or ACCSPLIT_DB",
                  db->path);
        break;
    case SQLITE_CANTOPEN:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_PERM:
    case SQLITE_READONLY: {
        int cause = sqlite3_system_errno(db->handle);
        error_set(&db->error, ACCSPLIT_IO, "%s: %s; check its permissions and the free space",
                  db->path, cause ? strerror(cause) : sqlite3_errstr(code));
        break;
    }
    default:
        db_damaged(db,
                   sqlite3_errcode(db->handle) ? sqlite3_errmsg(db->handle) : sqlite3_errstr(code));
    }
    return false;
}

void db_verify(struct db *db)
{
    sqlite3_stmt *verdict = db_query(db, "PRAGMA quick_check(1)", "");
    while (db_row(db, verdict))
        if (strcmp(db_text(verdict, 0), "ok") != 0)
            db_damaged(db, "it fails SQLite's integrity check");
}

char *db_immutable_uri(const char *path)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file:");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        sqlite3_str_appendf(uri, "%%%02x", *at);
    sqlite3_str_appendall(uri, "?immutable=1&mode=ro");
    return sqlite3_str_finish(uri);
}

accsplit_status db_open(struct db *db, const char *path)
{
    memset(db, 0, sizeof *db); /* a compound literal would be a second one on the stack */
    TEXT_SET(db->path, "%s", path);
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (!exists && errno != ENOENT && errno != ENOTDIR)
        return FAIL(&db->error, ACCSPLIT_IO, "cannot read %s: %s", path, strerror(errno));
    if (exists && !S_ISREG(file.st_mode))
        return FAIL(&db->error, ACCSPLIT_IO, "%s is not a file; name a database file", path);
    if (!exists || file.st_size == 0)
        return FAIL(&db->error, ACCSPLIT_NO_PROFILE,
                    "%s %s; run 'accsplit calibrate', or name another file with --db or "
                    "ACCSPLIT_DB",
                    path, exists ? "is empty" : "does not exist");
    char *uri = db_immutable_uri(path);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (db_check(db, uri ? sqlite3_open_v2(uri, &db->handle, flags, NULL) : SQLITE_NOMEM))
        schema_check(db);
    /* Pages are read once, and fresh memory for each would cost more than reading it. */
    db_script(db, "PRAGMA cache_size = 16");
    sqlite3_free(uri);
    return db->error.status;
}

accsplit_status db_status(const struct db *db, accsplit_error *error)
{
    if (db->error.status && error)
        *error = db->error;
    return db->error.status;
}

accsplit_status db_close(struct db *db, accsplit_error *error)
{
    sqlite3_close_v2(db->handle);
    db->handle = NULL;
    return db_status(db, error);
}

static int bind_one(sqlite3_stmt *statement, int place, char kind, va_list *values)
{
    bool zero_is_null = isupper((unsigned char)kind);
    if (kind == 't' || kind == 'T') {
        const char *text = va_arg(*values, const char *);
        return sqlite3_bind_text(statement, place, zero_is_null && text && !*text ? NULL : text, -1,
                                 SQLITE_TRANSIENT);
    }
    if (kind == 'r' || kind == 'R') {
        double real = va_arg(*values, double);
        return zero_is_null && real == 0 ? sqlite3_bind_null(statement, place)
                                         : sqlite3_bind_double(statement, place, real);
    }
    int64_t whole = kind == 'l' || kind == 'L' ? va_arg(*values, int64_t) : va_arg(*values, int);
    return zero_is_null && !whole ? sqlite3_bind_null(statement, place)
                                  : sqlite3_bind_int64(statement, place, whole);
}

static void bind_all(struct db *db, sqlite3_stmt *statement, const char *kinds, va_list *values)
{
    for (int i = 0; kinds[i] && !db->error.status; i++)
        db_check(db, bind_one(statement, i + 1, kinds[i], values));
}

static sqlite3_stmt *prepare(struct db *db, const char *sql, const char *kinds, va_list *values)
{
    sqlite3_stmt *statement = NULL;
    if (!db->error.status)
        db_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL));
    bind_all(db, statement, kinds, values);
    return statement;
}

sqlite3_stmt *db_query(struct db *db, const char *sql, const char *kinds, ...)
{
    va_list values;
    va_start(values, kinds);
    sqlite3_stmt *statement = prepare(db, sql, kinds, &values);
    va_end(values);
    return statement;
}

bool db_row(struct db *db, sqlite3_stmt *statement)
{
    int code = db->error.status ? SQLITE_DONE : sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    db_check(db, code);
    sqlite3_finalize(statement);
    return false;
}

int64_t db_run(struct db *db, const char *sql, const char *kinds, ...)
{
    va_list values;
    va_start(values, kinds);
    sqlite3_stmt *statement = prepare(db, sql, kinds, &values);
    va_end(values);
    int64_t result = 0;
    while (db_row(db, statement))
        result = sqlite3_column_int64(statement, 0);
    return result;
}

void db_repeat(struct db *db, sqlite3_stmt *statement, const char *kinds, ...)
{
    va_list values;
    va_start(values, kinds);
    bind_all(db, statement, kinds, &values);
    va_end(values);
    if (!db->error.status)
        db_check(db, sqlite3_step(statement));
    sqlite3_reset(statement);
}

void db_restart(struct db *db, sqlite3_stmt *statement, const char *kinds, ...)
{
    sqlite3_reset(statement);
    va_list values;
    va_start(values, kinds);
    bind_all(db, statement, kinds, &values);
    va_end(values);
}

void db_script(struct db *db, const char *sql)
{
    if (!db->error.status)
        db_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

const char *db_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}
