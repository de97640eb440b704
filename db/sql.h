/* A database file, and statements on it. The first failure is kept, and later calls do nothing. */
#ifndef DB_SQL_H
#define DB_SQL_H

#include <limits.h>
#include <sqlite3.h>
#include <stdbool.h>

#include "accsplit.h"

struct db {
    sqlite3 *handle;
    char path[PATH_MAX]; /* as the user knows it */
    accsplit_error error;
};

/* Opens a published file, with no lock. ACCSPLIT_NO_PROFILE if it is missing or empty. Whatever it
 * returns, call db_close. */
accsplit_status db_open(struct db *db, const char *path);

/* Closes it, and returns its first failure. */
accsplit_status db_close(struct db *db, accsplit_error *error);

/* The first failure so far. */
accsplit_status db_status(const struct db *db, accsplit_error *error);

/* Notes that the contents make no sense. */
void db_damaged(struct db *db, const char *what);

/* Has SQLite read the whole file, and notes any damage that it finds. */
void db_verify(struct db *db);

/* Notes the failure behind an SQLite result code, if it is one. */
bool db_check(struct db *db, int code);

/* The URI that opens a file read-only and without locks, to be freed with sqlite3_free. */
char *db_immutable_uri(const char *path);

/* Binds one value for each letter of `kinds`: i an int, l an int64_t, r a double, t a string. With
 * a capital letter, zero or an empty string is bound as NULL. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const char *kinds, ...);

/* Steps to the next row. When there is none, or after a failure, it finalizes the statement. */
bool db_row(struct db *db, sqlite3_stmt *statement);

/* Runs one statement to its end, and returns the first column of its last row, or 0. */
int64_t db_run(struct db *db, const char *sql, const char *kinds, ...);

/* Runs a prepared statement once more with new values, and keeps it. */
void db_repeat(struct db *db, sqlite3_stmt *statement, const char *kinds, ...);

/* Takes a statement back to its start, with new values. */
void db_restart(struct db *db, sqlite3_stmt *statement, const char *kinds, ...);

/* Runs several statements without parameters. */
void db_script(struct db *db, const char *sql);

/* A column as text; "" for NULL. */
const char *db_text(sqlite3_stmt *statement, int column);

#endif
