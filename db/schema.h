/* The tables and views of a database, and its version. */
#ifndef DB_SCHEMA_H
#define DB_SCHEMA_H

#include "db/sql.h"

/* Fails the database if it is someone else's, or from a later version. */
void schema_check(struct db *db);

void schema_create(struct db *db);

#endif
