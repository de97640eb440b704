/* The tables and views of a database, and its version. */
#ifndef DB_SCHEMA_H
#define DB_SCHEMA_H

#include "db/sql.h"

/* Fails the database if it is someone else's, or from a later version. */
void schema_check(struct db *db);

void schema_create(struct db *db);

/* Adds or replaces the views that a file lacks in today's form. A later release's are left. */
void schema_renew_views(struct db *db);

/* The condition that the table `t`, a row of sqlite_master, is accsplit's and holds rows of
 * profiles. It may be a later release's. */
#define IS_PROFILES_TABLE                                                                          \
    "t.type = 'table' AND instr(t.sql, 'profile_id INTEGER NOT NULL REFERENCES profile ON DELETE " \
    "CASCADE')"

/* Whether a profile has rows in a table that a later release added. */
bool schema_has_later_rows(struct db *db, int64_t id);

#endif
